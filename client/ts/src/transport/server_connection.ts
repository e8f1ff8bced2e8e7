// One connection with its channel: envelopes in and out.
import { BitReader, Malformed, concat } from "../protocol/bits.js";
import {
  type Envelope,
  type Header,
  envelopeRoom,
  readEnvelope,
  writeEnvelope,
} from "../protocol/envelope.js";
import { Channel, type LinkStats, type Receipt } from "./channel.js";
import { IncomingMessages, type MessageStreams } from "./message_stream.js";
import { ReliableReceiver, ReliableSender } from "./reliable.js";
import type { Socket } from "./socket.js";

export type SessionHeader = Pick<Header, "epoch" | "tick" | "input" | "flags">;

export interface Packet extends Receipt {
  header: Header;
  body: Uint8Array;
  /** The messages that are sent once. */
  unreliable: Uint8Array[];
  arrived: number;
}

const maxUnreliableBytes = 16_384;
const maxSchemaBytes = 32_000_000;

function splitMessages(part: Uint8Array): Uint8Array[] {
  const messages: Uint8Array[] = [];
  for (let rest = part; rest.length >= 2;) {
    const end = 2 + new BitReader(rest).read(16);
    if (end <= rest.length) messages.push(rest.subarray(2, end));
    rest = rest.subarray(end);
  }
  return messages;
}

export class ServerConnection {
  private readonly channel = new Channel();
  private readonly outgoing = new ReliableSender();
  private readonly incoming = new ReliableReceiver();
  private readonly unreliable: Uint8Array[] = [];
  /** Reliable messages and pieces that have come, and are not yet read or counted. */
  private readonly unread: Uint8Array[] = [];
  private unreliableBytes = 0;
  private readonly schemaPieces = new IncomingMessages(maxSchemaBytes);
  private schema?: Uint8Array;
  private welcomed = false;
  private sending = false;
  private owesAck = false;

  /** `hello` goes first, and is no part of `streams`. */
  constructor(
    private readonly socket: Pick<Socket, keyof Socket>,
    private readonly stats: { malformed: number },
    private readonly streams: MessageStreams,
    hello: Uint8Array,
  ) {
    this.outgoing.queue(hello);
  }

  /** Why it ended, once it has. */
  get failure(): string | undefined {
    return this.socket.failure;
  }

  /** Whether reliable messages are under way, and can still arrive. */
  get isDelivering(): boolean {
    const waits = this.outgoing.acknowledgedUpTo < this.outgoing.queuedUpTo || !this.streams.outgoing.isEmpty;
    return waits && this.failure === undefined;
  }

  /** The silence that ends it. */
  get timeoutMs(): number {
    return this.socket.timeoutMs;
  }

  set timeoutMs(timeoutMs: number) {
    this.socket.timeoutMs = timeoutMs;
  }

  get linkStats(): LinkStats {
    return this.channel.stats;
  }

  /** The next fresh packet, not yet acknowledged. Throws `Malformed` once no more messages can be read. */
  receive(now: number): Packet | undefined {
    for (let payload = this.socket.receive(now); payload; payload = this.socket.receive(now)) {
      const envelope = this.open(payload.bytes);
      const receipt = envelope && this.channel.receive(envelope.header, payload.due);
      if (!receipt) continue;
      for (const packet of receipt.acked) this.outgoing.acknowledge(packet);
      if (this.sending) this.streams.outgoing.confirm(this.outgoing);
      this.unread.push(...this.incoming.read(envelope.reliable));
      this.owesAck ||= envelope.reliable.length > 0;
      return {
        ...receipt,
        ...envelope,
        unreliable: splitMessages(envelope.unreliable),
        arrived: payload.due,
      };
    }
    return undefined;
  }

  acknowledge({ sequence }: Packet): void {
    this.channel.acknowledge(sequence);
  }

  /** Sends a packet then, even if there is nothing else to say. */
  acknowledgeAtNextFlush(): void {
    this.owesAck = true;
  }

  /** Once the streams have been rewound to what the server has had. */
  startSending(): void {
    this.sending = true;
  }

  /** The next that the packets so far complete: the welcome, and then those of the stream. Throws `Malformed`. */
  nextMessage(): Uint8Array | undefined {
    for (let bytes; (bytes = this.unread.shift());) {
      const whole = (this.welcomed ? this.streams.incoming : this.schemaPieces).take(bytes);
      if (!whole) continue;
      // Before the welcome, what comes in pieces is the schema.
      this.welcomed ||= whole === bytes;
      if (this.welcomed) return whole;
      this.schema = whole;
    }
    return undefined;
  }

  /** The schema that came ahead of the welcome, if one did. */
  takeSchema(): Uint8Array | undefined {
    const { schema } = this;
    this.schema = undefined;
    return schema;
  }

  sendUnreliable(message: Uint8Array): boolean {
    const framed = concat([new Uint8Array(Uint16Array.of(message.length).buffer), message]);
    if (framed.length > envelopeRoom || this.unreliableBytes + framed.length > maxUnreliableBytes)
      return false;
    this.unreliable.push(framed);
    this.unreliableBytes += framed.length;
    return true;
  }

  /** Sends one packet, with the messages that fit, and gives its sequence. */
  sendPacket(now: number, session: SessionHeader, body: Uint8Array = new Uint8Array()): number {
    const { ackDelay, ...numbers } = this.channel.beginPacket(now);
    const header = { ...session, ...numbers, inputLead: ackDelay };
    let room = envelopeRoom - body.length;
    let count = 0;
    while (count < this.unreliable.length && this.unreliable[count].length <= room)
      room -= this.unreliable[count++].length;
    const unreliable = concat(this.unreliable.splice(0, count));
    this.unreliableBytes -= unreliable.length;
    this.feed();
    const reliable = this.outgoing.write(room, header.sequence, now, this.staleAt(now));
    this.feed();
    this.socket.send(writeEnvelope({ header, body, reliable, unreliable }), now);
    this.owesAck = false;
    return header.sequence;
  }

  /** Sends whatever else is due, and keeps the connection alive. */
  flush(now: number, session: SessionHeader): void {
    this.feed();
    while (this.socket.accepted && this.hasMore(now)) this.sendPacket(now, session);
    this.socket.update(now);
  }

  /** Does nothing once it has ended. Without a goodbye, the server keeps the seat for a resume. */
  close(goodbye: boolean): void {
    if (this.failure === undefined) this.socket.close(goodbye);
  }

  private feed(): void {
    if (this.sending) this.streams.outgoing.feed(this.outgoing);
  }

  private hasMore(now: number): boolean {
    return (
      this.owesAck ||
      this.unreliable.length > 0 ||
      this.channel.acksOverdue ||
      this.outgoing.isDue(this.staleAt(now))
    );
  }

  private staleAt(now: number): number {
    return now - this.channel.resendTimeout(now);
  }

  private open(bytes: Uint8Array): Envelope | undefined {
    try {
      return readEnvelope(bytes);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.stats.malformed++;
      return undefined;
    }
  }
}
