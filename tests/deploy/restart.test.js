// A real server and its player through the restarts that the unit, the Compose file and the pods make.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { Client } from "../../client/ts/src/node/index.ts";
import { launch, program, startServer, temporaryFolder, until } from "../browser/rig.js";
import { freePort } from "../fleet/serving.js";

const deploy = join(process.env.MATCHWOOD_TEST_SOURCE, "deploy");
const supervise = join(deploy, "supervise.sh");
const setting = (file, pattern) => pattern.exec(readFileSync(join(deploy, file), "utf8"))[1];

/** A player in a match. `isBack(n)` waits until it plays there again, after the nth restart. */
async function seatPlayer(t, server) {
  const client = new Client({ url: server.url });
  t.after(() => client.leave());
  const { matchId, player } = await client.join({ match: "minimal" });
  let returns = 0;
  client.on("state", (state) => (returns += state === "playing" ? 1 : 0));
  async function isBack(times) {
    await until("the player is back", () => returns >= times);
    assert.deepEqual([client.session.matchId, client.session.player], [matchId, player]);
  }
  return { client, isBack };
}

/** As systemd and the image say where the state goes. */
async function place() {
  return [["--http-port", String(await freePort())], { STATE_DIRECTORY: temporaryFolder() }];
}

describe("a restart", { concurrency: true }, () => {
  for (const [who, signal] of [
    ["systemctl", setting("systemd/matchwood@.service", /^RestartKillSignal=(.*)/m)],
    ["Compose", setting("compose.yaml", /stop_signal: (.*)/)],
  ]) {
    test(`by ${who} keeps a match and its player`, async (t) => {
      const [flags, environment] = await place();
      const first = await startServer("minimal", flags, environment);
      const { isBack } = await seatPlayer(t, first);
      first.child.kill(signal);
      assert.equal(await first.exited, 0, first.output());
      assert.deepEqual(readdirSync(environment.STATE_DIRECTORY), ["minimal"]);
      t.after((await startServer("minimal", flags, environment)).stop);
      await isBack(1);
    });
  }

  test("in a pod follows a crash and SIGUSR2, and a drain that crashed goes on", async (t) => {
    const pod = await startServer("minimal", ...(await place()), { under: supervise });
    t.after(() => pod.child.kill("SIGINT"));
    const { pid } = pod.child;
    const crash = () =>
      process.kill(parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8")), "SIGKILL");
    const drains = () => pod.output().split("Draining").length - 1;
    const { client, isBack } = await seatPlayer(t, pod);
    crash();
    await isBack(1);
    pod.child.kill("SIGUSR2");
    await isBack(2);

    pod.child.kill("SIGTERM");
    await until("it drains", () => drains() === 1);
    crash();
    await isBack(3);
    await until("it drains again", () => drains() === 2);
    client.leave();
    assert.equal(await pod.exited, 0, pod.output());
  });

  test("in a pod is not tried after a bad setting, nor for ever", async () => {
    assert.equal(await launch(supervise, [program("minimal"), "--workers", "none"]).exited, 2);
    const crashing = launch(supervise, ["sh", "-c", "echo began; exit 3"]);
    assert.equal(await crashing.exited, 3);
    assert.equal(crashing.output(), "began\n".repeat(10));
  });
});

test("the pods run the image's supervisor, and its state folder is in a volume there and in Compose", () => {
  const name = setting("Dockerfile", /deploy\/supervise.sh \/usr\/local\/bin\/(.*)/);
  assert.equal(setting("kubernetes/fleet.yaml", /command: \[tini, --, (.*), game\]/), name);
  const state = setting("Dockerfile", /STATE_DIRECTORY=(.*)/);
  assert.ok(state.startsWith(`${setting("kubernetes/fleet.yaml", /name: state\s+mountPath: (.*)/)}/`));
  assert.ok(state.startsWith(`${setting("compose.yaml", /- game:(\S+)/)}/`));
});
