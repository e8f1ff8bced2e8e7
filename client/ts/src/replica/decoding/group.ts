// Reads one group of columns for the entities that had the component: what each word is expected to be, and which
// words are alike enough to come together.
import { wrapped } from "../../protocol/bits.js";
import { dividedDown } from "./fixed_point.js";
import { type LayerModel, mostKinds, offCourseSort, stillSort } from "./layer_model.js";
import type { Group } from "./page_layout.js";
import type { Column } from "./residuals.js";
import type { Motion, Row } from "./row.js";
import { type RotationGrid, largestOf, spinBetween, turned } from "./spin.js";
import { chance, without } from "./symbols.js";

function expect(rows: readonly Row[], motion: Motion): void {
  for (const row of rows) row.motion = motion;
}

export class GroupDecoder {
  private onCourse: readonly Row[] = [];
  private offCourse: readonly Row[] = [];
  /** All that are not idle. */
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
    // One that has only just appeared is as likely to move as not.
    expect(from.subset(untracked, chance.even), "woken");
    expect(from.subset(resting, chance.seldom), "woken");
    for (const row of held) {
      if (row.motion === "idle") continue;
      row.change();
      this.active.push(row);
    }
  }

  private readAxis(axis: number): void {
    const { group } = this;
    const { courses, reach } = this.model;
    const column = group.columns[axis];
    const { index, bits } = column;
    const moving: Row[] = [];
    const still: Row[] = [];
    for (const row of this.active) {
      if (row.motion === "on_course" || row.motion === "off_course") {
        row.ahead = courses.ahead(group, axis, row.words);
        continue;
      }
      const moved = row.motion === "moving" ? wrapped(row.words[index] - row.older[index], bits) : 0;
      row.ahead = dividedDown(moved * reach, 16);
      (moved === 0 ? still : moving).push(row);
    }
    this.readColumn(column, moving, still);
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
    const moving = active.filter((row) => row.motion === "moving");
    const woken = active.filter((row) => row.motion === "woken");
    for (let rank = 0; rank < 3; rank++) {
      for (const row of active) if (row.expected) row.ahead = grid.ahead(row.expected, row.words, rank);
      this.readColumn(group.columns[1 + rank], moving, woken);
    }
  }

  private readColumn(column: Column, moving: readonly Row[], still: readonly Row[]): void {
    const { model, onCourse } = this;
    if (onCourse.length > 0) model.onCourse.read(model.from, onCourse, column, true);
    for (let kind = 0; kind < mostKinds && moving.length > 0; kind++) {
      const alike = moving.filter((row) => row.kind === kind);
      model.readIfChanged(kind, alike, column);
    }
    model.readIfChanged(stillSort, still, column);
    model.readIfChanged(offCourseSort, this.offCourse, column);
  }

  private readCourses(): void {
    const { group, onCourse, offCourse } = this;
    const { from, courses } = this.model;
    const hadAny = onCourse.length + offCourse.length > 0;
    for (const row of offCourse) row.words.fill(0, group.course, group.course + group.courseWords);
    for (const row of from.subset(without(this.held, onCourse), hadAny ? chance.even : chance.rare))
      courses.read(group, row.change().words, row.before.words);
  }
}
