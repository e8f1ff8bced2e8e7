// Guesses a quantized rotation from two baselines, as turning on at the same rate. The server makes the same
// guess, so the arithmetic follows docs/protocol.md to the letter.
import type { Field } from "../protocol/schema.js";
import { clamp } from "../protocol/values.js";

/** Keeps each comparison clear of the ties on which two math libraries could round differently. */
const hair = 1.234e-6;

function rotationIn(field: Field, words: Uint32Array): number[] {
  const parts = [1, 2, 3].map((word) => (field.lowest + words[word]) * field.step);
  const squares = parts.reduce((sum, part) => sum + part * part, 0);
  parts.splice(words[0], 0, squares < 0.9 ? Math.sqrt(1 - squares) : 0);
  return parts;
}

export class RotationForecast {
  /** The axis that is expected to be left out. */
  readonly largest: number;
  private readonly rotation: number[];

  constructor(
    private readonly field: Field,
    newer: Uint32Array,
    older: Uint32Array,
    reach: number,
  ) {
    const now = rotationIn(field, newer);
    const before = rotationIn(field, older);
    const dot = now.reduce((sum, part, axis) => sum + part * before[axis], 0);
    const sign = dot < -hair ? -1 : 1;
    const angle = Math.acos(clamp(sign * dot, 0, 1 - hair));
    const ofNewer = Math.sin((1 + reach) * angle) / Math.sin(angle);
    const ofOlder = (sign * Math.sin(reach * angle)) / Math.sin(angle);
    this.rotation = now.map((part, axis) => ofNewer * part - ofOlder * before[axis]);
    this.largest = this.rotation.reduce(
      (best, part, axis, all) => (Math.abs(part) > Math.abs(all[best]) + hair ? axis : best),
      newer[0],
    );
  }

  /** The word of the component of that rank, among the three that are sent when `largest` is left out. */
  expected(largest: number, rank: number): number {
    const part = this.rotation[rank < largest ? rank : rank + 1] * (this.rotation[largest] < -hair ? -1 : 1);
    return Math.floor(
      clamp(part / this.field.step - this.field.lowest + 0.5 + 1000 * hair, 0, this.field.maxWord),
    );
  }
}
