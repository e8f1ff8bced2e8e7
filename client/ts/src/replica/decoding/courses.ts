// A course says where a group will be at any tick, more finely than a step, while it moves or spins steadily. It
// only makes the words cheaper to send, and is never shown.
//
// An axis has one word: its speed, in 4,096ths of a step for each tick, times 256, plus its place at tick 0, in
// sixteenths of a step, modulo 16 steps. A rotation has its four components at tick 0, in grains, and then its spin.
import { check, wrapped } from "../../protocol/bits.js";
import type { Words } from "../../protocol/quantized.js";
import { clamp } from "../../protocol/values.js";
import { dividedDown } from "./fixed_point.js";
import type { Group } from "./page_layout.js";
import {
  type Rotation,
  type RotationGrid,
  type Spin,
  maxSpin,
  noSpin,
  one,
  spinBetween,
  turned,
} from "./spin.js";
import { type SymbolDecoder, chance } from "./symbols.js";

const fineBits = 12;
const maxSpeed = (1 << 23) - 1;
/** The speeds of a first course are multiples of this. */
const coarseSpeed = 16;

type Speeds = readonly number[];

const speedIn = (course: number): number => course >> 8;
/** In 4,096ths of a step, modulo 16 steps. */
const placeAt = (course: number, tick: number): number =>
  ((course & 255) << 8) + Math.imul(speedIn(course), tick);

function checkSpeeds(speeds: Speeds, limit: number): void {
  for (const speed of speeds) check(Math.abs(speed) <= limit, "a course is too fast");
}

function spinIn({ course }: Group, words: Words): Spin {
  return [words[course + 4] | 0, words[course + 5] | 0, words[course + 6] | 0];
}

/** The courses of one layer, at `tick`, whose newer baseline is `age` ticks old. */
export class Courses {
  constructor(
    private readonly from: SymbolDecoder,
    private readonly tick: number,
    private readonly age: number,
  ) {}

  /** How far an axis has gone past its word in the baseline, in sixteenths of a step. */
  ahead(group: Group, axis: number, before: Words): number {
    const course = before[group.course + axis];
    if (speedIn(course) === 0) return 0;
    const word = before[group.columns[axis].index];
    const past = wrapped(placeAt(course, this.tick - this.age) - (word << fineBits), 16);
    return dividedDown(past + speedIn(course) * this.age, 256);
  }

  rotation(group: Group, { grain }: RotationGrid, before: Words): Rotation {
    const start = (axis: number): number => (before[group.course + axis] | 0) * grain;
    return turned([start(0), start(1), start(2), start(3)], spinIn(group, before), this.tick);
  }

  /** Reads a new course into `words`, whose columns are known. `before` is the value in the baseline. */
  read(group: Group, words: Words, before?: Words): void {
    if (group.grid) this.readRotation(group, group.grid, words, before);
    else this.readAxes(group, words, before);
  }

  private readAxes(group: Group, words: Words, before?: Words): void {
    const { columns, course } = group;
    const slope = columns.map(({ index, bits }) => {
      const moved = before ? wrapped(words[index] - before[index], bits) : 0;
      return clamp(dividedDown(moved * (1 << fineBits), this.age), -maxSpeed, maxSpeed);
    });
    const last =
      before && group.isOnCourse(before)
        ? columns.map((_, axis) => speedIn(before[course + axis]))
        : undefined;
    // Rounding alone can put the slope off by this much.
    const doubt = before ? dividedDown(1 << fineBits, this.age) : 0;
    const isNear = doubt > 0 && this.from.flag(last ? chance.quarter : chance.likely);
    const speeds = isNear ? this.readNearSpeeds(slope, doubt) : this.readSpeeds(slope, last);
    checkSpeeds(speeds, maxSpeed);
    speeds.forEach((speed, axis) => {
      const near = ((words[columns[axis].index] << fineBits) - Math.imul(speed, this.tick) + 256) >>> 9;
      words[course + axis] = speed === 0 ? 0 : (speed << 8) | ((2 * (near + this.readStart())) & 255);
    });
  }

  /** In eighths of a step, from where its word puts it. */
  private readStart(): number {
    return this.from.flag(chance.rare) ? this.from.integer(3) : this.from.oneOf(9) - 4;
  }

  /** Of an entity that has been steady for as long as its words tell. */
  private readNearSpeeds(slope: Speeds, doubt: number): Speeds {
    const reach = dividedDown(doubt, coarseSpeed) + 1;
    return slope.map((near) => {
      if (near === 0 && this.from.flag(chance.usual)) return 0;
      return (
        (dividedDown(near + coarseSpeed / 2, coarseSpeed) + this.from.oneOf(2 * reach + 1) - reach) *
        coarseSpeed
      );
    });
  }

  private readRotation(group: Group, grid: RotationGrid, words: Words, before?: Words): void {
    const { grain } = grid;
    const now = grid.rotationIn(words);
    const slope = before ? spinBetween(grid.rotationIn(before), now, this.age) : noSpin;
    const last = before && group.isOnCourse(before) ? spinIn(group, before) : undefined;
    const spin = this.readSpeeds(slope, last);
    checkSpeeds(spin, maxSpin);
    // A rotation and its negative are the same.
    const sign = this.from.flag(chance.even) ? -1 : 1;
    turned(now, spin, -this.tick).forEach((near, axis) => {
      const start = dividedDown(sign * near + (grain >> 1), grain) + this.from.integer(2);
      check(Math.abs(start) * grain <= 2 * one, "a course starts from no rotation");
      words[group.course + axis] = start;
    });
    spin.forEach((speed, axis) => (words[group.course + 4 + axis] = speed));
  }

  /** `slope` is what the words suggest, and `last` is from the course that this one replaces. */
  private readSpeeds(slope: Speeds, last?: Speeds): Speeds {
    const { from } = this;
    const guess = last && from.flag(chance.quarter) ? last : slope;
    const unit = from.flag(guess === last ? chance.seldom : chance.usual) ? coarseSpeed : 1;
    const order = 2 * from.oneOf(12);
    return guess.map((near) => {
      if (guess.length > 1 && from.flag(chance.seldom)) return 0;
      return (dividedDown(near, unit) + from.integer(order)) * unit;
    });
  }
}
