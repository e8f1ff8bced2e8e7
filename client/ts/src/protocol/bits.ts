// Bit streams, which fill each byte from its lowest bit. docs/protocol.md gives the notation.

/** Bytes from a peer that break the protocol. */
export class Malformed extends Error {}

export function check(holds: boolean, otherwise: string): asserts holds {
  if (!holds) throw new Malformed(otherwise);
}

/** The number of bits in an unsigned 32-bit number. */
export const width = (value: number): number => 32 - Math.clz32(value);

/** The low `bits` of an integer, from 1 to 32 of them. */
export const lowBits = (value: number, bits: number): number => (value << (32 - bits)) >>> (32 - bits);

/** The low `bits` of a difference as a signed number, so that it goes the short way round. */
export const wrapped = (value: number, bits: number): number => (value << (32 - bits)) >> (32 - bits);

/** 0, 1, 2, 3, 4 stand for 0, -1, 1, -2, 2. */
export const unzigzag = (value: number): number => (value >>> 1) ^ -(value & 1);

/** The counter nearest to `near`, and not below zero, whose low `bits` are `truncated`. */
export function widen(truncated: number, bits: number, near: number): number {
  const nearest = near + wrapped(truncated - near, bits);
  return nearest < 0 ? truncated : nearest;
}

/** Reading past the end throws `Malformed`. */
export class BitReader {
  private position = 0;

  constructor(private readonly bytes: Uint8Array) {}

  get atEnd(): boolean {
    return this.position >= this.bytes.length * 8;
  }

  bit(): boolean {
    check(!this.atEnd, "the bits end too soon");
    return ((this.bytes[this.position >> 3] >> (this.position++ & 7)) & 1) === 1;
  }

  /** Throws unless that many are left. */
  expect(bits: number): void {
    check(this.position + bits <= this.bytes.length * 8, "the bits end too soon");
  }

  /** Up to 32 bits. */
  read(bits: number): number {
    this.expect(bits);
    let value = 0;
    for (let done = 0; done < bits;) {
      const skipped = this.position & 7;
      const taken = Math.min(8 - skipped, bits - done);
      value |= ((this.bytes[this.position >> 3] >> skipped) & ((1 << taken) - 1)) << done;
      done += taken;
      this.position += taken;
    }
    return value >>> 0;
  }

  golomb(order = 0): number {
    let bits = order;
    while (!this.bit()) check(++bits <= 32, "a number has more than 32 bits");
    return (2 ** bits + this.read(bits) - 2 ** order) >>> 0;
  }

  signed(order: number): number {
    return unzigzag(this.golomb(order));
  }

  align(): void {
    this.position = (this.position + 7) & ~7;
  }

  /** The bytes from the next whole one on. */
  rest(): Uint8Array {
    return this.bytes.subarray((this.position + 7) >> 3);
  }
}

export class BitWriter {
  private readonly bytes: number[] = [];
  private position = 0;

  get bitsWritten(): number {
    return this.position;
  }

  bit(set: boolean): void {
    this.write(Number(set), 1);
  }

  /** The low `bits` of `value`, up to 32. */
  write(value: number, bits: number): void {
    for (let done = 0; done < bits;) {
      const used = this.position & 7;
      const taken = Math.min(8 - used, bits - done);
      if (used === 0) this.bytes.push(0);
      this.bytes[this.position >> 3] |= ((value >>> done) & ((1 << taken) - 1)) << used;
      done += taken;
      this.position += taken;
    }
  }

  golomb(value: number, order = 0): void {
    const shifted = value + 2 ** order;
    const bits = shifted < 2 ** 32 ? width(shifted) - 1 : 32;
    this.write(0, bits - order);
    this.bit(true);
    this.write(shifted, bits);
  }

  signed(value: number, order: number): void {
    this.golomb(value < 0 ? -2 * value - 1 : 2 * value, order);
  }

  finish(): Uint8Array {
    return Uint8Array.from(this.bytes);
  }
}

export function concat(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function decodeText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Malformed("text is not UTF-8");
  }
}
