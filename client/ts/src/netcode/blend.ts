// Values between two ticks. The server's lag compensation follows the same rules, so both see the same motion.
import { placeOf } from "../protocol/field_path.js";
import { keyOf } from "../protocol/keys.js";
import { isFloat } from "../protocol/layout.js";
import type { Field, Schema } from "../protocol/schema.js";
import { SharedValues, isShared } from "../protocol/shared_values.js";
import {
  type Knows,
  type Struct,
  type Value,
  type Variant,
  axes,
  clamp,
  fullTurn,
  isLostKey,
} from "../protocol/values.js";
import { type Leaves, hasParts, identityOf, zip } from "./zip.js";

export type Rotation = Record<"x" | "y" | "z" | "w", number>;

/** The short way from one angle to another, from -π to π. */
export const angleBetween = (from: number, to: number): number =>
  to - from - fullTurn * Math.round((to - from) / fullTurn);

/** The same direction, from 0 up to 2π. */
export const wrapAngle = (angle: number): number => angle - fullTurn * Math.floor(angle / fullTurn);

export const dot = (one: Rotation, other: Rotation): number =>
  axes.reduce((sum, axis) => sum + one[axis] * other[axis], 0);

export function weigh(one: Rotation, ofOne: number, other: Rotation, ofOther: number): Rotation {
  const [x, y, z, w] = axes.map((axis) => ofOne * one[axis] + ofOther * other[axis]);
  return { x, y, z, w };
}

export const normalized = (turn: Rotation): Rotation =>
  weigh(turn, 1 / (Math.sqrt(dot(turn, turn)) || 1), turn, 0);

/** Turns the short way at a steady rate. A share above 1 goes on turning. */
function slerp(from: Rotation, to: Rotation, share: number): Rotation {
  const cosine = dot(from, to);
  const angle = Math.acos(Math.min(Math.abs(cosine), 1));
  const weight = (part: number): number => (angle < 1e-4 ? part : Math.sin(part * angle) / Math.sin(angle));
  return normalized(weigh(from, weight(1 - share), to, weight(share) * (cosine < 0 ? -1 : 1)));
}

/** A field, named by a path such as "pilot" or "pilot.health". */
export class Place {
  readonly component: number;
  readonly field: Field;
  private readonly members: string[];

  /** Throws a `TypeError` if the schema lacks it. */
  constructor(schema: Schema, path: string) {
    const { component, field, trail } = placeOf(schema, path);
    this.component = component;
    this.field = field;
    this.members = trail.slice(1).map(({ name }) => name);
  }

  in(component: Struct | undefined): Value | undefined {
    return this.members.reduce<Value | undefined>(
      (value, member) => (value as Struct | undefined)?.[member],
      component,
    );
  }

  differs(one: Struct | undefined, other: Struct | undefined): boolean {
    const [first, second] = [this.in(one), this.in(other)];
    if (first === undefined || second === undefined) return first !== second;
    return difference(this.field, first, second) > 0;
  }
}

/** The most that any float differs by, or Infinity if anything else differs. */
export function difference(root: Field, one: Value, other: Value): number {
  let most = 0;
  zip(root, [one, other], (field, [first, second]) => {
    if (first === second) return null;
    if (second === undefined || shapeOf(field, first) !== shapeOf(field, second)) most = Infinity;
    else if (hasParts(field)) return undefined;
    else most = Math.max(most, distance(field, first, second));
    return null;
  });
  return most;
}

/** What must be equal for two values to have the same parts. */
function shapeOf({ kind }: Field, value: Value): unknown {
  if (kind === "optional") return value === null;
  if (kind === "variant") return (value as Variant).kind;
  if (kind === "map" || kind === "set") return (value as Set<Value>).size;
  return kind === "list" ? (value as Value[]).length : undefined;
}

/** Between two values that have no parts. */
function distance(field: Field, first: Value, second: Value): number {
  if (field.kind === "angle") return Math.abs(angleBetween(first as number, second as number));
  if (isFloat(field)) return Math.abs((first as number) - (second as number));
  if (field.kind === "quaternion") {
    const [from, to] = [first as Rotation, second as Rotation];
    return Math.max(...Object.values(weigh(from, 1, to, dot(from, to) < 0 ? 1 : -1)).map(Math.abs));
  }
  return identityOf(first) === identityOf(second) ? 0 : Infinity;
}

export interface Keyframe {
  tick: number;
  value: Struct;
}

/** Two keyframes, and their neighbours if there are any. */
export interface Segment {
  before?: Keyframe;
  from: Keyframe;
  to: Keyframe;
  after?: Keyframe;
}

/** A change this many times faster than the motion on either side of it is a teleport. */
const abruptness = 4;

function isJump(
  field: Field,
  { before, from, to, after }: Segment,
  [start, end, earlier, later]: (Value | undefined)[],
): boolean {
  const distance = Math.abs((end as number) - (start as number));
  if (field.kind === "int" || distance <= (field.step > 0 ? 100 * field.step : 1)) return false;
  const speeds: number[] = [];
  if (before && typeof earlier === "number")
    speeds.push(Math.abs((start as number) - earlier) / (from.tick - before.tick));
  if (after && typeof later === "number")
    speeds.push(Math.abs(later - (end as number)) / (after.tick - to.tick));
  return speeds.length > 0 && distance / (to.tick - from.tick) > abruptness * Math.max(...speeds);
}

export class Blender {
  private readonly blended = new Set<Field>();
  private readonly stepped = new Set<Field>();
  private readonly sliding = new Map<Field, boolean>();
  private readonly shared = new SharedValues();

  /** `blended` are integers that blend as floats do, and `stepped` are floats that do not. */
  constructor(
    private readonly knows: Knows,
    private readonly detectJumps = true,
    fields: { blended?: Field[]; stepped?: Field[] } = {},
  ) {
    const mark = (set: Set<Field>, field: Field): void => {
      set.add(field);
      for (const child of field.children) mark(set, child);
    };
    for (const field of fields.blended ?? []) mark(this.blended, field);
    for (const field of fields.stepped ?? []) mark(this.stepped, field);
  }

  /** A copy that shares only large collections with `value`. */
  copy(root: Field, value: Struct): Struct {
    return this.held(root, value) as Struct;
  }

  /** The value at `tick`. Past the segment's end it extrapolates. */
  blend(root: Field, segment: Segment, tick: number): Struct {
    const { before, from, to, after } = segment;
    const share = (tick - from.tick) / (to.tick - from.tick);
    const values: Leaves = [(share < 1 ? from : to).value, from.value, to.value, before?.value, after?.value];
    const visit = (field: Field, [nearest, ...leaves]: Leaves): Value | undefined => {
      const [start, end] = leaves;
      if (start === undefined || end === undefined || start === end || !this.slides(field))
        return this.held(field, nearest);
      if (hasParts(field)) return undefined;
      if (field.kind === "quaternion") return slerp(start as Rotation, end as Rotation, share);
      if (typeof start !== "number" || typeof end !== "number") return nearest;
      if (field.kind === "angle") return wrapAngle(start + share * angleBetween(start, end));
      if (this.detectJumps && isJump(field, segment, leaves)) return nearest;
      const value = start + share * (end - start);
      if (field.kind === "int") return clamp(Math.round(value), field.min, field.max);
      return share > 1 && field.kind === "fixed" ? clamp(value, field.min, field.max) : value;
    };
    return zip(root, values, visit, (field, key) => this.held(field, key)) as Struct;
  }

  /** Whether anything in it blends. */
  private slides(field: Field): boolean {
    let slides = this.sliding.get(field);
    if (slides !== undefined) return slides;
    const isInteger = field.kind === "int" && field.labels.length === 0;
    slides = hasParts(field)
      ? field.children.some((child) => this.slides(child))
      : !this.stepped.has(field) &&
        (isFloat(field) || field.kind === "quaternion" || (isInteger && this.blended.has(field)));
    this.sliding.set(field, slides);
    return slides;
  }

  /** A copy in which references to entities that are not shown are empty. */
  private held(root: Field, value: Value, knows = this.knows): Value {
    if (!isShared(root)) return this.copied(root, value, knows);
    if (!root.hasReferences) return value;
    return this.shared.get(value as object, knows, (noting) => this.copied(root, value, noting));
  }

  private copied(root: Field, value: Value, knows: Knows): Value {
    const held = (field: Field, part: Value): Value => this.held(field, part, knows);
    if (hasParts(root))
      return zip(root, [value], (field, [part]) => (field === root ? undefined : held(field, part)), held);
    if (root.kind === "entity") return value !== null && knows(value as number) ? value : null;
    if (value instanceof Uint8Array) return value.slice();
    if (value instanceof Set)
      return new Set([...value].map((key) => held(keyOf(root), key)).filter((key) => !isLostKey(root, key)));
    return root.kind === "quaternion" ? { ...(value as Struct) } : value;
  }
}
