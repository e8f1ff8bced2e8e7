// What is shown between two ticks, and after a correction.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Blender, Place, difference } from "../../client/ts/src/netcode/blend.ts";
import { Shape } from "../../client/ts/src/netcode/glide.ts";
import { Timeline } from "../../client/ts/src/netcode/timeline.ts";
import { Track } from "../../client/ts/src/netcode/track.ts";
import { VisibleError } from "../../client/ts/src/netcode/visible_error.ts";
import { layOut } from "../../client/ts/src/protocol/layout.ts";
import { Quantized } from "../../client/ts/src/protocol/quantized.ts";
import { toWords } from "../../client/ts/src/protocol/values.ts";
import { Components, noComponents } from "../../client/ts/src/replica/components.ts";
import { Families } from "../../client/ts/src/replica/families.ts";
import { seeded } from "./random.js";

const field = (name, kind, more) => ({
  name,
  kind,
  step: 0,
  labels: [],
  children: [],
  offset: 0,
  firstBox: 0,
  ...more,
});
const x = field("x", "fixed", { min: 0, max: 100, step: 0.01, lowest: 0, maxWord: 10_000 });
const count = field("count", "int", { min: 0, max: 100 });
const struct = (...children) => field("value", "struct", { children });
const near = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) < 1e-6, `${actual} is not ${expected}`);

const holding = (...words) =>
  Components.of(words.map((word, index) => [index, new Quantized(Uint32Array.of(word))]));
const mapOf = (key, value, more) =>
  field("map", "map", { children: [struct({ ...key, name: "key" }, { ...value, name: "value" })], ...more });

/** `values` are at the ticks -2, 0, 2 and 4. */
function blend(member, values, tick, blender = new Blender((id) => id === 7)) {
  const [before, from, to, after] = values.map((value, index) =>
    value !== undefined ? { tick: 2 * index - 2, value: { [member.name]: value } } : undefined,
  );
  return blender.blend(struct(member), { before, from, to, after }, tick)[member.name];
}

test("floats slide, angles and rotations go the short way, and the rest change at their tick", () => {
  near(blend(x, [undefined, 1, 2], 0.5), 1.25);
  near(blend(field("aim", "angle"), [undefined, 6, 0.5], 1), (6 + 0.5 - 2 * Math.PI) / 2);
  const half = Math.SQRT1_2;
  const turned = blend(
    field("turn", "quaternion"),
    [undefined, { x: 0, y: 0, z: 0, w: 1 }, { x: 0, y: 0, z: -half, w: -half }],
    1,
  );
  near(turned.z, Math.sin(Math.PI / 8));
  assert.deepEqual(blend(field("path", "list", { children: [x] }), [undefined, [1, 5], [2]], 1), [1.5, 5]);
  assert.deepEqual(
    [1.9, 2].map((tick) => blend(count, [undefined, 10, 20], tick)),
    [10, 20],
  );
  assert.deepEqual(
    [1, 2].map((tick) => blend(field("target", "entity"), [undefined, 7, 8], tick)),
    [7, null],
  );
});

test("a field can be made to blend or to step", () => {
  const blender = new Blender(() => true, true, { blended: [count], stepped: [x] });
  assert.deepEqual(
    [count, x].map((member) => blend(member, [undefined, 10, 20], 1, blender)),
    [15, 10],
  );
});

test("a teleport does not slide, but steady fast motion does", () => {
  assert.equal(blend(x, [9.9, 10, 60, 60.1], 1), 10);
  assert.equal(blend(x, [0, 20, 40, 60], 1), 30);
});

test("a map blends by key, and an optional or a variant while it holds the same thing", () => {
  const cell = (at, value) => [{ count: at }, value];
  assert.deepEqual(
    [
      ...blend(
        mapOf(struct(count), x),
        [undefined, new Map([cell(1, 9), cell(2, 1)]), new Map([cell(2, 2), cell(3, 5)])],
        1,
      ),
    ],
    [cell(1, 9), cell(2, 1.5)],
  );
  const optional = field("some", "optional", { children: [x] });
  assert.deepEqual(
    [
      [1, 2],
      [1, null],
      [null, 2],
    ].map((ends) => blend(optional, [undefined, ...ends], 1)),
    [1.5, 1, null],
  );
  const variant = field("one", "variant", { children: [x, { ...x, name: "y" }] });
  assert.deepEqual(
    ["x", "y"].map((kind) => blend(variant, [undefined, { kind: "x", value: 1 }, { kind, value: 2 }], 1)),
    [
      { kind: "x", value: 1.5 },
      { kind: "x", value: 1 },
    ],
  );
});

test("a large collection is not walked unless something in it slides, or an entity in it comes or goes", () => {
  const large = { isBoxed: true, maxBits: 1e6 };
  const [one, other] = [[1], [2]];
  assert.equal(blend(field("all", "list", { children: [x], ...large }), [undefined, one, one], 1), one);
  assert.equal(blend(field("all", "list", { children: [count], ...large }), [undefined, one, other], 1), one);

  const shown = new Set([7]);
  const blender = new Blender((id) => shown.has(id));
  const threat = mapOf(field("", "entity"), x, { ...large, hasReferences: true });
  const value = new Map([
    [7, 1],
    [8, 2],
  ]);
  const read = () => blend(threat, [undefined, value, value], 1, blender);
  assert.equal(read(), read());
  assert.deepEqual([...read().keys()], [7]);
  shown.add(8);
  assert.deepEqual([...read().keys()], [7, 8]);
});

function staged() {
  const timeline = new Timeline({
    ticksPerSecond: 60,
    snapshotInterval: 2,
    extraDelay: 0,
    maxExtrapolation: 6,
  });
  const stage = {
    types: [{ root: struct(x) }, { root: struct(field("entity", "entity")) }],
    indexOf: () => 0,
    timeline,
    blender: new Blender(() => true),
    families: new Families((id) => id > 0),
    teleports: [],
    shapes: new Map(),
  };
  return { timeline, stage, track: new Track(2, stage) };
}

test("a value that comes while the tick stands still is shown, and a family follows the timeline", () => {
  const { timeline, stage, track } = staged();
  const parent = new Track(9, stage);
  timeline.arrived(10, 10);
  track.add(10, holding(100, 9));
  assert.deepEqual(parent.children, []);
  for (const now of [10, 40]) timeline.advance(now);
  track.pass(() => {});
  track.add(10, holding(300, 9));
  assert.deepEqual([track.get("value").x, track.parent, parent.children], [3, 9, [2]]);
  track.end(11, "destroyed");
  track.pass(() => {});
  assert.deepEqual(parent.children, []);
});

test("collections differ by their floats, or wholly", () => {
  const variant = field("one", "variant", { children: ["a", "b"].map((name) => field(name, "struct")) });
  for (const [member, one, other, apart] of [
    [mapOf(count, x), new Map([[1, 1]]), new Map([[1, 1.5]]), 0.5],
    [mapOf(count, x), new Map([[1, 1]]), new Map([[2, 1]]), Infinity],
    [field("keys", "set"), new Set([1n]), new Set([1n]), 0],
    [field("keys", "set"), new Set([1n]), new Set([2n]), Infinity],
    [field("bytes", "blob"), Uint8Array.of(1), Uint8Array.of(1), 0],
    [field("bytes", "blob"), Uint8Array.of(1), Uint8Array.of(2), Infinity],
    [field("some", "optional", { children: [x] }), null, 1, Infinity],
    [variant, { kind: "a", value: {} }, { kind: "b", value: {} }, Infinity],
  ])
    assert.deepEqual([difference(member, one, other), difference(member, other, one)], [apart, apart]);
});

test("an entity appears and goes on the timeline, and is extrapolated only so far", () => {
  const { timeline, track } = staged();
  const events = [];
  const advance = (now) => (timeline.advance(now), track.pass((_, gone) => events.push(gone ?? "spawn")));
  for (const tick of [10, 12]) {
    timeline.arrived(tick, tick);
    track.add(tick, holding(10 * tick));
    advance(tick);
  }
  assert.deepEqual(events, []);
  advance(40);
  assert.ok(timeline.starved);
  near(track.get("value").x, 1.8);
  track.end(20, "destroyed");
  timeline.arrived(20, 41);
  advance(41);
  assert.deepEqual([events, track.ended], [["spawn", "destroyed"], true]);
  near(track.get("value").x, 1.2);
});

test("an extrapolated entity goes on from where it is shown when its snapshots resume", () => {
  const { timeline, track } = staged();
  for (let now = 10; now < 40; now++) {
    if (now % 2 === 0 && (now <= 20 || now >= 28)) {
      timeline.arrived(now, now);
      track.add(now, holding(10 * now));
    }
    timeline.advance(now);
    track.pass(() => {});
    if (track.shown) near(track.get("value").x, timeline.tick / 10);
  }
  assert.ok(timeline.tick > 28);
});

test("a correction fades from where the screen was, unless it is too far", () => {
  const error = new VisibleError(struct(x), 100, 5);
  near(error.add({ x: 10 }, { x: 12 }, 1000), 2);
  near(error.applyTo({ x: 12 }, 1000).x, 10);
  near(error.applyTo({ x: 12 }, 1100).x, 12 - 2 / Math.E);
  error.add({ x: 12 }, { x: 50 }, 1100);
  near(error.applyTo({ x: 50 }, 1100).x, 50);
});

test("only floats can differ by a little", () => {
  const root = struct(x, count, field("path", "list", { children: [x] }));
  const value = { x: 1, count: 1, path: [1] };
  const others = [{ x: 1.25 }, { count: 2 }, { path: [1, 2] }, {}];
  assert.deepEqual(
    others.map((other) => difference(root, value, { ...value, ...other })),
    [0.25, Infinity, Infinity, 0],
  );
});

test("a path finds a field of a component whose own name has dots", () => {
  const schema = { components: ["game", "game.ship"].map((name) => ({ name, root: struct(x) })) };
  const found = (path) => [new Place(schema, path).component, new Place(schema, path).in({ x: 3 })];
  assert.deepEqual(["game.x", "game.ship.x", "game.ship"].map(found), [
    [0, 3],
    [1, 3],
    [1, { x: 3 }],
  ]);
  assert.throws(() => found("game.ship.y"), /replicates no "game.ship.y"/);
});

test("an entity keeps its components in order, and a copy's changes are its own", () => {
  const [one, other] = [1, 2].map((word) => new Quantized([word]));
  const first = Components.of([9, 2, 5, 2].map((number, rank) => [number, rank < 3 ? one : other]));
  const [copy, alike] = [first.copy(), Components.of(first.entries())];
  alike.likenTo(first);
  copy.delete(5);
  copy.set(9, other);
  alike.set(3, one);
  assert.deepEqual(
    [first, copy, alike].map((each) =>
      each
        .entries()
        .map(([number, { word }]) => `${number}:${word}`)
        .join(),
    ),
    ["2:2,5:1,9:1", "2:2,9:2", "2:2,3:1,5:1,9:1"],
  );
  assert.deepEqual(
    [0, 3, 10].map((number) => [first.has(number), first.get(number)]),
    Array(3).fill([false, undefined]),
  );
});

test("a track shows the same from its words as from decoded values, through gaps, jumps and losses", () => {
  const laidOut = (name, kind, more) => {
    const made = field(name, kind, {
      count: 0,
      words: 0,
      boxes: 0,
      maxWords: 0,
      maxBoxes: 0,
      maxBits: 0,
      ...more,
    });
    layOut(made, "boxed");
    return made;
  };
  const fixed = (name) => laidOut(name, "fixed", { min: 0, max: 100, step: 0.01 });
  const integer = (name, more) => laidOut(name, "int", { min: 0, max: 2, ...more });
  const [blended, stepped] = [integer("blended"), fixed("stepped")];
  const root = laidOut("value", "struct", {
    children: [
      ...[fixed("__proto__"), blended, stepped, integer("held"), integer("life")],
      integer("mood", { labels: ["a", "b", "c"] }),
      laidOut("at", "vector", { children: [fixed("x"), laidOut("y", "float32")] }),
      laidOut("turn", "quaternion", { step: 0.001 }),
      laidOut("aim", "angle", { count: 256 }),
      laidOut("mass", "float64"),
      laidOut("target", "entity"),
      laidOut("name", "string", { count: 8 }),
    ],
  });
  const type = { name: "value", root, defaults: Quantized.blank(root) };
  const pick = seeded(1);
  const { timeline, stage } = staged();
  stage.types = [type];
  stage.blender = new Blender((id) => id === 7, true, { blended: [blended], stepped: [stepped] });
  stage.teleports = [new Place({ components: [type] }, "value.life")];
  const decodedShape = Object.assign(new Shape(root, stage.blender), { canGlide: false });
  const tracks = [stage, { ...stage, shapes: new Map([[0, decodedShape]]) }].map((own) => new Track(2, own));

  let words = noComponents;
  let [place, speed, life, slid] = [0, 0, 0, 0];
  for (let now = 10; now < 3000; now += 0.5) {
    if (now % 2 === 0 && now % 100 < 90 && pick(8) > 0) {
      if (pick(10) === 0) speed = pick(300) / 100;
      if (pick(20) === 0) life = pick(3);
      place = pick(10) === 0 ? pick(100) : (place + speed) % 100;
      const value = {
        ...{
          ["__proto__"]: place,
          blended: pick(3),
          stepped: place,
          held: pick(3),
          life,
          mood: "abc"[pick(3)],
        },
        ...{ at: { x: place, y: -place }, turn: { x: pick(9), y: pick(9), z: -pick(9), w: pick(9) } },
        ...{ aim: pick(7), mass: place / 3, target: 7 + pick(2), name: ["", "Ann", "Zoë"][pick(3)] },
      };
      if (pick(6) > 0) words = pick(20) === 0 ? noComponents : Components.of([[0, toWords(type, value)]]);
      timeline.arrived(now, now);
      for (const track of tracks) track.add(now, words);
    }
    timeline.advance(now);
    for (const track of tracks) track.pass(() => {});
    // Some states pass unread.
    if (now % 50 < 5) continue;
    const [glided, decoded] = tracks.map((track) => track.get("value"));
    assert.deepEqual(glided, decoded, `at ${now}`);
    if (!glided) continue;
    assert.ok(Object.hasOwn(glided, "__proto__"));
    slid += Number(glided.at.x !== glided.stepped);
  }
  assert.ok(stage.shapes.get(0).canGlide && slid > 1000, `${slid} slid`);
});
