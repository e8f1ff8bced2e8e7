// A game's components, inputs and messages, as the server describes them at join.
import { check, decodeText, width } from "./bits.js";
import { checkWords } from "./packing.js";
import { Table } from "./table.js";

export const protocolVersion = 2;

/** In the order of their numbers on the wire. */
const kinds = [
  ...["bool", "int", "int64", "uint64", "fixed", "float32", "float64", "angle", "entity", "string"],
  ...["vector", "quaternion", "array", "list", "struct"],
] as const;
export type FieldKind = (typeof kinds)[number];

export interface Field {
  name: string;
  kind: FieldKind;
  min: number;
  max: number;
  step: number;
  /** The steps of an angle, the bytes of a string, or the items of an array or list. */
  count: number;
  labels: string[];
  children: Field[];
  /** In words, from the start of the parent. */
  offset: number;
  words: number;
  /** The largest value of a number's word, or of a length. */
  maxWord: number;
  /** What word 0 stands for, in steps. */
  lowest: number;
  /** The size of the largest value, packed. */
  maxBits: number;
}

export interface TypeInfo {
  name: string;
  root: Field;
  defaults: Uint32Array;
}

export interface ComponentInfo extends TypeInfo {
  /** State of the match, which belongs to no entity. */
  matchWide: boolean;
  /** On the full-precision copy of a predicted component, that component's index. */
  exactOf?: number;
}

export interface MessageInfo extends TypeInfo {
  fromClient: boolean;
  fromServer: boolean;
  reliable: boolean;
  /** On a request, the index of the message that answers it. */
  reply?: number;
}

export interface Schema {
  game: string;
  components: ComponentInfo[];
  inputs: TypeInfo[];
  messages: MessageInfo[];
}

const maxTypeWords = 1 << 18;
const maxDepth = 8;
const maxComponents = 128;
const maxEntityBits = 8000;
const anyWord = 0xffffffff;

function setSize(field: Field, words: number, maxBits: number, maxWord = 0): void {
  check(words <= maxTypeWords, `"${field.name}" could hold more than 1 MB`);
  Object.assign(field, { words, maxBits, maxWord });
}

function setOneWord(field: Field, maxWord: number): void {
  check(maxWord >= 1 && maxWord <= anyWord, `"${field.name}" has no usable range`);
  setSize(field, 1, width(maxWord), maxWord);
}

function setGrid(field: Field, min: number, max: number, step: number): void {
  check(min < max && step > 0, `"${field.name}" has no usable range`);
  field.lowest = Math.floor(min / step + 1e-3);
  setOneWord(field, Math.ceil(max / step - 1e-3) - field.lowest);
}

function layOutMembers(field: Field): void {
  for (const child of field.children) {
    child.offset = field.words;
    setSize(field, field.words + child.words, field.maxBits + child.maxBits);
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
    setSize(field, 4, 2 + 3 * field.maxBits, field.maxWord);
    field.children = [];
  }
}

function layOutItems(field: Field): void {
  const { count, children } = field;
  check(count > 0 && children.length === 1, `"${field.name}" has no room for an item`);
  const [lengthWords, lengthBits] = field.kind === "list" ? [1, width(count)] : [0, 0];
  setSize(field, lengthWords + count * children[0].words, lengthBits + count * children[0].maxBits, count);
}

/** Works out a field's size, once its children have theirs. */
function layOut(field: Field): void {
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
      return setSize(field, 2, 64, anyWord);
    case "string":
      check(count > 0, `"${name}" has no room for a byte`);
      return setSize(field, 1 + Math.ceil(count / 4), width(count) + 8 * count, count);
    case "quaternion":
      return layOutQuaternion(field);
    case "array":
    case "list":
      return layOutItems(field);
    case "vector":
    case "struct":
      return layOutMembers(field);
  }
}

export const isFloat = ({ kind }: Field): boolean => ["fixed", "float32", "float64", "angle"].includes(kind);

/** Whether a value of one is a value of the other, whatever their precision. */
function sameShape(one: Field, other: Field): boolean {
  if (isFloat(one) || one.kind === "quaternion")
    return isFloat(one) ? isFloat(other) : other.kind === one.kind;
  return (
    one.kind === other.kind &&
    (one.kind === "vector" || one.count === other.count) &&
    one.labels.join() === other.labels.join() &&
    one.children.length === other.children.length &&
    one.children.every(
      (child, at) => child.name === other.children[at].name && sameShape(child, other.children[at]),
    )
  );
}

function checkDistinct(named: { name: string }[], whose: string): void {
  check(new Set(named.map(({ name }) => name)).size === named.length, `a name repeats in ${whose}`);
}

/** Tables and strings can be shared in a FlatBuffer, so what they expand to is bounded. */
class SchemaReader {
  private budget = 64 << 20;

  read(from: Table): Schema {
    const components = from.tables(2, (component) => ({
      ...this.type(component.table(0)),
      matchWide: component.bool(2),
      exactOf: component.index(3),
    }));
    const messages = from.tables(4, (message) => ({
      ...this.type(message.table(0)),
      fromClient: message.bool(1),
      fromServer: message.bool(2),
      reliable: message.bool(3),
      reply: message.index(4),
    }));
    check(components.length <= maxComponents, "it has too many components");
    components.forEach(({ name, root, exactOf = -1 }, index) => {
      check(root.maxBits <= maxEntityBits, `"${name}" is too large for an entity`);
      check(exactOf < index, `"${name}" comes before the component that it copies`);
      check(exactOf < 0 || sameShape(root, components[exactOf].root), `"${name}" is no copy of its original`);
    });
    checkDistinct(components, "its components");
    check(
      components.some(({ name }) => name === "owner"),
      'it lacks the component "owner"',
    );
    for (const { name, reply = 0 } of messages) check(reply < messages.length, `"${name}" lacks its reply`);
    return { game: from.text(1), components, inputs: from.tables(3, (input) => this.type(input)), messages };
  }

  private spend(bytes: number): void {
    check((this.budget -= bytes) >= 0, "it expands to more than 64 MB");
  }

  private readonly text = (bytes: Uint8Array): string => {
    this.spend(32 + bytes.length);
    return decodeText(bytes);
  };

  private field(from: Table, depth: number): Field {
    this.spend(256);
    const name = this.text(from.bytes(0));
    const kind = kinds.at(from.u8(1));
    check(kind !== undefined, `"${name}" is of a kind that this version does not know`);
    check(depth <= maxDepth, `"${name}" is nested too deep`);
    const field: Field = {
      name,
      kind,
      min: from.f64(2),
      max: from.f64(3),
      step: from.f64(4),
      count: from.u32(5),
      labels: from.texts(7, this.text),
      children: from.tables(8, (child) => this.field(child, depth + 1)),
      ...{ offset: 0, words: 0, maxWord: 0, lowest: 0, maxBits: 0 },
    };
    check(
      from.u8(1) >= kinds.indexOf("vector") || field.children.length === 0,
      `"${name}" cannot have fields`,
    );
    checkDistinct(field.children, `"${name}"`);
    layOut(field);
    check(depth === 0 ? kind === "struct" : field.words > 0, `"${name}" is no usable struct`);
    return field;
  }

  private type(from: Table): TypeInfo {
    const root = this.field(from.table(0), 0);
    const given = from.words(1);
    this.spend(4 * (root.words + given.length));
    const defaults = new Uint32Array(root.words);
    defaults.set(given.slice(0, root.words));
    checkWords(root, defaults);
    return { name: root.name, root, defaults };
  }
}

export function describeVersions(server: number): string {
  return `the server speaks protocol version ${server} and this client speaks version ${protocolVersion}`;
}

/** Throws `Malformed`, with the reason. */
export function decodeSchema(bytes: Uint8Array): Schema {
  const root = Table.root(bytes);
  check(root.u32(0) === protocolVersion, describeVersions(root.u32(0)));
  return new SchemaReader().read(root);
}
