// Writes range codes by the rules in docs/protocol.md, for tests that make their own sections.
import { chance } from "../../client/ts/src/replica/decoding/symbols.ts";

export class RangeEncoder {
  low = 0n;
  range = 0xffffffffn;
  size = 0;

  flag(value, ofTrue) {
    const split = (this.range >> 15n) * BigInt(ofTrue);
    return value ? this.narrow(0n, split) : this.narrow(split, this.range - split);
  }

  oneOf(value, count) {
    const share = this.range / BigInt(count);
    return this.narrow(share * BigInt(value), share);
  }

  number(value, order = 0) {
    const shifted = value + 2 ** order;
    let top = order;
    for (; shifted >= 2 ** (top + 1); top++) this.flag(true, chance.even);
    if (top < 32) this.flag(false, chance.even);
    const rest = shifted - 2 ** top;
    this.oneOf(rest % 65536, 2 ** Math.min(top, 16));
    return this.oneOf(rest >>> 16, 2 ** Math.max(top - 16, 0));
  }

  narrow(start, size) {
    this.low += start;
    for (this.range = size; this.range < 1n << 24n; this.range <<= 8n, this.size++) this.low <<= 8n;
    return this;
  }

  finish() {
    for (let unit = 1n << 24n, length = this.size + 1; ; unit >>= 8n, length++) {
      const units = (this.low + unit - 1n) / unit;
      if ((units + 1n) * unit > this.low + this.range) continue;
      return Uint8Array.from(Buffer.from(units.toString(16).padStart(2 * length, "0"), "hex"));
    }
  }
}

/** A common section with no entities. `age` is that of its one baseline, or 0. */
export function emptyPage(page, age) {
  const out = new RangeEncoder().flag(true, chance.usual).number(page).flag(false, chance.rare);
  out.flag(false, chance.usual).number(age, 2);
  if (age) out.number(0, 2);
  out.flag(false, age ? chance.rare : chance.usual);
  return emptyLayer(out);
}

export const emptySecret = () =>
  emptyLayer(new RangeEncoder().flag(false, chance.usual).flag(true, chance.even));

/** None is added, none left view, and no component is new. */
const emptyLayer = (out) =>
  out.flag(false, chance.usual).flag(false, chance.rare).flag(false, chance.even).finish();
