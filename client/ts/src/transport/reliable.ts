// Reliable ordered messages: one stream of length-prefixed messages, which travels in numbered segments.
import { BitReader, check, concat, widen } from "../protocol/bits.js";

const windowBytes = 32_768;
const maxMessageBytes = 256 * 1024;
const lengthBytes = 4;
const segmentHeaderBytes = 6;
/** How many of a segment's packets are remembered, in case an ack for an earlier one comes late. */
const rememberedSends = 8;

/** Bytes that are added at one end and taken from the other. */
class ByteQueue {
  size = 0;
  private readonly chunks: Uint8Array[] = [];

  push(bytes: Uint8Array): void {
    this.chunks.push(bytes);
    this.size += bytes.length;
  }

  take(count: number): Uint8Array {
    const parts: Uint8Array[] = [];
    for (let missing = count; missing > 0; missing -= parts[parts.length - 1].length) {
      const [chunk] = this.chunks;
      parts.push(chunk.subarray(0, missing));
      if (chunk.length > missing) this.chunks[0] = chunk.subarray(missing);
      else this.chunks.shift();
    }
    this.size -= count;
    return concat(parts);
  }
}

interface Segment {
  offset: number;
  /** With its header. */
  bytes: Uint8Array;
  sentAt: number;
  packets: number[];
}

export class ReliableSender {
  private readonly unsent = new ByteQueue();
  private inFlight: Segment[] = [];
  private nextOffset = 0;

  get unsentBytes(): number {
    return this.unsent.size;
  }

  /** Where in the stream the last message ends. */
  get queuedUpTo(): number {
    return this.nextOffset + this.unsent.size;
  }

  /** The peer has all of the stream before this. */
  get acknowledgedUpTo(): number {
    return this.inFlight.at(0)?.offset ?? this.nextOffset;
  }

  queue(message: Uint8Array): void {
    this.unsent.push(concat([new Uint8Array(Uint32Array.of(message.length).buffer), message]));
  }

  /** A segment that was sent at or before `staleAt` is sent again. */
  isDue(staleAt: number): boolean {
    return this.newBytesAllowed > 0 || this.inFlight.some(({ sentAt }) => sentAt <= staleAt);
  }

  /** The segments for one packet: the stale ones that fit, and then new data. */
  write(room: number, packet: number, now: number, staleAt: number): Uint8Array {
    const parts: Uint8Array[] = [];
    let left = room;
    const add = (segment: Segment): void => {
      segment.sentAt = now;
      segment.packets = [...segment.packets, packet].slice(-rememberedSends);
      parts.push(segment.bytes);
      left -= segment.bytes.length;
    };
    for (const segment of this.inFlight)
      if (segment.sentAt <= staleAt && segment.bytes.length <= left) add(segment);
    const size = Math.min(left - segmentHeaderBytes, this.newBytesAllowed);
    if (size > 0) add(this.cut(size));
    return concat(parts);
  }

  acknowledge(packet: number): void {
    if (this.inFlight.length === 0) return;
    this.inFlight = this.inFlight.filter(({ packets }) => !packets.includes(packet));
  }

  private get newBytesAllowed(): number {
    return Math.min(this.unsent.size, this.acknowledgedUpTo + windowBytes - this.nextOffset);
  }

  private cut(size: number): Segment {
    const header = new DataView(new ArrayBuffer(segmentHeaderBytes));
    header.setUint32(0, this.nextOffset, true);
    header.setUint16(4, size, true);
    const bytes = concat([new Uint8Array(header.buffer), this.unsent.take(size)]);
    const segment: Segment = { offset: this.nextOffset, bytes, sentAt: 0, packets: [] };
    this.nextOffset += size;
    this.inFlight.push(segment);
    return segment;
  }
}

export class ReliableReceiver {
  /** A ring of the bytes from the first missing one on, with -1 for those that have not come. */
  private readonly window = new Int16Array(windowBytes).fill(-1);
  private firstMissing = 0;
  private readonly inOrder = new ByteQueue();
  private awaitedLength?: number;

  /** Gives the messages that these segments complete. `Malformed` is fatal to the connection. */
  read(segments: Uint8Array): Uint8Array[] {
    for (const bits = new BitReader(segments); !bits.atEnd;) {
      const offset = widen(bits.read(32), 32, this.firstMissing);
      const end = offset + bits.read(16);
      check(
        end > offset && end <= this.firstMissing + windowBytes,
        "a segment is empty or beyond the window",
      );
      for (let at = offset; at < end; at++) {
        const byte = bits.read(8);
        if (at >= this.firstMissing) this.window[at % windowBytes] = byte;
      }
      this.advance();
    }
    return this.takeMessages();
  }

  private advance(): void {
    const ready: number[] = [];
    for (let at = this.firstMissing % windowBytes; this.window[at] >= 0; at = (at + 1) % windowBytes) {
      ready.push(this.window[at]);
      this.window[at] = -1;
    }
    this.firstMissing += ready.length;
    if (ready.length > 0) this.inOrder.push(Uint8Array.from(ready));
  }

  private takeMessages(): Uint8Array[] {
    const messages: Uint8Array[] = [];
    while (this.inOrder.size >= (this.awaitedLength ?? lengthBytes)) {
      if (this.awaitedLength === undefined) {
        this.awaitedLength = new BitReader(this.inOrder.take(lengthBytes)).read(32);
        check(this.awaitedLength <= maxMessageBytes, "a message is too large");
      } else {
        messages.push(this.inOrder.take(this.awaitedLength));
        this.awaitedLength = undefined;
      }
    }
    return messages;
  }
}
