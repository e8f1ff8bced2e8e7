// A value as both ends hold it: 32-bit words, and a box for each collection or long string. Values share the
// boxes that they have in common, so a box is never written once it is in a value.
import { decodeText } from "./bits.js";
import type { Field } from "./schema.js";

/** Each is missing where it is empty, or is an array of zeros. */
type Boxes = (Box | undefined)[];

const noBoxes: Boxes = [];

/**
 * A page's values that hold only numbers have a plain array, which costs the collector a third as much. There a
 * course's words can be negative.
 */
export type Words = Uint32Array | number[];

/** A whole value, or a field's place in one. */
export class Quantized {
  /** For whoever decodes it many times, once it is no longer written. */
  decoded: object | undefined = undefined;

  constructor(
    readonly words: Words,
    readonly boxes = noBoxes,
    readonly at = 0,
    readonly firstBox = 0,
  ) {}

  /** Zeros for `count` values. */
  static blank(field: Pick<Field, "words" | "boxes">, count = 1): Quantized {
    const boxes = field.boxes > 0 ? new Array<undefined>(count * field.boxes).fill(undefined) : noBoxes;
    return new Quantized(new Uint32Array(count * field.words), boxes);
  }

  get word(): number {
    return this.words[this.at];
  }

  set word(word: number) {
    this.words[this.at] = word;
  }

  get box(): Box | undefined {
    return this.boxes[this.firstBox];
  }

  set box(box: Box | undefined) {
    this.boxes[this.firstBox] = box;
  }

  member({ offset, firstBox }: Pick<Field, "offset" | "firstBox">): Quantized {
    return new Quantized(this.words, this.boxes, this.at + offset, this.firstBox + firstBox);
  }

  /** Counting from this item. */
  item({ words, boxes }: Field, index: number): Quantized {
    return new Quantized(this.words, this.boxes, this.at + index * words, this.firstBox + index * boxes);
  }

  /** Of a whole value. It shares the boxes. */
  clone(): Quantized {
    return new Quantized(this.words.slice(), this.boxes.length > 0 ? this.boxes.slice() : noBoxes);
  }

  clear(field: Field): void {
    this.words.fill(0, this.at, this.at + field.words);
    this.boxes.fill(undefined, this.firstBox, this.firstBox + field.boxes);
  }

  /** Writes `count` values of that field from here on. */
  assign(field: Field, from: Quantized, count = 1): void {
    for (let word = 0; word < count * field.words; word++)
      this.words[this.at + word] = from.words[from.at + word];
    for (let box = 0; box < count * field.boxes; box++)
      this.boxes[this.firstBox + box] = from.boxes[from.firstBox + box];
  }
}

export interface Box {
  /** Of items, or of bytes, which lie four to a word. */
  readonly count: number;
  readonly content: Quantized;
}

export const hasBytes = ({ kind }: Field): boolean => kind === "string" || kind === "blob";
export const hasKeys = ({ kind }: Field): boolean => kind === "set" || kind === "map";
/** Whether its parts are always the same, and go by name. */
export const hasMembers = ({ kind }: Field): boolean => kind === "struct" || kind === "vector";
/** Whether its one child describes an item. */
export const hasItems = (field: Field): boolean =>
  field.kind === "array" || field.kind === "list" || field.kind === "optional" || hasKeys(field);
/** Whether it is a number, an entity or a quaternion with a step: words, each with a width of its own. */
export const isScalar = (field: Field): boolean =>
  field.children.length === 0 && field.maxWord > 0 && !hasBytes(field);

const afterLength = { offset: 1, firstBox: 0 };
const emptyBox: Box = { count: 0, content: new Quantized(new Uint32Array()) };
const zeros = new WeakMap<Field, Box>();

/** The items or bytes of a field, whether they lie among its words or in a box. */
export function contentOf(field: Field, value: Quantized): Box {
  const { count, kind } = field;
  if (!field.isBoxed)
    return kind === "array"
      ? { count, content: value }
      : { count: value.word, content: value.member(afterLength) };
  if (value.box || kind !== "array") return value.box ?? emptyBox;
  const blank = zeros.get(field) ?? { count, content: Quantized.blank(field.children[0], count) };
  zeros.set(field, blank);
  return blank;
}

/** Replaces them. A boxed field keeps `box`, which must then be no larger than its count. */
export function setContent(field: Field, value: Quantized, box: Box): void {
  value.clear(field);
  if (box.count === 0) return;
  if (field.isBoxed) {
    value.box = box;
    return;
  }
  if (field.kind !== "array") value.word = box.count;
  const room = contentOf(field, value);
  if (hasBytes(field)) bytesIn(room).set(bytesIn(box));
  else room.content.assign(field.children[0], box.content, box.count);
}

/** Every platform that runs JavaScript games is little-endian. */
export function bytesIn({ count, content }: Box): Uint8Array {
  const { buffer, byteOffset } = content.words as Uint32Array;
  return new Uint8Array(buffer, byteOffset + 4 * content.at, count);
}

const mostBytesOfShortText = 32;

/** Throws `Malformed`. Short ASCII is read from its words, since a view of their bytes costs far more. */
export function textIn(box: Box): string {
  if (box.count > mostBytesOfShortText) return decodeText(bytesIn(box));
  const { words, at } = box.content;
  const codes = new Array<number>(box.count);
  for (let index = 0; index < box.count; index++) {
    codes[index] = (words[at + (index >> 2)] >>> (8 * (index & 3))) & 255;
    if (codes[index] > 127) return decodeText(bytesIn(box));
  }
  return String.fromCharCode(...codes);
}

/** Zeros for `count` items or bytes of a field. */
export function blankBox(field: Field, count: number): Box {
  if (hasBytes(field)) return { count, content: new Quantized(new Uint32Array(Math.ceil(count / 4))) };
  return { count, content: Quantized.blank(field.children[0], count) };
}

/** Calls `visit` for each item in use, each member, or the alternative that a variant holds. */
export function eachChild(
  field: Field,
  value: Quantized,
  visit: (child: Field, at: Quantized) => void,
): void {
  if (hasItems(field)) {
    const [item] = field.children;
    const { count, content } = contentOf(field, value);
    for (let index = 0; index < count; index++) visit(item, content.item(item, index));
  } else {
    for (const child of field.kind === "variant" ? [field.children[value.word]] : field.children)
      visit(child, value.member(child));
  }
}

export function sameWords(first: Words, second: Words): boolean {
  if (first === second) return true;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false;
  return true;
}

function sameBox(one: Box | undefined, other: Box | undefined): boolean {
  if (one === other) return true;
  if (!one || one.count !== other?.count || !sameWords(one.content.words, other.content.words)) return false;
  return one.content.boxes.every((box, index) => sameBox(box, other.content.boxes[index]));
}

export function sameValue(field: Field, one: Quantized, other: Quantized): boolean {
  for (let word = 0; word < field.words; word++)
    if (one.words[one.at + word] !== other.words[other.at + word]) return false;
  for (let box = 0; box < field.boxes; box++)
    if (!sameBox(one.boxes[one.firstBox + box], other.boxes[other.firstBox + box])) return false;
  return true;
}

export class Checksum {
  private hash = 0x811c9dc5;

  get result(): number {
    return this.hash >>> 0;
  }

  word(word: number): void {
    const product = Math.imul(this.hash ^ word, 0x01000193);
    this.hash = (product << 13) | (product >>> 19);
  }

  /** A whole value, with all that is in its boxes. */
  value({ words, boxes }: Quantized): this {
    for (const word of words) this.word(word);
    for (const box of boxes) {
      this.word(box?.count ?? 0);
      if (box) this.value(box.content);
    }
    return this;
  }
}
