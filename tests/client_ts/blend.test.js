// What is shown between two ticks, and after a correction.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Blender, Place, difference } from "../../client/ts/src/netcode/blend.ts";
import { Timeline } from "../../client/ts/src/netcode/timeline.ts";
import { Track } from "../../client/ts/src/netcode/track.ts";
import { VisibleError } from "../../client/ts/src/netcode/visible_error.ts";

const field = (name, kind, more) => ({ name, kind, step: 0, labels: [], children: [], offset: 0, ...more });
const x = field("x", "fixed", { min: 0, max: 100, step: 0.01, lowest: 0, maxWord: 10_000 });
const count = field("count", "int", { min: 0, max: 100 });
const struct = (...children) => field("value", "struct", { children });
const near = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) < 1e-6, `${actual} is not ${expected}`);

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

test("an entity appears and goes on the timeline, and is extrapolated only so far", () => {
  const timeline = new Timeline({
    ticksPerSecond: 60,
    snapshotInterval: 2,
    extraDelay: 0,
    maxExtrapolation: 6,
  });
  const stage = {
    types: [{ root: struct(x) }],
    indexOf: () => 0,
    timeline,
    blender: new Blender(() => true),
    teleports: [],
  };
  const track = new Track(2, stage);
  const events = [];
  const advance = (now) => (timeline.advance(now), track.pass((_, gone) => events.push(gone ?? "spawn")));
  for (const tick of [10, 12]) {
    timeline.arrived(tick, tick);
    track.add(tick, [Uint32Array.of(10 * tick)]);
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
  const timeline = new Timeline({
    ticksPerSecond: 60,
    snapshotInterval: 2,
    extraDelay: 0,
    maxExtrapolation: 6,
  });
  const stage = {
    types: [{ root: struct(x) }],
    indexOf: () => 0,
    timeline,
    blender: new Blender(() => true),
    teleports: [],
  };
  const track = new Track(2, stage);
  for (let now = 10; now < 40; now++) {
    if (now % 2 === 0 && (now <= 20 || now >= 28)) {
      timeline.arrived(now, now);
      track.add(now, [Uint32Array.of(10 * now)]);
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
