// Real servers and gateways through a rollout, with the stand-ins for Agones' allocator and controllers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Controller } from "./controller.js";
import { startFleet } from "./fleet.js";

const policy = { capacity: 12, bufferSize: 20, minCapacity: 24, maxCapacity: 120 };
const podStartTime = 5000;
const matchesAtOnce = 10;

/** Gives the controller, and `stop`, which waits for the pods that are starting. */
function control(fleet) {
  const starts = [];
  const controller = new Controller(policy, {
    servers: fleet.servers,
    start() {
      const server = fleet.declareServer(policy.capacity);
      const run = () => fleet.servers.has(server) && fleet.addServer({ server });
      starts.push(sleep(podStartTime).then(run));
      return server;
    },
    remove(server) {
      if (server.state !== "Shutdown") server.process?.child.kill("SIGTERM");
      fleet.remove(server);
    },
  });
  const timer = setInterval(() => (controller.autoscale(), controller.reconcile()), 250);
  return { controller, stop: () => (clearInterval(timer), Promise.allSettled(starts)) };
}

test("a rollout refuses no match, even if it labels every server before a new one has started", async (t) => {
  const fleet = await startFleet(t, { game: "fragile-server" });
  const old = await fleet.addServers(2, { capacity: policy.capacity });
  const playOut = ["--moves-at-once", "0"];
  const gateways = [await fleet.addGateway(playOut), await fleet.addGateway(playOut)];
  const matches = [];
  let count = 0;
  async function create(gateway) {
    const body = { match: "arena", key: `match ${count++}`, roster: [{ user_id: `player ${count}` }] };
    const answer = await gateway.call("/v1/matches", body);
    assert.equal(answer.http, 200, `${body.key}: ${answer.message}`);
    matches.push({ id: answer.match_id, server: fleet.ownerOf(answer.match_id) });
  }
  while (old.some((server) => server.state !== "Allocated")) await Promise.all(gateways.map(create));

  const { controller, stop } = control(fleet);
  try {
    controller.rollOut();
    for (const deadline = Date.now() + 90_000; old.some((server) => fleet.servers.has(server));) {
      assert.ok(Date.now() < deadline, "the old build is still running");
      await Promise.all([...gateways.map(create), sleep(1000)]);
      for (const { id, server } of matches.splice(0, matches.length - matchesAtOnce))
        await server.process.admin("DELETE", `/v1/matches/${id}`);
    }
  } finally {
    await stop();
  }
  t.diagnostic(`${count} matches were created`);
  for (const server of old) assert.deepEqual([await server.process.exited, server.capacity], [0, 0]);
  assert.ok(matches.every(({ server }) => server.build === 2));
});
