// What holds for all of a layer's components, and what its lists learn from one another.
import { clamp } from "../../protocol/values.js";
import { Courses } from "./courses.js";
import { dividedDown } from "./fixed_point.js";
import { type Column, type Sample, Spread } from "./residuals.js";
import { LearningFlag, type SymbolDecoder, chance } from "./symbols.js";

/** Entities with the same components tend to move alike. There are at most this many such kinds. */
export const mostKinds = 3;
/** Beyond this many times the gap between two baselines, their slope says nothing. */
const maxReach = 16;

/** The sorts of list that may be left out. Those that move have one for each kind, from 0. */
export const stillSort = mostKinds;
export const offCourseSort = mostKinds + 1;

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
  readonly onCourse = new Spread(2);
  readonly gained = new Spread(20);

  /** By sort. One that has had no list starts from the last of any. */
  private readonly spreads = new Array<Spread | undefined>(offCourseSort + 1);
  private last = new Spread(10);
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
  }

  readIfChanged(sort: number, samples: readonly Sample[], column: Column): void {
    const hasForecasts = sort !== stillSort;
    const anyChanged = hasForecasts ? this.anyMovingChanged : this.anyStillChanged;
    if (samples.length === 0 || !anyChanged.read(this.from)) return;
    this.last = this.spreads[sort] ??= this.last.clone();
    this.last.read(this.from, samples, column, hasForecasts);
  }
}
