// Numbers and subsets in a range code. The names follow docs/protocol.md.
import { BitReader, check, unzigzag } from "../../protocol/bits.js";
import { RangeDecoder, certain } from "./range_decoder.js";

/** That a flag is true. */
export const chance = {
  rare: certain / 32,
  seldom: certain / 8,
  quarter: certain / 4,
  even: certain / 2,
  likely: certain - certain / 4,
  usual: certain - certain / 8,
} as const;

const none: readonly never[] = [];

/** `some` are among `all`, in the same order. */
export function without<T>(all: readonly T[], some: readonly T[]): readonly T[] {
  if (some.length === 0) return all;
  const rest: T[] = [];
  let next = 0;
  for (const item of all) {
    if (next < some.length && item === some[next]) next++;
    else rest.push(item);
  }
  return rest;
}

export class SymbolDecoder extends RangeDecoder {
  /** Up to 32. */
  bits(count: number): number {
    if (count <= 16) return count === 0 ? 0 : this.oneOf(1 << count);
    return this.oneOf(1 << 16) + this.oneOf(1 << (count - 16)) * (1 << 16);
  }

  number(order = 0): number {
    let top = order;
    while (top < 32 && this.flag(chance.even)) top++;
    return (this.bits(top) + (top < 32 ? 1 << top : 0) - (1 << order)) >>> 0;
  }

  integer(order: number): number {
    return unzigzag(this.number(order));
  }

  /** At least one of them. */
  some<T>(candidates: readonly T[]): readonly T[] {
    const { length } = candidates;
    if (length === 1 || this.flag(length > 4 ? chance.rare : chance.seldom)) return candidates;
    let wanted = length === 2 ? 1 : this.number() + 1;
    check(wanted < length, "a subset is larger than its set");
    const found: T[] = [];
    let left = length;
    for (; wanted > 1 && wanted < left; left--) {
      if (!this.flag(Math.floor((certain * wanted) / left))) continue;
      found.push(candidates[length - left]);
      wanted--;
    }
    if (wanted === left) return found.concat(candidates.slice(-left));
    found.push(candidates[length - left + this.oneOf(left)]);
    return found;
  }

  /** `ofAny` is the chance that it is not empty. */
  subset<T>(candidates: readonly T[], ofAny: number): readonly T[] {
    return candidates.length > 0 && this.flag(ofAny) ? this.some(candidates) : none;
  }

  /** A bit stream of up to `maxBytes`. */
  stream(maxBytes: number): BitReader {
    const size = this.number(2);
    check(size <= maxBytes, "a section holds more bytes than a datagram");
    const bytes = new Uint8Array(size);
    for (let at = 0; at < size; at++) bytes[at] = this.oneOf(256);
    return new BitReader(bytes);
  }
}

/** A flag whose chance follows what it has been lately, within one layer. */
export class LearningFlag {
  constructor(private ofTrue: number) {}

  read(from: RangeDecoder): boolean {
    const value = from.flag(this.ofTrue);
    this.ofTrue = (3 * this.ofTrue + (value ? certain - chance.rare : chance.rare)) >> 2;
    return value;
  }
}
