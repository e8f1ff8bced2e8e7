// What the world looks like. All of it comes from the view, whether it is predicted or interpolated.
import type { EntityOf, Interpolation } from "@matchwood/client";
import { type Point, deckReach, distance } from "./motion.js";
import type { Colour, Painter } from "./painter.js";
import type { Body, OutpostGame, Survivor } from "./types.js";

type Entity = EntityOf<OutpostGame>;

const wood: Colour = [32, 45, 48];
const lastShots = new WeakMap<Entity, { shots: number; time: number }>();

function drawSurvivor(
  painter: Painter,
  entity: Entity,
  { at }: Body,
  { name, squad, aim, shots }: Survivor,
): void {
  const body = { at, yaw: aim };
  const colour: Colour = [(squad * 97 + 120) % 360, 70, 62];
  painter.label(at, 2.3, name);
  if (entity.get("walker")?.down) return painter.box(body, [0.7, 0.3, 1.7], colour);
  painter.box(body, [0.7, 1.25, 0.45], colour);
  painter.box(body, [0.14, 0.14, 0.8], [0, 0, 28], 0.95, 0.6);
  painter.box(body, [0.42, 0.42, 0.42], [28, 55, 76], 1.25);
  const last = lastShots.get(entity);
  if (last?.shots !== shots) lastShots.set(entity, { shots, time: last ? performance.now() : -Infinity });
  else if (performance.now() - last.time < 90) painter.tracer(at, aim);
}

function drawThing(painter: Painter, entity: Entity, body: Body, ownAim: number | undefined): void {
  const [survivor, sign] = [entity.get("survivor"), entity.get("sign")];
  if (survivor) drawSurvivor(painter, entity, body, { ...survivor, aim: ownAim ?? survivor.aim });
  if (entity.has("ferry")) painter.box(body, [2 * deckReach, 0.4, 2 * deckReach], wood, -0.38);
  if (entity.has("crate")) painter.box(body, [1.2, 1.2, 1.2], [36, 60, 58]);
  if (entity.has("chest")) painter.box(body, [1.1, 0.7, 0.7], [45, 85, 55]);
  if (entity.has("enemy"))
    painter.box(body, [1.1, 0.9, 1.1], [355, 65, 72 - (entity.get("health")?.points ?? 0) / 4]);
  if (entity.has("truck")) {
    for (const ahead of [1.4, -1.4]) painter.box(body, [2.3, 0.5, 0.8], [0, 0, 25], 0, ahead);
    painter.box(body, [2, 0.45, 4.4], [14, 65, 52], 0.3);
    painter.box(body, [1.8, 0.35, 0.9], [14, 65, 62], 0.75, 1.7);
  }
  if (sign) {
    painter.box(body, [0.12, 0.9, 0.12], wood);
    painter.box(body, [1, 0.55, 0.12], wood, 0.9);
    painter.label(body.at, 1.8, `${sign.text} — ${sign.author}`);
  }
}

export function drawScene(
  painter: Painter,
  view: Interpolation<OutpostGame>,
  self: number,
  here: Point,
  aim: number,
): void {
  const terrain = view.state.get("terrain");
  painter.begin(here);
  if (terrain) painter.terrain(terrain);
  // From far to near, with riders after what carries them.
  const order = (entity: Entity, { at }: Body): number =>
    entity.has("ferry") ? Infinity : at.z - (entity.get("walker")?.seat ? 2 : 0);
  const things = [...view.each("body")].filter(([, { at }]) => distance(at, here) < 40 && at.z > here.z - 15);
  for (const [entity, body] of things.sort((one, other) => order(...other) - order(...one)))
    drawThing(painter, entity, body, entity.id === self ? aim : undefined);
  for (const [, { text, at }] of view.each("plan")) if (text) painter.label(at, 0, `⚑ ${text}`);
}
