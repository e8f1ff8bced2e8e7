// Values between two ticks. The server's lag compensation follows the same rules, so both see the same motion.
import { placeOf } from "../protocol/field_path.js";
import { keyOf } from "../protocol/keys.js";
import { isFloat } from "../protocol/layout.js";
import { hasMembers } from "../protocol/quantized.js";
import type { Field, Schema } from "../protocol/schema.js";
import { SharedValues, isShared } from "../protocol/shared_values.js";
import {
  type Knows,
  type Struct,
  type Value,
  type Variant,
  clamp,
  fullTurn,
  isLostKey,
  setMember,
} from "../protocol/values.js";
import { type Leaves, hasParts, identityOf, zip } from "./zip.js";

export type Rotation = Record<"x" | "y" | "z" | "w", number>;

/** The short way from one angle to another, from -π to π. */
export const angleBetween = (from: number, to: number): number =>
  to - from - fullTurn * Math.round((to - from) / fullTurn);

/** The same direction, from 0 up to 2π. */
export const wrapAngle = (angle: number): number => angle - fullTurn * Math.floor(angle / fullTurn);

export const dot = (one: Rotation, other: Rotation): number =>
  one.x * other.x + one.y * other.y + one.z * other.z + one.w * other.w;

export function weigh(one: Rotation, ofOne: number, other: Rotation, ofOther: number): Rotation {
  return {
    x: ofOne * one.x + ofOther * other.x,
    y: ofOne * one.y + ofOther * other.y,
    z: ofOne * one.z + ofOther * other.z,
    w: ofOne * one.w + ofOther * other.w,
  };
}

export const normalized = (turn: Rotation): Rotation =>
  weigh(turn, 1 / (Math.sqrt(dot(turn, turn)) || 1), turn, 0);

/** Turns the short way at a steady rate. A share above 1 goes on turning. */
export function slerp(from: Rotation, to: Rotation, share: number): Rotation {
  const cosine = dot(from, to);
  const angle = Math.acos(Math.min(Math.abs(cosine), 1));
  const weight = (part: number): number => (angle < 1e-4 ? part : Math.sin(part * angle) / Math.sin(angle));
  return normalized(weigh(from, weight(1 - share), to, weight(share) * (cosine < 0 ? -1 : 1)));
}

/** A field, named by a path such as "pilot" or "pilot.health". */
export class Place {
  readonly component: number;
  readonly field: Field;
  readonly members: string[];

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
    const first = this.in(one);
    const second = this.in(other);
    if (first === second) return false;
    if (first === undefined || second === undefined) return true;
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
export interface Segment<Key = Keyframe> {
  before?: Key;
  from: Key;
  to: Key;
  after?: Key;
}

/** A change this many times faster than the motion on either side of it is a teleport. */
const abruptness = 4;

/** What a field is in a keyframe, if that has it. */
type Leaf = Value | undefined;

/** Whether a number that may jump does. `earlier` and `later` are what it is in the neighbours. */
export function isJump(
  { before, from, to, after }: Segment<{ tick: number }>,
  start: number,
  end: number,
  earlier: Leaf,
  later: Leaf,
): boolean {
  const distance = Math.abs(end - start);
  let speed = -1;
  if (before && typeof earlier === "number") speed = Math.abs(start - earlier) / (from.tick - before.tick);
  if (after && typeof later === "number")
    speed = Math.max(speed, Math.abs(later - end) / (after.tick - to.tick));
  return speed >= 0 && distance / (to.tick - from.tick) > abruptness * speed;
}

export function slide(field: Field, start: number, end: number, share: number): number {
  if (field.kind === "angle") return wrapAngle(start + share * angleBetween(start, end));
  const value = start + share * (end - start);
  if (field.kind === "int") return clamp(Math.round(value), field.min, field.max);
  return share > 1 && field.kind === "fixed" ? clamp(value, field.min, field.max) : value;
}

export class Blender {
  private readonly blended = new Set<Field>();
  private readonly stepped = new Set<Field>();
  private readonly sliding = new Map<Field, boolean>();
  private readonly shared = new SharedValues();

  /** `blended` are integers that blend as floats do, and `stepped` are floats that do not. */
  constructor(
    readonly knows: Knows,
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
    const nearest = (share < 1 ? from : to).value;
    return this.between(
      root,
      segment,
      share,
      nearest,
      from.value,
      to.value,
      before?.value,
      after?.value,
    ) as Struct;
  }

  private between(
    field: Field,
    segment: Segment,
    share: number,
    nearest: Value,
    start: Leaf,
    end: Leaf,
    earlier: Leaf,
    later: Leaf,
  ): Value {
    if (start === undefined || end === undefined || start === end || !this.slides(field))
      return this.held(field, nearest);
    if (hasMembers(field)) {
      const struct: Struct = {};
      for (const child of field.children) {
        const { name } = child;
        const first = (start as Struct)[name];
        const last = (end as Struct)[name];
        const member = this.between(
          child,
          segment,
          share,
          nearest === start ? first : last,
          first,
          last,
          (earlier as Struct | undefined)?.[name],
          (later as Struct | undefined)?.[name],
        );
        setMember(struct, name, member);
      }
      return struct;
    }
    if (hasParts(field))
      return this.betweenParts(field, segment, share, [nearest, start, end, earlier, later]);
    if (field.kind === "quaternion") return slerp(start as Rotation, end as Rotation, share);
    if (typeof start !== "number" || typeof end !== "number") return nearest;
    if (this.mayJump(field, start, end) && isJump(segment, start, end, earlier, later)) return nearest;
    return slide(field, start, end, share);
  }

  private betweenParts(whole: Field, segment: Segment, share: number, values: Leaves): Value {
    const visit = (field: Field, [nearest, start, end, earlier, later]: Leaves): Leaf =>
      field === whole ? undefined : this.between(field, segment, share, nearest, start, end, earlier, later);
    return zip(whole, values, visit, (field, key) => this.held(field, key));
  }

  /** Whether a number moves far enough to be taken for a teleport. */
  mayJump({ kind, step }: Field, start: number, end: number): boolean {
    const isFar = Math.abs(end - start) > (step > 0 ? 100 * step : 1);
    return isFar && this.detectJumps && kind !== "int" && kind !== "angle";
  }

  /** Whether anything in it blends. */
  slides(field: Field): boolean {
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
    if (root.kind === "optional") return value === null ? null : this.held(root.children[0], value, knows);
    if (typeof value !== "object") return root.kind === "entity" && !knows(value as number) ? null : value;
    if (value === null) return null;
    if (!isShared(root)) return this.copied(root, value, knows);
    return root.hasReferences ? this.resolved(root, value, knows) : value;
  }

  private resolved(root: Field, value: Value & object, knows: Knows): Value {
    return this.shared.get(value, knows, (noting) => this.copied(root, value, noting));
  }

  private copied(root: Field, value: Value, knows: Knows): Value {
    if (!hasMembers(root)) return this.copiedParts(root, value, knows);
    const struct: Struct = {};
    for (const child of root.children)
      setMember(struct, child.name, this.held(child, (value as Struct)[child.name], knows));
    return struct;
  }

  private copiedParts(root: Field, value: Value, knows: Knows): Value {
    const held = (field: Field, part: Value): Value => this.held(field, part, knows);
    if (hasParts(root))
      return zip(root, [value], (field, [part]) => (field === root ? undefined : held(field, part)), held);
    if (value instanceof Uint8Array) return value.slice();
    if (value instanceof Set)
      return new Set([...value].map((key) => held(keyOf(root), key)).filter((key) => !isLostKey(root, key)));
    return { ...(value as Rotation) };
  }
}
