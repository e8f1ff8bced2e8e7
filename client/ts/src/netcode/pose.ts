// Poses, and where a game's position component keeps its own.
import type { Schema } from "../protocol/schema.js";
import { type Struct, type Value, setMember } from "../protocol/values.js";
import { Place, type Rotation, normalized, slerp, wrapAngle } from "./blend.js";

export type Point = Record<"x" | "y" | "z", number>;

/** In 2D, z is 0 and the rotation is about z. */
export interface Pose {
  at: Point;
  facing: Rotation;
}

/** The component "attachment". */
export interface Attachment extends Pose {
  base: number | null;
}

const axes = ["x", "y", "z"] as const;
export const origin = (): Pose => ({ at: { x: 0, y: 0, z: 0 }, facing: { x: 0, y: 0, z: 0, w: 1 } });

const inverseOf = ({ x, y, z, w }: Rotation): Rotation => ({ x: -x, y: -y, z: -z, w });

/** First `b`, and then `a`. */
const product = (a: Rotation, b: Rotation): Rotation =>
  normalized({
    x: a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
    y: a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
    z: a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
    w: a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
  });

const plus = (a: Point, b: Point, times = 1): Point => ({
  x: a.x + times * b.x,
  y: a.y + times * b.y,
  z: a.z + times * b.z,
});

function turned(rotation: Rotation, point: Point): Point {
  const q = normalized(rotation);
  const cross = ({ x, y, z }: Point): Point => ({
    x: q.y * z - q.z * y,
    y: q.z * x - q.x * z,
    z: q.x * y - q.y * x,
  });
  const once = cross(point);
  return plus(plus(point, once, 2 * q.w), cross(once), 2);
}

/** A point that is given relative to `pose`, in the world. */
export const toWorld = (pose: Pose, local: Point): Point => plus(pose.at, turned(pose.facing, local));
/** The reverse. */
export const toLocal = (pose: Pose, world: Point): Point =>
  turned(inverseOf(pose.facing), plus(world, pose.at, -1));

export const compose = (base: Pose, local: Pose): Pose => ({
  at: toWorld(base, local.at),
  facing: product(base.facing, local.facing),
});

/** What `compose` needs to get from `base` to `world`. */
export const relative = (base: Pose, world: Pose): Pose => ({
  at: toLocal(base, world.at),
  facing: product(inverseOf(base.facing), world.facing),
});

export const mix = (from: Pose, to: Pose, share: number): Pose => ({
  at: plus(from.at, plus(to.at, from.at, -1), share),
  facing: slerp(from.facing, to.facing, share),
});

/** A shift moves and turns a pose where it stands, along the world's axes. */
export const shifted = (pose: Pose, shift: Pose): Pose => ({
  at: plus(pose.at, shift.at),
  facing: product(shift.facing, pose.facing),
});

export const shiftBetween = (from: Pose, to: Pose): Pose => ({
  at: plus(to.at, from.at, -1),
  facing: product(to.facing, inverseOf(from.facing)),
});

export const isSamePoint = (one: Point, other: Point): boolean =>
  axes.every((axis) => one[axis] === other[axis]);

/** The most bases below one rider. */
export const deepestNesting = 64;

export class PoseFields {
  /** In the schema. */
  readonly component: number;
  readonly attachment: number;
  private readonly position: Place[];
  private readonly rotation?: Place;
  /** If the rotation is an angle. */
  private readonly up?: keyof Point;

  /** Nothing if the game has no stage. */
  static of(schema: Schema): PoseFields | undefined {
    const labels = schema.components.find(({ name }) => name === "(pose)")?.root.children.at(0)?.labels;
    return labels && new PoseFields(schema, labels);
  }

  private constructor(schema: Schema, labels: string[]) {
    const role = (name: string): string =>
      labels.find((label) => label.startsWith(`${name}=`))?.slice(name.length + 1) ?? "";
    const place = (name: string): Place => new Place(schema, role("component") + role(name));
    this.position = (role("z") ? axes : axes.slice(0, 2)).map(place);
    this.rotation = role("rotation") ? place("rotation") : undefined;
    this.up = axes.find((axis) => axis === role("up"));
    this.component = this.position[0].component;
    this.attachment = new Place(schema, "attachment.base").component;
  }

  read(value: Struct): Pose {
    const pose = origin();
    this.position.forEach((place, index) => (pose.at[axes[index]] = place.in(value) as number));
    const rotation = this.rotation?.in(value);
    if (this.up) {
      pose.facing[this.up] = Math.sin((rotation as number) / 2);
      pose.facing.w = Math.cos((rotation as number) / 2);
    } else if (rotation) {
      pose.facing = { ...(rotation as Rotation) };
    }
    return pose;
  }

  write({ at, facing }: Pose, value: Struct): void {
    this.position.forEach((place, index) => put(place, value, at[axes[index]]));
    if (!this.rotation) return;
    put(this.rotation, value, this.up ? wrapAngle(2 * Math.atan2(facing[this.up], facing.w)) : { ...facing });
  }

  /** Other fields stay. */
  copy(from: Struct, to: Struct): void {
    for (const place of this.rotation ? [...this.position, this.rotation] : this.position)
      put(place, to, place.in(from) as Value);
  }

  /** Without what these fields cannot hold. */
  flattened({ at, facing }: Pose): Pose {
    const kept = { ...facing };
    for (const axis of axes) if (!this.rotation || (this.up && axis !== this.up)) kept[axis] = 0;
    const isEmpty = Object.values(kept).every((part) => part === 0);
    return {
      at: { ...at, z: this.position.length > 2 ? at.z : 0 },
      facing: isEmpty ? origin().facing : normalized(kept),
    };
  }
}

function put({ members }: Place, component: Struct, value: Value): void {
  const parent = members.slice(0, -1).reduce((struct, name) => struct[name] as Struct, component);
  setMember(parent, members[members.length - 1], value);
}
