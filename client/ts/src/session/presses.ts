// Keeps the presses that are over before a tick takes them, so that each still counts for one tick.
//
// A type does not say whether an integer is a number or a set of buttons. So no values are combined: a tick only
// ever takes one that the game has set.
import { Quantized, type Words, eachChild } from "../protocol/quantized.js";
import type { Field } from "../protocol/schema.js";

/** Each delays the held value by a tick. */
const maxWaitingPresses = 3;

const hasAllBits = (value: bigint, bits: bigint): boolean => (value & bits) === bits;

/** How many of a field's bits could each be a button. Nothing for an axis, of which no single tick matters. */
function buttonBits({ kind, min, max, labels }: Field): number | undefined {
  if (kind === "int64" || kind === "uint64") return 64;
  if (kind === "int")
    return min === 0 && labels.length === 0 ? 32 - Math.clz32(max) : min === -(2 ** 31) ? 32 : 0;
  return kind === "bool" || kind === "entity" ? 0 : undefined;
}

class Watched {
  private readonly rest: bigint;
  /** The last held value that a tick took. */
  private taken: bigint;
  /** The press that is under way, or `taken`. */
  private pressed: bigint;
  private readonly waiting: bigint[] = [];

  constructor(
    private readonly at: number,
    private readonly bits: number,
    rest: Words,
  ) {
    this.rest = this.taken = this.pressed = this.read(rest);
  }

  note(held: Words): void {
    const { pressed, waiting } = this;
    const value = this.read(held);
    const covers = (press: bigint): boolean =>
      this.bits >= 32 ? hasAllBits(press, pressed) : press === pressed;
    if (this.isRelease(value) && waiting.length < maxWaitingPresses && !waiting.some(covers))
      waiting.push(pressed);
    this.pressed = this.isPress(value) ? value : this.taken;
  }

  apply(input: Words): void {
    const held = this.read(input);
    const value = this.waiting.shift() ?? held;
    if (value === held) this.taken = this.pressed = held;
    input[this.at] = Number(value & 0xffffffffn);
    if (this.bits === 64) input[this.at + 1] = Number(value >> 32n);
  }

  private read(words: Words): bigint {
    return BigInt(words[this.at]) | (this.bits === 64 ? BigInt(words[this.at + 1]) << 32n : 0n);
  }

  private isPress(value: bigint): boolean {
    return this.taken === this.rest ? value !== this.rest : this.bits > 0 && !hasAllBits(this.taken, value);
  }

  private isRelease(value: bigint): boolean {
    const { pressed, taken, bits } = this;
    if (pressed === taken || value === pressed) return false;
    if (value === taken || value === this.rest) return true;
    if (bits === 0 || !hasAllBits(pressed, value)) return false;
    // A small number that counts down loses bits too, and must not lag for it.
    return hasAllBits(taken, value) || (bits >= 32 && !hasAllBits(taken | value, pressed));
  }
}

export class Presses {
  private readonly fields: Watched[] = [];

  /** `rest` is the input with nothing pressed. */
  constructor(root: Field | undefined, rest: Words) {
    const collect = (field: Field, place: Quantized): void => {
      const bits = buttonBits(field);
      if (bits !== undefined) this.fields.push(new Watched(place.at, bits, rest));
      if (["struct", "vector", "array"].includes(field.kind)) eachChild(field, place, collect);
    };
    if (root) collect(root, new Quantized(rest));
  }

  /** After each change to the input that is held. */
  note(held: Words): void {
    for (const field of this.fields) field.note(held);
  }

  /** Puts the oldest waiting press of each field into a tick's input, which is a copy of the held one. */
  apply(input: Words): void {
    for (const field of this.fields) field.apply(input);
  }
}
