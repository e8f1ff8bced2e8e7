// One component of one entity on its way from one state to the next, as a flat list of numbers.
//
// It shows what `Blender.blend` would. But that needs four decoded values in every frame, and with thousands of
// entities the time goes in waiting for their memory. This reads the words once for each state, into room that it keeps.
import { isFloat } from "../protocol/layout.js";
import { type Quantized, hasMembers } from "../protocol/quantized.js";
import type { Field } from "../protocol/schema.js";
import { type Struct, type Value, readField, readNumber, setMember } from "../protocol/values.js";
import type { Components } from "../replica/components.js";
import { type Blender, type Rotation, isJump, slerp, slide } from "./blend.js";
import { hasParts } from "./zip.js";

export interface State {
  tick: number;
  words: Components;
}

/** A field, with its place among its component's words. */
interface Part {
  field: Field;
  offset: number;
  firstBox: 0;
  slides: boolean;
  members?: Part[];
  /** Of a number, in a glide's list. */
  rank?: number;
}

// What a glide's list holds of each number.
const [startAt, endAt, slidesAt, perNumber] = [0, 1, 2, 3];

/** What all glides of one component share. */
export class Shape {
  readonly numbers: Part[] = [];
  readonly members: readonly Part[];
  /** False if it has a large collection, or one in which something slides. */
  canGlide: boolean;

  constructor(
    root: Field,
    readonly blender: Blender,
  ) {
    this.canGlide = root.boxes === 0;
    this.members = this.partFor(root, 0).members ?? [];
  }

  private partFor(field: Field, offset: number): Part {
    const slides = this.blender.slides(field);
    const part: Part = { field, offset, firstBox: 0, slides, members: undefined, rank: undefined };
    if (hasMembers(field))
      part.members = field.children.map((child) => this.partFor(child, offset + child.offset));
    else if (isFloat(field) || (field.kind === "int" && field.labels.length === 0))
      part.rank = perNumber * (this.numbers.push(part) - 1);
    else if (slides && hasParts(field)) this.canGlide = false;
    return part;
  }
}

export class Glide {
  private readonly numbers: number[];
  private current?: State;
  private from?: State;
  private to?: State;
  private after?: State;
  /** Whether a number moves so far that the state after could make it a teleport, or show that it is none. */
  private isInDoubt = false;
  private start?: Quantized;
  private end?: Quantized;
  private fromTick = 0;
  private ticks = 0;
  /** How far along `at` is. As an argument, it would be put on the heap for each field. */
  private share = 0.5;

  constructor(
    readonly component: number,
    readonly shape: Shape,
    /** Of the same entity. */
    readonly next: Glide | undefined,
  ) {
    this.numbers = new Array<number>(perNumber * shape.numbers.length).fill(NaN);
  }

  /** Whether it was last aimed for these. */
  isFor(current: State, from: State | undefined, to: State | undefined, after: State | undefined): boolean {
    if (current !== this.current) return false;
    return from === this.from && to === this.to && (after === this.after || !this.isInDoubt);
  }

  /** Unless it `moves` along the segment, it stays as it is in `current`. Those states must have the component. */
  aim(current: State, moves: boolean, before?: State, from?: State, to?: State, after?: State): void {
    const { component, numbers, shape } = this;
    const start = (moves ? from : current)?.words.get(component) as Quantized;
    const end = (moves ? to : current)?.words.get(component) as Quantized;
    this.current = current;
    this.from = from;
    this.to = to;
    this.after = after;
    this.fromTick = from?.tick ?? 0;
    this.ticks = (to?.tick ?? 0) - this.fromTick;
    this.isInDoubt = false;
    if (start === end && start === this.start && end === this.end) return;
    const goesOn = start === this.end;
    this.start = start;
    this.end = end;
    for (const { field, offset, slides, rank = 0 } of shape.numbers) {
      const first = goesOn ? numbers[rank + endAt] : readNumber(field, start, offset);
      const last = readNumber(field, end, offset);
      let jumps = false;
      if (slides && from && to && shape.blender.mayJump(field, first, last)) {
        const earlier = before?.words.get(component);
        const later = after?.words.get(component);
        const around = [
          earlier && readNumber(field, earlier, offset),
          later && readNumber(field, later, offset),
        ];
        jumps = isJump({ before, from, to, after }, first, last, around[0], around[1]);
        this.isInDoubt = true;
      }
      numbers[rank + startAt] = first;
      numbers[rank + endAt] = last;
      numbers[rank + slidesAt] = Number(slides && !jumps && first !== last);
    }
  }

  /** Past the second state it extrapolates. */
  at(tick: number): Struct {
    this.share = this.start === this.end ? 0 : (tick - this.fromTick) / this.ticks;
    return this.structOf(this.shape.members);
  }

  private structOf(parts: readonly Part[]): Struct {
    const struct: Struct = {};
    for (const part of parts) {
      const { field, members, rank } = part;
      if (rank !== undefined) setMember(struct, field.name, this.numberAt(field, rank));
      else setMember(struct, field.name, members ? this.structOf(members) : this.other(part));
    }
    return struct;
  }

  private numberAt(field: Field, rank: number): number {
    const { numbers, share } = this;
    if (numbers[rank + slidesAt] === 0) return numbers[rank + (share < 1 ? startAt : endAt)];
    return slide(field, numbers[rank + startAt], numbers[rank + endAt], share);
  }

  /** Of these, only a rotation slides. */
  private other(part: Part): Value {
    const { start, end, share } = this;
    if (!part.slides || start === end) return this.read(part, share < 1 ? start : end);
    return slerp(this.read(part, start) as Rotation, this.read(part, end) as Rotation, share);
  }

  private read(part: Part, value: Quantized | undefined): Value {
    return readField(part.field, (value as Quantized).member(part), this.shape.blender.knows);
  }
}
