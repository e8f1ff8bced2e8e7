// Reads a range code, in which each choice took as many bits as it was unlikely. Bad bytes throw `Malformed`.
import { check } from "../../protocol/bits.js";

/** Chances count in parts of `certain`. */
export const chanceBits = 15;
export const certain = 1 << chanceBits;

/** Bytes move while the range is below this. */
const leastRange = 1 << 24;

export class RangeDecoder {
  private range = 0xffffffff;
  /** How far into the range the bytes are. */
  private code: number;
  /** The bytes that are wholly read. */
  private size = 0;

  constructor(private readonly bytes: Uint8Array) {
    this.code = this.window();
    check(this.code < this.range, "a section starts outside its range");
  }

  /** `chance` is that of true. */
  flag(chance: number): boolean {
    const split = (this.range >>> chanceBits) * chance;
    const value = this.code < split;
    if (value) this.narrow(0, split);
    else this.narrow(split, this.range - split);
    return value;
  }

  /** One of `count` values that are equally likely, up to 65,536. */
  oneOf(count: number): number {
    const share = (this.range / count) >>> 0;
    const value = this.sharesBelow(share, count);
    this.narrow(share * value, share);
    return value;
  }

  /** Symbol n has the chances from `starts[n]` up to `starts[n + 1]`. */
  symbol(starts: Uint16Array): number {
    const share = this.range >>> chanceBits;
    const chance = this.sharesBelow(share, certain);
    let value = 0;
    while (starts[value + 1] <= chance) value++;
    this.narrow(share * starts[value], share * (starts[value + 1] - starts[value]));
    return value;
  }

  /** The bytes after the code. It ends with the fewest that stay in its range whatever follows them. */
  finish(): Uint8Array {
    const low = (this.window() - this.code) >>> 0;
    let end = this.size + 1;
    for (let unit = leastRange; (-low & (unit - 1)) + unit > this.range; unit >>= 8) end++;
    check(end <= this.bytes.length, "a section ends too soon");
    return this.bytes.subarray(end);
  }

  private byteAt(at: number): number {
    return at < this.bytes.length ? this.bytes[at] : 0;
  }

  private window(): number {
    let window = 0;
    for (let at = this.size; at < this.size + 4; at++) window = window * 256 + this.byteAt(at);
    return window;
  }

  private sharesBelow(share: number, count: number): number {
    const shares = (this.code / share) >>> 0;
    check(shares < count, "a section leaves its range");
    return shares;
  }

  private narrow(start: number, size: number): void {
    this.code -= start;
    for (this.range = size; this.range < leastRange; this.range *= 256) {
      this.code = this.code * 256 + this.byteAt(4 + this.size++);
      check(this.size < this.bytes.length, "a section ends too soon");
    }
  }
}
