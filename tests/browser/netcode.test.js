// The targets for prediction and interpolation, in Chromium. The clock is virtual and the link seeded, so a busy
// machine does not change the figures.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { buildSync } from "esbuild";
import { WebSocketServer } from "ws";
import { launch, newPage, program, startBrowser } from "./rig.js";

const entry = `${process.env.MATCHWOOD_TEST_SOURCE}/tests/browser/lockstep_page.js`;
const [script] = buildSync({
  entryPoints: [entry],
  bundle: true,
  write: false,
  target: "es2022",
}).outputFiles;
const browser = await startBrowser();
after(() => browser.close());

const badLink = { delay: 75, jitter: 15, loss: 0.05 };
const steadyLink = { delay: 75 };

async function play(t, scenario, link, seconds) {
  const host = launch(program("lockstep-arena"), []);
  t.after(host.stop);
  // The page reaches the host's lines over a WebSocket, which is far quicker than a call through Playwright.
  const site = createServer((_request, response) =>
    response.writeHead(200, { "Content-Type": "text/html" }).end(),
  );
  t.after(() => site.close());
  new WebSocketServer({ server: site }).on("connection", (socket) => {
    const isLog = (line) => line.startsWith("[");
    socket.on("message", (line) => host.child.stdin.write(`${line}\n`));
    createInterface(host.child.stdout).on("line", (line) => isLog(line) || socket.send(line));
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  const page = await newPage(browser);
  await page.goto(`http://127.0.0.1:${site.address().port}`);
  await page.addScriptTag({ content: script.text });
  const result = await page.evaluate(([name, ...args]) => window[name](...args), [scenario, link, seconds]);
  assert.deepEqual(page.errors, []);
  await page.close();
  t.diagnostic(
    JSON.stringify(result, (_, value) => (typeof value === "number" ? Number(value.toFixed(2)) : value)),
  );
  return result;
}

test("at 150 ms and 5% loss input shows at once, and corrections and starved frames stay under 1%", async (t) => {
  const { answersAtOnce, corrections, snapshots, starved, frames, fastestDrone } = await play(
    t,
    "flyInArena",
    badLink,
    40,
  );
  assert.ok(answersAtOnce);
  assert.ok(snapshots > 1000 && corrections < 0.01 * snapshots);
  assert.ok(frames > 4000 && starved < 0.01 * frames);
  // A drone flies at 6 units a second. Jumping from snapshot to snapshot would look like 40.
  assert.ok(fastestDrone > 5 && fastestDrone < 12);
});

test("on a steady link nothing is corrected, walls included, and each predicted bolt finds its entity", async (t) => {
  const result = await play(t, "runAmongWalls", steadyLink, 15);
  assert.ok(result.snapshots > 400 && result.framesAtWalls > 50 && result.launches > 5);
  assert.deepEqual(
    [result.corrections, result.spawnsWithdrawn, result.spawnsMatched],
    [0, 0, result.launches],
  );
});

test("at 150 ms and 5% loss a shot at a moving target hits it where the shooter sees it", async (t) => {
  const { shots, hits, knockbacks } = await play(t, "shootAtDodger", badLink, 30);
  assert.ok(shots > 25 && hits >= 0.99 * shots);
  assert.ok(knockbacks.length > 0 && Math.max(...knockbacks) < 2);
});
