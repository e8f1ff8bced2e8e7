// Large collections are decoded once and frozen, so that reading one that has not changed costs nothing.
import type { Field } from "./schema.js";
import type { Knows, Value } from "./values.js";

const mostCopiedBits = 8 * 1000;

/** It goes by the declared limit, so a field behaves alike however full it is. */
export const isShared = (field: Field): boolean => field.isBoxed && field.maxBits > mostCopiedBits;

const refuse: PropertyDescriptor = {
  value: () => {
    throw new TypeError("a large collection is shared, so copy it before changing it");
  },
};

/** All the way down. Nothing can freeze a blob's bytes. */
function freeze(value: Value): Value {
  if (typeof value !== "object" || value === null || value instanceof Uint8Array || Object.isFrozen(value))
    return value;
  const isKeyed = value instanceof Map || value instanceof Set;
  if (isKeyed) Object.defineProperties(value, { set: refuse, add: refuse, delete: refuse, clear: refuse });
  if (value instanceof Map) for (const key of value.keys()) freeze(key);
  for (const part of isKeyed || Array.isArray(value) ? value.values() : Object.values(value)) freeze(part);
  Object.freeze(value);
  return value;
}

export class SharedValues {
  private readonly made = new WeakMap<object, { value: Value; references: [number, boolean][] }>();

  /** Calls `make` only for a new `source`, or when an entity that the value refers to has come or gone. */
  get(source: object, knows: Knows, make: (knows: Knows) => Value): Value {
    const earlier = this.made.get(source);
    if (earlier?.references.every(([id, known]) => knows(id) === known)) return earlier.value;
    const references = new Map<number, boolean>();
    const value = freeze(make((id) => references.set(id, knows(id)).get(id) === true));
    this.made.set(source, { value, references: [...references] });
    return value;
  }
}
