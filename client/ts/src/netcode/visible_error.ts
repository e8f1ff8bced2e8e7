// What corrections moved and the screen has yet to follow. It fades by itself.
import { isFloat } from "../protocol/layout.js";
import type { Field } from "../protocol/schema.js";
import type { Struct, Value } from "../protocol/values.js";
import { type Rotation, angleBetween, dot, normalized, weigh, wrapAngle } from "./blend.js";
import { hasParts, zip } from "./zip.js";

export class VisibleError {
  private error?: Value;
  private since = 0;

  constructor(
    private readonly root: Field,
    private readonly smoothingMs: number,
    private readonly snapDistance: number,
  ) {}

  clear(): void {
    this.error = undefined;
  }

  /** Keeps the screen where it was although the value has gone from `was` to `is`. Gives the distance. */
  add(was: Struct, is: Struct, now: number): number {
    let squares = 0;
    this.error = zip(this.root, [is, was, this.applyTo(was, now)], (field, [fresh, old, shown]) => {
      if (old === undefined) return null;
      if (hasParts(field)) return undefined;
      if (field.kind === "angle") return angleBetween(fresh as number, shown as number);
      if (field.kind === "quaternion") {
        const [from, to] = [shown as Rotation, fresh as Rotation];
        return weigh(from, dot(from, to) < 0 ? -1 : 1, to, -1);
      }
      if (!isFloat(field)) return null;
      const moved = (old as number) - (fresh as number);
      squares += moved * moved;
      return Math.abs(moved) > this.snapDistance ? null : (shown as number) - (fresh as number);
    });
    this.since = now;
    return Math.sqrt(squares);
  }

  applyTo(value: Struct, now: number): Struct {
    const kept = this.smoothingMs > 0 ? Math.exp(-Math.max(0, now - this.since) / this.smoothingMs) : 0;
    if (this.error === undefined || kept < 1e-9) return value;
    return zip(this.root, [value, this.error], (field, [leaf, error]) => {
      if (error === undefined || error === null) return leaf;
      if (hasParts(field)) return undefined;
      if (field.kind === "quaternion") return normalized(weigh(leaf as Rotation, 1, error as Rotation, kept));
      const moved = (leaf as number) + kept * (error as number);
      return field.kind === "angle" ? wrapAngle(moved) : moved;
    }) as Struct;
  }
}
