// The browser's copy of include/outpost/motion.hpp.
import { type Pose, type Stage, toLocal } from "@matchwood/client";
import type { Body, Input, OutpostGame, Terrain, Truck, Walker } from "./types.js";

export type Point = Body["at"];
type Moves = Pick<Input, "x" | "z" | "jump" | "dash">;

export const ticksPerSecond = 60;
export const mapSize = 256;
export const deckReach = 4;
const [walkSpeed, dashSpeed, jumpSpeed, gravity, highestStep] = [5, 16, 7, 20, 0.6];
const [dashTicks, dashRestTicks] = [12, 90];
const [truckPull, truckDrag, turningRadius] = [12, 1, 8];
const [westBank, eastBank, deckHeight] = [116, 140, 0.5];
const still: Moves = { x: 0, z: 0, jump: false, dash: false };

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
export const distance = (from: Point, to: Point): number => Math.hypot(to.x - from.x, to.z - from.z);

export function groundAt({ levels }: Terrain, x: number, z: number): number {
  const cell = (place: number): number => clamp(Math.floor(place), 0, mapSize - 1);
  return levels.cells[cell(z) * mapSize + cell(x)] / 2;
}

function ferryAt(tick: number): Body {
  const seconds = (tick % (24 * ticksPerSecond)) / ticksPerSecond;
  const time = clamp((10.5 - Math.abs(seconds - 12)) / 9, 0, 1);
  const way = time * time * (3 - 2 * time);
  return {
    at: { x: westBank + 3 + (eastBank - westBank - 6) * way, y: deckHeight, z: 128 },
    yaw: way * (1 - way),
  };
}

class Ground {
  private readonly ferry: number | null;
  private readonly deck: Pose | undefined;

  constructor(
    stage: Stage<OutpostGame>,
    private readonly terrain: Terrain,
  ) {
    this.ferry = [...stage.seen("ferry")].at(0)?.[0] ?? null;
    this.deck = this.ferry === null ? undefined : stage.poseOf(this.ferry);
  }

  deckAt(at: Point): number | null {
    const local = this.deck && toLocal(this.deck, at);
    return local && Math.abs(local.x) < deckReach && Math.abs(local.z) < deckReach ? this.ferry : null;
  }

  heightAt(at: Point): number {
    const ground = groundAt(this.terrain, at.x, at.z);
    return ground < deckHeight && this.deckAt(at) !== null ? deckHeight : ground;
  }

  slide(at: Point, x: number, z: number): void {
    for (const [axis, by] of [
      ["x", x],
      ["z", z],
    ] as const) {
      // Rounded as on the server, since it decides which cell this is.
      const to = clamp(Math.fround(at[axis] + by), 1, mapSize - 1);
      if (this.heightAt({ ...at, [axis]: to }) <= at.y + highestStep) at[axis] = to;
    }
  }
}

function walk(ground: Ground, at: Point, walker: Walker, moves: Moves, delta: number): void {
  walker.dash = moves.dash && walker.dash === 0 ? dashRestTicks : Math.max(walker.dash - 1, 0);
  let speed = walker.dash > dashRestTicks - dashTicks ? dashSpeed : walkSpeed;
  if (at.y < deckHeight / 2) speed /= 2;
  speed /= Math.max(1, Math.hypot(moves.x, moves.z));
  ground.slide(at, moves.x * speed * delta, moves.z * speed * delta);

  const floor = ground.heightAt(at);
  if (at.y <= floor + (walker.rise === 0 ? highestStep : 0)) {
    at.y = floor;
    walker.rise = moves.jump ? jumpSpeed : 0;
  } else {
    walker.rise -= gravity * delta;
  }
  at.y = Math.max(floor, at.y + walker.rise * delta);
}

function push(ground: Ground, walker: Point, crate: Point): void {
  const [x, z] = [crate.x - walker.x, crate.z - walker.z];
  const overlap = 1 - Math.max(Math.abs(x), Math.abs(z));
  if (overlap <= 0 || Math.abs(crate.y - walker.y) > 1) return;
  const alongX = Math.abs(x) > Math.abs(z) ? overlap * Math.sign(x) : 0;
  const alongZ = alongX === 0 ? overlap * (z < 0 ? -1 : 1) : 0;
  const before = { ...crate };
  ground.slide(crate, alongX / 2, alongZ / 2);
  ground.slide(walker, crate.x - before.x - alongX, crate.z - before.z - alongZ);
}

function drive(ground: Ground, body: Body, truck: Truck, moves: Moves, delta: number): void {
  truck.speed += (moves.z * truckPull - truck.speed * truckDrag) * delta;
  if (moves.z === 0 && Math.abs(truck.speed) < 0.5) truck.speed = 0;
  const way = truck.speed * delta;
  body.yaw += (moves.x * way) / turningRadius;
  const to = {
    x: body.at.x + Math.sin(body.yaw) * way,
    y: body.at.y,
    z: body.at.z + Math.cos(body.yaw) * way,
  };
  const [floor, ahead] = [ground.heightAt(body.at), ground.heightAt(to)];
  const onMap = Math.min(to.x, to.z) > 2 && Math.max(to.x, to.z) < mapSize - 2;
  if (onMap && ahead <= floor + highestStep && (ahead > 0 || floor === 0)) Object.assign(body.at, to);
  else truck.speed = 0;
  body.at.y += clamp(floor - body.at.y, -4 * delta, 4 * delta);
}

export function step(stage: Stage<OutpostGame>): void {
  const terrain = stage.state("terrain");
  if (!terrain) return;

  for (const [, body] of stage.each("body", "ferry")) Object.assign(body, ferryAt(stage.tick));
  stage.carry();
  const ground = new Ground(stage, terrain);
  for (const [self, body, truck] of stage.each("body", "truck")) {
    drive(ground, body, truck, stage.input(self), stage.delta);
    stage.attach(self, ground.deckAt(body.at));
  }
  stage.carry();
  for (const [self, body, walker] of stage.each("body", "walker")) {
    if (walker.seat !== 0) continue;
    walk(ground, body.at, walker, walker.down ? still : stage.input(self), stage.delta);
    for (const [, crate] of stage.each("body", "crate")) push(ground, body.at, crate.at);
    stage.attach(self, ground.deckAt(body.at));
  }
  for (const [self, body] of stage.each("body", "crate")) {
    body.at.y = ground.heightAt(body.at);
    stage.attach(self, ground.deckAt(body.at));
  }
}
