// A value's words to and from plain JavaScript: structs are objects, enums are their labels, 64-bit integers
// are bigints, and a reference is an entity's id or null.
import { decodeText } from "./bits.js";
import { eachChild, textBytes } from "./packing.js";
import type { Field, TypeInfo } from "./schema.js";

export type Value = boolean | number | bigint | string | null | Value[] | Struct;
export interface Struct {
  [field: string]: Value;
}

/** Whether a reference to this entity can be followed. */
export type Knows = (id: number) => boolean;

export const fullTurn = 2 * Math.PI;
const maxFloat32 = 3.4028234663852886e38;
export const axes = ["x", "y", "z", "w"] as const;

export const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(value, min), max);

const viewOf = (words: Uint32Array, at: number): DataView =>
  new DataView(words.buffer, words.byteOffset + 4 * at);

function offGrid(field: Field, word: number, min: number, max: number): number {
  return word === 0 ? min : word === field.maxWord ? max : (field.lowest + word) * field.step;
}

function onGrid(field: Field, value: number, min: number, max: number): number {
  if (value <= min) return 0;
  return value >= max
    ? field.maxWord
    : clamp(Math.floor(value / field.step - field.lowest + 0.5), 0, field.maxWord);
}

function readRotation(field: Field, words: Uint32Array, at: number): Struct {
  const parts = [1, 2, 3].map((word) => offGrid(field, words[at + word], -Math.SQRT1_2, Math.SQRT1_2));
  const squares = parts.reduce((sum, part) => sum + part * part, 0);
  parts.splice(words[at], 0, Math.sqrt(Math.max(0, 1 - squares)));
  const [x, y, z, w] = parts.map((part) => part / Math.sqrt(Math.max(1, squares)));
  return { x, y, z, w };
}

function readField(field: Field, words: Uint32Array, at: number, knows: Knows): Value {
  const word = words[at];
  switch (field.kind) {
    case "bool":
      return word !== 0;
    case "int":
      return field.labels.length > 0 ? field.labels[word] : field.lowest + word;
    case "int64":
      return viewOf(words, at).getBigInt64(0, true);
    case "uint64":
      return viewOf(words, at).getBigUint64(0, true);
    case "fixed":
      return offGrid(field, word, field.min, field.max);
    case "float32":
      return viewOf(words, at).getFloat32(0, true);
    case "float64":
      return viewOf(words, at).getFloat64(0, true);
    case "angle":
      return (word * fullTurn) / field.count;
    case "entity":
      return word !== 0 && knows(word) ? word : null;
    case "string":
      return decodeText(textBytes(words, at));
    case "array":
    case "list": {
      const items: Value[] = [];
      eachChild(field, words, at, (item, start) => items.push(readField(item, words, start, knows)));
      return items;
    }
    default:
      if (field.kind === "quaternion" && field.step !== 0) return readRotation(field, words, at);
      return Object.fromEntries(
        field.children.map((child) => [child.name, readField(child, words, at + child.offset, knows)]),
      );
  }
}

export function fromWords(root: Field, words: Uint32Array, knows: Knows = () => true): Struct {
  return readField(root, words, 0, knows) as Struct;
}

/** Writes a caller's value. One of the wrong type throws, and one out of range is clamped. */
class ValueWriter {
  constructor(private readonly words: Uint32Array) {}

  field(field: Field, value: unknown, at: number, path: string): void {
    const expect: (holds: boolean, what: string) => asserts holds = (holds, what) => {
      if (!holds) throw new TypeError(`"${path}" must be ${what}`);
    };
    if (field.kind === "bool") {
      expect(typeof value === "boolean", "true or false");
      this.words[at] = Number(value);
    } else if (field.labels.length > 0) {
      expect(typeof value === "string" && field.labels.includes(value), `one of ${field.labels.join(", ")}`);
      this.words[at] = field.labels.indexOf(value);
    } else if (field.kind === "entity") {
      expect(value === null || typeof value === "number", "an entity's id, or null");
      this.words[at] = value ?? 0;
    } else if (field.kind === "string") {
      expect(typeof value === "string", "a string");
      this.words.fill(0, at, at + field.words);
      this.words[at] = new TextEncoder().encodeInto(value, textBytes(this.words, at, field.count)).written;
    } else if (field.kind === "int64" || field.kind === "uint64") {
      expect(typeof value === "bigint" || Number.isInteger(value), "an integer");
      this.wide(field.kind === "int64" ? -(2n ** 63n) : 0n, BigInt(value as bigint | number), at);
    } else if (field.kind === "array" || field.kind === "list") {
      expect(Array.isArray(value), "an array");
      this.items(field, value, at, path);
    } else if (field.kind === "struct" || field.kind === "vector" || field.kind === "quaternion") {
      expect(typeof value === "object" && value !== null, "an object");
      const members = value as Record<string, unknown>;
      if (field.kind !== "quaternion" || field.step === 0) return this.members(field, members, at, path);
      const parts = axes.map((axis) => members[axis]);
      expect(
        parts.every((part) => typeof part === "number"),
        "a quaternion with x, y, z and w",
      );
      this.rotation(field, parts, at);
    } else {
      expect(typeof value === "number", "a number");
      this.number(field, Number.isNaN(value) ? 0 : value, at);
    }
  }

  private wide(min: bigint, value: bigint, at: number): void {
    const max = min + 2n ** 64n - 1n;
    viewOf(this.words, at).setBigUint64(0, value < min ? min : value > max ? max : value, true);
  }

  private number(field: Field, value: number, at: number): void {
    if (field.kind === "float32") {
      viewOf(this.words, at).setFloat32(0, clamp(value, -maxFloat32, maxFloat32), true);
    } else if (field.kind === "float64") {
      viewOf(this.words, at).setFloat64(0, clamp(value, -Number.MAX_VALUE, Number.MAX_VALUE), true);
    } else if (field.kind === "angle") {
      const turns = Number.isFinite(value) ? value / fullTurn : 0;
      this.words[at] = Math.floor((turns - Math.floor(turns)) * field.count + 0.5) % field.count;
    } else if (field.kind === "int") {
      this.words[at] = clamp(Math.sign(value) * Math.round(Math.abs(value)) - field.lowest, 0, field.maxWord);
    } else {
      this.words[at] = onGrid(field, value, field.min, field.max);
    }
  }

  private rotation(field: Field, given: number[], at: number): void {
    const length = Math.hypot(...given);
    const parts = Number.isFinite(length) && length > 0 ? given.map((part) => part / length) : [0, 0, 0, 1];
    const sizes = parts.map(Math.abs);
    this.words[at] = sizes.indexOf(Math.max(...sizes));
    // q and -q are one rotation, so the component that is left out can be taken as positive.
    const sign = Math.sign(parts.splice(this.words[at], 1)[0]);
    parts.forEach((part, rank) => {
      this.words[at + 1 + rank] = onGrid(field, part * sign, -Math.SQRT1_2, Math.SQRT1_2);
    });
  }

  private items(field: Field, items: unknown[], at: number, path: string): void {
    if (field.kind === "list") {
      this.words.fill(0, at, at + field.words);
      this.words[at] = Math.min(items.length, field.count);
    }
    let index = 0;
    eachChild(field, this.words, at, (item, start) =>
      this.field(item, items[index], start, `${path}[${index++}]`),
    );
  }

  private members(field: Field, members: Record<string, unknown>, at: number, path: string): void {
    for (const [name, value] of Object.entries(members)) {
      const child = field.children.find((candidate) => candidate.name === name);
      if (!child) throw new TypeError(`the server's "${path}" has no field "${name}"`);
      if (value !== undefined) this.field(child, value, at + child.offset, `${path}.${name}`);
    }
  }
}

/** Fields that `value` leaves out keep what they have in `base`. Throws a `TypeError` that names the field. */
export function toWords(type: TypeInfo, value: unknown, base = type.defaults): Uint32Array {
  const words = base.slice();
  new ValueWriter(words).field(type.root, value, 0, type.name);
  return words;
}
