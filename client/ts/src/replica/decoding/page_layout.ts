// How a page holds each component: its words as columns, in groups that move together, and then its courses.
import { check } from "../../protocol/bits.js";
import { boxedFields } from "../../protocol/edits.js";
import { wordWidths } from "../../protocol/packing.js";
import { Quantized, type Words, hasBytes, hasItems } from "../../protocol/quantized.js";
import type { ComponentInfo, Field } from "../../protocol/schema.js";
import { streamedMark } from "../frame.js";
import type { Column } from "./residuals.js";
import { RotationGrid } from "./spin.js";

/** A component with more is always streamed. */
const maxWordsInPage = 8192;
/** Of one component's groups, only the first few can have a course. */
const mostCourses = 3;
/** Its rotation at tick 0, and its spin. */
const rotationCourseWords = 7;

/** The axes of a vector, an angle, a rotation, or all other columns. */
export class Group {
  /** Where its course is among a value's words. They are all zero while it has none. */
  course = 0;

  constructor(
    readonly columns: readonly Column[],
    public courseWords: number,
    /** Of a rotation. */
    readonly grid?: RotationGrid,
  ) {}

  isOnCourse(words: Words): boolean {
    for (let at = this.course; at < this.course + this.courseWords; at++) if (words[at] !== 0) return true;
    return false;
  }

  differs(one: Words, other: Words): boolean {
    for (const { index } of this.columns) if (one[index] !== other[index]) return true;
    return false;
  }
}

function isPlain(field: Field): boolean {
  const isFixedSize =
    field.kind === "array"
      ? !field.isBoxed
      : !hasItems(field) && !hasBytes(field) && field.kind !== "variant";
  return isFixedSize && field.children.every(isPlain);
}

const isAxis = ({ kind, name }: Field): boolean => kind === "fixed" && ["x", "y", "z"].includes(name);

export class ComponentLayout {
  readonly columns: readonly Column[];
  readonly groups: Group[] = [];
  readonly boxes: readonly Field[];
  /** It has only numbers and references, so every word is always in use. */
  readonly isPlain: boolean;
  /** Of its words and its courses together. */
  private readonly width: number;

  constructor(readonly root: Field) {
    check(root.words <= maxWordsInPage, "a value is too large for a page");
    this.columns = wordWidths(root).map((bits, index) => ({ index, bits }));
    this.boxes = boxedFields(root);
    this.isPlain = isPlain(root);
    this.findGroups(root, 0, false);
    this.width = root.words;
    let courses = 0;
    for (const group of this.groups) {
      if (group.courseWords > 0 && ++courses > mostCourses) group.courseWords = 0;
      group.course = this.width;
      this.width += group.courseWords;
    }
    const grouped = new Set(this.groups.flatMap((group) => group.columns));
    const others = this.columns.filter((column) => !grouped.has(column));
    if (others.length > 0) this.groups.push(new Group(others, 0));
  }

  blank(): Quantized {
    if (this.isPlain) return new Quantized(new Array<number>(this.width).fill(0));
    return Quantized.blank({ words: this.width, boxes: this.root.boxes });
  }

  /** In the order of the fields, with a struct's own axes first. */
  private findGroups(field: Field, at: number, inArray: boolean): void {
    const { columns, groups } = this;
    if (RotationGrid.serves(field)) {
      const grid = new RotationGrid(field, at);
      groups.push(new Group(columns.slice(at, at + 4), inArray ? 0 : rotationCourseWords, grid));
    } else if (field.kind === "angle" && !inArray) {
      groups.push(new Group([columns[at]], 1));
    } else if (field.kind === "array" && !field.isBoxed) {
      const [item] = field.children;
      for (let index = 0; index < field.count; index++) this.findGroups(item, at + index * item.words, true);
    } else if (field.kind === "struct" || field.kind === "vector") {
      const axes = field.children.filter(isAxis).map(({ offset }) => columns[at + offset]);
      if (axes.length > 0 && !inArray) groups.push(new Group(axes, axes.length));
      for (const child of field.children) this.findGroups(child, at + child.offset, inArray);
    }
  }
}

/** Each component's layout is made when a page first has it. */
export class PageLayout {
  private readonly used = new Map<number, ComponentLayout>();

  constructor(private readonly types: readonly ComponentInfo[]) {}

  /** Whether that is a component's number, or the number of its mark. */
  has(number: number): boolean {
    return number < 2 * streamedMark && number % streamedMark < this.types.length;
  }

  /** A mark has none. */
  of(number: number): ComponentLayout | undefined {
    if (number >= streamedMark) return undefined;
    let layout = this.used.get(number);
    if (!layout) this.used.set(number, (layout = new ComponentLayout(this.types[number].root)));
    return layout;
  }
}
