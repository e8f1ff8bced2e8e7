// Checks the fields that a server describes, and works out where their words and boxes lie.
import { check, width } from "./bits.js";
import { keyOf } from "./keys.js";
import { lengthBits } from "./packing.js";
import { hasKeys } from "./quantized.js";
import type { Field } from "./schema.js";

/** Inputs and exact copies are flat: they have no boxes. */
export type Layout = "boxed" | "flat";

const maxValueBits = 8 * ((1 << 20) + 4096);
const maxWordsInPlace = 1 << 18;
const maxWordsInAll = 1 << 24;
/** What a box counts as towards that. */
const wordsForBox = 4;
/** A longer string, blob or array has a box. */
const mostBytesInPlace = 64;
const mostArrayWordsInPlace = 32;
const anyWord = 0xffffffff;

export const isFloat = ({ kind }: Field): boolean => ["fixed", "float32", "float64", "angle"].includes(kind);

function setWords(field: Field, words: number, maxBits: number, maxWord: number): void {
  Object.assign(field, { words, maxWords: words, maxBits, maxWord });
}

function setOneWord(field: Field, maxWord: number): void {
  check(maxWord >= 1 && maxWord <= anyWord, `"${field.name}" has no usable range`);
  setWords(field, 1, width(maxWord), maxWord);
}

function setGrid(field: Field, min: number, max: number, step: number): void {
  check(min < max && step > 0, `"${field.name}" has no usable range`);
  field.lowest = Math.floor(min / step + 1e-3);
  setOneWord(field, Math.ceil(max / step - 1e-3) - field.lowest);
}

/** A variant's alternatives lie side by side, after the word that says which it holds. */
function layOutMembers(field: Field): void {
  const isVariant = field.kind === "variant";
  check(!isVariant || field.children.length >= 2, `"${field.name}" needs at least two alternatives`);
  if (isVariant) setOneWord(field, field.children.length - 1);
  for (const child of field.children) {
    child.offset = field.words;
    child.firstBox = field.boxes;
    for (const size of ["words", "boxes", "maxWords", "maxBoxes"] as const) field[size] += child[size];
    field.maxBits = isVariant
      ? Math.max(field.maxBits, lengthBits(field) + child.maxBits)
      : field.maxBits + child.maxBits;
  }
}

function layOutQuaternion(field: Field): void {
  if (field.step === 0) {
    const isAxis = ({ kind, name }: Field, at: number): boolean => kind === "float32" && name === "xyzw"[at];
    check(
      field.children.length === 4 && field.children.every(isAxis),
      `"${field.name}" needs a step, or four floats`,
    );
    layOutMembers(field);
  } else {
    setGrid(field, -Math.SQRT1_2, Math.SQRT1_2, field.step);
    setWords(field, 4, 2 + 3 * field.maxBits, field.maxWord);
    field.children = [];
  }
}

type Size = Pick<Field, "words" | "boxes" | "maxBits" | "maxWords" | "maxBoxes">;

/** `element` is what one item or byte takes. */
function layOutSequence(field: Field, element: Size, isBoxed: boolean): void {
  const total = (size: keyof Size): number => Math.ceil(field.count * element[size]);
  const length = field.kind === "array" ? 0 : 1;
  field.isBoxed = isBoxed;
  field.maxWord = field.count;
  field.maxBits = lengthBits(field) + total("maxBits");
  field.words = isBoxed ? 0 : length + total("words");
  field.boxes = isBoxed ? 1 : total("boxes");
  field.maxWords = (isBoxed ? wordsForBox : length) + total("maxWords");
  field.maxBoxes = Number(isBoxed) + total("maxBoxes");
}

function isKey(field: Field): boolean {
  const unordered = ["quaternion", "list", "optional", "variant", "set", "map"];
  return !isFloat(field) && !unordered.includes(field.kind) && field.children.every(isKey);
}

function layOutItems(field: Field, layout: Layout): void {
  const { name, kind, count, children } = field;
  check(count > 0 && children.length === 1, `"${name}" has no room for an item`);
  check(kind !== "optional" || count === 1, `"${name}" is optional, so it has room for one item`);
  const [item] = children;
  check(
    kind !== "map" ||
      (item.kind === "struct" &&
        item.children.map((part) => part.name).join("\0") === "key\0value" &&
        item.children.length === 2),
    `"${name}" is a map, so its items need a key and a value`,
  );
  check(!hasKeys(field) || isKey(keyOf(field)), `"${name}" has keys that have no order`);
  const isSmall =
    kind === "optional" || (kind === "array" && count * (item.words + item.boxes) <= mostArrayWordsInPlace);
  layOutSequence(field, item, layout === "boxed" && !isSmall);
}

function layOutKind(field: Field, layout: Layout): void {
  const { name, count, labels } = field;
  switch (field.kind) {
    case "bool":
      return setOneWord(field, 1);
    case "int":
      setGrid(field, field.min, field.max, 1);
      return check([0, field.maxWord + 1].includes(labels.length), `"${name}" lacks a label for each value`);
    case "fixed":
      return setGrid(field, field.min, field.max, field.step);
    case "angle":
      return setOneWord(field, count - 1);
    case "float32":
    case "entity":
      return setOneWord(field, anyWord);
    case "int64":
    case "uint64":
    case "float64":
      return setWords(field, 2, 64, anyWord);
    case "string":
    case "blob": {
      check(count > 0, `"${name}" has no room for a byte`);
      const byte = { words: 1 / 4, maxWords: 1 / 4, maxBits: 8, boxes: 0, maxBoxes: 0 };
      return layOutSequence(field, byte, layout === "boxed" && count > mostBytesInPlace);
    }
    case "quaternion":
      return layOutQuaternion(field);
    case "vector":
    case "struct":
    case "variant":
      return layOutMembers(field);
    default:
      return layOutItems(field, layout);
  }
}

/** Works out a field's size, once its children have theirs. Throws `Malformed`. */
export function layOut(field: Field, layout: Layout): void {
  layOutKind(field, layout);
  check(field.maxBits <= maxValueBits, `"${field.name}" could take more than 1 MiB`);
  check(
    field.words + field.boxes <= maxWordsInPlace && field.maxWords <= maxWordsInAll,
    `"${field.name}" could hold too many numbers`,
  );
  field.hasReferences = field.kind === "entity" || field.children.some((child) => child.hasReferences);
}
