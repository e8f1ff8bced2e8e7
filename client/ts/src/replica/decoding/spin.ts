// Rotations that turn at a steady rate, in whole numbers.
import type { Words } from "../../protocol/quantized.js";
import type { Field } from "../../protocol/schema.js";
import { clamp } from "../../protocol/values.js";
import { dividedDown, squareRoot } from "./fixed_point.js";

export const one = 1 << 24;
/** x, y, z and w, in parts of `one`. */
export type Rotation = readonly number[];

/** A quaternion's phase, which is half the angle that it turns by, has this many units to a full circle. */
const circle = 1 << 26;
/** The axis, with the phase for each tick as its length. No component is further from zero than `maxSpin`. */
export type Spin = readonly number[];
export const maxSpin = circle / 4;
export const noSpin: Spin = [0, 0, 0];

/** In radians, as parts of `one`. */
const quarterCircle = 26_353_589;

/** For a product of two numbers that are in parts of `one`. */
const reduced = (product: number): number => dividedDown(product, one);

const lengthOf = (x: number, y: number, z: number): number => squareRoot(x * x + y * y + z * z);

function product(a: Rotation, b: Rotation): Rotation {
  return [
    reduced(a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]),
    reduced(a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0]),
    reduced(a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3]),
    reduced(a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]),
  ];
}

/** By their series. `phase` is from 0 up to `circle`. */
function sineAndCosine(phase: number): { sine: number; cosine: number } {
  const angle = reduced((phase & (maxSpin - 1)) * quarterCircle);
  const square = reduced(angle * angle);
  let sine = one;
  let cosine = one;
  for (let term = 12; term > 0; term -= 2) {
    sine = one - dividedDown(reduced(square * sine), term * (term + 1));
    cosine = one - dividedDown(reduced(square * cosine), term * (term - 1));
  }
  let result = { sine: reduced(angle * sine), cosine };
  for (let rest = phase; rest >= maxSpin; rest -= maxSpin)
    result = { sine: result.cosine, cosine: -result.sine };
  return result;
}

/** `ticks` counts modulo `circle`, so it can go back too. */
export function turned(from: Rotation, spin: Spin, ticks: number): Rotation {
  const largest = Math.max(Math.abs(spin[0]), Math.abs(spin[1]), Math.abs(spin[2]));
  if (largest === 0) return from;
  // Scaled up, so that the length of a slow spin is exact enough to divide by.
  let scale = 1;
  while (largest * scale < maxSpin / 2) scale *= 2;
  const length = lengthOf(spin[0] * scale, spin[1] * scale, spin[2] * scale);
  const rate = dividedDown(length + (scale >> 1), scale);
  const { sine, cosine } = sineAndCosine(Math.imul(rate, ticks) & (circle - 1));
  const along = (axis: number): number => dividedDown(spin[axis] * scale * sine, length);
  return product([along(0), along(1), along(2), cosine], from);
}

const inPhase = (radians: number): number => dividedDown(radians * maxSpin, quarterCircle);

/** The one that goes the short way, near enough. `ticks` is from 1 to 65,535. */
export function spinBetween(from: Rotation, to: Rotation, ticks: number): Spin {
  const change = product(to, [-from[0], -from[1], -from[2], from[3]]);
  const sign = change[3] < 0 ? -1 : 1;
  const sine = lengthOf(change[0], change[1], change[2]);
  const cosine = sign * change[3];
  if (sine === 0) return noSpin;
  // A close guess at the angle, and one step of Newton's method.
  const guess = Math.min(inPhase(dividedDown(3 * sine * one, 2 * one + cosine)), maxSpin);
  const guessed = sineAndCosine(guess);
  const phase = clamp(guess + inPhase(reduced(sine * guessed.cosine - cosine * guessed.sine)), 0, maxSpin);
  const along = (axis: number): number => dividedDown(sign * change[axis] * phase, sine * ticks);
  return [along(0), along(1), along(2)];
}

/** The first of the largest components. */
export function largestOf(rotation: Rotation): number {
  let largest = 0;
  for (let axis = 1; axis < 4; axis++)
    if (Math.abs(rotation[axis]) > Math.abs(rotation[largest])) largest = axis;
  return largest;
}

/** The grid of a quantized quaternion, whose words start at `first`. */
export class RotationGrid {
  /** A quarter of a step, in parts of `one`. */
  readonly grain: number;
  private readonly lowest: number;
  /** The step, in parts of 2^40. */
  private readonly unit: number;

  constructor(
    field: Field,
    readonly first: number,
  ) {
    this.lowest = field.lowest;
    this.unit = Math.floor(field.step * 2 ** 40);
    this.grain = dividedDown(this.unit, 1 << 18);
  }

  /** A much finer or coarser step is past what these numbers hold. */
  static serves({ kind, step }: Field): boolean {
    return kind === "quaternion" && step >= 1e-5 && step <= 0.25;
  }

  rotationIn(words: Words): Rotation {
    const rotation = [0, 0, 0, 0];
    const largest = words[this.first];
    let rest = one * one;
    for (let axis = 0, next = this.first + 1; axis < 4; axis++) {
      if (axis === largest) continue;
      rotation[axis] = clamp(dividedDown((this.lowest + words[next++]) * this.unit, 1 << 16), -one, one);
      rest -= rotation[axis] * rotation[axis];
    }
    rotation[largest] = squareRoot(Math.max(rest, 0));
    return rotation;
  }

  /** How far, in sixteenths of a step, `rotation` is past the `rank`th component that `words` send. */
  ahead(rotation: Rotation, words: Words, rank: number): number {
    const largest = words[this.first];
    const component = rotation[rank < largest ? rank : rank + 1] * (rotation[largest] < 0 ? -1 : 1);
    return dividedDown(component * (1 << 20), this.unit) - 16 * (this.lowest + words[this.first + 1 + rank]);
  }
}
