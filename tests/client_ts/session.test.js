// The client in Node, against a real arena.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { WebSocket } from "ws";
import { Client } from "../../client/ts/src/node/index.ts";
import { startServer, until } from "../browser/rig.js";

const server = await startServer("arena");
after(server.stop);

function newClient(t, options) {
  const client = new Client({ url: `${server.url}/`, ...options });
  t.after(() => client.leave());
  return client;
}

async function joined(t, request, options) {
  const client = newClient(t, options);
  await client.join(request);
  await until("its replica is whole", () => client.replica.synced);
  return client;
}

const ownPilot = ({ replica, session }) =>
  [...replica.each("pilot")].find(([{ owner }]) => owner === session.player)[0];

test("players meet by code, by party and through the list of open matches", async (t) => {
  const host = await joined(t, { match: "arena", private: true, partySize: 2 });
  for (const request of [{ code: host.session.code }, { party: host.joinReply.party }]) {
    assert.equal((await joined(t, request)).session.matchId, host.session.matchId);
  }
  const listed = await joined(t, { match: "arena", options: { map: "a&b", level: 3 } });
  const [{ id, players }] = await host.openMatches({ options: { map: "a&b" } });
  assert.deepEqual([id, players], [listed.session.matchId, 1]);
  const spectator = await joined(t, { matchId: id, spectate: true });
  assert.ok(spectator.session.spectator && spectator.heldInput === undefined);
});

test("a failed join says why, and the client can join again", async (t) => {
  const client = newClient(t);
  await assert.rejects(client.join({ match: "chess" }), { code: "unknown_match_type", message: /chess/ });
  assert.deepEqual([client.state, client.ending.reason], ["ended", "join_failed"]);
  await assert.rejects(client.connect("AAAA"), /refused the ticket/);
  await assert.rejects(client.connect("not a ticket"), { code: "bad_request" });
  const calledOff = assert.rejects(client.join({ match: "arena", private: true }), { code: "left" });
  assert.equal((await client.join({ match: "duel", private: true })).match, "duel");
  await calledOff;
  const unheard = new Client({ url: server.url, fetch: () => Promise.reject(new Error("offline")) });
  await assert.rejects(unheard.join({ match: "arena" }), { code: "unavailable", message: /offline/ });
  const astray = new Client({ url: server.url, fetch: async () => new Response("<!doctype html>") });
  for (const call of [() => astray.join({ match: "arena" }), () => astray.openMatches()])
    await assert.rejects(call, /is this a Matchwood server/);
});

test("input, requests and reliable messages get through 30% loss, the messages in order", async (t) => {
  const client = await joined(
    t,
    { match: "arena", private: true, name: "Zoë 🎲" },
    { link: { delay: 5, jitter: 5, loss: 0.3 } },
  );
  client.setInput({ aim: Math.PI });
  await until("the server has the input", () => ownPilot(client).get("pilot").aim === Math.PI);
  assert.deepEqual(await client.ask("names"), {
    players: [{ player: client.session.player, name: "Zoë 🎲" }],
  });
  assert.throws(() => client.setInput({ jump: true }), /no field "jump"/);
  assert.throws(() => client.send("chat", {}), /takes no message "chat"/);

  await assert.rejects(client.move({ match: "chess" }), { code: "unknown_match_type" });
  assert.equal((await client.move({ match: "frontier", private: true })).match, "frontier");
  const [heard, refused] = [[], []];
  client.onMessage("chat", ({ text }) => heard.push(text));
  client.on("refused", (name) => refused.push(name));
  for (const text of "abcdefgh") client.send("say", { text });
  await until("each is answered or over the rate limit", () => heard.length >= 5 && refused.length > 0);
  assert.equal(heard.slice(0, 5).join(""), "abcde");
  await until(
    "the new match has come",
    () => client.replica.synced && [...client.replica.each("place")].length > 0,
  );
  assert.deepEqual([...client.replica.each("position")], []);
  assert.equal(client.replica.stats.desync + client.stats.malformed, 0);
});

test("the refusal of a request to the match before does not settle one to the next", async (t) => {
  const client = newClient(t, { clock: () => performance.now() });
  let stalled = false;
  const timer = setInterval(() => stalled || client.poll(), 5);
  t.after(() => (client.leave(), clearInterval(timer)));
  await client.join({ match: "arena", private: true });

  // The client asks when the greeting of the next match has been sent, and not yet read.
  void client.move({ match: "arena", private: true, options: { leg: "next" } });
  client.poll();
  stalled = true;
  await until("the next match has ticked", async () => {
    const { matches } = await server.admin("GET", "/v1/matches");
    return matches.some(({ options, tick }) => options.leg === "next" && tick > 0);
  });
  const early = assert.rejects(client.ask("names"), { code: "unavailable" });
  const timely = new Promise((resolve) => client.on("joined", () => resolve(client.ask("names"))));
  stalled = false;
  await Promise.all([early, timely]);
});

/** A client in a match of its own, and each socket that it opens. */
async function watched(t, match) {
  const sockets = [];
  class Watched extends WebSocket {
    constructor(...args) {
      sockets.push(super(...args));
    }
  }
  return { sockets, client: await joined(t, { match, private: true }, { WebSocket: Watched }) };
}

test("the game is told which reliable messages a leave left unconfirmed", async (t) => {
  const { client, sockets } = await watched(t, "frontier");
  const refused = [];
  client.on("refused", (name, reason) => refused.push(`${client.state} ${name}: ${reason}`));
  client.link = { loss: 1 };
  client.send("say", { text: "bye" });
  client.leave();
  sockets[0].terminate();
  await until("it gives up on the last one", () => refused.length > 0);
  assert.deepEqual(refused, ["ended say: the session ended before the server confirmed it"]);
});

test("a lost connection is resumed without a second spawn of anything", async (t) => {
  const { client, sockets } = await watched(t, "arena");
  const pilot = ownPilot(client);
  const [states, spawned] = [[], []];
  client.on("state", (state) => states.push(state));
  client.replica.on("spawn", (entity) => entity.has("shot") || spawned.push(entity.id));
  const synced = new Promise((resolve) => client.replica.on("synced", resolve));
  sockets[0].terminate();
  await synced;
  assert.deepEqual([states, spawned, client.stats.resumes], [["resuming", "playing"], [], 1]);
  assert.equal(ownPilot(client), pilot);
});

function newStorage() {
  const kept = new Map();
  return { getItem: kept.get.bind(kept), setItem: kept.set.bind(kept), removeItem: kept.delete.bind(kept) };
}

test("a client that loses its seat to another tab leaves that tab's secret in their storage", async (t) => {
  const storage = newStorage();
  const first = await joined(t, { match: "arena", private: true }, { storage });
  first.link = { loss: 1 };
  const second = newClient(t, { storage });
  await second.rejoin();
  first.leave();
  second.disconnect();
  assert.equal((await newClient(t, { storage }).rejoin())?.userId, first.session.userId);
});

test("the stored secret brings a new client back to the seat, until the player leaves", async (t) => {
  const storage = newStorage();
  const first = await joined(t, { match: "arena", private: true }, { storage });
  first.disconnect();
  const second = newClient(t, { storage });
  assert.equal((await second.rejoin()).userId, first.session.userId);
  second.leave();
  assert.equal(await second.rejoin(), undefined);
  await until("the seat is given up", async () => {
    const { matches } = await server.admin("GET", "/v1/matches");
    return matches.every(
      ({ id, players, dropped }) => id !== first.session.matchId || players + dropped === 0,
    );
  });
});

test("a kick ends the session with its reason, and fails what was waiting", async (t) => {
  const client = await joined(t, { match: "arena", private: true });
  const ended = new Promise((resolve) => client.on("ended", resolve));
  await server.admin("DELETE", `/v1/matches/${client.session.matchId}/players/${client.session.player}`, {
    reason: "Bye",
  });
  assert.deepEqual(await ended, { reason: "kicked", message: "Bye" });
  assert.equal(client.replica.entities.size, 0);
  assert.equal(client.send("say", { text: "hello?" }), false);
  await assert.rejects(client.ask("names"), { code: "unavailable" });
});
