// Values between two ticks. The server's lag compensation follows the same rules, so both see the same motion.
import { type Field, type Schema, isFloat } from "../protocol/schema.js";
import { type Knows, type Struct, type Value, axes, clamp, fullTurn } from "../protocol/values.js";

/** The same field of several values. The first is always there. */
export type Leaves = readonly [Value, ...(Value | undefined)[]];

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

/** Builds a value in the shape of the first, from what `leaf` makes of each field that has no parts. */
export function zip(field: Field, values: Leaves, leaf: (field: Field, values: Leaves) => Value): Value {
  const part = (child: Field, key: string | number): Value =>
    zip(child, values.map((value) => (value as Struct | undefined)?.[key]) as unknown as Leaves, leaf);
  if (field.kind === "array" || field.kind === "list") {
    return (values[0] as Value[]).map((_, index) => part(field.children[0], index));
  }
  if (field.kind !== "struct" && field.kind !== "vector") return leaf(field, values);
  return Object.fromEntries(field.children.map((child) => [child.name, part(child, child.name)]));
}

/** A field, named by a path such as "pilot" or "pilot.health". */
export class Place {
  readonly component: number;
  readonly field: Field;
  private readonly members: string[];

  /** Throws a `TypeError` if the schema lacks it. */
  constructor(schema: Schema, path: string) {
    const parts = path.split(".");
    // A component's own name may have dots in it.
    for (let end = parts.length; end > 0; end--) {
      this.component = schema.components.findIndex(({ name }) => name === parts.slice(0, end).join("."));
      this.members = parts.slice(end);
      let field = this.component < 0 ? undefined : schema.components[this.component].root;
      for (const member of this.members) field = field?.children.find((child) => child.name === member);
      if (!field) continue;
      this.field = field;
      return;
    }
    throw new TypeError(`the server replicates no "${path}"`);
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
  const leaf = (field: Field, [first, second]: Leaves): null => {
    let apart = first === second ? 0 : Infinity;
    if (second === undefined) apart = Infinity;
    else if (field.kind === "angle") apart = Math.abs(angleBetween(first as number, second as number));
    else if (isFloat(field)) apart = Math.abs((first as number) - (second as number));
    else if (field.kind === "quaternion") {
      const [from, to] = [first as Rotation, second as Rotation];
      apart = Math.max(...Object.values(weigh(from, 1, to, dot(from, to) < 0 ? 1 : -1)).map(Math.abs));
    }
    most = Math.max(most, apart);
    return null;
  };
  // Both ways, since either list may be the longer.
  zip(root, [one, other], leaf);
  zip(root, [other, one], leaf);
  return most;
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

  /** A copy that shares nothing with `value`. */
  copy(root: Field, value: Struct): Struct {
    return zip(root, [value], (field, [leaf]) => this.held(field, leaf)) as Struct;
  }

  /** The value at `tick`. Past the segment's end it extrapolates. */
  blend(root: Field, segment: Segment, tick: number): Struct {
    const { before, from, to, after } = segment;
    const share = (tick - from.tick) / (to.tick - from.tick);
    const values: Leaves = [(share < 1 ? from : to).value, from.value, to.value, before?.value, after?.value];
    return zip(root, values, (field, [nearest, ...leaves]) => {
      const [start, end] = leaves;
      if (start === undefined || end === undefined || start === end || this.stepped.has(field))
        return this.held(field, nearest);
      if (field.kind === "quaternion") return slerp(start as Rotation, end as Rotation, share);
      if (typeof start !== "number" || typeof end !== "number") return this.held(field, nearest);
      if (field.kind === "angle") return wrapAngle(start + share * angleBetween(start, end));
      const blends = isFloat(field) || (field.kind === "int" && this.blended.has(field));
      if (!blends || (this.detectJumps && isJump(field, segment, leaves))) return this.held(field, nearest);
      const value = start + share * (end - start);
      if (field.kind === "int") return clamp(Math.round(value), field.min, field.max);
      return share > 1 && field.kind === "fixed" ? clamp(value, field.min, field.max) : value;
    }) as Struct;
  }

  private held(field: Field, value: Value): Value {
    if (field.kind === "entity") return value !== null && this.knows(value as number) ? value : null;
    return field.kind === "quaternion" ? { ...(value as Struct) } : value;
  }
}
