// Reads one group of columns for the entities that had the component: what each word is expected to be, and which
// words are alike enough to come together.
import { width, wrapped } from "../../protocol/bits.js";
import { dividedDown } from "./fixed_point.js";
import { type LayerModel, mostKinds } from "./layer_model.js";
import type { Group } from "./page_layout.js";
import { type Column, noHint } from "./residuals.js";
import type { Motion, Row } from "./row.js";
import { type RotationGrid, largestOf, spinBetween, turned } from "./spin.js";
import { chance, without } from "./symbols.js";

function expect(rows: readonly Row[], motion: Motion): void {
  for (const row of rows) row.motion = motion;
}

/** Mostly all of them, or none. */
function ofKind(rows: readonly Row[], kind: number): readonly Row[] {
  const isOfKind = (row: Row): boolean => row.kind === kind;
  return rows.every(isOfKind) ? rows : rows.filter(isOfKind);
}

/** An entity that has turned is off on each axis, so a miss widens the curves of its next columns. */
function noteMiss(row: Row, { index, bits }: Column): void {
  const off = Math.abs(wrapped(row.words[index] - row.before.words[index], bits) * 16 - row.ahead);
  row.hint = Math.max(row.hint, 2 * width(Math.min(off, 0xffffffff)));
}

export class GroupDecoder {
  private onCourse: readonly Row[] = [];
  private offCourse: readonly Row[] = [];
  private readonly moving: Row[] = [];
  private readonly woken: Row[] = [];
  /** All of those. */
  private readonly active: Row[] = [];

  constructor(
    private readonly model: LayerModel,
    private readonly group: Group,
    private readonly held: readonly Row[],
  ) {}

  read(): void {
    const { group, active } = this;
    this.readMotions();
    if (active.length > 0) {
      if (group.grid) this.readRotations(group.grid);
      else for (let axis = 0; axis < group.columns.length; axis++) this.readAxis(axis);
    }
    if (group.courseWords > 0) this.readCourses();
  }

  private readMotions(): void {
    const { group, held } = this;
    const { from } = this.model;
    const had: Row[] = [];
    const untracked: Row[] = [];
    const resting: Row[] = [];
    for (const row of held) {
      row.motion = "idle";
      if (group.isOnCourse(row.words)) had.push(row);
      else if (!row.isTracked) untracked.push(row);
      else if (group.differs(row.words, row.older)) row.motion = "moving";
      else resting.push(row);
    }
    this.offCourse = from.subset(had, had.length > 16 ? chance.even : chance.seldom);
    this.onCourse = without(had, this.offCourse);
    expect(this.onCourse, "on_course");
    expect(this.offCourse, "off_course");
    // One that has only just appeared is likely to move.
    if (untracked.length > 0 && from.flag(chance.likely))
      expect(from.flag(chance.likely) ? untracked : from.some(untracked), "woken");
    expect(from.subset(resting, chance.seldom), "woken");
    for (const row of held) {
      if (row.motion === "idle") continue;
      row.change();
      row.hint = noHint;
      this.active.push(row);
      if (row.motion === "moving") this.moving.push(row);
      if (row.motion === "woken") this.woken.push(row);
    }
  }

  private readAxis(axis: number): void {
    const { group } = this;
    const { courses, reach } = this.model;
    const column = group.columns[axis];
    const { index, bits } = column;
    const sloped: Row[] = [];
    const flat: Row[] = [];
    for (const row of this.active) {
      if (row.motion === "on_course" || row.motion === "off_course") {
        row.ahead = courses.ahead(group, axis, row.words);
        continue;
      }
      const moved = row.motion === "moving" ? wrapped(row.words[index] - row.older[index], bits) : 0;
      // A slope of a few steps is partly rounding and sway, which do not go on.
      row.ahead = dividedDown(moved * (Math.abs(moved) <= 3 ? 13 : 16) * reach, 256);
      (moved === 0 ? flat : sloped).push(row);
    }
    this.readColumn(column, sloped, flat);
  }

  private readRotations(grid: RotationGrid): void {
    const { group, active } = this;
    const { from, courses, age, gap } = this.model;
    const surprises = from.subset(active, chance.seldom);
    for (const row of active) {
      if (row.motion === "moving") {
        const before = grid.rotationIn(row.words);
        row.expected = turned(before, spinBetween(grid.rotationIn(row.older), before, gap), age);
      } else {
        row.expected = row.motion === "woken" ? undefined : courses.rotation(group, grid, row.words);
      }
      if (row.expected) row.words[grid.first] = largestOf(row.expected);
    }
    for (const row of surprises) row.words[grid.first] = from.oneOf(4);
    for (let rank = 0; rank < 3; rank++) {
      for (const row of active) if (row.expected) row.ahead = grid.ahead(row.expected, row.words, rank);
      this.readColumn(group.columns[1 + rank], this.moving, this.woken);
    }
  }

  /** `sloped` are those of `this.moving` that moved in this column, and `flat` are the others and the woken. */
  private readColumn(column: Column, sloped: readonly Row[], flat: readonly Row[]): void {
    const { model, onCourse, offCourse } = this;
    if (onCourse.length > 0) model.onCourse.read(model.from, onCourse, column, true);
    // A mover that has kept to one step on this axis may be held there, as on the ground, or be like the others.
    const areAlike =
      sloped.length > 0 && sloped.length < this.moving.length && model.from.flag(chance.likely);
    const moving = areAlike ? this.moving : sloped;
    for (let kind = 0; kind < mostKinds && moving.length > 0; kind++) {
      model.readIfChanged(model.moving[kind], ofKind(moving, kind), column);
    }
    model.readIfChanged(model.still, areAlike ? this.woken : flat, column);
    model.readIfChanged(model.offCourse, offCourse, column);
    for (const row of moving) noteMiss(row, column);
    for (const row of offCourse) noteMiss(row, column);
  }

  private readCourses(): void {
    const { group, held, active, onCourse, offCourse } = this;
    const { from, courses } = this.model;
    const hadAny = onCourse.length + offCourse.length > 0;
    for (const row of offCourse) row.words.fill(0, group.course, group.course + group.courseWords);
    const ofActive = from.subset(without(active, onCourse), hadAny ? chance.even : chance.rare);
    const ofIdle = from.subset(without(held, active), chance.rare / 4);
    const anew =
      ofIdle.length === 0 ? ofActive : held.filter((row) => ofActive.includes(row) || ofIdle.includes(row));
    for (const row of anew) courses.read(group, row.change().words, row.before.words);
  }
}
