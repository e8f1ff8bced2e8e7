// A value's words to and from plain JavaScript. docs/clients.md lists what each kind of field becomes.
import { keyOf, sortedByKey } from "./keys.js";
import {
  type Quantized,
  type Words,
  blankBox,
  bytesIn,
  contentOf,
  eachChild,
  hasBytes,
  hasItems,
  hasKeys,
  setContent,
  textIn,
} from "./quantized.js";
import type { Field, TypeInfo } from "./schema.js";
import { type SharedValues, isShared } from "./shared_values.js";

export type Value =
  boolean | number | bigint | string | null | Uint8Array | Value[] | Set<Value> | Map<Value, Value> | Struct;
export interface Variant extends Struct {
  kind: string;
  value: Value;
}
export interface Struct {
  [field: string]: Value;
}

/** Whether a reference to this entity can be followed. */
export type Knows = (id: number) => boolean;

export const fullTurn = 2 * Math.PI;
const maxFloat32 = 3.4028234663852886e38;
export const axes = ["x", "y", "z", "w"] as const;

export const clamp = (value: number, min: number, max: number): number => Math.min(Math.max(value, min), max);

const scratch = new DataView(new ArrayBuffer(8));

/** A copy of a number's words, which is good until the next call. */
function wordsOf(field: Field, words: Words, at: number): DataView {
  for (let word = 0; word < field.words; word++) scratch.setUint32(4 * word, words[at + word], true);
  return scratch;
}

/** Gives a number the words that `write` makes. */
function writeWords(field: Field, to: Quantized, write: (view: DataView) => void): void {
  write(scratch);
  for (let word = 0; word < field.words; word++) to.words[to.at + word] = scratch.getUint32(4 * word, true);
}

/** Even one that is called "__proto__". */
export function setMember(struct: Struct, name: string, value: Value): void {
  if (name !== "__proto__") struct[name] = value;
  else Object.defineProperty(struct, name, { value, enumerable: true, writable: true, configurable: true });
}

function offGrid(field: Field, word: number, min: number, max: number): number {
  return word === 0 ? min : word === field.maxWord ? max : (field.lowest + word) * field.step;
}

function onGrid(field: Field, value: number, min: number, max: number): number {
  if (value <= min) return 0;
  return value >= max
    ? field.maxWord
    : clamp(Math.floor(value / field.step - field.lowest + 0.5), 0, field.maxWord);
}

/** A float, or an integer of one word, which lies `offset` words into `value`. */
export function readNumber(field: Field, value: Quantized, offset = 0): number {
  const { words } = value;
  const at = value.at + offset;
  switch (field.kind) {
    case "fixed":
      return offGrid(field, words[at], field.min, field.max);
    case "angle":
      return (words[at] * fullTurn) / field.count;
    case "float32":
      return wordsOf(field, words, at).getFloat32(0, true);
    case "float64":
      return wordsOf(field, words, at).getFloat64(0, true);
    default:
      return field.lowest + words[at];
  }
}

function readRotation(field: Field, { words, at }: Quantized): Struct {
  const first = offGrid(field, words[at + 1], -Math.SQRT1_2, Math.SQRT1_2);
  const second = offGrid(field, words[at + 2], -Math.SQRT1_2, Math.SQRT1_2);
  const third = offGrid(field, words[at + 3], -Math.SQRT1_2, Math.SQRT1_2);
  const squares = first * first + second * second + third * third;
  const largest = Math.sqrt(Math.max(0, 1 - squares));
  const length = Math.sqrt(Math.max(1, squares));
  const omitted = words[at];
  return {
    x: (omitted === 0 ? largest : first) / length,
    y: (omitted === 0 ? first : omitted === 1 ? largest : second) / length,
    z: (omitted < 2 ? second : omitted === 2 ? largest : third) / length,
    w: (omitted < 3 ? third : largest) / length,
  };
}

/** Whether an item of a set or map is left out, because its key is an entity that is not there. */
export const isLostKey = (keyed: Field, key: Value): boolean =>
  key === null && keyOf(keyed).kind === "entity";

function readItems(field: Field, value: Quantized, knows: Knows, shared?: SharedValues): Value {
  if (field.kind === "string") return textIn(contentOf(field, value));
  if (field.kind === "blob") return bytesIn(contentOf(field, value)).slice();
  const items: Value[] = [];
  eachChild(field, value, (item, at) => items.push(readField(item, at, knows, shared)));
  if (field.kind === "set") return new Set(items.filter((key) => !isLostKey(field, key)));
  if (field.kind !== "map") return field.kind === "optional" ? (items.at(0) ?? null) : items;
  const entries = (items as Struct[]).filter(({ key }) => !isLostKey(field, key));
  return new Map(entries.map((entry) => [entry.key, entry.value]));
}

/** With `shared`, large collections come from there. All else is a fresh copy. */
export function readField(field: Field, value: Quantized, knows: Knows, shared?: SharedValues): Value {
  if (shared && isShared(field))
    return shared.get(value.box ?? field, knows, (noting) => readItems(field, value, noting, shared));
  if (hasBytes(field) || hasItems(field)) return readItems(field, value, knows, shared);
  const { word } = value;
  switch (field.kind) {
    case "bool":
      return word !== 0;
    case "int":
      return field.labels.length > 0 ? field.labels[word] : readNumber(field, value);
    case "int64":
      return wordsOf(field, value.words, value.at).getBigInt64(0, true);
    case "uint64":
      return wordsOf(field, value.words, value.at).getBigUint64(0, true);
    case "fixed":
    case "float32":
    case "float64":
    case "angle":
      return readNumber(field, value);
    case "entity":
      return word !== 0 && knows(word) ? word : null;
    case "variant": {
      const held = field.children[word];
      return { kind: held.name, value: readField(held, value.member(held), knows, shared) };
    }
    default: {
      if (field.kind === "quaternion" && field.step !== 0) return readRotation(field, value);
      const struct: Struct = {};
      for (const child of field.children)
        setMember(struct, child.name, readField(child, value.member(child), knows, shared));
      return struct;
    }
  }
}

export function fromWords(
  root: Field,
  value: Quantized,
  knows: Knows = () => true,
  shared?: SharedValues,
): Struct {
  return readField(root, value, knows, shared) as Struct;
}

function expect(holds: boolean, path: string, what: string): asserts holds {
  if (!holds) throw new TypeError(`"${path}" must be ${what}`);
}

/** Writes a caller's value. One of the wrong type throws, and one out of range is clamped. */
function writeField(field: Field, value: unknown, to: Quantized, path: string): void {
  if (field.kind === "bool") {
    expect(typeof value === "boolean", path, "true or false");
    to.word = Number(value);
  } else if (field.kind === "int" && field.labels.length > 0) {
    to.word = choiceOf(field.labels, value, path);
  } else if (field.kind === "entity") {
    expect(value === null || typeof value === "number", path, "an entity's id, or null");
    to.word = value ?? 0;
  } else if (field.kind === "int64" || field.kind === "uint64") {
    expect(typeof value === "bigint" || Number.isInteger(value), path, "an integer");
    writeWide(field, BigInt(value as bigint | number), to);
  } else if (hasBytes(field)) {
    const bytes = bytesOf(field, value, path);
    const box = blankBox(field, bytes.length);
    bytesIn(box).set(bytes);
    setContent(field, to, box);
  } else if (hasItems(field)) {
    writeItems(field, itemsOf(field, value, path), to, path);
  } else if (["struct", "vector", "quaternion", "variant"].includes(field.kind)) {
    expect(typeof value === "object" && value !== null, path, "an object");
    const members = value as Record<string, unknown>;
    if (field.kind === "variant") writeVariant(field, members, to, path);
    else if (field.kind === "quaternion" && field.step !== 0) writeRotation(field, members, to, path);
    else writeMembers(field, members, to, path);
  } else {
    expect(typeof value === "number", path, "a number");
    writeNumber(field, Number.isNaN(value) ? 0 : value, to);
  }
}

function choiceOf(names: string[], value: unknown, path: string): number {
  const index = names.indexOf(value as string);
  if (index < 0) throw new TypeError(`"${path}" must be one of ${names.join(", ")}`);
  return index;
}

function writeWide(field: Field, value: bigint, to: Quantized): void {
  const min = field.kind === "int64" ? -(2n ** 63n) : 0n;
  const max = min + 2n ** 64n - 1n;
  writeWords(field, to, (view) => view.setBigUint64(0, value < min ? min : value > max ? max : value, true));
}

function writeNumber(field: Field, value: number, to: Quantized): void {
  if (field.kind === "float32") {
    writeWords(field, to, (view) => view.setFloat32(0, clamp(value, -maxFloat32, maxFloat32), true));
  } else if (field.kind === "float64") {
    writeWords(field, to, (view) =>
      view.setFloat64(0, clamp(value, -Number.MAX_VALUE, Number.MAX_VALUE), true),
    );
  } else if (field.kind === "angle") {
    const turns = Number.isFinite(value) ? value / fullTurn : 0;
    to.word = Math.floor((turns - Math.floor(turns)) * field.count + 0.5) % field.count;
  } else if (field.kind === "int") {
    to.word = clamp(Math.sign(value) * Math.round(Math.abs(value)) - field.lowest, 0, field.maxWord);
  } else {
    to.word = onGrid(field, value, field.min, field.max);
  }
}

function writeRotation(field: Field, members: Record<string, unknown>, to: Quantized, path: string): void {
  const given = axes.map((axis) => members[axis]);
  expect(
    given.every((part) => typeof part === "number"),
    path,
    "a quaternion with x, y, z and w",
  );
  const length = Math.hypot(...given);
  const parts = Number.isFinite(length) && length > 0 ? given.map((part) => part / length) : [0, 0, 0, 1];
  const sizes = parts.map(Math.abs);
  to.word = sizes.indexOf(Math.max(...sizes));
  // q and -q are one rotation, so the component that is left out can be taken as positive.
  const sign = Math.sign(parts.splice(to.word, 1)[0]);
  parts.forEach((part, rank) => {
    to.words[to.at + 1 + rank] = onGrid(field, part * sign, -Math.SQRT1_2, Math.SQRT1_2);
  });
}

function bytesOf({ kind, count }: Field, value: unknown, path: string): Uint8Array {
  if (kind === "blob") {
    expect(value instanceof Uint8Array, path, "a Uint8Array");
    return value.subarray(0, count);
  }
  expect(typeof value === "string", path, "a string");
  const room = new Uint8Array(Math.min(count, 3 * value.length));
  return room.subarray(0, new TextEncoder().encodeInto(value, room).written);
}

function itemsOf({ kind }: Field, given: unknown, path: string): unknown[] {
  if (kind === "optional") return given === null ? [] : [given];
  if (kind === "map") {
    expect(given instanceof Map, path, "a Map");
    return Array.from(given as Map<unknown, unknown>, ([key, value]) => ({ key, value }));
  }
  expect(
    kind === "set" ? given instanceof Set : Array.isArray(given),
    path,
    kind === "set" ? "a Set" : "an array",
  );
  return [...(given as Iterable<unknown>)];
}

function writeItems(field: Field, items: unknown[], to: Quantized, path: string): void {
  const {
    kind,
    count,
    children: [item],
  } = field;
  const box = blankBox(field, kind === "array" ? count : Math.min(items.length, count));
  // Items that keep their places keep the members that are left out, too.
  const old = kind === "array" || kind === "optional" ? contentOf(field, to) : undefined;
  if (old) box.content.assign(item, old.content, Math.min(old.count, box.count));
  for (let index = 0; index < box.count; index++)
    writeField(
      item,
      items[index],
      box.content.item(item, index),
      kind === "optional" ? path : `${path}[${index}]`,
    );
  setContent(field, to, hasKeys(field) ? sortedByKey(field, box) : box);
}

function writeVariant(
  field: Field,
  { kind, value }: Record<string, unknown>,
  to: Quantized,
  path: string,
): void {
  const index = choiceOf(
    field.children.map(({ name }) => name),
    kind,
    `${path}.kind`,
  );
  if (index !== to.word) to.clear(field);
  to.word = index;
  const held = field.children[index];
  if (held.maxBits > 0) writeField(held, value, to.member(held), `${path}.value`);
}

function writeMembers(field: Field, members: Record<string, unknown>, to: Quantized, path: string): void {
  for (const [name, value] of Object.entries(members)) {
    const child = field.children.find((candidate) => candidate.name === name);
    if (!child) throw new TypeError(`the server's "${path}" has no field "${name}"`);
    if (value !== undefined) writeField(child, value, to.member(child), `${path}.${name}`);
  }
}

/** Fields that `value` leaves out keep what they have in `base`. Throws a `TypeError` that names the field. */
export function toWords(type: TypeInfo, value: unknown, base = type.defaults): Quantized {
  const made = base.clone();
  writeField(type.root, value, made, type.name);
  return made;
}
