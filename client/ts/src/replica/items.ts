// Tells a game which items of a collection were added, removed or changed.
import type { Name } from "../game.js";
import { type FieldPlace, placeOf } from "../protocol/field_path.js";
import { type Box, type Quantized, contentOf, hasItems, hasKeys } from "../protocol/quantized.js";
import type { Field, Schema } from "../protocol/schema.js";
import { splicesBetween } from "../protocol/splices.js";
import type { Value } from "../protocol/values.js";

/** One item. Applied in order to a copy of the collection, these keep it the same. */
export type ItemChange<Key = unknown, Item = unknown> = {
  index: number;
  /** In a set or map. */
  key: Key;
  /** In a map, without its key. For `removed`, as it was. */
  value: Item;
} & ({ event: "added" | "removed"; previous?: undefined } | { event: "changed"; previous: Item });

interface Grid<Cell> {
  width: number;
  height: number;
  cells: readonly Cell[];
}

type Collection = readonly unknown[] | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown> | Grid<unknown>;

type PathsIn<Key extends string, Member> = Member extends Collection | null
  ? Key
  : Member extends Uint8Array | Record<string, never>
    ? never
    : Member extends object
      ? `${Key}.${ItemPath<Member>}`
      : never;

/** The paths of the collections in some types, such as "bag.items". */
export type ItemPath<Types> = string extends keyof Types
  ? string
  : { [Key in Name<Types>]: PathsIn<Key, Types[Key]> }[Name<Types>];

type MemberAt<Types, Path> = Path extends keyof Types
  ? Types[Path]
  : {
      [Key in Name<Types>]: Path extends `${Key}.${infer Rest}` ? MemberAt<Types[Key], Rest> : never;
    }[Name<Types>];

type ChangeOf<Member> = [Member] extends [readonly (infer Item)[] | Grid<infer Item>]
  ? ItemChange<undefined, Item>
  : [Member] extends [ReadonlyMap<infer Key, infer Item>]
    ? ItemChange<Key, Item>
    : [Member] extends [ReadonlySet<infer Key>]
      ? ItemChange<Key, Key>
      : ItemChange<undefined, NonNullable<Member>>;

export type ItemChangeAt<Types, Path> = string extends keyof Types
  ? ItemChange<Types[keyof Types], Types[keyof Types]>
  : ChangeOf<MemberAt<Types, Path>>;

/** Throws a `TypeError` unless the schema has a collection there. A grid stands for its cells. */
export function collectionAt(schema: Schema, path: string): FieldPlace {
  const place = placeOf(schema, path);
  if (place.field.children.some(({ name, positional }) => name === "cells" && positional))
    return placeOf(schema, `${path}.cells`);
  if (!hasItems(place.field))
    throw new TypeError(`"${path}" is of the kind ${place.field.kind}, which has no items`);
  return place;
}

/** The differences between two values of a component. One that is missing has no items. */
export function* itemChanges(
  { field, trail }: FieldPlace,
  values: [before: Quantized | undefined, after: Quantized | undefined],
  read: (field: Field, value: Quantized) => Value,
): Generator<ItemChange> {
  const [item] = field.children;
  const [from, to] = values.map(
    (value) =>
      value &&
      contentOf(
        field,
        trail.reduce((at, step) => at.member(step), value),
      ),
  );
  const part = (box: Box | undefined, index: number, which: number): Value | undefined => {
    const at = box?.content.item(item, index);
    return (
      at &&
      (field.kind === "map" ? read(item.children[which], at.member(item.children[which])) : read(item, at))
    );
  };
  const itemOf = (box: Box | undefined, index: number): Pick<ItemChange, "key" | "value"> => ({
    key: hasKeys(field) ? part(box, index, 0) : undefined,
    value: part(box, index, 1),
  });
  const all = { kept: 0, changed: 0, erased: from?.count ?? 0, inserted: to?.count ?? 0 };
  let [old, index] = [0, 0];
  for (const { kept, changed, erased, inserted } of from && to ? splicesBetween(field, from, to) : [all]) {
    old += kept;
    index += kept;
    for (let left = changed; left > 0; left--, index++)
      yield { event: "changed", index, ...itemOf(to, index), previous: part(from, old++, 1) };
    for (let left = erased; left > 0; left--) yield { event: "removed", index, ...itemOf(from, old++) };
    for (let left = inserted; left > 0; left--, index++)
      yield { event: "added", index, ...itemOf(to, index) };
  }
}
