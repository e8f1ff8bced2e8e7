// A value's words to and from bits: each word that is in use, in order, at its width.
import { type BitReader, type BitWriter, check, decodeText, width } from "./bits.js";
import type { Field } from "./schema.js";

/** Calls `visit` for each member of a struct or vector, or each item in use, with the word it starts at. */
export function eachChild(
  field: Field,
  words: Uint32Array,
  at: number,
  visit: (child: Field, at: number) => void,
): void {
  if (field.kind === "array" || field.kind === "list") {
    const [item] = field.children;
    const [first, length] = field.kind === "list" ? [at + 1, words[at]] : [at, field.count];
    for (let index = 0; index < length; index++) visit(item, first + index * item.words);
  } else {
    for (const child of field.children) visit(child, at + child.offset);
  }
}

/** The bytes of the string at `at`. Every platform that runs JavaScript games is little-endian. */
export function textBytes(words: Uint32Array, at: number, length = words[at]): Uint8Array {
  return new Uint8Array(words.buffer, words.byteOffset + 4 * (at + 1), length);
}

type WordVisitor = (index: number, bits: number, max: number) => void;

/** A length is visited before it is read, so `visit` may be what writes it. */
function eachWord(field: Field, words: Uint32Array, at: number, visit: WordVisitor): void {
  const { kind, maxWord } = field;
  const bits = width(maxWord);
  if (kind === "string" || kind === "list") visit(at, bits, maxWord);
  if (kind === "string") {
    for (let byte = 0; byte < words[at]; byte += 4) {
      const size = 8 * Math.min(4, words[at] - byte);
      visit(at + 1 + byte / 4, size, 2 ** size - 1);
    }
  } else if (field.children.length > 0) {
    eachChild(field, words, at, (child, start) => eachWord(child, words, start, visit));
  } else {
    const isRotation = kind === "quaternion";
    if (isRotation) visit(at, 2, 3);
    for (let word = isRotation ? 1 : 0; word < field.words; word++) visit(at + word, bits, maxWord);
  }
}

function checkContent(field: Field, words: Uint32Array, at: number): void {
  if (field.kind === "string") decodeText(textBytes(words, at));
  if (field.kind === "float32") check((~words[at] & 0x7f800000) !== 0, "a float is not finite");
  if (field.kind === "float64") check((~words[at + 1] & 0x7ff00000) !== 0, "a float is not finite");
  if (field.children.length > 0)
    eachChild(field, words, at, (child, start) => checkContent(child, words, start));
}

/** Throws `Malformed` unless the words are a value that could have been packed. */
export function checkWords(root: Field, words: Uint32Array): void {
  eachWord(root, words, 0, (index, _bits, max) => check(words[index] <= max, "a value is out of range"));
  checkContent(root, words, 0);
}

export function pack(root: Field, words: Uint32Array, out: BitWriter): void {
  eachWord(root, words, 0, (index, bits) => out.write(words[index], bits));
}

export function unpack(root: Field, bits: BitReader): Uint32Array {
  const words = new Uint32Array(root.words);
  eachWord(root, words, 0, (index, size, max) => {
    words[index] = bits.read(size);
    check(words[index] <= max, "a value is out of range");
  });
  checkContent(root, words, 0);
  return words;
}

/** The width in bits of each of a type's words. */
export function wordWidths(root: Field): number[] {
  // With every length at its limit, every word is in use.
  const longest = new Uint32Array(root.words);
  const widths: number[] = [];
  eachWord(root, longest, 0, (index, bits, max) => {
    longest[index] = max;
    widths.push(bits);
  });
  return widths;
}

export function sameWords(first: Uint32Array | undefined, second: Uint32Array | undefined): boolean {
  if (first === second) return true;
  if (!first || !second) return false;
  for (let index = 0; index < first.length; index++) if (first[index] !== second[index]) return false;
  return true;
}
