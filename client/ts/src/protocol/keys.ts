// The order in which sets and maps hold their items.
import { type Box, type Quantized, blankBox, bytesIn, contentOf, hasBytes } from "./quantized.js";
import type { Field } from "./schema.js";

/** The field by which the items of a set or map are ordered. It starts where its item does. */
export const keyOf = ({ kind, children: [item] }: Field): Field => (kind === "map" ? item.children[0] : item);

function firstDifference(count: number, compare: (index: number) => number): number {
  let order = 0;
  for (let index = 0; index < count && order === 0; index++) order = compare(index);
  return order;
}

/** Integers by value, text by its bytes, and structs and arrays by one member after another. */
export function compareKeys(key: Field, one: Quantized, other: Quantized): number {
  const { kind, children } = key;
  if (kind === "int64" || kind === "uint64") {
    const high = ({ words, at }: Quantized): number => (kind === "int64" ? words[at + 1] | 0 : words[at + 1]);
    return high(one) - high(other) || one.word - other.word;
  }
  if (hasBytes(key)) {
    const [first, second] = [one, other].map((value) => bytesIn(contentOf(key, value)));
    const common = Math.min(first.length, second.length);
    return firstDifference(common, (at) => first[at] - second[at]) || first.length - second.length;
  }
  if (kind === "array") {
    const [item] = children;
    const [first, second] = [one, other].map((value) => contentOf(key, value).content);
    return firstDifference(key.count, (at) => compareKeys(item, first.item(item, at), second.item(item, at)));
  }
  if (children.length === 0) return one.word - other.word;
  return firstDifference(children.length, (at) =>
    compareKeys(children[at], one.member(children[at]), other.member(children[at])),
  );
}

/** Whether each key is above the one before. */
export function hasKeysInOrder(keyed: Field, { count, content }: Box): boolean {
  const [key, [item]] = [keyOf(keyed), keyed.children];
  for (let index = 1; index < count; index++)
    if (compareKeys(key, content.item(item, index - 1), content.item(item, index)) >= 0) return false;
  return true;
}

/** The items in order, without those whose key is an empty reference or repeats an earlier one. */
export function sortedByKey(keyed: Field, { count, content }: Box): Box {
  const [key, [item]] = [keyOf(keyed), keyed.children];
  const items = Array.from({ length: count }, (_, index) => content.item(item, index))
    .filter(({ word }) => key.kind !== "entity" || word !== 0)
    .sort((one, other) => compareKeys(key, one, other))
    .filter((each, index, all) => index === 0 || compareKeys(key, all[index - 1], each) !== 0);
  const sorted = blankBox(keyed, items.length);
  items.forEach((each, index) => sorted.content.item(item, index).assign(item, each));
  return sorted;
}
