// The real outpost program: its page in a browser, and its world and items across a restart.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  launch,
  newPage,
  program,
  screenshot,
  startBrowser,
  startServer,
  temporaryFolder,
  until,
} from "../browser/rig.js";

const ownState = (page, component) =>
  page.evaluate((name) => [...window.client.replica.each("backpack")][0][0].get(name), component);

test("a guest digs, stores the stone, writes a plan and drives the truck", async (t) => {
  const server = await startServer("outpost");
  const browser = await startBrowser();
  t.after(() => browser.close().then(server.stop));
  const page = await newPage(browser);
  await page.goto(server.url);
  await page.fill("#name", "Ann");
  await page.click("#join");
  await page.waitForSelector("#backpack button");

  await page.mouse.move(640, 385);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.keyboard.press("KeyQ");
  await page.keyboard.press("KeyF");
  await page.waitForSelector("#chest button");
  await page.click("#backpack .stone");
  await page.waitForSelector("#chest .stone");
  await page.fill("#text", "<i>Hold</i> the camp");
  await page.click("#propose");
  await page.locator("#plan", { hasText: "<i>Hold</i> the camp" }).waitFor();

  // Back and forth, since a slow machine may walk past the truck.
  await until("Ann has the wheel", async () => {
    const east = (await ownState(page, "body")).at.x - 94;
    await page.keyboard.press(Math.abs(east) < 3 ? "Digit1" : east > 0 ? "KeyA" : "KeyD", { delay: 200 });
    return (await ownState(page, "walker")).seat === 1;
  });
  await screenshot(page, "outpost");
  await page.keyboard.down("KeyW");
  await until("the truck has carried her off", async () => (await ownState(page, "body")).at.z > 134);
  assert.deepEqual(page.errors, []);
});

test("the server makes its world once, keeps items beside it, and refuses a world that cannot be", async () => {
  const state = temporaryFolder();
  const homes = [];
  for (let start = 0; start < 2; ++start) {
    const server = await startServer("outpost", ["--state", state]);
    const joined = await fetch(`${server.url}/v1/join`, { method: "POST", body: '{"match": "outpost"}' });
    const { id, key } = await server.admin("GET", `/v1/matches/${(await joined.json()).match_id}`);
    homes.push(`${key} ${id}`);
    await server.stop();
  }
  assert.match(homes[0], /^home /);
  assert.equal(homes[1], homes[0]);
  assert.ok(existsSync(join(state, "game", "items.db")));

  for (const world of ["outpost", "outpost:", "castle:home"]) {
    const refused = launch(program("outpost"), ["--worlds", world, "--state", "off"]);
    assert.equal(await refused.exited, 2);
    assert.match(refused.output(), /must be TYPE:KEY/);
  }
});
