// A value to and from bits: each length and word that is in use, in order, at its width.
import { type BitReader, type BitWriter, check, width } from "./bits.js";
import { sortedByKey } from "./keys.js";
import {
  Quantized,
  blankBox,
  bytesIn,
  contentOf,
  eachChild,
  hasBytes,
  hasItems,
  hasKeys,
  hasMembers,
  isScalar,
  setContent,
  textIn,
} from "./quantized.js";
import type { Field } from "./schema.js";

/** The largest value of one of a scalar's words. */
const maxOfWord = (field: Field, word: number): number =>
  field.kind === "quaternion" && word === 0 ? 3 : field.maxWord;

export const wordBits = (scalar: Field, word: number): number => width(maxOfWord(scalar, word));

/** Of a length, or of which alternative a variant holds. */
export const lengthBits = (field: Field): number => (field.kind === "array" ? 0 : width(field.maxWord));

/** Reads what `lengthBits` measures. */
export function readLength(field: Field, bits: BitReader): number {
  const length = field.kind === "array" ? field.count : bits.read(lengthBits(field));
  check(length <= field.maxWord, "a length is out of range");
  return length;
}

/** Throws `Malformed` unless it could have been packed. What is in boxes was checked when they were made. */
export function checkValue(field: Field, whole: Quantized, offset = 0): void {
  const { words } = whole;
  const at = whole.at + offset;
  if (field.isBoxed) return;
  if (hasMembers(field)) {
    for (const child of field.children) checkValue(child, whole, offset + child.offset);
    return;
  }
  if (isScalar(field)) {
    for (let word = 0; word < field.words; word++)
      check(words[at + word] <= maxOfWord(field, word), "a value is out of range");
    if (field.kind === "float32") check((~words[at] & 0x7f800000) !== 0, "a float is not finite");
    if (field.kind === "float64") check((~words[at + 1] & 0x7ff00000) !== 0, "a float is not finite");
    return;
  }
  const value = whole.member({ offset, firstBox: 0 });
  check(lengthBits(field) === 0 || value.word <= field.maxWord, "a length is out of range");
  if (field.kind === "string") textIn(contentOf(field, value));
  eachChild(field, value, checkValue);
}

export function pack(field: Field, value: Quantized, out: BitWriter): void {
  if (isScalar(field)) {
    for (let word = 0; word < field.words; word++)
      out.write(value.words[value.at + word], wordBits(field, word));
    return;
  }
  if (field.kind === "variant") out.write(value.word, lengthBits(field));
  if (hasBytes(field) || hasItems(field)) out.write(contentOf(field, value).count, lengthBits(field));
  if (hasBytes(field)) for (const byte of bytesIn(contentOf(field, value))) out.write(byte, 8);
  eachChild(field, value, (child, at) => pack(child, at, out));
}

/** Into zeros. Throws `Malformed`. */
export function unpack(field: Field, bits: BitReader, value = Quantized.blank(field)): Quantized {
  if (isScalar(field)) {
    for (let word = 0; word < field.words; word++)
      value.words[value.at + word] = bits.read(wordBits(field, word));
    checkValue(field, value);
  } else if (hasBytes(field) || hasItems(field)) {
    const count = readLength(field, bits);
    bits.expect(count);
    const box = blankBox(field, count);
    if (hasBytes(field)) {
      const bytes = bytesIn(box);
      for (let index = 0; index < count; index++) bytes[index] = bits.read(8);
      if (field.kind === "string") textIn(box);
    } else {
      const [item] = field.children;
      for (let index = 0; index < count; index++) unpack(item, bits, box.content.item(item, index));
    }
    setContent(field, value, hasKeys(field) ? sortedByKey(field, box) : box);
  } else {
    if (field.kind === "variant") value.word = readLength(field, bits);
    eachChild(field, value, (child, at) => unpack(child, bits, at));
  }
  return value;
}

/** The width in bits of each of a field's own words. */
export function wordWidths(field: Field): number[] {
  const each = <T>(length: number, make: (index: number) => T): T[] =>
    Array.from({ length }, (_, index) => make(index));
  if (field.isBoxed) return [];
  if (isScalar(field)) return each(field.words, (word) => wordBits(field, word));
  const length = lengthBits(field) > 0 ? [lengthBits(field)] : [];
  if (hasBytes(field))
    return length.concat(each(field.words - 1, (at) => 8 * Math.min(4, field.count - 4 * at)));
  const inner = field.children.flatMap(wordWidths);
  return length.concat(each(hasItems(field) ? field.count : 1, () => inner).flat());
}
