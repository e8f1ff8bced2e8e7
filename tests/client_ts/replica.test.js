// The TypeScript decoder against the C++ encoder and replica, on seeded random worlds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { BitWriter, Malformed } from "../../client/ts/src/protocol/bits.ts";
import { readEnvelope, writeEnvelope } from "../../client/ts/src/protocol/envelope.ts";
import { decodeSchema } from "../../client/ts/src/protocol/schema.ts";
import { fromWords, toWords } from "../../client/ts/src/protocol/values.ts";
import { Replica } from "../../client/ts/src/replica/replica.ts";
import { damaged, seeded } from "./random.js";
import { record } from "./streams.js";

const sample = record(1);
const typeOf = (name) => sample.schema.components.find((type) => type.name === name);

function watchedReplica(schema) {
  const replica = new Replica();
  replica.setSchema(schema);
  replica.events = [];
  replica.on("spawn", (entity) => replica.events.push(`spawn ${entity.id}`));
  replica.on("change", (entity, name) => replica.events.push(`change ${entity.id} ${name}`));
  replica.on("state", (name) => replica.events.push(`change 1 ${name}`));
  replica.on("despawn", (entity, reason) => replica.events.push(`${reason} ${entity.id}`));
  replica.on("synced", () => replica.events.push("synced"));
  return replica;
}

/** The C++ side gives a quaternion as floats, and 64-bit integers as text. */
function assertSame(actual, expected, tolerance = 0) {
  if (typeof expected === "object" && expected !== null) {
    assert.equal(Object.keys(actual).join(), Object.keys(expected).join());
    for (const key of Object.keys(expected))
      assertSame(actual[key], expected[key], "w" in expected ? 1e-7 : 0);
  } else if (typeof expected === "number") {
    assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not ${expected}`);
  } else {
    assert.equal(typeof actual === "bigint" ? String(actual) : actual, expected);
  }
}

const seen = new Set();
const noteKinds = (field) => (seen.add(field.kind), field.children.forEach(noteKinds));

for (let seed = 1; seed <= Number(process.env.SEEDS ?? 4); seed++) {
  test(`the replica agrees with the C++ one at every packet, seed ${seed}`, () => {
    const { schema, lines } = seed === 1 ? sample : record(seed);
    const replicas = [1, 2, 3].map(() => watchedReplica(schema));
    for (const line of lines) {
      const replica = replicas[line.peer - 1];
      if (line.resume) {
        replica.reconcileNextEpoch();
        continue;
      }
      assert.equal(replica.apply(line, Uint8Array.from(line.body)), line.result);
      assert.deepEqual(replica.events.splice(0).sort(), line.events.sort());
      assert.equal(replica.entities.size, line.ticks.length);
      for (const [id, tick] of line.ticks) assert.equal(replica.entities.get(id).tick, tick);
      for (const [id, index, value] of line.values) {
        assertSame((replica.entities.get(id) ?? replica.state).get(schema.components[index].name), value);
        if (value) noteKinds(schema.components[index].root);
      }
      for (const what of [line.result, ...line.events]) seen.add(what.split(" ")[0]);
    }
    assert.ok(replicas[0].stats.verified > 0 && replicas[0].stats.stored > 50);
    for (const { stats } of replicas.slice(0, 2)) assert.equal(stats.desync + stats.malformed, 0);
  });
}

test("those streams hold every kind of field, result and event", () => {
  const wanted = `bool int int64 uint64 fixed float32 float64 angle entity string vector quaternion array list struct
    stored late no_baseline malformed desync spawn change destroyed left_view reset synced`;
  assert.deepEqual([...seen].sort(), wanted.split(/\s+/).sort());
});

test("a value quantizes to the words that the server gave it", () => {
  const values = sample.lines.filter((line) => line.peer === 1).flatMap((line) => line.values ?? []);
  for (const [, index, , words] of values.filter((entry) => entry.length > 2)) {
    const type = sample.schema.components[index];
    const value = fromWords(type.root, Uint32Array.from(words));
    const again = toWords(type, value);
    // Rounding can change which of a rotation's components is the largest.
    const turns = (body) => body.joints ?? [body.turn, ...body.wheels];
    if (type.name !== "body" && type.name !== "pose") assert.deepEqual([...again], words);
    else turns(fromWords(type.root, again)).forEach((turn, rank) => assertSameTurn(turn, turns(value)[rank]));
  }
});

function assertSameTurn(first, second) {
  assert.ok(Math.abs([..."xyzw"].reduce((dot, axis) => dot + first[axis] * second[axis], 0)) > 0.999);
}

test("pages that a peak left empty are forgotten, and the others are kept", () => {
  const first = sample.lines.find(
    (line) => line.body && line.events?.some((event) => event.startsWith("spawn")),
  );
  const replica = new Replica();
  replica.setSchema(sample.schema);
  const apply = (ticksLater, body) =>
    replica.apply({ epoch: first.epoch, tick: (first.tick + ticksLater) % 2 ** 32, flags: 0 }, body);
  const emptyPage = (number, age) => {
    const out = new BitWriter();
    const golomb = (value, order) => out.signed(value % 2 === 0 ? value / 2 : -(value + 1) / 2, order);
    const align = () => out.write(0, -out.bitsWritten & 7);
    golomb(number, 2);
    out.write(0, 3);
    align();
    golomb(age, 2);
    if (age) golomb(0, 2);
    out.bit(false);
    golomb(0, 0);
    return out.finish();
  };
  assert.equal(apply(0, Uint8Array.from(first.body)), "stored");
  const shown = replica.entities.size;
  for (let number = 100; number < 120; number++) assert.equal(apply(2, emptyPage(number, 0)), "stored");
  assert.equal(apply(4, emptyPage(100, 2)), "stored");
  for (const later of [300, 600]) apply(later, new Uint8Array());
  assert.equal(apply(602, emptyPage(101, 600)), "no_baseline");
  assert.equal(apply(1, emptyPage(101, 0)), "late");
  const held = [...replica.pages.pages.values()].flatMap((page) => [...page.shownIds].filter((id) => id > 1));
  assert.ok(shown > 0 && held.length === shown);
});

test("a value out of range is clamped, and text is cut between characters", () => {
  const through = (name, value) => fromWords(typeOf(name).root, toWords(typeOf(name), value));
  assert.deepEqual(through("spot", { x: -1e9, y: NaN }), { x: Math.fround(-100.005), y: 0 });
  const { small, key, single, heading } = through("numbers", {
    small: 91,
    key: -1n,
    single: 1e99,
    heading: -Math.PI,
  });
  assert.deepEqual([small, key, single, heading], [90, 0n, 3.4028234663852886e38, Math.PI]);
  assert.deepEqual(
    through("bag", { items: Array(9).fill({ label: "🎲🎲🎲" }) }).items,
    Array(5).fill({ label: "🎲🎲", count: 0 }),
  );
});

test("a value of the wrong shape throws, naming the field", () => {
  assert.throws(() => toWords(typeOf("spot"), { z: 1 }), /"spot" has no field "z"/);
  assert.throws(
    () => toWords(typeOf("numbers"), { mood: "glad" }),
    /"numbers.mood" must be one of calm, wary/,
  );
  assert.throws(
    () => toWords(typeOf("bag"), { items: [{}, { count: "2" }] }),
    /"bag.items\[1\].count" must be a number/,
  );
});

test("a damaged snapshot is refused without a trace, or leaves only readable values", () => {
  const pick = seeded(7);
  const lines = sample.lines.filter((line) => line.peer === 1 && line.body).slice(0, 16);
  let refused = 0;
  for (let round = 0; round < 200; round++) {
    const replica = watchedReplica(sample.schema);
    const before = lines.slice(0, 2 + pick(lines.length - 1));
    const last = before.pop();
    for (const line of before) replica.apply(line, Uint8Array.from(line.body));
    replica.events.length = 0;
    if (replica.apply(last, damaged(last.body, pick)) !== "stored" && last.epoch === before.at(-1).epoch) {
      assert.deepEqual(replica.events, []);
      refused++;
    }
    for (const entity of replica.entities.values()) {
      const values = sample.schema.components.map(({ name }) => entity.get(name));
      JSON.stringify(values, (_, value) => {
        assert.ok(typeof value !== "number" || Number.isFinite(value));
        return typeof value === "bigint" ? 0 : value;
      });
    }
  }
  assert.ok(refused > 50);
});

test("a damaged schema or envelope is read, or refused as malformed", () => {
  const pick = seeded(3);
  const header = {
    sequence: 65535,
    ack: 2,
    ackBits: 0x8001,
    epoch: 4,
    tick: 2 ** 32 - 1,
    input: 6,
    inputLead: -7,
    flags: 8,
  };
  const envelope = {
    header,
    body: Uint8Array.of(1),
    reliable: new Uint8Array(),
    unreliable: Uint8Array.of(2, 3),
  };
  assert.deepEqual(readEnvelope(writeEnvelope(envelope)), envelope);
  const useSchema = (bytes) => new Replica().setSchema(decodeSchema(bytes));
  for (const [read, bytes] of [
    [useSchema, sample.schemaBytes],
    [readEnvelope, writeEnvelope(envelope)],
  ]) {
    let refused = 0;
    for (let round = 0; round < 2000; round++) {
      try {
        read(damaged(bytes, pick));
      } catch (error) {
        assert.ok(error instanceof Malformed, error);
        refused++;
      }
    }
    assert.ok(refused > 500);
  }
});
