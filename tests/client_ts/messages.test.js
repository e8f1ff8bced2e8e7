// What a client is promised of its messages, against a real server that echoes each order.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { WebSocket } from "ws";
import { Client, Interpolation } from "../../client/ts/src/node/index.ts";
import { readEnvelope } from "../../client/ts/src/protocol/envelope.ts";
import { startServer, until } from "../browser/rig.js";

const server = await startServer("kinds-server");
after(server.stop);

/** A client in a match of its own. `cut` ends its connection, and it stays away until `mend`. */
async function player(t, { url = server.url, prepare, request = { match: "kinds", private: true } } = {}) {
  let [socket, mended, mend] = [];
  class Watched extends WebSocket {
    constructor(...args) {
      socket = super(...args);
    }
  }
  const gated = async (...args) => (await mended, fetch(args[0], { ...args[1], signal: undefined }));
  const client = new Client({ url, WebSocket: Watched, fetch: gated });
  t.after(() => client.leave());
  const heard = [];
  client.onMessage("order", ({ what }) => heard.push(what));
  client.on("refused", (name, why) => heard.push(`refused ${name}: ${why}`));
  prepare?.(client);
  await client.join(request);
  await until("its replica is whole", () => client.replica.synced);
  async function cut() {
    mended = new Promise((resolve) => (mend = resolve));
    socket.terminate();
    await until("it notices", () => client.state === "resuming");
  }
  const order = (what) => assert.ok(client.send("order", { what }));
  return { client, heard, order, cut, mend: () => mend(), socket: () => socket };
}

const ending = (client) => new Promise((resolve) => client.on("ended", resolve));

/** Returns when the server has acted on an order whose consequences the client never receives. */
async function orderUnheard({ client, order, socket }, what) {
  // Its echo is the first reliable segment that starts past what the client has.
  const had = client.lifecycle.connection.incoming.firstMissing;
  const told = new Promise((resolve) => {
    socket().onmessage = ({ data }) => {
      const reliable = Buffer.from(data.byteLength > 0 ? readEnvelope(new Uint8Array(data)).reliable : []);
      for (let at = 0; at < reliable.length; at += 6 + reliable.readUInt16LE(at + 4))
        if (reliable.readUInt32LE(at) >= had) resolve();
    };
  });
  order(what);
  await told;
}

test("messages and requests arrive once and in order, both ways, through resumes", async (t) => {
  const own = await player(t);
  const { client, heard, order, cut, mend } = own;
  const expected = [];
  for (const round of [1, 2, 3]) {
    await orderUnheard(own, `echo lost ${round}`);
    client.link = { loss: 1 };
    order(`lost ${round}`);
    await cut();
    client.link = {};
    order(`waited ${round}`);
    const answer = client.ask("echo", { level: round });
    mend();
    assert.equal((await answer).level, round);
    expected.push(`echo lost ${round}`, `lost ${round}`, `waited ${round}`);
  }
  assert.deepEqual(heard, expected);
  assert.deepEqual([client.session.missedMessages, client.stats.malformed], [false, 0]);
});

test("a move that is asked for during a resume takes place after it", async (t) => {
  const { client, cut, mend } = await player(t);
  const { matchId } = client.session;
  await cut();
  const moved = client.move({ match: "kinds", private: true });
  mend();
  assert.notEqual((await moved).matchId, matchId);
});

test("megabytes arrive whole through a resume, and small messages pass them", async (t) => {
  const { client, heard, order, cut, mend } = await player(t);
  const chunks = [];
  client.onMessage("chunk", (chunk) => chunks.push(chunk));
  order("level");
  await until("the transfer is under way", () => chunks.length > 0);
  order("small");
  await until("the small one is back", () => heard.includes("small"));
  assert.ok(chunks.length < 15);
  await cut();
  mend();
  await until("all of it has come", () => chunks.length === 15, 120_000);
  chunks.forEach(({ number, tiles }, index) =>
    assert.ok(number === index && tiles === String.fromCharCode(97 + index).repeat(200_000)),
  );
});

test("a message brings an entity that lived no tick, at once and again on the timeline", async (t) => {
  let view;
  const prepare = (client) => (view = new Interpolation(client, { extraDelayMs: 200 }));
  const { client, order } = await player(t, { prepare });
  const [read, ids] = [[], []];
  const reader = (name) => (hit, tick) => {
    read.push([name, client.replica.entities.get(hit.shot).get("shot").key, view.tick >= tick]);
    ids.push(hit.shot);
  };
  client.onMessage("hit", reader("at once"));
  view.onMessage("hit", reader("timed"));
  client.replica.on("spawn", ({ id }) => read.push(["spawn", id]));
  order("flash");
  await until("both have run", () => read.length >= 2);
  assert.deepEqual(read, [
    ["at once", 77, false],
    ["timed", 77, true],
  ]);
  assert.equal(client.replica.entities.has(ids[0]), false);
});

test("an answer brings the entity that it names to the code that awaits it", async (t) => {
  const { client } = await player(t);
  const [[own]] = client.replica.each("runner");
  const { friend } = await client.ask("echo", { friend: own.id });
  assert.deepEqual([friend, client.replica.copies.get(friend).get("pose").label], [own.id, "runner"]);
  await Promise.resolve();
  assert.equal(client.replica.copies, undefined);
});

test("a poll shows the match's last state before its end", async (t) => {
  const { client, order } = await player(t);
  let shots;
  client.on("poll", () => {
    for (const [, runner] of client.replica.each("runner")) shots = runner.shots;
  });
  order("finish");
  assert.deepEqual([(await ending(client)).reason, shots], ["finished", 99]);
});

test("a client that is kicked while away gets its messages, and then the reason", async (t) => {
  const own = await player(t);
  const { client, heard, cut, mend } = own;
  await orderUnheard(own, "last words");
  await cut();
  const { matchId, player: id } = client.session;
  await server.admin("DELETE", `/v1/matches/${matchId}/players/${id}`, { reason: "Bye" });
  client.on("joined", () => heard.push("joined"));
  mend();
  assert.deepEqual([await ending(client), heard], [{ reason: "kicked", message: "Bye" }, ["last words"]]);
});

test("a client that starts afresh is told that it missed some, and the one before that it was replaced", async (t) => {
  const first = await player(t);
  await orderUnheard(first, "for the first");
  await first.cut();
  const { client, heard, order } = await player(t, { request: { resume: first.client.session.resume } });
  order("for the second");
  assert.equal((await client.ask("echo", { level: 1 })).level, 1);
  assert.deepEqual([client.session.missedMessages, heard], [true, ["for the second"]]);
  first.mend();
  assert.equal((await ending(first.client)).reason, "replaced");
});

test("a listener that throws stops no other, and its error comes out afterwards", async (t) => {
  const { client, heard, order } = await player(t);
  const { queueMicrotask } = globalThis;
  t.mock.method(globalThis, "queueMicrotask", (task) =>
    queueMicrotask(() => {
      try {
        task();
      } catch ({ message }) {
        heard.push(message);
      }
    }),
  );
  client.onMessage("order", () => assert.fail("thrown"));
  client.onMessage("order", () => heard.push("next listener"));
  order("one");
  await client.ask("echo");
  assert.deepEqual(heard, ["one", "next listener", "thrown"]);
});

test("a listener for items that the server lacks ends the join, and says which", async (t) => {
  const prepare = (client) => client.replica.onItem("pose.joints", assert.fail);
  await assert.rejects(player(t, { prepare }), {
    code: "incompatible",
    message: /replicates no "pose.joints"/,
  });
});

test("a schema of 4,000 types comes once, and not again at a resume", async (t) => {
  const crowded = await startServer("kinds-server", [], { KINDS_MANY_TYPES: "1" });
  t.after(crowded.stop);
  const { client, heard, order, cut, mend } = await player(t, { url: crowded.url });
  assert.ok(client.replica.schema.components.length > 4000);
  await cut();
  const before = client.stats.bytesReceived;
  assert.ok(before > 1_000_000);
  order("again");
  mend();
  await until("it is echoed", () => heard.includes("again"));
  assert.ok(client.stats.bytesReceived - before < 100_000);
});
