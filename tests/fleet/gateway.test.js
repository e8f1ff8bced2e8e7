// matchwood-gateway in front of real servers, as a client or a backend uses it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, program, until } from "../browser/rig.js";
import { backend, startFleet } from "./fleet.js";
import { checkKeys } from "./keys.js";
import { makeCertificate } from "./serving.js";

const quick = ["--poll-interval", "100ms"];
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const arena = { match: "arena" };

/** Servers for a game whose authentication takes a moment, and two gateways. */
async function start(t, servers, capacity, flags = quick) {
  const fleet = await startFleet(t, { game: "fragile-server" });
  await fleet.addServers(servers, { capacity });
  const gateways = await times(2, () => fleet.addGateway(flags));
  for (const gateway of gateways) await gateway.sees(servers);
  return [fleet, ...gateways];
}

async function seat(answer) {
  const { http, ...reply } = await answer;
  assert.equal(http, 200, reply.message);
  return reply;
}

test("fills open matches first, never overfills one, and says when there is no room", async (t) => {
  const [fleet, ...gateways] = await start(t, 2, 2);
  const first = await seat(gateways[0].join(arena));
  await until(
    "the other gateway lists it",
    async () => (await gateways[1].call("/v1/matches?match=arena")).matches.length,
  );
  for (const { match_id: id } of await times(14, (index) => seat(gateways[index % 2].join(arena))))
    assert.equal(id, first.match_id);
  assert.equal(fleet.allocator.granted, 1);

  fleet.allocator.contention = 2;
  const rush = await times(70, (index) => gateways[index % 2].join(arena));
  const seats = {};
  for (const { match_id: id } of rush.filter(({ http }) => http === 200)) seats[id] = (seats[id] ?? 0) + 1;
  for (const [id, count] of Object.entries(seats)) assert.ok(count <= (id === first.match_id ? 1 : 16));
  assert.ok(Object.keys(seats).length >= 2);
  const refused = rush.filter(({ http }) => http !== 200);
  assert.ok(refused.length >= 70 - 49);
  for (const { http, error, headers } of refused)
    assert.deepEqual([http, error, headers["retry-after"]], [503, "server_full", "2"]);
});

test("twenty keyed creates at once all succeed on a fleet of two idle servers", async (t) => {
  const [fleet, ...gateways] = await start(t, 2, 12, []);
  const create = (index) =>
    seat(gateways[index % 2].call("/v1/matches", { ...arena, key: `table ${index}` }));
  const ids = (await times(20, create)).map((match) => match.match_id);
  assert.equal(new Set(ids).size, 20);
  assert.ok(fleet.allocator.granted < 10, "they waited for one batch after another");
  await until(
    "the counters are true",
    () => [...fleet.servers].reduce((sum, { count }) => sum + count, 0) === 20,
  );
  assert.deepEqual(
    (await times(20, create)).map((match) => match.match_id),
    ids,
  );
});

test("keeps an old server in use until the pods that replace it have all started", async (t) => {
  const [fleet, gateway] = await start(t, 1, 4, ["--scaling-time", "1s"]);
  const [old] = fleet.servers;
  const create = async () => (await seat(gateway.call("/v1/matches", arena))).match_id;
  await create();
  await fleet.addServer({ capacity: 1 });
  const slow = fleet.declareServer(4);
  old.supersede();
  await sleep(6000); // twice as long as it waits to hear that it is needed
  const owners = [await create(), await create()].map((id) => fleet.ownerOf(id) === old);
  assert.deepEqual(owners, [false, true]);
  await fleet.addServer({ server: slow });
  await until("it retires", () => old.process.output().includes("Superseded"));
});

test("a burst fills every room of a fleet, and only the rest are refused", async (t) => {
  const [, gateway] = await start(t, 3, 4, []);
  const answers = await times(15, () => gateway.join({ ...arena, private: true }));
  assert.deepEqual(
    answers.filter(({ http }) => http !== 200).map(({ error }) => error),
    Array(3).fill("server_full"),
  );
});

test("tries again after a write conflict, which the allocator gives as a plain error", async (t) => {
  const [fleet, gateway] = await start(t, 1, 4);
  fleet.allocator.conflicts = 100;
  assert.equal((await gateway.join(arena)).error, "unavailable");
  fleet.allocator.conflicts = 2;
  await seat(gateway.call("/v1/matches", { ...arena, key: "final" }));
  assert.deepEqual([fleet.allocator.conflicts, fleet.allocator.granted], [0, 1]);
});

test("opens matches on the servers in use while the allocator is away", async (t) => {
  const [fleet, gateway] = await start(t, 1, 4);
  await seat(gateway.join(arena));
  fleet.allocator.close();
  assert.equal((await seat(gateway.join({ ...arena, private: true }))).created, true);
  assert.equal(await gateway.metric('gateway_allocations_total{outcome="failed"}'), 1);
});

test("finds the room that unused allocations hide, and seats freed since the last report", async (t) => {
  const [fleet, gateway] = await start(t, 1, 2, ["--poll-interval", "1m"]);
  const first = await seat(gateway.join({ match: "fragile" }));
  const server = fleet.ownerOf(first.match_id);
  await until("it has reported the match", async () => (await gateway.call("/v1/status")).matches === 1);
  server.allocate(1);
  assert.equal((await seat(gateway.join(arena))).created, true);

  const second = await seat(gateway.join({ match: "fragile" }));
  await server.process.admin("DELETE", `/v1/matches/${first.match_id}/players/${second.player}`);
  assert.equal((await seat(gateway.join({ match: "fragile" }))).match_id, first.match_id);
  assert.equal((await gateway.join({ match: "fragile" })).error, "server_full");
});

test("a leave reaches its seat through any gateway, whether or not the client heard where that is", async (t) => {
  const [fleet, one, other] = await start(t, 3, 1, ["--poll-interval", "1m"]);
  const claim = (name) => `the-secret-claim-of-${name}`;
  const leave = async (...leaves) => (await seat(other.call("/v1/leave", { leaves }))).freed;
  const heard = await seat(one.join({ ...arena, private: true, claim: claim("heard") }));
  const lost = await seat(one.join({ ...arena, private: true, claim: claim("lost") }));
  assert.notEqual(fleet.ownerOf(heard.match_id), fleet.ownerOf(lost.match_id));
  assert.equal(await leave({ claim: claim("a stranger"), match_id: heard.match_id }), 0);
  assert.equal(await leave({ claim: claim("heard"), match_id: heard.match_id }), 1);
  assert.equal(await leave({ claim: claim("lost") }, { claim: claim("late") }), 1);
  assert.equal((await one.join({ ...arena, claim: claim("late") })).error, "conflict");
  assert.equal((await other.call("/v1/leave", { leaves: [] })).error, "bad_request");
});

test("a player who joins again gets the seat just freed, which no report has shown", async (t) => {
  const [, one, other] = await start(t, 2, 1, ["--poll-interval", "1m"]);
  const duel = { match: "duel" };
  const claims = ["first", "second", "third"].map((name) => `the-${name}-claim-of-ann`);
  const { match_id: id } = await seat(one.join(duel));
  await seat(one.join({ ...duel, claim: claims[0] }));
  const second = await seat(
    other.join({ ...duel, claim: claims[1], leaves: [{ claim: claims[0], match_id: id }] }),
  );
  const third = await seat(other.join({ ...duel, claim: claims[2], leaves: [{ claim: claims[1] }] }));
  assert.deepEqual([second.match_id, third.match_id], [id, id]);
});

test("routes by id, code, party and resume secret, through any gateway", async (t) => {
  const [fleet, one, other] = await start(t, 4, 1);
  const hidden = await seat(one.join({ ...arena, private: true }));
  const party = await seat(one.join({ ...arena, party_size: 2, options: { map: "dunes" } }));
  const made = await seat(one.call("/v1/matches", { match: "duel", roster: [{ user_id: "ann" }] }));
  assert.equal(new Set([hidden, party, made].map(({ match_id: id }) => fleet.ownerOf(id))).size, 3);

  const typed = hidden.code.toLowerCase().replace(/(.)(.{4})/, " $1-$2 ");
  const goesTo = async (match, answer) => assert.equal((await seat(answer)).match_id, match.match_id);
  await goesTo(hidden, other.join({ code: typed }));
  await goesTo(hidden, other.join({ resume: hidden.resume }));
  await goesTo(party, other.join({ party: party.party }));
  await goesTo(party, other.join({ match_id: party.match_id }));
  await goesTo(made, other.call("/v1/tickets", { match_id: made.match_id, player: { user_id: "ann" } }));
  await until(
    "it knows of the match",
    async () => (await other.call("/v1/matches?options.map=dunes")).matches.length === 1,
  );
  await goesTo(party, other.join({ ...arena, options: { map: "dunes" }, mode: "join" }));
  await goesTo(party, other.join({ ...arena, options: { map: "dunes" }, spectate: true }));
  assert.equal((await seat(other.join({ code: typed, credentials: "bob" }))).user_id, "bob");
  assert.deepEqual((await other.call("/v1/matches?options.map=ice")).matches, []);
  await until("it counts all three", async () => (await other.call("/v1/status")).matches === 3);

  // Whatever a server refuses, a gateway refuses in the same way, and with no allocation.
  const server = fleet.ownerOf(hidden.match_id).process;
  for (const [path, body, headers] of [
    ["/v1/join", { code: `${hidden.code.slice(0, -4)}0000` }],
    ["/v1/join", { code: "?" }],
    ["/v1/join", { match_id: hidden.match_id }],
    ["/v1/join", { match_id: "x" }],
    ["/v1/join", { resume: "a.b" }],
    ["/v1/join", { party: "a.b" }],
    ["/v1/join", { code: typed, credentials: "impostor" }],
    ["/v1/join", { match: "chess" }],
    ["/v1/join", { ...arena, mode: "join" }],
    ["/v1/join", { ...arena, party_size: 17 }],
    ["/v1/join", { ...arena, colour: "red" }],
    ["/v1/join", arena, { Origin: "https://elsewhere.example" }],
    ["/v1/matches", arena, {}],
    ["/v1/matches", { match: "chess" }],
    ["/v1/matches", { match: "chess", key: "final" }],
    ["/v1/tickets", arena],
    ["/v1/matches?match=chess"],
    ["/v1/matches?colour=red"],
  ]) {
    const direct = await fetch(server.url + path, {
      method: body ? "POST" : "GET",
      body: JSON.stringify(body),
      headers: headers ?? backend,
    });
    const { http, error } = await other.call(path, body, headers);
    assert.deepEqual(
      [http, error],
      [direct.status, (await direct.json()).error],
      JSON.stringify([path, body]),
    );
    assert.ok(http >= 400);
  }
  assert.equal(fleet.allocator.granted, 3);

  const { paths } = JSON.parse(readFileSync(`${process.env.MATCHWOOD_TEST_SOURCE}/docs/openapi/public.json`));
  const isInternal = (path) => /^\/v1\/(report|arrivals|departures)/.test(path);
  for (const [path, operations] of Object.entries(paths)) {
    if (isInternal(path)) {
      assert.equal((await other.call(path, {})).http, 404);
      continue;
    }
    const { headers } = await fetch(other.url + path, { method: "PUT" });
    assert.deepEqual(headers.get("allow").toLowerCase().split(", ").sort(), Object.keys(operations).sort());
  }
});

test("applies the limits on a source to each player, and not to itself", async (t) => {
  const [, gateway] = await start(t, 1, 8, [...quick, "--source-creates", "2", "--source-wrong-codes", "2"]);
  const from = (last) => ({ "X-Forwarded-For": `192.0.2.${last}` });
  const statuses = async (count, body, headers) => {
    const all = [];
    while (all.length < count) all.push((await gateway.join(body, headers)).http);
    return all;
  };
  assert.deepEqual(await statuses(3, { code: "0000000000" }, from(1)), [404, 404, 429]);
  assert.deepEqual(
    await statuses(3, { ...arena, credentials: "impostor", private: true }, from(2)),
    [401, 401, 429],
  );
  assert.deepEqual(await statuses(3, { match: "frontier", party_size: 32 }, from(3)), [200, 200, 429]);
  assert.match(
    (await gateway.join(arena, { ...from(3), "Matchwood-Source": "192.0.2.9" })).message,
    /created|unused/,
  );
  await seat(gateway.join(arena, from(4)));
  assert.match((await gateway.join(arena, from(3))).message, /unused tickets/);
});

test("passes over servers that are frozen or draining, which the allocator still prefers", async (t) => {
  // A match that had moved would still bear its first server's tag.
  const [fleet, gateway] = await start(t, 3, 4, [...quick, "--moves-at-once", "0"]);
  const frozen = fleet.ownerOf((await seat(gateway.join(arena))).match_id);
  frozen.process.child.kill("SIGSTOP");
  const held = await seat(gateway.join(arena));
  const draining = fleet.ownerOf(held.match_id);
  assert.notEqual(draining, frozen);

  draining.process.child.kill("SIGTERM");
  await until("it drains", () => draining.process.output().includes("Draining"));
  for (const body of [arena, { ...arena, private: true }])
    assert.ok(![frozen, draining].includes(fleet.ownerOf((await seat(gateway.join(body))).match_id)));
  await seat(gateway.join({ resume: held.resume }));

  frozen.process.child.kill("SIGCONT");
  await gateway.sees(2);
});

test("plays on without Kubernetes' API, and is not ready until it has the list", async (t) => {
  const [fleet, gateway] = await start(t, 1, 4, [...quick, "--drain-timeout", "1h"]);
  fleet.kubernetes.away = true;
  fleet.kubernetes.hangUp();
  const { resume } = await seat(gateway.join(arena));
  assert.equal((await gateway.call("/v1/matches", { ...arena, key: "final" })).http, 503);
  const late = await fleet.addGateway(quick, { ready: false });
  assert.deepEqual(
    [await late.probe("/healthz"), await late.probe("/readyz"), (await late.join({ resume })).http],
    [200, 503, 503],
  );

  await fleet.addServer();
  fleet.kubernetes.rotateToken();
  fleet.kubernetes.away = false;
  for (const each of [gateway, late]) await each.sees(2);
  await seat(late.join({ resume }));

  gateway.child.kill("SIGTERM");
  await until("it is not ready", async () => (await gateway.probe("/readyz")) === 503);
  const { headers } = await seat(gateway.join(arena, { Connection: "keep-alive" }));
  assert.equal(headers.connection, "close");
  gateway.child.kill("SIGTERM");
  assert.equal(await gateway.exited, 0, gateway.output());
});

test("does not count a server as open before it has reported", async (t) => {
  const [fleet] = await start(t, 1, 4);
  const [{ child }] = [...fleet.servers].map((server) => server.process);
  child.kill("SIGSTOP");
  const gateway = await fleet.addGateway(quick, { ready: false });
  await until("it finds the server", () => gateway.output().includes("Found"));
  const open = await gateway.metric('gateway_servers{state="open"}');
  child.kill("SIGCONT");
  assert.equal(open, 0);
  await gateway.sees(1);
  assert.equal(await gateway.probe("/readyz"), 200);
});

test("is not ready while every server refuses its API key", async (t) => {
  const [fleet] = await start(t, 1, 4);
  const environment = { MATCHWOOD_API_KEY: "not-the-key-that-the-servers-have" };
  const gateway = await fleet.addGateway(quick, { ready: false, environment });
  await until("it logs the refusal", () => /left out.*401/.test(gateway.output()));
  assert.equal(await gateway.probe("/readyz"), 503);
});

test("a backend's match keys hold across gateways", async (t) =>
  checkKeys(await startFleet(t, { game: "fragile-server" })));

test("needs the right certificates both ways, and names what is wrong with its settings", async (t) => {
  const fleet = await startFleet(t, { game: "fragile-server" });
  await fleet.addServer();
  const stranger = makeCertificate(fleet.folder, "stranger");
  for (const flags of [
    ["--allocator-cert", stranger.certFile, "--allocator-key", stranger.keyFile],
    ["--allocator-ca", stranger.certFile],
  ]) {
    const gateway = await fleet.addGateway(flags);
    assert.equal((await gateway.join(arena)).error, "unavailable");
    await until("the log says why", () => gateway.output().includes("Calls to Agones' allocator fail"));
  }
  assert.equal(fleet.allocator.granted, 0);

  for (const [settings, message] of [
    [{ MATCHWOOD_API_KEY: "" }, /set MATCHWOOD_API_KEY/],
    [{ MATCHWOOD_FLEET: "My Fleet" }, /MATCHWOOD_FLEET must be a Kubernetes name/],
    [{ MATCHWOOD_ALLOCATOR_URL: fleet.allocator.url.replace("https", "http") }, /starts with https/],
    [{ MATCHWOOD_ALLOCATOR_KEY: `${fleet.folder}/none` }, /none \(from --allocator-key\) is missing/],
    [{ MATCHWOOD_ALLOCATOR_CA: fleet.folder }, /\(from --allocator-ca\) is missing/],
  ]) {
    const gateway = launch(program("matchwood-gateway"), [], { ...fleet.gatewayEnvironment, ...settings });
    assert.equal(await gateway.exited, 2, gateway.output());
    assert.match(gateway.output(), message);
  }
});
