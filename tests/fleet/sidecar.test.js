// A game server beside Agones' sidecar. The cases mostly wait, so they run together.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../client/ts/src/node/index.ts";
import { launch, program, until } from "../browser/rig.js";
import { backend, startFleet } from "./fleet.js";
import { callJson } from "./serving.js";

const start = async (t, options) => (await startFleet(t, { game: "fragile-server" })).addServer(options);
const call = (server, path, body) => callJson(server.process.url + path, { body, headers: backend });
const create = (server, match = "arena") =>
  call(server, "/v1/matches", { match, roster: [{ user_id: "ann" }] });
const close = (server, { match_id }) => server.process.admin("DELETE", `/v1/matches/${match_id}`);
const hasty = ["--allocation-timeout", "500ms"];

/** The IPv4 addresses in the open part of a connect token. */
function addressesIn(ticket) {
  const list = Buffer.from(ticket, "base64").subarray(1089);
  return Array.from({ length: list.readUInt32LE(0) }, (_, index) => {
    const entry = list.subarray(4 + 7 * index);
    return `${entry.subarray(1, 5).join(".")}:${entry.readUInt16LE(5)}`;
  });
}

describe("a server with a sidecar", { concurrency: true }, () => {
  test("names the address and port that Agones gives in its tickets", async (t) => {
    const server = await start(t, { place: { address: "203.0.113.7", gamePort: 7654 } });
    const addresses = async () =>
      addressesIn((await call(server, "/v1/join", { match: "arena" })).ticket).join();
    await until("its tickets have the address", async () => (await addresses()) === "203.0.113.7:7654");

    const nodeAddresses = [
      { type: "InternalIP", address: "10.0.0.4" },
      { type: "ExternalIP", address: "203.0.113.8" },
    ];
    server.schedule({ address: "node.example", gamePort: 7655, httpPort: 1, nodeAddresses });
    await until(
      "the node's own address stands for its name",
      async () => (await addresses()) === "203.0.113.8:7655",
    );
  });

  test("reports its health while one match hangs, but not while the whole server does", async (t) => {
    const server = await start(t, { flags: ["--hang-timeout", "0"] });
    const { match_id: id } = await create(server, "fragile");
    await server.process.admin("POST", `/v1/matches/${id}/commands`, { name: "sabotage", argument: "hang" });
    const earlier = server.timesCalled("POST /health");
    await until("it reports its health", () => server.timesCalled("POST /health") > earlier + 2);

    // The authentication hook runs under the server's lock. This call is never answered.
    call(server, "/v1/join", { match: "arena", credentials: "hang" }).catch(() => {});
    await until(
      "it is stuck",
      async () => (await fetch(`${server.process.adminUrl}/healthz`)).status === 503,
    );
    await sleep(500);
    const reports = server.timesCalled("POST /health");
    await sleep(2200);
    assert.equal(server.timesCalled("POST /health"), reports);
    server.process.child.kill("SIGKILL");
  });

  test("ticks on while the sidecar is late, silent or away, and then catches up", async (t) => {
    const server = await start(t, { fault: "silent" });
    const ticks = async () => (await server.matches())[0].tick;
    await create(server);
    await until("ticks pass", async () => (await ticks()) > 30);
    assert.deepEqual(server.calls, []);
    server.fault = undefined;
    server.sidecar.hangUp();
    await until("Agones knows of the match", () => server.state === "Allocated" && server.count === 1);

    server.fault = "away";
    server.sidecar.hangUp();
    await create(server);
    server.supersede();
    const before = await ticks();
    await until("ticks pass", async () => (await ticks()) > before + 30);
    server.fault = undefined;
    await until(
      "both have the news",
      async () => server.capacity === 0 && (await call(server, "/v1/status")).draining,
    );
  });

  test("keeps the counter equal to its matches, and returns to the pool", async (t) => {
    const server = await start(t, { capacity: 3, flags: hasty });
    server.allocate(2);
    const matches = [await create(server), await create(server), await create(server)];
    assert.equal((await create(server)).error, "server_full");
    await until("the match without an allocation counts", () => server.count === 3);
    await close(server, matches[0]);
    await until("the closed match does not", () => server.count === 2);
    assert.equal(server.state, "Allocated");
    await close(server, matches[1]);
    await close(server, matches[2]);
    await until("it is Ready", () => server.state === "Ready");
    assert.equal(server.count, 0);
  });

  test("offers no room that it would refuse to fill", async (t) => {
    const server = await start(t, { capacity: 50, flags: ["--max-matches", "9", "--max-players", "2"] });
    await until("the capacity is its own limit", () => server.capacity === 9);
    const [first] = [await create(server), await create(server)];
    await until(
      "no room is spare while its seats are taken",
      () => server.capacity === 2 && server.count === 2,
    );
    await close(server, first);
    await until("the room is back", () => server.capacity === 9 && server.count === 1);
  });

  test("frees allocations that no player follows", async (t) => {
    const server = await start(t, { flags: hasty });
    server.allocate(1);
    server.allocate(1);
    await until("it is Ready", () => server.state === "Ready");
    assert.equal(server.count, 0);
  });

  for (const [why, stop] of [
    ["after SIGTERM", (server) => server.process.child.kill("SIGTERM")],
    ["once superseded", (server) => server.supersede()],
  ]) {
    test(`${why}, takes only those who hold a seat, and exits when they have left`, async (t) => {
      const server = await start(t);
      const { match_id: matchId } = await create(server);
      stop(server);
      await until("it drains", async () => (await call(server, "/v1/status")).draining);
      assert.equal((await call(server, "/v1/join", { match: "arena" })).error, "draining");
      await until("it offers no room", () => server.capacity === 0);

      const ann = new Client({ url: server.process.url });
      t.after(() => ann.leave());
      await ann.join({ matchId, credentials: "ann" });
      const reports = server.timesCalled("POST /health");
      await until("it reports its health", () => server.timesCalled("POST /health") > reports);
      ann.leave();
      assert.equal(await server.process.exited, 0);
      assert.equal(server.state, "Shutdown");
    });
  }

  test("once superseded, keeps the matches that players name, and lets those players in", async (t) => {
    const server = await start(t);
    const [ann, bob] = [1, 2].map(() => new Client({ url: server.process.url }));
    t.after(() => [ann, bob].forEach((client) => client.leave()));
    await ann.join({ match: "pair", private: true, credentials: "ann" });
    const { match_id } = await call(server, "/v1/matches", { match: "arena", key: "no roster" });
    server.supersede();
    await until("it drains", async () => (await call(server, "/v1/status")).draining);
    assert.equal((await call(server, "/v1/join", { match: "arena" })).error, "draining");
    assert.equal((await create(server)).error, "draining");
    await bob.join({ code: ann.session.code, credentials: "bob" });
    const ticket = (user_id) => call(server, "/v1/tickets", { match_id, player: { user_id } });
    assert.equal((await ticket("cy")).http, 200);

    server.process.child.kill("SIGTERM");
    await until("it has a deadline", () => server.process.output().includes("Draining"));
    assert.equal((await ticket("di")).error, "draining");
  });

  test("says so if the sidecar's port is no number", async () => {
    const server = launch(
      program("fragile-server"),
      ["--udp-port", "0", "--http-port", "0", "--admin-port", "0"],
      { AGONES_SDK_HTTP_PORT: "soon" },
    );
    assert.equal(await server.exited, 2);
    assert.match(server.output(), /AGONES_SDK_HTTP_PORT must be a whole number/);
  });
});
