// The TypeScript decoder against the C++ encoder and replica, on seeded random worlds.
import assert from "node:assert/strict";
import { test } from "node:test";
import { BitReader, BitWriter, Malformed, concat } from "../../client/ts/src/protocol/bits.ts";
import { readEnvelope, writeEnvelope } from "../../client/ts/src/protocol/envelope.ts";
import { pack, unpack } from "../../client/ts/src/protocol/packing.ts";
import { decodeSchema } from "../../client/ts/src/protocol/schema.ts";
import { fromWords, toWords } from "../../client/ts/src/protocol/values.ts";
import { ComponentDecoder } from "../../client/ts/src/replica/decoding/component.ts";
import { Courses } from "../../client/ts/src/replica/decoding/courses.ts";
import { GroupDecoder } from "../../client/ts/src/replica/decoding/group.ts";
import { Replica } from "../../client/ts/src/replica/replica.ts";
import { Declarations } from "../../client/ts/src/session/declarations.ts";
import { InputClock } from "../../client/ts/src/session/input_clock.ts";
import { damaged, seeded } from "./random.js";
import { emptyPage, emptySecret } from "./range_encoder.js";
import { record } from "./streams.js";

const sample = record(1);
const typeOf = (name) => sample.schema.components.find((type) => type.name === name);

const collections =
  "bag.items chest.loot round.scores hoard.stacks hoard.marks hoard.names hoard.camp hoard.levels hoard.tiles";

function watchedReplica(schema) {
  const replica = new Replica();
  replica.setSchema(schema);
  replica.events = [];
  replica.on("spawn", (entity) => replica.events.push(`spawn ${entity.id}`));
  replica.on("change", (entity, name) => replica.events.push(`change ${entity.id} ${name}`));
  replica.on("state", (name) => replica.events.push(`change 1 ${name}`));
  replica.on("despawn", (entity, reason) => replica.events.push(`${reason} ${entity.id}`));
  replica.on("synced", () => replica.events.push("synced"));
  replica.items = [];
  for (const path of collections.split(" ")) {
    replica.onItem(path, ({ id }, { event, index, key = null, value, previous = null }) =>
      replica.items.push([path, id, event, index, key, value, previous]),
    );
  }
  return replica;
}

/** The C++ side gives a quaternion as floats, 64-bit integers as text, and every collection as a list. */
function assertSame(given, expected, tolerance = 0) {
  let actual = given instanceof Set || given instanceof Uint8Array ? [...given] : given;
  if (given instanceof Map) actual = [...given].map(([key, value]) => ({ key, value }));
  if (Array.isArray(expected)) {
    assert.equal(actual.length, expected.length);
    expected.forEach((item, index) => item === actual[index] || assertSame(actual[index], item));
  } else if (typeof expected === "object" && expected !== null) {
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

/** What the packet that is being applied has used. It counts as seen if the packet is stored on an undamaging link. */
const used = new Set();

function watch(type, method, note) {
  const original = type.prototype[method];
  type.prototype[method] = function (...args) {
    const result = original.apply(this, args);
    note.call(this, ...args);
    return result;
  };
}

const sortOf = ({ grid, columns }) => (grid ? "spin" : columns.length === 1 ? "angle" : "movement");
watch(ComponentDecoder, "readAsNeighbours", () => used.add("neighbours"));
watch(Courses, "readNearSpeeds", () => used.add("near_speeds"));
watch(Courses, "read", function (group, words, before) {
  const speeds = [...words.slice(group.course, group.course + group.courseWords)].slice(-3);
  const isFine = speeds.some((word) => (group.grid ? word : word >> 8) % 16 !== 0);
  if (!before) used.add(`gained_${sortOf(group)}`);
  else if (!group.isOnCourse(before)) used.add(`new_${sortOf(group)}`);
  else if (isFine) used.add(`refined_${sortOf(group)}`);
  if (Math.abs(this.tick) > 2 ** 26) used.add(`large_tick_${sortOf(group)}`);
});
watch(GroupDecoder, "read", function () {
  const { group, onCourse, offCourse, active } = this;
  if (onCourse.length > 0) used.add(`steady_${sortOf(group)}`);
  if (onCourse.length > 16) used.add("many_steady");
  if (offCourse.some(({ words }) => !group.isOnCourse(words))) used.add(`dropped_${sortOf(group)}`);
  for (const { motion, kind } of active)
    if (motion === "moving") used.add(`moving_${sortOf(group)}`).add(`kind_${kind}`);
});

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
      used.clear();
      assert.equal(replica.apply(line, Uint8Array.from(line.body)), line.result);
      if (line.peer < 3 && line.result === "stored") for (const what of used) seen.add(what);
      assert.deepEqual(replica.events.splice(0).sort(), line.events.sort());
      assert.equal(replica.entities.size, line.ticks.length);
      for (const [id, ...expected] of line.ticks) {
        const { tick, parent = 0, children } = replica.entities.get(id);
        assertSame([tick, parent, children], expected);
        if (parent) seen.add("parent");
      }
      const items = line.items.slice(0, -1);
      assertSame(replica.items.splice(0), items);
      for (const [path, , event] of items) seen.add(path).add(event);
      if (replica.shown.incomplete.size > 0) seen.add("incomplete");
      for (const [id, index, value] of line.values) {
        assertSame((replica.entities.get(id) ?? replica.state).get(schema.components[index].name), value);
        if (value) noteKinds(schema.components[index].root);
        if (replica.shown.streams.valueOf(id, index)) seen.add(`streamed_${schema.components[index].name}`);
      }
      for (const what of [line.result, ...line.events]) seen.add(what.split(" ")[0]);
    }
    assert.ok(replicas[0].stats.verified > 0 && replicas[0].stats.stored > 50);
    for (const { stats } of replicas.slice(0, 2)) assert.equal(stats.desync + stats.malformed, 0);
  });
}

test("those streams hold every kind of field, result and event", () => {
  const wanted = `bool int int64 uint64 fixed float32 float64 angle entity string vector quaternion array list struct
    blob optional variant set map parent incomplete streamed_hoard streamed_chest streamed_round
    ${collections} added removed changed
    stored late no_baseline malformed desync spawn change destroyed left_view reset synced`;
  assert.deepEqual(
    wanted.split(/\s+/).filter((what) => !seen.has(what)),
    [],
  );
});

test("those streams hold every way to forecast a word", () => {
  const wanted = "moving new steady refined dropped gained large_tick"
    .split(" ")
    .flatMap((use) => ["movement", "angle", "spin"].map((sort) => `${use}_${sort}`));
  assert.deepEqual(
    [...wanted, "neighbours", "near_speeds", "many_steady", "kind_0", "kind_1", "kind_2"].filter(
      (what) => !seen.has(what),
    ),
    [],
  );
});

test("a secret section comes once, and only after a common one", () => {
  const resultOf = (sections) =>
    watchedReplica(sample.schema).apply({ epoch: 1, tick: 9, flags: 0 }, concat(sections));
  const [common, secret] = [emptyPage(0, 0), emptySecret()];
  assert.deepEqual([[common, secret], [secret], [common, secret, secret]].map(resultOf), [
    "stored",
    "malformed",
    "malformed",
  ]);
});

test("a value quantizes to the words that the server gave it", () => {
  const values = sample.lines.filter((line) => line.peer === 1).flatMap((line) => line.values ?? []);
  for (const [, index, , packed] of values.filter((entry) => entry.length > 2)) {
    const type = sample.schema.messages[index];
    const value = fromWords(type.root, unpack(type.root, new BitReader(Uint8Array.from(packed))));
    const again = toWords(type, value);
    // Rounding can change which of a rotation's components is the largest.
    const turns = (body) =>
      body.joints ?? [body.turn, body.aim, body.fine, ...(body.wheels ?? [])].filter(Boolean);
    if (turns(value).length === 0 && type.name !== "pose") assert.deepEqual(packedBytes(type, again), packed);
    else turns(fromWords(type.root, again)).forEach((turn, rank) => assertSameTurn(turn, turns(value)[rank]));
  }
});

function packedBytes({ root }, value) {
  const out = new BitWriter();
  pack(root, value, out);
  return [...out.finish()];
}

test("an input, which has no boxes, packs as a message does, with its keys in order", () => {
  const value = {
    gold: 3,
    levels: Array(50).fill(-2),
    routes: new Map([
      [5n, [1]],
      [-3n, []],
    ]),
    marks: new Map([
      [
        { x: 1, y: 0 },
        { kind: "burn", value: { ticks: [7] } },
      ],
      [
        { x: -1, y: 2 },
        { kind: "none", value: {} },
      ],
    ]),
    names: new Set(["b", "ab", "a"]),
    camp: { x: 1.5, y: 2 },
    blob: Uint8Array.of(0, 255, 3),
    tiles: { width: 2, height: 1, cells: [4, 5] },
  };
  const [flat, boxed] = ["inputs", "messages"].map((list) =>
    sample.schema[list].find(({ name }) => name === "hoard"),
  );
  assert.deepEqual(packedBytes(flat, toWords(flat, value)), packedBytes(boxed, toWords(boxed, value)));
  for (const type of [flat, boxed]) {
    const read = fromWords(type.root, toWords(type, value));
    for (const name of Object.keys(value)) assert.deepEqual(read[name], value[name]);
    assert.deepEqual(
      [[...read.routes.keys()], [...read.names], read.seal],
      [[-3n, 5n], ["a", "ab", "b"], null],
    );
  }
  assert.ok(toWords(boxed, value).words.length < 30, "a message takes the room of what it holds");
});

test("a large collection is decoded once and frozen, and a small one is a copy", () => {
  const replica = watchedReplica(sample.schema);
  const before = new Map();
  let kept = 0;
  for (const line of sample.lines.filter(({ peer, body }) => peer === 1 && body)) {
    replica.apply(line, Uint8Array.from(line.body));
    const changed = replica.items.splice(0).map(([path, id]) => `${path} ${id}`);
    for (const [entity, hoard] of replica.each("hoard")) {
      assert.equal(entity.get("hoard").stacks, hoard.stacks);
      assert.notEqual(entity.get("hoard").flags, hoard.flags);
      assert.throws(() => hoard.stacks.push({}), TypeError);
      assert.throws(() => hoard.counts.set("a", 1), /shared/);
      assert.ok(hoard.stacks.every(Object.isFrozen));
      const edited =
        line.events.includes(`change ${entity.id} hoard`) && !changed.includes(`hoard.stacks ${entity.id}`);
      kept += Number(edited && hoard.stacks.length > 0 && before.get(entity) === hoard.stacks);
      before.set(entity, hoard.stacks);
    }
  }
  assert.ok(kept > 0, "an edit to another field leaves it as it is");
});

test("a message's copy of an entity borrows the streamed components that the replica has", () => {
  const replica = watchedReplica(sample.schema);
  const hoard = sample.schema.components.indexOf(typeOf("hoard"));
  const streamed = () =>
    [...replica.each("hoard", "spot")].find(([{ id }]) => replica.shown.streams.valueOf(id, hoard));
  for (const line of sample.lines)
    if (line.peer === 1 && line.body && !streamed()) replica.apply(line, Uint8Array.from(line.body));
  const [{ id }, value] = streamed();
  const out = new BitWriter();
  out.golomb(id, 10);
  out.golomb(0);
  const copy = replica.readCopies(out.finish(), replica.tick).get(id);
  assert.deepEqual([copy.get("hoard"), copy.has("spot")], [value, false]);
});

test("input that is set in parts keeps its collections whole, and nothing of another alternative", () => {
  const declarations = new Declarations(new Replica());
  const type = sample.schema.inputs.find(({ name }) => name === "hoard");
  const last = {
    effect: { kind: "heal", value: 2 },
    flags: new Set([2]),
    blob: Uint8Array.of(3),
    counts: new Map([["b", 1]]),
  };
  declarations.setInput({
    effect: { kind: "burn", value: { ticks: [1] } },
    camp: { x: 1 },
    counts: new Map([["a", 1]]),
  });
  declarations.setInput({ ...last, camp: { y: 2 } });
  const clock = new InputClock(type, 60, {}, 0);
  declarations.restoreInput(clock);
  const { effect, flags, blob, counts, camp } = fromWords(type.root, clock.held);
  assert.deepEqual({ effect, flags, blob, counts, camp }, { ...last, camp: { x: 1, y: 2 } });
});

test("onItem refuses a path that is no collection, and can be ended", () => {
  const replica = new Replica();
  const stop = replica.onItem("hoard.coins", assert.fail);
  assert.throws(() => replica.setSchema(sample.schema), /replicates no "hoard.coins"/);
  stop();
  replica.setSchema(sample.schema);
  assert.throws(() => replica.onItem("hoard.gold", assert.fail), /"hoard.gold" .* has no items/);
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
  assert.equal(apply(0, Uint8Array.from(first.body)), "stored");
  const shown = replica.entities.size;
  const held = () => [...replica.pages.pages.values()].flatMap((page) => [...page.shownIds].filter(Boolean));
  const before = held();
  for (let number = 100; number < 120; number++) assert.equal(apply(2, emptyPage(number, 0)), "stored");
  assert.equal(apply(4, emptyPage(100, 2)), "stored");
  for (const later of [300, 600]) apply(later, new Uint8Array());
  assert.equal(apply(602, emptyPage(101, 600)), "no_baseline");
  assert.equal(apply(1, emptyPage(101, 0)), "late");
  assert.ok(shown > 0 && before.length >= shown);
  assert.deepEqual([held(), replica.entities.size], [before, shown]);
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
  for (const [value, message] of [
    [{ counts: {} }, /"hoard.counts" must be a Map/],
    [{ flags: [] }, /"hoard.flags" must be a Set/],
    [{ blob: [1] }, /"hoard.blob" must be a Uint8Array/],
    [{ effect: { kind: "hex" } }, /"hoard.effect.kind" must be one of none, heal/],
    [{ effect: { kind: "heal" } }, /"hoard.effect.value" must be a number/],
  ])
    assert.throws(() => toWords(typeOf("hoard"), value), message);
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
  for (const ack of [65_470, 65_471, 62, 63]) {
    const acking = { ...envelope, header: { ...header, ack } };
    assert.deepEqual(readEnvelope(writeEnvelope(acking)), acking);
  }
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
