// The checks of match keys, which run against both the stand-in for Kubernetes' API and the real one.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../browser/rig.js";

export async function checkKeys(fleet) {
  await fleet.addServers(3, { capacity: 50 });
  const flags = ["--poll-interval", "100ms", "--sweep-interval", "200ms"];
  const gateways = [await fleet.addGateway(flags), await fleet.addGateway(flags)];
  for (const gateway of gateways) await gateway.sees(3);
  // All three are in use and the allocator picks any, so only the Lease can make two gateways agree.
  for (const server of fleet.servers) server.allocate(0);
  fleet.allocator.scatter = true;

  const create = (key, index = 0) =>
    gateways[index % 2].call("/v1/matches", { match: "arena", key, timeout_seconds: 600 });
  async function race(key) {
    const answers = await Promise.all([0, 1, 2, 3].map((index) => create(key, index)));
    for (const answer of answers) assert.equal(answer.http, 200, answer.message);
    assert.equal(new Set(answers.map((answer) => answer.match_id)).size, 1, `"${key}" has several matches`);
    assert.ok(answers.filter((answer) => answer.created).length <= 1);
    return answers[0].match_id;
  }
  const keys = ["final", "Final", "a/b ?é", "k".repeat(256), "5", "6", "7", "8"];
  const ids = await Promise.all(keys.map(race));
  assert.equal(new Set(ids).size, keys.length);
  assert.equal((await gateways[0].call("/v1/matches", { match: "duel", key: "final" })).error, "conflict");

  // An ended match's Lease is swept up, and the others are not.
  const closeMatch = async (id) => (await fleet.holderOf(id)).process.admin("DELETE", `/v1/matches/${id}`);
  await closeMatch(ids.pop());
  await until("its Lease is gone", async () => (await fleet.kubernetes.countLeases()) === ids.length);
  gateways[1] = await fleet.addGateway(flags);
  for (const [index, id] of ids.entries()) assert.equal(await race(keys[index]), id);

  // A key follows its match from a superseded server, and outlasts that server and many sweeps.
  const old = fleet.ownerOf(ids[0]);
  old.supersede();
  while (old.process.child.exitCode === null) assert.equal(await race("final"), ids[0]);
  fleet.remove(old);
  await sleep(1000);
  assert.equal(await fleet.kubernetes.countLeases(), ids.length);
  for (const [index, id] of ids.entries()) assert.equal(await race(keys[index]), id);
  await closeMatch(ids[0]);
  const moved = await race("final");
  assert.notEqual(moved, ids[0]);

  // A server that does not answer may still have the match, until Kubernetes says that it is gone.
  const dead = fleet.ownerOf(moved);
  dead.process.child.kill("SIGKILL");
  await dead.process.exited;
  assert.equal((await create("final")).http, 503);
  fleet.remove(dead);
  await until("the key is free", async () => (await create("final")).http === 200);
  assert.notEqual(await race("final"), moved);
}
