// The FlatBuffer that fills every payload, in both directions.
import { Builder } from "flatbuffers";
import { check } from "./bits.js";
import { Table } from "./table.js";

export const maxEnvelopeBytes = 1200;
/** The room for an envelope's three parts together. */
export const envelopeRoom = maxEnvelopeBytes - 72;

export const flags = { snapshot: 1, first: 2, whole: 4, synced: 8, resync: 16 } as const;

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
  const table = Table.root(bytes);
  const view = table.struct(0, 16);
  check(view !== undefined, "an envelope lacks its header");
  const header = {
    sequence: view.getUint16(0, true),
    ack: view.getUint16(2, true),
    ackBits: view.getUint16(4, true),
    epoch: view.getUint16(6, true),
    tick: view.getUint32(8, true),
    input: view.getUint16(12, true),
    inputLead: view.getInt8(14),
    flags: view.getUint8(15),
  };
  return { header, body: table.bytes(1), reliable: table.bytes(2), unreliable: table.bytes(3) };
}

/** Counters are cut to their widths on the wire. */
export function writeEnvelope({ header, body, reliable, unreliable }: Envelope): Uint8Array {
  const builder = new Builder(128);
  const parts = [body, reliable, unreliable].map((part) =>
    part.length ? builder.createByteVector(part) : 0,
  );
  builder.startObject(4);
  // A builder writes backwards.
  builder.prep(4, 16);
  builder.writeInt8(header.flags);
  builder.writeInt8(header.inputLead);
  builder.writeInt16(header.input);
  builder.writeInt32(header.tick);
  for (const half of [header.epoch, header.ackBits, header.ack, header.sequence]) builder.writeInt16(half);
  builder.addFieldStruct(0, builder.offset(), 0);
  parts.forEach((part, index) => builder.addFieldOffset(1 + index, part, 0));
  builder.finish(builder.endObject());
  return builder.asUint8Array();
}
