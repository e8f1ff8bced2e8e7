// Reads a value whole, with repeated items as runs, or as the edit that makes it from an earlier one. The names
// follow the grammar in docs/protocol.md, and bad bits throw `Malformed`.
import { type BitReader, check, decodeText } from "./bits.js";
import { hasKeysInOrder } from "./keys.js";
import { checkValue, lengthBits, readLength, unpack, wordBits } from "./packing.js";
import {
  type Box,
  Quantized,
  bytesIn,
  contentOf,
  eachChild,
  hasBytes,
  hasItems,
  hasKeys,
  isScalar,
  setContent,
} from "./quantized.js";
import type { Field } from "./schema.js";

// The orders of Golomb codes.
const keptOrder = 4;
const runOrder = 4;
const differenceOrder = 3;
/** A wider word may come as its difference from before. */
const widestPlainWord = 8;
/** Fewer items than this never come as runs. */
const leastWithRuns = 8;
/** A box may take this much more than it does when packed. */
export const wholeBitsPerBox = 2;

/** Makes a field's items or bytes anew, from the front, out of those that it has and those that are read. */
class Rebuilder {
  private readonly item?: Field;
  private readonly elementBytes: number;
  private made = new Quantized(new Uint32Array(), []);
  /** The same memory as the words of `made`. */
  private bytes = new Uint8Array();
  private count = 0;

  constructor(
    private readonly field: Field,
    private readonly bits: BitReader,
  ) {
    this.item = field.children.at(0);
    this.elementBytes = this.item ? 4 * this.item.words : 1;
  }

  splices(old: Box): this {
    const { bits, item } = this;
    let taken = 0;
    this.reserve(old.count);
    while (bits.bit()) {
      const [kept, changed, erased, inserted] = [keptOrder, 0, 0, 0].map((order) => bits.golomb(order));
      check(kept + changed + erased <= old.count - taken, "an edit goes past the last item");
      this.keep(old, taken, kept + changed);
      for (let index = this.count - changed; index < this.count; index++) {
        if (item) readEdit(item, bits, this.made.item(item, index));
        else this.bytes[index] = bits.read(8);
      }
      taken += kept + changed + erased;
      this.elements(inserted);
    }
    this.keep(old, taken, old.count - taken);
    return this;
  }

  elements(count: number): this {
    const { bits, field } = this;
    const end = this.count + count;
    check(end <= field.count, "a value has too many items");
    if (!field.isBoxed || count < leastWithRuns || !bits.bit()) this.singles(count, end);
    for (let repeated = -1; this.count < end;) {
      this.singles(bits.golomb(), end);
      if (this.count === end) break;
      const runEnd = this.count + bits.golomb(runOrder) + 2;
      check(runEnd <= end, "a run is too long");
      if (repeated < 0 || !bits.bit()) {
        repeated = this.count;
        this.singles(1, end);
      }
      this.repeat(repeated, runEnd);
    }
    return this;
  }

  /** Puts what was made in the place of what `value` had. */
  finish(value: Quantized): void {
    const { field, count, made } = this;
    check(field.kind !== "array" || count === field.count, "an array has another length");
    const length = Math.ceil((count * this.elementBytes) / 4);
    const words = length === made.words.length ? made.words : made.words.slice(0, length);
    const box = { count, content: new Quantized(words, made.boxes) };
    if (field.kind === "string") decodeText(bytesIn(box));
    check(!hasKeys(field) || hasKeysInOrder(field, box), "keys are out of order");
    setContent(field, value, box);
  }

  private reserve(count: number): void {
    const needed = Math.ceil((count * this.elementBytes) / 4);
    if (needed <= this.made.words.length) return;
    const words = new Uint32Array(Math.max(needed, 2 * this.made.words.length));
    words.set(this.made.words);
    this.made = new Quantized(words, this.made.boxes);
    this.bytes = new Uint8Array(words.buffer);
  }

  /** Adds zeros, and gives the index of the first. */
  private grow(by: number): number {
    const first = this.count;
    check((this.count += by) <= this.field.count, "a value has too many items");
    this.reserve(this.count);
    const { boxes } = this.made;
    while (boxes.length < this.count * (this.item?.boxes ?? 0)) boxes.push(undefined);
    return first;
  }

  private keep(old: Box, from: number, count: number): void {
    const { item } = this;
    const first = this.grow(count);
    if (item) this.made.item(item, first).assign(item, old.content.item(item, from), count);
    else this.bytes.set(bytesIn(old).subarray(from, from + count), first);
  }

  private singles(count: number, end: number): void {
    const { bits, item } = this;
    check(this.count + count <= end, "a value has too many items");
    bits.expect(count);
    for (let index = this.grow(count); index < this.count; index++) {
      if (item) readWhole(item, bits, this.made.item(item, index));
      else this.bytes[index] = bits.read(8);
    }
  }

  private repeat(source: number, end: number): void {
    const { item } = this;
    const first = this.grow(end - this.count);
    if (!item) return void this.bytes.fill(this.bytes[source], first, end);
    const repeated = this.made.item(item, source);
    for (let index = first; index < end; index++) this.made.item(item, index).assign(item, repeated);
  }
}

/** Into zeros. */
export function readWhole(field: Field, bits: BitReader, value = Quantized.blank(field)): Quantized {
  if (field.boxes === 0) return unpack(field, bits, value);
  if (hasBytes(field) || hasItems(field)) {
    new Rebuilder(field, bits).elements(readLength(field, bits)).finish(value);
  } else {
    if (field.kind === "variant") value.word = readLength(field, bits);
    eachChild(field, value, (child, at) => readWhole(child, bits, at));
  }
  return value;
}

/** Over the earlier value, whose boxes it replaces and does not write. */
export function readEdit(field: Field, bits: BitReader, value: Quantized): void {
  if (isScalar(field)) {
    for (let word = 0; word < field.words; word++) {
      const size = wordBits(field, word);
      if (size > widestPlainWord && bits.bit()) value.words[value.at + word] += bits.signed(differenceOrder);
      else value.words[value.at + word] = bits.read(size);
    }
    checkValue(field, value);
  } else if (hasBytes(field) || hasItems(field)) {
    new Rebuilder(field, bits).splices(contentOf(field, value)).finish(value);
  } else if (field.kind === "variant" && bits.bit()) {
    value.clear(field);
    readWhole(field, bits, value);
  } else {
    eachChild(field, value, (child, at) => {
      if (field.kind === "variant" || bits.bit()) readEdit(child, bits, at);
    });
  }
}

/** The most that a value takes when whole, which is also the measure of its size. */
export function wholeBitsAtMost(field: Field, value: Quantized): number {
  if (isScalar(field)) return field.maxBits;
  let bits = lengthBits(field) + (field.isBoxed ? wholeBitsPerBox : 0);
  if (hasBytes(field)) bits += 8 * contentOf(field, value).count;
  eachChild(field, value, (child, at) => (bits += wholeBitsAtMost(child, at)));
  return bits;
}

/** The field of each of a value's own boxes, in order. */
export function boxedFields(field: Field): Field[] {
  if (field.isBoxed) return [field];
  const inner = field.children.flatMap(boxedFields);
  return Array.from({ length: hasItems(field) ? field.count : 1 }, () => inner).flat();
}
