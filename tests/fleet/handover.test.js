// Which matches a server that stops hands over, and what becomes of the rest. The cases mostly wait.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../client/ts/src/node/index.ts";
import { portsOf, until } from "../browser/rig.js";
import { backend, startFleet } from "./fleet.js";
import { callJson } from "./serving.js";

const quick = ["--poll-interval", "200ms"];

/** One server, `old`, and a gateway. */
async function start(t, options, flags = quick) {
  const fleet = await startFleet(t, { game: "nomad-server" });
  const old = await fleet.addServer({ capacity: 8, ...options });
  const gateway = await fleet.addGateway(flags);
  /** A client in a new private match. `ending` is set when that ends. */
  async function play(match) {
    const client = new Client({ url: gateway.url, WebSocket: fleet.RoutedSocket });
    t.after(() => client.leave());
    const player = { client, ...(await client.join({ match, private: true })) };
    client.on("ended", (ending) => (player.ending = ending.message || ending.reason));
    return player;
  }
  const playsOn = (server, { matchId }) =>
    until(`its player is on ${server.name}`, async () =>
      (await server.matches()).some(({ id, players }) => id === matchId && players === 1),
    );
  async function retire(server) {
    server.process.child.kill("SIGTERM");
    assert.equal(await server.process.exited, 0, server.process.output());
    fleet.remove(server);
  }
  return { ...fleet, old, gateway, play, playsOn, retire };
}

const stepsOf = async (server, id) =>
  Number((await server.process.admin("POST", `/v1/matches/${id}/commands`, { name: "steps" })).result);

describe("a server that drains", { concurrency: true }, () => {
  test("hands matches to a server of the same rules, which Agones then has as allocated", async (t) => {
    const { old, play, playsOn, retire, addServer } = await start(t);
    const players = [await play("journalled"), await play("checkpointed")];
    const next = await addServer();
    await retire(old);
    for (const player of players) await playsOn(next, player);
    assert.deepEqual(
      players.map(({ ending }) => ending),
      [undefined, undefined],
    );
    await until("they count there", () => next.count === 2 && next.state === "Allocated");
  });

  test("hands only those with checkpoints to other rules, and the rest get onDrain", async (t) => {
    const { old, play, playsOn, retire, addServer } = await start(t);
    const [stays, moves] = [await play("journalled"), await play("checkpointed")];
    const next = await addServer({ flags: ["--stride", "1000"] });
    await retire(old);
    await playsOn(next, moves);
    assert.deepEqual([stays.ending, moves.ending], ["drained", undefined]);
    assert.match(old.process.output(), /cannot move, and stays: .*gone otherwise/);
    assert.equal((await next.matches()).length, 1);
    assert.ok((await stepsOf(next, moves.matchId)) > 1000);
  });

  test("tells a match without a journal at once, while another waits for a server to start", async (t) => {
    const options = { environment: { MATCHWOOD_STATE: "off" }, flags: ["--drain-timeout", "5m"] };
    const { old, play, playsOn, retire, addServer } = await start(t, options);
    const [stays, moves] = [await play("journalled"), await play("checkpointed")];
    const retired = retire(old);
    assert.equal(await until("one has ended", () => stays.ending), "drained");
    await playsOn(await addServer(), moves);
    await retired;
    assert.equal(moves.ending, undefined);
  });

  test("passes over an older build, and calls onDrain when half its time is gone", async (t) => {
    const { old, play, retire, addServer, declareServer } = await start(t, {
      flags: ["--drain-timeout", "4s"],
    });
    const player = await play("checkpointed");
    const server = declareServer(4);
    server.created = "2020-01-01T00:00:00Z";
    server.labels["agones.dev/gameserverset"] = "matchwood-older";
    await addServer({ server });
    const retired = retire(old);
    await sleep(1000);
    assert.equal(player.ending, undefined);
    await retired;
    assert.equal(await until("it has ended", () => player.ending), "drained");
    assert.equal(server.state, "Ready");
  });

  test("tries another server when the first has died", async (t) => {
    const { old, gateway, play, playsOn, retire, addServer } = await start(t, {
      flags: ["--drain-timeout", "5m"],
    });
    const player = await play("journalled");
    const dead = await addServer();
    await gateway.sees(2);
    dead.process.child.kill("SIGKILL");
    await dead.process.exited;
    const retired = retire(old);
    const offer = (to, headers = backend) =>
      callJson(`${old.process.url}/v1/departures`, { body: { to }, headers });
    assert.deepEqual([(await offer("pod")).http, (await offer(dead.process.url, {})).http], [400, 401]);
    // More often than a match that is itself at fault is tried.
    for (let count = 0; count < 4; count++)
      await until("the move fails", async () => (await offer(dead.process.url)).http === 409);
    await playsOn(await addServer(), player);
    await retired;
    assert.equal(player.ending, undefined);
  });

  test("hands over a world that sleeps, and stays out of the pool while it has one", async (t) => {
    const { old, gateway, retire, addServer } = await start(t, { flags: ["--allocation-timeout", "200ms"] });
    const create = () => gateway.call("/v1/matches", { match: "world", key: "home", timeout_seconds: 1 });
    const { match_id: id } = await create();
    await until("it sleeps", () => old.process.output().includes("sleeps"));
    await until("it takes no room", () => old.count === 0);
    const next = await addServer();
    await sleep(1500);
    assert.equal(old.state, "Allocated");
    await retire(old);
    const { match_id, created } = await create();
    assert.deepEqual([match_id, created], [id, false]);
    assert.equal((await gateway.join({ match_id })).http, 200);
    assert.ok((await stepsOf(next, id)) >= 20);
  });

  test("leaves its names to a gateway that has seen nothing of the move", async (t) => {
    const { old, gateway, addServer, addGateway, remove } = await start(t);
    const made = await gateway.call("/v1/matches", { match: "checkpointed", key: "final", private: true });
    const next = await addServer();
    const [early, late] = [
      await addGateway(["--poll-interval", "1m"]),
      await addGateway(["--poll-interval", "1m"]),
    ];
    async function checkNames(through) {
      const claim = `the-secret-claim-of-${Math.random()}`.replace(".", "");
      const keyed = await through.call("/v1/matches", { match: "checkpointed", key: "final" });
      const seat = await through.join({ code: made.code, claim });
      const resumed = await through.join({ resume: seat.resume, claim });
      for (const answer of [keyed, seat, resumed])
        assert.equal(answer.match_id, made.match_id, answer.message);
      const leaves = [{ claim, match_id: made.match_id }];
      assert.equal((await through.call("/v1/leave", { leaves })).freed, 1);
      await gateway.join({ code: made.code });
    }
    await gateway.join({ code: made.code });
    old.process.child.kill("SIGTERM");
    await until("it has moved", () => old.process.output().includes("moved to"));
    await checkNames(early);
    await old.process.exited;
    remove(old);
    await checkNames(late);

    // While its new server restarts, a gateway that starts cannot know that a match has ended.
    const { resume } = await gateway.join({ code: made.code });
    next.process.child.kill("SIGKILL");
    await next.process.exited;
    await addServer();
    const fresh = await addGateway(quick);
    assert.equal((await fresh.join({ resume })).error, "unavailable");
    next.stopSidecar();
    await addServer({ server: next, flags: portsOf(next.process) });
    await until("the seat is back", async () => (await fresh.join({ resume })).match_id === made.match_id);
  });
});
