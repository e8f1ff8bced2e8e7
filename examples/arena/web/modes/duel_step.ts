// One tick of one fighter: a copy of the step in the server's duel.hpp.
import type { Body, Duel, Motion } from "../types.js";

export const fieldSize = 40;
export const bodyRadius = 0.5;
export const boltSpeed = 18;
export const walls = [
  { left: 18, top: 8, right: 22, bottom: 15 },
  { left: 18, top: 25, right: 22, bottom: 32 },
  { left: 10, top: 17, right: 12, bottom: 23 },
  { left: 28, top: 17, right: 30, bottom: 23 },
];
const runSpeed = 8;
const pushKept = 0.875;
const leastPush = 0.125;
const reloadTicks = { beam_reload: 20, bolt_reload: 60 };

export function wallAt({ x, y }: Body, radius: number): (typeof walls)[number] | undefined {
  return walls.find(
    (wall) =>
      x > wall.left - radius && x < wall.right + radius && y > wall.top - radius && y < wall.bottom + radius,
  );
}

/** Rounded as the server's floats are, so that both agree on whether a wall is touched. */
const inField = (value: number): number =>
  Math.min(Math.max(Math.fround(value), bodyRadius), fieldSize - bodyRadius);

function slide(body: Body, dx: number, dy: number): void {
  body.x = inField(body.x + dx);
  const side = wallAt(body, bodyRadius);
  if (side) body.x = dx > 0 ? side.left - bodyRadius : side.right + bodyRadius;
  body.y = inField(body.y + dy);
  const end = wallAt(body, bodyRadius);
  if (end) body.y = dy > 0 ? end.top - bodyRadius : end.bottom + bodyRadius;
}

function trigger(motion: Motion, weapon: keyof typeof reloadTicks, pulled: boolean): boolean {
  if (motion[weapon] > 0) motion[weapon]--;
  if (motion[weapon] > 0 || !pulled) return false;
  motion[weapon] = reloadTicks[weapon];
  return true;
}

export function step(
  body: Body,
  motion: Motion,
  input: Duel,
  delta: number,
): { fired: boolean; launched: boolean } {
  const speed = runSpeed / Math.max(Math.hypot(input.move_x, input.move_y), 1);
  slide(body, (input.move_x * speed + motion.push_x) * delta, (input.move_y * speed + motion.push_y) * delta);
  for (const push of ["push_x", "push_y"] as const)
    motion[push] = Math.abs(motion[push]) < leastPush ? 0 : motion[push] * pushKept;

  const fired = trigger(motion, "beam_reload", input.fire);
  const launched = trigger(motion, "bolt_reload", input.launch);
  if (launched) motion.bolts = (motion.bolts + 1) % 256;
  return { fired, launched };
}
