// What the decoder knows of one entity's value, and expects of it.
import type { Quantized, Words } from "../../protocol/quantized.js";
import { type Sample, noHint } from "./residuals.js";
import type { Rotation } from "./spin.js";

/** What is expected of the group that is being read. */
export type Motion = "idle" | "on_course" | "off_course" | "moving" | "woken";

/** One entity's value of one component, while it is read. */
export class Row implements Sample {
  /** It is the baseline's own until `change` is called. */
  value: Quantized;
  words: Words;
  ahead = 0;
  hint = noHint;
  motion: Motion = "idle";
  expected: Rotation | undefined = undefined;

  constructor(
    /** In the newer baseline. */
    readonly before: Quantized,
    readonly kind: number,
    /** Whether both baselines have the entity. */
    readonly isTracked: boolean,
    /** Its words in the older baseline, or else in the newer one. */
    readonly older: Words,
  ) {
    this.value = before;
    this.words = before.words;
  }

  get isChanged(): boolean {
    return this.value !== this.before;
  }

  /** Gives it a value of its own to write in. */
  change(): Quantized {
    if (!this.isChanged) {
      this.value = this.before.clone();
      this.words = this.value.words;
    }
    return this.value;
  }
}
