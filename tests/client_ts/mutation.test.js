// Seeded damage to all that a server sends, through a whole client that interpolates and predicts. Whatever the
// bytes, nothing throws, and the game reads only finite numbers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Builder } from "flatbuffers";
import { Client, Interpolation, Prediction } from "../../client/ts/src/index.ts";
import { BitReader, BitWriter, concat } from "../../client/ts/src/protocol/bits.ts";
import { flags, writeEnvelope } from "../../client/ts/src/protocol/envelope.ts";
import { pack, unpack } from "../../client/ts/src/protocol/packing.ts";
import { protocolVersion } from "../../client/ts/src/protocol/schema.ts";
import { ReliableSender } from "../../client/ts/src/transport/reliable.ts";
import { damaged, seeded } from "./random.js";
import { record } from "./streams.js";

const rounds = Number(process.env.ROUNDS ?? 40);
const { schemaBytes, schema, lines } = record(6);
const received = lines.filter((line) => line.peer === 1 && line.body);
// Until a few ticks have come whole, so that the prediction has something to compare.
const snapshots = received.slice(0, received.indexOf(received.filter((line) => line.flags & flags.whole)[4]));
const bodyInput = schema.inputs.findIndex(({ name }) => name === "body");
const none = new Uint8Array();

/** `fields` are those of a table in protocol/schemas/control.fbs, by position. */
function control(kind, fields) {
  const builder = new Builder();
  const made = Object.entries(fields).map(([field, value]) => {
    if (typeof value === "number") return ["addFieldInt32", Number(field), value, -1];
    if (typeof value === "bigint") return ["addFieldInt64", Number(field), value, -1n];
    return ["addFieldOffset", Number(field), builder.createByteVector(Buffer.from(value)), 0];
  });
  builder.startObject(16);
  for (const [add, ...args] of made) builder[add](...args);
  const body = builder.endObject();
  builder.startObject(2);
  builder.addFieldOffset(1, body, 0);
  builder.addFieldInt8(0, kind, 0);
  builder.finish(builder.endObject());
  return concat([Uint8Array.of(0), builder.asUint8Array()]);
}

function message(type, packed) {
  const { root } = schema.messages[type];
  const value = unpack(root, new BitReader(Uint8Array.from(packed)));
  const out = new BitWriter();
  [1, type, snapshots[0].epoch, snapshots[0].tick].forEach((part, at) =>
    out.write(part, [8, 16, 16, 32][at]),
  );
  pack(root, value, out);
  // A value with boxes is not the same whole as packed.
  if (root.boxes > 0) return out.finish();
  // The copy of an entity with the same value. Its numbers are Exp-Golomb codes: 2 of order 10, `type + 1`, and 0.
  const copy = new BitWriter();
  copy.golomb(2, 10);
  copy.golomb(type + 1);
  pack(root, value, copy);
  copy.golomb(0);
  return concat([out.finish(), copy.finish()]);
}

/** The first few values of each component, which is a message too. */
const values = lines
  .flatMap((line) => (line.peer === 1 && line.values) || [])
  .filter((entry) => entry.length > 2);
const messages = schema.components.flatMap((_, index) =>
  values
    .filter(([, type]) => type === index)
    .slice(0, 3)
    .map(([, type, , packed]) => message(type, packed)),
);

/** A session's payloads. `harm(layer, bytes)` may change any part on its way. */
function payloads(harm) {
  const [{ epoch, tick }] = snapshots;
  const sender = new ReliableSender();
  const controls = [
    control(2, { 0: protocolVersion, 1: 60, 2: harm("schema", schemaBytes) }),
    control(3, {
      0: "id",
      1: "all",
      4: "secret",
      5: 1,
      6: BigInt(epoch),
      7: BigInt(tick - 2),
      8: 2,
      10: bodyInput,
    }),
    control(4, { 0: 1 }),
    control(7, { 0: 409, 1: '{"error": "match_full", "message": "It is full."}' }),
  ];
  for (const bytes of controls) sender.queue(harm("control", bytes));
  for (const bytes of messages) sender.queue(harm("message", bytes));
  const parts = [];
  while (sender.isDue(-1)) parts.push({ reliable: harm("segment", sender.write(1000, 0, 0, -1)) });
  for (const [input, line] of snapshots.entries()) {
    const header = { epoch: line.epoch, tick: line.tick, input, flags: line.flags | flags.snapshot };
    parts.push({ header, body: harm("snapshot", Uint8Array.from(line.body)) });
  }
  return parts.map(({ header, body = none, reliable = none }, index) => {
    const blank = { ack: 0, ackBits: 0, epoch, tick, input: 0, inputLead: 0, flags: 0 };
    const envelope = writeEnvelope({
      header: { ...blank, sequence: index + 1, ...header },
      body,
      reliable,
      unreliable: none,
    });
    // An envelope's own fields come first, and would seldom be hit among the rest.
    return concat([harm("envelope", envelope.subarray(0, 16)), envelope.subarray(16)]);
  });
}

function assertFinite(value) {
  if (typeof value === "number") assert.ok(Number.isFinite(value), `${value} is shown`);
  else if (value instanceof Map) value.forEach(assertFinite);
  else if (typeof value === "object" && value !== null) Object.values(value).forEach(assertFinite);
}

/** Plays the payloads to a client whose game reads all that it can. */
async function play(session) {
  let [now, socket] = [0];
  class Scripted {
    constructor() {
      socket = this;
    }
    send() {}
    close() {}
  }
  const client = new Client({
    url: "http://127.0.0.1",
    clock: () => now,
    WebSocket: Scripted,
    autoResume: false,
  });
  const view = new Interpolation(client);
  const own = new Prediction(client, ["spot"], ({ spot }) => (spot.x += 1));
  client.setInput({ at: { x: 1 } });
  client.setInput({ at: { y: 2 } });
  const heard = [];
  client.replica.onItem("hoard.stacks", (_, change) => assertFinite(change));
  client.on("message", ({ value }) => heard.push(value));
  // The client throws a listener's exception again in a microtask.
  const [{ queueMicrotask }, thrown] = [globalThis, []];
  globalThis.queueMicrotask = (task) => {
    try {
      task();
    } catch (error) {
      thrown.push(error);
    }
  };
  try {
    client.connect("ticket").catch(() => undefined);
    client.poll();
    for (const [index, data] of session.entries()) {
      socket.onmessage({ data });
      now += 33;
      client.poll();
      assertFinite([own.shown("spot"), client.heldInput, client.tickFraction, view.tick, heard]);
      if (index % 4 !== 0 && index !== session.length - 1) continue;
      for (const scene of [client.replica, view]) {
        for (const entity of [scene.state, ...[...scene.entities.values()].slice(0, 12)])
          assertFinite([
            entity.owner,
            entity.tick,
            entity.parent,
            entity.children,
            client.schema?.components.map(({ name }) => entity.get(name)),
          ]);
      }
    }
  } finally {
    globalThis.queueMicrotask = queueMicrotask;
  }
  // A schema that lacks what the game predicts is rightly reported.
  for (const error of thrown)
    if (!/^the server (replicates no|has not declared) "spot"/.test(error.message)) throw error;
  const { stats, replica, state } = client;
  const noticed = state !== "playing" || stats.malformed + replica.stats.malformed + replica.stats.desync > 0;
  return { noticed, heard, client, view, own };
}

test("the undamaged session reaches messages, interpolation and prediction", async () => {
  const { noticed, heard, client, view, own } = await play(payloads((_, bytes) => bytes));
  assert.deepEqual([noticed, heard.length], [false, messages.length]);
  assert.ok(heard.length > 10 && view.entities.size > 10 && own.stats.snapshots > 0);
  assert.deepEqual(client.heldInput.at, { x: 1, y: 2, z: 0 }, "input that was set in parts is held whole");
});

const choice = (prediction) => prediction.candidate(prediction.setting.layout);

test("a prediction goes back to its default entity, and forgets the one it follows at a reset", async () => {
  const { client, own } = await play(payloads((_, bytes) => bytes));
  const predictable = new Set([...client.replica.each("spot/exact")].map(([entity]) => entity));
  const [usual, other] = [...client.replica.entities.values()].filter((entity) => predictable.has(entity));
  own.cast[0].id = own.follow = other.id;
  assert.equal(choice(own), other);
  own.follow = undefined;
  assert.equal(choice(own), usual);
  own.follow = other.id;
  client.leave();
  client.poll();
  assert.equal(own.follow, undefined);
});

test("a prediction takes the entity that came first, and keeps its own across a resume", async () => {
  const { client, own } = await play(payloads((_, bytes) => bytes));
  const { entities } = client.replica;
  const [first, second] = [...client.replica.each("spot/exact")]
    .map(([entity]) => entity)
    .sort((one, other) => other.id - one.id);
  const all = [...entities.values()];
  const [member] = own.cast;
  entities.clear();
  for (const entity of [first, ...all]) entities.set(entity.id, entity);
  for (const [reconcile, expected] of [
    [true, second],
    [false, first],
  ]) {
    own.cast.splice(0, 1, { ...member, id: second.id });
    own.joined({ ...client.session, resumed: true, reconcile });
    assert.equal(choice(own), expected);
  }
});

/** Each with the seeds that once found a fault. */
const layers = { envelope: [], segment: [892], control: [333], schema: [417], message: [], snapshot: [] };

for (const [layer, found] of Object.entries(layers)) {
  test(`${layer} damage is refused, or leaves only readable values`, async () => {
    let count = 0;
    payloads((which, bytes) => ((count += Number(which === layer)), bytes));
    let noticed = 0;
    for (const seed of [...found, ...Array(rounds).keys()]) {
      const pick = seeded(seed * 7919);
      let left = pick(count);
      const session = payloads((which, bytes) =>
        which === layer && left-- === 0 ? damaged(bytes, pick) : bytes,
      );
      const outcome = await play(session).catch((error) => assert.fail(`seed ${seed}: ${error.stack}`));
      noticed += Number(outcome.noticed);
    }
    assert.ok(noticed > rounds / 10, `only ${noticed} were noticed`);
  });
}
