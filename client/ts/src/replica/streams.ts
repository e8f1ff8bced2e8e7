// A component that is too large for its page comes in a stream: updates, cut into numbered pieces. This puts the
// pieces in order, and holds the newest whole value of each stream.
import { BitReader, check, concat } from "../protocol/bits.js";
import { readEdit, readWhole, wholeBitsPerBox } from "../protocol/edits.js";
import { Checksum, type Quantized } from "../protocol/quantized.js";
import type { ComponentInfo, Field } from "../protocol/schema.js";
import { type SymbolDecoder, chance } from "./decoding/symbols.js";
import type { Components } from "./components.js";
import { streamedMark } from "./frame.js";

/** In the place of an index: the stream has ended. */
const closing = -1;
/** A piece is never this far ahead of the oldest that is missing. */
const pieceWindow = 4096;
const maxStreams = 1 << 20;
/** A bit for its kind, padding, and the checksum. */
const updateFraming = 6;

export interface Piece {
  stream: number;
  index: number;
  /** In a stream's first piece. */
  opens?: { entity: number; component: number };
  endsUpdate: boolean;
  bytes: Uint8Array;
}

/** After its section's kind. It also gives the bytes that follow. Throws `Malformed`. */
export function readPiece(from: SymbolDecoder): { piece: Piece; rest: Uint8Array } {
  const stream = from.number(2);
  const index = from.number(4) - 1;
  const opens = index === 0 ? { entity: from.number(10), component: from.number(4) } : undefined;
  const endsUpdate = index !== closing && from.flag(chance.even);
  const size = index === closing ? 0 : from.number(4);
  const rest = from.finish();
  check(size <= rest.length, "a piece ends too soon");
  const bytes = new Uint8Array(rest.subarray(0, size));
  return { piece: { stream, index, opens, endsUpdate, bytes }, rest: rest.subarray(size) };
}

class Stream {
  subject?: { entity: number; component: number; root: Field; openedAt: number };
  value?: Quantized;
  next = 0;
  private readonly early = new Map<number, Piece>();
  private update: Uint8Array[] = [];
  private updateBytes = 0;

  /** Whether it completed an update. */
  take(piece: Piece): boolean {
    const { subject, early, value } = this;
    early.set(piece.index, piece);
    for (let due; subject && (due = early.get(this.next)); early.delete(this.next++)) {
      const { root } = subject;
      if (due.bytes.length > 0) this.update.push(due.bytes);
      this.updateBytes += due.bytes.length;
      const limit = (root.maxBits + wholeBitsPerBox * root.maxBoxes) / 8 + updateFraming;
      check(this.updateBytes <= limit, "an update is too long");
      if (due.endsUpdate) this.readUpdate(root);
    }
    return this.value !== value;
  }

  private readUpdate(root: Field): void {
    const bits = new BitReader(concat(this.update));
    this.update = [];
    this.updateBytes = 0;
    const isEdit = bits.bit();
    const value = isEdit ? this.value?.clone() : readWhole(root, bits);
    check(value !== undefined, "a stream starts with an edit");
    if (isEdit) readEdit(root, bits, value);
    bits.align();
    check(bits.read(32) === new Checksum().value(value).result && bits.atEnd, "an update fails its checksum");
    this.value = value;
  }
}

export class Streams {
  private readonly streams = new Map<number, Stream>();
  /** By entity, and then by component. */
  private readonly numbers = new Map<number, Map<number, number>>();

  clear(): void {
    this.streams.clear();
    this.numbers.clear();
  }

  /** Whether the piece starts a stream. One in a late snapshot may be of a stream that has ended since. */
  opens({ stream, index }: Piece): boolean {
    return index === 0 || (index !== closing && !this.streams.has(stream));
  }

  /** Gives the entity of a value that it completes. Throws `Malformed` if the stream can go no further. */
  take(piece: Piece, tick: number, types: readonly ComponentInfo[]): number | undefined {
    if (piece.index === closing) {
      this.close(piece.stream);
      return undefined;
    }
    const stream = this.streams.get(piece.stream) ?? new Stream();
    this.streams.set(piece.stream, stream);
    if (piece.index < stream.next) return undefined;
    check(piece.index - stream.next < pieceWindow, "a piece is too far ahead");
    check(this.streams.size <= maxStreams, "there are too many streams");
    if (piece.opens) {
      const { entity, component } = piece.opens;
      check(component < types.length, "a stream names a component that the schema lacks");
      this.close(this.numbers.get(entity)?.get(component));
      const ofEntity = this.numbers.get(entity) ?? new Map<number, number>();
      this.numbers.set(entity, ofEntity.set(component, piece.stream));
      stream.subject = { entity, component, root: types[component].root, openedAt: tick };
    }
    return stream.take(piece) ? stream.subject?.entity : undefined;
  }

  /** Nothing until its first update is complete. */
  valueOf(entity: number, component: number): Quantized | undefined {
    return this.find(this.numbers.get(entity)?.get(component))?.value;
  }

  /** The server ends a stream as soon as a page no longer marks its component, so a page of that tick says so too. */
  closeUnmarked(entity: number, tick: number, listed: Components): void {
    const numbers = this.numbers.get(entity);
    if (!numbers) return;
    for (const [component, number] of numbers) {
      const isOpen = (this.find(number)?.subject?.openedAt ?? 0) <= tick;
      if (isOpen && !listed.has(streamedMark + component)) this.close(number);
    }
  }

  private find(number = closing): Stream | undefined {
    return this.streams.get(number);
  }

  private close(number = closing): void {
    const subject = this.find(number)?.subject;
    this.streams.delete(number);
    if (!subject) return;
    const ofEntity = this.numbers.get(subject.entity);
    if (ofEntity?.delete(subject.component) && ofEntity.size === 0) this.numbers.delete(subject.entity);
  }
}
