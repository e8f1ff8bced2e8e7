// What fills every payload, in both directions: a header in bits, and then three parts.
import { BitReader, BitWriter, check, concat, lowBits, wrapped } from "./bits.js";

export const maxEnvelopeBytes = 1200;
/** The room for an envelope's three parts together. */
export const envelopeRoom = maxEnvelopeBytes - 72;

export const flags = { snapshot: 1, first: 2, whole: 4, synced: 8, resync: 16 } as const;

const usualFlags = flags.snapshot | flags.first | flags.whole | flags.synced;
const allAcknowledged = 0xffff;
/** Where both ends send at one rate, `ack` is within this of `sequence`. */
const closeSequences = 64;
// The orders of Golomb codes.
const tickOrder = 14;
const partOrder = 6;

export interface Header {
  sequence: number;
  ack: number;
  ackBits: number;
  epoch: number;
  tick: number;
  input: number;
  inputLead: number;
  flags: number;
}

export interface Envelope {
  header: Header;
  body: Uint8Array;
  reliable: Uint8Array;
  unreliable: Uint8Array;
}

export function readEnvelope(bytes: Uint8Array): Envelope {
  check(bytes.length <= maxEnvelopeBytes, "a payload is too large");
  const bits = new BitReader(bytes);
  const sequence = bits.read(16);
  const header = {
    sequence,
    input: bits.read(16),
    ack: lowBits(sequence - closeSequences + bits.read(bits.bit() ? 7 : 16), 16),
    tick: bits.golomb(tickOrder),
    epoch: lowBits(bits.golomb(1), 16),
    inputLead: wrapped(bits.signed(1), 8),
    flags: bits.bit() ? usualFlags : bits.bit() ? 0 : bits.read(8),
    ackBits: bits.bit() ? allAcknowledged : bits.read(16),
  };
  const hasOnlyBody = bits.bit();
  const reliableEnd = hasOnlyBody ? 0 : bits.golomb(partOrder);
  const unreliableEnd = hasOnlyBody ? 0 : reliableEnd + bits.golomb(partOrder);
  const parts = bits.rest();
  check(unreliableEnd <= parts.length, "an envelope ends too soon");
  return {
    header,
    body: parts.subarray(unreliableEnd),
    reliable: parts.subarray(0, reliableEnd),
    unreliable: parts.subarray(reliableEnd, unreliableEnd),
  };
}

/** Counters are cut to their widths on the wire. */
export function writeEnvelope({ header, body, reliable, unreliable }: Envelope): Uint8Array {
  const out = new BitWriter();
  const is = (holds: boolean): boolean => {
    out.bit(holds);
    return holds;
  };
  for (const counter of [header.sequence, header.input]) out.write(counter, 16);
  const apart = lowBits(header.ack - header.sequence + closeSequences, 16);
  out.write(apart, is(apart < 2 * closeSequences) ? 7 : 16);
  out.golomb(lowBits(header.tick, 32), tickOrder);
  out.golomb(lowBits(header.epoch, 16), 1);
  out.signed(wrapped(header.inputLead, 8), 1);
  if (!is(header.flags === usualFlags) && !is(header.flags === 0)) out.write(header.flags, 8);
  if (!is(lowBits(header.ackBits, 16) === allAcknowledged)) out.write(header.ackBits, 16);
  if (!is(reliable.length + unreliable.length === 0))
    for (const part of [reliable, unreliable]) out.golomb(part.length, partOrder);
  return concat([out.finish(), reliable, unreliable, body]);
}
