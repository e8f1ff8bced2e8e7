// Joins, cancels and leaves in Node, against a real server that signs players in and greets them.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { Client } from "../../client/ts/src/node/index.ts";
import { startServer, until } from "../browser/rig.js";

const server = await startServer("fragile-server");
after(server.stop);
afterEach(server.closeMatches);

const greeter = { match: "greeter" };
const calledOff = (promise) => void promise.catch(({ code }) => assert.equal(code, "left"));

function newClient(t, options) {
  const client = new Client({ url: server.url, ...options });
  t.after(() => client.leave());
  return client;
}

async function seats() {
  const { matches } = await server.admin("GET", "/v1/matches");
  return matches.reduce((sum, { players, reserved, dropped }) => sum + players + reserved + dropped, 0);
}

/** Sooner than a ticket or a silent connection would expire. */
const seatsBecome = (count) => until(`${count} seats are held`, async () => (await seats()) === count, 4000);

/** Subscribes, as the code after an `await` would, and waits for all that the greeter sends at once. */
async function hearsGreeting(client) {
  const [heard, spawned] = [[], []];
  const subscriptions = [
    client.onMessage("chat", ({ text }) => heard.push(text)),
    client.replica.on("spawn", ({ id }) => spawned.push(id)),
  ];
  await until("it is greeted", () => heard.length === 2 && client.replica.synced, 4000);
  assert.deepEqual([heard, spawned], [["hello", "again"], [...client.replica.entities.keys()]]);
  assert.ok(spawned.length > 0);
  for (const unsubscribe of subscriptions) unsubscribe();
}

test("a greeting is heard after a join, a move and a rejoin, however deep the awaits", async (t) => {
  const kept = new Map();
  const storage = {
    getItem: (key) => kept.get(key),
    setItem: (key, value) => kept.set(key, value),
    removeItem() {},
  };
  const nested = async (promise, depth) => await (depth > 0 ? nested(promise, depth - 1) : promise);
  const client = newClient(t, { storage });
  for (let depth = 0; depth < 8; depth++) {
    await nested(client.join(greeter), depth);
    client.poll();
    await hearsGreeting(client);
    await nested(client.move({ ...greeter, private: true }), depth);
    await hearsGreeting(client);
  }
  client.disconnect();
  const reloaded = newClient(t, { storage });
  await reloaded.rejoin();
  await hearsGreeting(reloaded);
});

test("after a move, a reloaded page finds its seat though the first server is gone", async (t) => {
  let kept = null;
  const storage = { getItem: () => kept, setItem: (_, value) => (kept = value), removeItem() {} };
  const moved = () => new Response(JSON.stringify({ error: "moved", url: server.url }), { status: 410 });
  const through = (first) => ({
    url: "http://first",
    storage,
    fetch: async (url, init) => (url.startsWith("http://first/") ? first() : fetch(url, init)),
  });
  const client = newClient(t, through(moved));
  const { player, matchId } = await client.join(greeter);
  client.disconnect();
  const gone = () => Promise.reject(new Error("it is gone"));
  const reloaded = newClient(t, through(gone));
  const session = await reloaded.rejoin();
  assert.deepEqual([session?.player, session?.matchId], [player, matchId]);
  await assert.rejects(reloaded.join(greeter), /no answer from http:\/\/first/);
  await seatsBecome(0);
});

test("a greeting is heard when the game does all the polling", async (t) => {
  const client = newClient(t, { clock: () => performance.now() });
  const timer = setInterval(() => (client.poll(), client.poll()), 50);
  t.after(() => clearInterval(timer));
  await client.join(greeter);
  await hearsGreeting(client);
});

test("a storage that throws costs nothing but the way back", async (t) => {
  for (const broken of ["getItem", "setItem", "removeItem"]) {
    let kept;
    const storage = { getItem: () => kept, setItem: (_, value) => (kept = value), removeItem() {} };
    storage[broken] = () => assert.fail("the storage is full");
    const client = newClient(t, { storage });
    assert.equal(await client.rejoin(), undefined);
    await client.join(greeter);
    await client.move({ ...greeter, private: true });
    const ended = new Promise((resolve) => client.on("ended", resolve));
    client.leave();
    assert.equal((await ended).reason, "left");
  }
});

test("a signed-in player leaves and joins again, though no goodbye gets through", async (t) => {
  const sockets = [];
  class Mute extends WebSocket {
    close() {
      sockets.push(this);
    }
  }
  t.after(() => sockets.forEach((socket) => socket.terminate()));
  const client = newClient(t, { WebSocket: Mute });
  for (let count = 0; count < 10; count++) {
    client.leave();
    assert.equal((await client.join({ ...greeter, credentials: "ann" })).resumed, false);
  }
  assert.equal(await seats(), 1);
  client.leave();
  await seatsBecome(0);
});

test("Ann cancels at any moment and joins again, and then meets Bob", async (t) => {
  for (const [index, moment] of [0, 1, 3, 6, 12, 25, 50, 150].entries()) {
    const request = { ...greeter, credentials: index % 2 ? "ann" : "" };
    const [ann, bob] = [newClient(t), newClient(t)];
    calledOff(ann.join(request));
    await sleep(moment);
    ann.leave();
    const { matchId } = await ann.join(request);
    assert.equal((await bob.join(greeter)).matchId, matchId);
    for (const client of [ann, bob]) client.leave();
    await seatsBecome(0);
  }
});

test("a join that is overtaken, or whose answer is lost, holds nothing", async (t) => {
  const held = [];
  const send = ([url, { body }]) => fetch(url, { method: "POST", body });
  let holding = true;
  const client = newClient(t, {
    fetch: (...call) => (holding ? new Promise((_, fail) => held.push({ call, fail })) : fetch(...call)),
  });
  calledOff(client.join({ ...greeter, credentials: "ann" }));
  holding = false;
  await client.join({ ...greeter, credentials: "ann" });
  assert.equal((await send(held[0].call)).status, 409);

  holding = true;
  const failed = assert.rejects(client.join({ ...greeter, partySize: 2 }), { code: "unavailable" });
  await until("it has asked", () => held[1]);
  assert.equal((await send(held[1].call)).status, 200);
  assert.equal(await seats(), 2);
  holding = false;
  held[1].fail(new Error("lost"));
  await failed;
  await seatsBecome(0);
});

test("a hundred joins in a row end in the last one's seat", async (t) => {
  const client = newClient(t);
  for (let count = 0; count < 100; count++) {
    calledOff(client.join({ ...greeter, options: { count } }));
    if (count % 5 === 0) await setImmediate();
  }
  assert.equal((await client.join({ match: "duel" })).match, "duel");
  await seatsBecome(1);
});

test("a leave while resuming frees a seat from a backend's ticket, once the network is back", async (t) => {
  let [socket, offline] = [undefined, false];
  class Watched extends WebSocket {
    constructor(...args) {
      socket = super(...args);
    }
  }
  const flaky = (...call) => (offline ? Promise.reject(new Error("offline")) : fetch(...call));
  const client = newClient(t, { WebSocket: Watched, fetch: flaky });
  const body = JSON.stringify({ ...greeter, transport: "ws" });
  await client.connect(
    (await (await fetch(`${server.url}/v1/join`, { method: "POST", body })).json()).ticket,
  );
  offline = true;
  socket.terminate();
  await until("it resumes", () => client.state === "resuming");
  client.leave();
  await sleep(100);
  assert.equal(await seats(), 1);
  offline = false;
  await seatsBecome(0);
});

test("the survivors of two of the arena's duels meet", async (t) => {
  const clients = Array.from({ length: 4 }, () => newClient(t));
  for (const client of clients) await client.join({ match: "duel" });
  const [ann, first, bob, second] = clients;
  assert.notEqual(ann.session.matchId, bob.session.matchId);
  for (const client of [first, second]) client.leave();
  await until("they meet", () => ann.session.matchId === bob.session.matchId);
  await until("a round begins", () => bob.replica.state.get("round")?.phase === "countdown");
});
