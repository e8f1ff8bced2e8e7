// A game's types, walked from its schema into shapes that belong to no language. Each output prints these.
import { type Field, type Schema, type TypeInfo } from "../protocol/schema.js";

export type Scalar = "bool" | "int" | "int64" | "uint64" | "float32" | "float64" | "entity" | "string";

export type Shape =
  | { is: "scalar"; scalar: Scalar; field: Field }
  | { is: "sequence"; item: Shape; fixed: boolean; field: Field }
  | { is: "blob" }
  | { is: "optional"; item: Shape }
  | { is: "set"; key: Shape; field: Field }
  | { is: "map"; key: Shape; value: Shape; field: Field }
  | { is: "variant"; alternatives: Member[] }
  | { is: "named"; name: string };

export interface Member {
  /** As on the wire, so any text. */
  name: string;
  /** Such as "bag.slots[].count". */
  path: string;
  shape: Shape;
  /** Its range or limit in words, or nothing. */
  note: string;
}

export type Declaration =
  | { is: "record"; name: string; path: string; members: Member[]; rotation: boolean }
  | { is: "enum"; name: string; labels: string[]; first: number };

/** A type's name on the wire, and its declaration's. */
export interface Entry {
  name: string;
  type: string;
}

export interface Model {
  /** An identifier, as is each declaration's name. No two are the same. */
  name: string;
  /** Each comes after those that it uses. */
  declarations: Declaration[];
  components: Entry[];
  state: Entry[];
  inputs: Entry[];
  clientMessages: Entry[];
  serverMessages: Entry[];
  requests: (Entry & { answer: string })[];
}

export function pascalCase(text: string): string {
  const words = text.match(/[A-Za-z0-9]+/g) ?? [];
  return words.map((word) => word[0].toUpperCase() + word.slice(1)).join("");
}

function noteOn(field: Field): string {
  const range = `${field.min} to ${field.max}`;
  const notes: Partial<Record<Field["kind"], string>> = {
    int: field.labels.length > 0 ? "" : range,
    fixed: `${range}, in steps of ${field.step}`,
    angle: `Radians, in ${field.count} steps to a turn`,
    entity: "An entity's id, if it is in view",
    string: `Up to ${field.count} bytes of UTF-8`,
    array: `${field.count} items`,
    list: `Up to ${field.count} items`,
    blob: `Up to ${field.count} bytes`,
    set: `Up to ${field.count} keys`,
    map: `Up to ${field.count} keys`,
  };
  return notes[field.kind] ?? "";
}

/** Hands out identifiers, each only once. */
export class Names {
  private readonly taken: Set<string>;

  constructor(reserved: readonly string[]) {
    this.taken = new Set(reserved);
  }

  claim(wanted: string): string {
    const base = /^[A-Z]/.test(wanted) ? wanted : `Type${wanted}`;
    let name = base;
    for (let number = 2; this.taken.has(name); number++) name = `${base}${number}`;
    this.taken.add(name);
    return name;
  }
}

class Walk extends Names {
  readonly declarations: Declaration[] = [];

  entry({ name, root }: TypeInfo): Entry {
    return { name, type: this.record(this.claim(pascalCase(name)), name, root.children) };
  }

  private members(name: string, path: string, fields: readonly Field[]): Member[] {
    return fields.map((field) => ({
      name: field.name,
      path: `${path}.${field.name}`,
      shape: this.shape(field, name + pascalCase(field.name), `${path}.${field.name}`),
      note: noteOn(field),
    }));
  }

  private record(name: string, path: string, fields: readonly Field[], rotation = false): string {
    const members = this.members(name, path, fields);
    this.declarations.push({ is: "record", name, path, members, rotation });
    return name;
  }

  private shape(field: Field, wanted: string, path: string): Shape {
    switch (field.kind) {
      case "array":
      case "list":
        return {
          is: "sequence",
          item: this.shape(field.children[0], `${wanted}Item`, `${path}[]`),
          fixed: field.kind === "array",
          field,
        };
      case "blob":
        return { is: "blob" };
      case "optional":
        return { is: "optional", item: this.shape(field.children[0], wanted, `${path}[]`) };
      case "set":
        return { is: "set", key: this.shape(field.children[0], `${wanted}Key`, `${path}[]`), field };
      case "map": {
        const [key, value] = this.members(wanted, `${path}[]`, field.children[0].children);
        return { is: "map", key: key.shape, value: value.shape, field };
      }
      case "variant":
        return { is: "variant", alternatives: this.members(wanted, path, field.children) };
      case "struct":
      case "vector":
        return { is: "named", name: this.record(this.claim(wanted), path, field.children) };
      case "quaternion": {
        const axes = ["x", "y", "z", "w"].map((name): Field => ({ ...field, name, kind: "float32" }));
        return { is: "named", name: this.record(this.claim(wanted), path, axes, true) };
      }
      case "fixed":
      case "angle":
        return { is: "scalar", scalar: "float64", field };
      default: {
        if (field.labels.length === 0) return { is: "scalar", scalar: field.kind, field };
        const name = this.claim(wanted);
        this.declarations.push({ is: "enum", name, labels: field.labels, first: field.min });
        return { is: "named", name };
      }
    }
  }
}

/** What the client library reads or sends for itself. */
const isBuiltIn = ({ name }: TypeInfo): boolean => /^\((parent|pose|predicted|shared .*)\)$/.test(name);

/** No declaration gets one of the `reserved` names. */
export function modelOf(schema: Schema, reserved: readonly string[] = []): Model {
  const walk = new Walk(reserved);
  const name = walk.claim(`${pascalCase(schema.game)}Game`);
  const entries = (types: readonly TypeInfo[]): Entry[] => types.map((type) => walk.entry(type));
  const components = entries(
    schema.components.filter((type) => !isBuiltIn(type) && !type.matchWide && type.exactOf === undefined),
  );
  const state = entries(schema.components.filter((type) => type.matchWide));
  const inputs = entries(schema.inputs);
  const messages = schema.messages.map((type) => (isBuiltIn(type) ? undefined : walk.entry(type)));
  const answers = schema.messages.map(({ reply }) => reply);
  const messagesFrom = (side: "fromClient" | "fromServer"): Entry[] =>
    messages.filter(
      (entry, index): entry is Entry =>
        entry !== undefined &&
        schema.messages[index][side] &&
        answers[index] === undefined &&
        !answers.includes(index),
    );
  return {
    ...{ name, declarations: walk.declarations, components, state, inputs },
    clientMessages: messagesFrom("fromClient"),
    serverMessages: messagesFrom("fromServer"),
    requests: answers.flatMap((reply, index) =>
      reply === undefined ? [] : [{ ...(messages[index] as Entry), answer: (messages[reply] as Entry).type }],
    ),
  };
}
