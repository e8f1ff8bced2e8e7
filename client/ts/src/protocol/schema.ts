// A game's components, inputs and messages, as the server describes them at join.
import { BitReader, check, decodeText } from "./bits.js";
import { readWhole } from "./edits.js";
import { type Layout, isFloat, layOut } from "./layout.js";
import { type Quantized, hasBytes } from "./quantized.js";
import { Table } from "./table.js";

export const protocolVersion = 2;

/** In the order of their numbers on the wire. */
const kinds = [
  ...["bool", "int", "int64", "uint64", "fixed", "float32", "float64", "angle", "entity", "string"],
  ...["vector", "quaternion", "array", "list", "struct", "blob", "optional", "variant", "set", "map"],
] as const;
export type FieldKind = (typeof kinds)[number];

export interface Field {
  name: string;
  kind: FieldKind;
  min: number;
  max: number;
  step: number;
  /** The steps of an angle, the bytes of a string or blob, or the items of a collection. */
  count: number;
  /** Of a list whose items keep their places, as the cells of a grid do. */
  positional: boolean;
  labels: string[];
  children: Field[];
  /** In words, from the start of the parent. */
  offset: number;
  words: number;
  /** As `offset`, in boxes. */
  firstBox: number;
  boxes: number;
  /** Whether its items or bytes are in a box of its own. */
  isBoxed: boolean;
  hasReferences: boolean;
  /** Of the largest value, with all that is in its boxes. */
  maxWords: number;
  maxBoxes: number;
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
  defaults: Quantized;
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

export const maxComponents = 4096;
/** Every game's second component is an entity's parent. */
export const parentComponent = 1;
const maxDepth = 16;
const maxPredictedBits = 8000;

/** Whether a value of one means the same as a value of the other, which may be from another schema. */
function isAlike(one: Field, other: Field): boolean {
  const traits = ({ name, kind, min, max, step, count, labels, children }: Field): string =>
    JSON.stringify([name, kind, min, max, step, count, labels, children.length]);
  return (
    traits(one) === traits(other) &&
    one.children.every((child, index) => isAlike(child, other.children[index]))
  );
}

/** Where `schema` has a client's message of another schema, or -1 if that has changed or gone. */
export const findAlike = ({ messages }: Schema, { name, reliable, reply, root }: MessageInfo): number =>
  messages.findIndex(
    (each) =>
      each.name === name &&
      each.fromClient &&
      each.reliable === reliable &&
      (each.reply === undefined) === (reply === undefined) &&
      isAlike(each.root, root),
  );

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
  private budget = 256 << 20;

  read(from: Table): Schema {
    const components = from.tables(2, (component) => ({
      ...this.type(component.table(0), component.index(3) === undefined ? "boxed" : "flat"),
      matchWide: component.bool(2),
      exactOf: component.index(3),
    }));
    const messages = from.tables(4, (message) => ({
      ...this.type(message.table(0), "boxed"),
      fromClient: message.bool(1),
      fromServer: message.bool(2),
      reliable: message.bool(3),
      reply: message.index(4),
    }));
    check(components.length <= maxComponents, "it has too many components");
    components.forEach(({ name, root, exactOf = -1 }, index) => {
      check(exactOf < 0 || root.maxBits <= maxPredictedBits, `"${name}" is too large to be predicted`);
      check(exactOf < index, `"${name}" comes before the component that it copies`);
      check(exactOf < 0 || sameShape(root, components[exactOf].root), `"${name}" is no copy of its original`);
    });
    checkDistinct(components, "its components");
    check(
      components.some(({ name }) => name === "owner"),
      'it lacks the component "owner"',
    );
    const parent = components.at(parentComponent);
    check(
      !parent ||
        (parent.name === "(parent)" && parent.root.children.map(({ kind }) => kind).join() === "entity"),
      "its second component is not an entity's parent",
    );
    for (const { name, reply = 0 } of messages) check(reply < messages.length, `"${name}" lacks its reply`);
    return {
      game: from.text(1),
      components,
      inputs: from.tables(3, (input) => this.type(input, "flat")),
      messages,
    };
  }

  private spend(bytes: number): void {
    check((this.budget -= bytes) >= 0, "it expands to more than 256 MiB");
  }

  private readonly text = (bytes: Uint8Array): string => {
    this.spend(32 + bytes.length);
    return decodeText(bytes);
  };

  private field(from: Table, layout: Layout, depth: number): Field {
    this.spend(1024);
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
      positional: from.bool(9),
      labels: from.texts(7, this.text),
      children: from.tables(8, (child) => this.field(child, layout, depth + 1)),
      ...{ offset: 0, words: 0, maxWord: 0, lowest: 0, maxBits: 0 },
      ...{ firstBox: 0, boxes: 0, isBoxed: false, hasReferences: false, maxWords: 0, maxBoxes: 0 },
    };
    check(
      (from.u8(1) >= kinds.indexOf("vector") && !hasBytes(field)) || field.children.length === 0,
      `"${name}" cannot have fields`,
    );
    checkDistinct(field.children, `"${name}"`);
    check(depth > 0 || kind === "struct", `"${name}" is no struct`);
    // Only an alternative may be empty, so that any item takes at least a bit.
    for (const child of kind === "variant" ? [] : field.children)
      check(child.maxBits > 0, `"${child.name}" is no usable struct`);
    layOut(field, layout);
    if (kind === "array" && field.isBoxed) this.spend(4 * field.maxWords);
    return field;
  }

  private spendOn({ words, boxes }: Quantized): void {
    this.spend(4 * words.length + 16 * boxes.length);
    for (const box of boxes) if (box) this.spendOn(box.content);
  }

  private type(from: Table, layout: Layout): TypeInfo {
    const root = this.field(from.table(0), layout, 0);
    const defaults = readWhole(root, new BitReader(from.bytes(1)));
    this.spendOn(defaults);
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
