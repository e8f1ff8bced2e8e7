// Messages that arrive once, over one connection after another. Each end counts the whole messages that it has had.
// When a connection is replaced, it tells that count to the other, which goes on from there.
import { BitReader, check, concat } from "../protocol/bits.js";
import { envelopeRoom } from "../protocol/envelope.js";
import type { ReliableSender } from "./reliable.js";

const maxQueuedBytes = 16_000_000;
/** Above any message with its copies of entities. */
const maxMessageBytes = 256_000_000;
// A piece of a large message is a mark (u8), its offset in the whole (u32), and its bytes.
const pieceMark = 0xf0;
const lastPieceMark = 0xf1;

export class OutgoingMessages {
  /** Those that the peer has not confirmed. The first `fed` are in the present connection, up to their `end`. */
  private entries: { bytes: Uint8Array; name?: string; end: number }[] = [];
  private fed = 0;
  private confirmed = 0;
  private queuedBytes = 0;

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Whether so much is queued that it takes over a round trip to send. */
  get isUploading(): boolean {
    return this.queuedBytes > 32_768;
  }

  /** False when too much is waiting. `giveUp` tells of those that have a name. */
  push(bytes: Uint8Array, name?: string): boolean {
    if (this.queuedBytes + bytes.length > maxQueuedBytes) return false;
    this.queuedBytes += bytes.length;
    this.entries.push({ bytes, name, end: 0 });
    return true;
  }

  /** Hands over enough to fill a packet. */
  feed(sender: ReliableSender): void {
    while (this.fed < this.entries.length && sender.unsentBytes < envelopeRoom) {
      const entry = this.entries[this.fed++];
      sender.queue(entry.bytes);
      entry.end = sender.queuedUpTo;
    }
  }

  /** Forgets the messages that the connection has delivered. */
  confirm(sender: ReliableSender): void {
    let count = 0;
    while (count < this.fed && this.entries[count].end <= sender.acknowledgedUpTo) count++;
    this.forget(count);
  }

  /** Starts on a new connection, with what the peer lacks. False if its count is not one of this stream's. */
  rewind(peersCount: number): boolean {
    if (peersCount < this.confirmed || peersCount > this.confirmed + this.fed) return false;
    this.forget(peersCount - this.confirmed);
    this.fed = 0;
    return true;
  }

  /** Just after a `rewind`: forgets the messages for which `keeps` is false. It may change their bytes in place. */
  filter(keeps: (bytes: Uint8Array, name?: string) => boolean): void {
    this.entries = this.entries.filter(({ bytes, name }) => keeps(bytes, name));
    this.queuedBytes = this.entries.reduce((sum, { bytes }) => sum + bytes.length, 0);
  }

  /** Forgets all that is unconfirmed, and gives its names in order. The next message follows `peersCount`. */
  giveUp(peersCount = 0): string[] {
    const names = this.entries.flatMap(({ name }) => name ?? []);
    this.entries = [];
    this.fed = this.queuedBytes = 0;
    this.confirmed = peersCount;
    return names;
  }

  private forget(count: number): void {
    for (const { bytes } of this.entries.splice(0, count)) this.queuedBytes -= bytes.length;
    this.fed -= count;
    this.confirmed += count;
  }
}

export class IncomingMessages {
  count = 0;
  /** Of a message that is coming in pieces. */
  partialBytes = 0;
  private pieces: Uint8Array[] = [];

  constructor(private readonly maxBytes = maxMessageBytes) {}

  /** Takes a message of the connection's, and gives the stream's that it completes. Throws `Malformed`. */
  take(bytes: Uint8Array): Uint8Array | undefined {
    if (bytes[0] !== pieceMark && bytes[0] !== lastPieceMark) {
      this.count++;
      return bytes;
    }
    const bits = new BitReader(bytes.subarray(1));
    const [offset, piece] = [bits.read(32), bits.rest()];
    check(offset <= this.partialBytes && offset + piece.length <= this.maxBytes, "a piece does not fit");
    if (offset < this.partialBytes) this.pieces = [concat(this.pieces).subarray(0, offset)];
    if (piece.length > 0) this.pieces.push(piece);
    this.partialBytes = offset + piece.length;
    if (bytes[0] === pieceMark) return undefined;
    const whole = concat(this.pieces);
    this.dropPartial();
    this.count++;
    return whole;
  }

  dropPartial(): void {
    this.pieces = [];
    this.partialBytes = 0;
  }
}

/** A seat's reliable messages, which outlast its connections. */
export class MessageStreams {
  /** Tells the server whether a connection carries on the same messages. It is no secret. */
  readonly id = Math.floor(Math.random() * 2 ** 32);
  readonly outgoing = new OutgoingMessages();
  readonly incoming = new IncomingMessages();
  /** When the first welcome came. */
  began?: number;
  /** Whether they have brought the client into any match. */
  greeted = false;
}
