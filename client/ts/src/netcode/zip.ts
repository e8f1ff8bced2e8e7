// Walks several values of one field side by side: items by place, a map's by key, and alternatives by name.
import type { Field } from "../protocol/schema.js";
import { type Struct, type Value, type Variant, isLostKey } from "../protocol/values.js";

/** The same field of several values. The first is always there. */
export type Leaves = readonly [Value, ...(Value | undefined)[]];

const withParts = new Set(["struct", "vector", "array", "list", "optional", "variant", "map"]);

/** Whether `zip` can go into it. */
export const hasParts = ({ kind }: Field): boolean => withParts.has(kind);

/** Equal for equal keys, blobs and sets, although those can be different objects. */
export function identityOf(value: Value): unknown {
  if (typeof value !== "object" || value === null) return value;
  return JSON.stringify(value instanceof Set ? [...value] : value, (_, part: unknown) =>
    typeof part === "bigint" ? String(part) : part,
  );
}

/**
 * Builds a value in the shape of the first. `visit` gives each field's, or nothing to have it built from its parts.
 * `keyFor` gives each key of a map.
 */
export function zip(
  field: Field,
  values: Leaves,
  visit: (field: Field, values: Leaves) => Value | undefined,
  keyFor = (_field: Field, key: Value): Value => key,
): Value {
  const made = visit(field, values);
  if (made !== undefined) return made;
  const [first] = values;
  const { kind, children } = field;
  const part = (child: Field, pick: (value: Value, rank: number) => Value | undefined): Value => {
    const parts = values.map((value, rank) =>
      value === undefined || value === null ? undefined : pick(value, rank),
    );
    return zip(child, parts as unknown as Leaves, visit, keyFor);
  };
  if (kind === "optional") return first === null ? null : part(children[0], (value) => value);
  if (kind === "variant") {
    const { kind: name } = first as Variant;
    const held = children.find((child) => child.name === name) as Field;
    return {
      kind: name,
      value: part(held, (other) => ((other as Variant).kind === name ? (other as Variant).value : undefined)),
    };
  }
  if (kind === "map") {
    const [keyField, valueField] = children[0].children;
    const lookUps = values.map((map) =>
      map instanceof Map ? new Map([...map].map(([key, value]) => [identityOf(key), value])) : undefined,
    );
    const entries = [...(first as Map<Value, Value>).keys()].map((key): [Value, Value] => {
      const identity = identityOf(key);
      return [keyFor(keyField, key), part(valueField, (_, rank) => lookUps[rank]?.get(identity))];
    });
    return new Map(entries.filter(([key]) => !isLostKey(field, key)));
  }
  if (Array.isArray(first))
    return first.map((_, index) => part(children[0], (items) => (items as Value[])[index]));
  return Object.fromEntries(
    children.map((child) => [child.name, part(child, (value) => (value as Struct)[child.name])]),
  );
}
