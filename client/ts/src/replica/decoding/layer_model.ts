// What holds for all of a layer's components, and what its lists learn from one another.
import { width } from "../../protocol/bits.js";
import { clamp } from "../../protocol/values.js";
import { Courses } from "./courses.js";
import { dividedDown } from "./fixed_point.js";
import { type Column, type Sample, Spread } from "./residuals.js";
import { LearningFlag, type SymbolDecoder, chance } from "./symbols.js";

/** Entities with the same components tend to move alike. There are at most this many such kinds. */
export const mostKinds = 3;
/** Beyond this many times the gap between two baselines, their slope says nothing. */
const maxReach = 16;

/** In ticks. Zero means that there is no such baseline. */
export interface Ages {
  /** Before the snapshot. */
  newer: number;
  /** Before the newer baseline. */
  older: number;
}

export class LayerModel {
  readonly age: number;
  readonly gap: number;
  /** `age` over `gap`, in 256ths. */
  readonly reach: number;
  readonly courses: Courses;

  // The last spread of each sort of list.
  readonly onCourse = new Spread(3);
  readonly offCourse = new Spread(10, true);
  readonly still = new Spread(11, true);
  readonly gained = new Spread(20, true);
  /** By kind. */
  readonly moving: Spread[] = [];

  private readonly anyMovingChanged = new LearningFlag(chance.usual);
  private readonly anyStillChanged = new LearningFlag(chance.even);

  constructor(
    readonly from: SymbolDecoder,
    tick: number,
    ages: Ages,
  ) {
    this.age = clamp(ages.newer, 1, 65_535);
    this.gap = clamp(ages.older, 1, 65_535);
    this.reach = Math.min(dividedDown(256 * this.age, this.gap), 256 * maxReach);
    this.courses = new Courses(from, tick | 0, this.age);
    while (this.moving.length < mostKinds)
      this.moving.push(new Spread(Math.max(2 * width(this.reach), 14) - 7));
  }

  readIfChanged(spread: Spread, samples: readonly Sample[], column: Column): void {
    const hasForecasts = spread !== this.still;
    const anyChanged = hasForecasts ? this.anyMovingChanged : this.anyStillChanged;
    if (samples.length > 0 && anyChanged.read(this.from))
      spread.read(this.from, samples, column, hasForecasts);
  }
}
