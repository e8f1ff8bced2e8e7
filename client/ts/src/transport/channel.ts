// Packet numbers, acks and link estimates for one connection, as docs/transport.md gives them. Times are in ms.
import { width, wrapped } from "../protocol/bits.js";
import type { Header } from "../protocol/envelope.js";

export type ChannelHeader = Pick<Header, "sequence" | "ack" | "ackBits">;

/** Times are zero until the first ack, and include the peer's wait for its next packet. */
export interface LinkStats {
  roundTrip: number;
  /** The round trip's mean deviation. */
  jitter: number;
  /** The share of about the last 64 packets that went unacknowledged. */
  loss: number;
}

export interface Receipt {
  sequence: number;
  /** Our packets that it acknowledges for the first time, oldest first. */
  acked: number[];
}

const history = 256;
const ackWindow = 16;

export class Channel {
  readonly stats: LinkStats = { roundTrip: 0, jitter: 0, loss: 0 };

  private readonly sentAt = new Float64Array(history);
  /** These rings hold, for each packet that they remember, its number. */
  private readonly ackedByPeer = new Float64Array(history);
  private readonly seen = new Float64Array(history);
  private readonly kept = new Float64Array(history);
  /** Kept packets that no header has named yet. */
  private readonly untold = new Set<number>();
  private newestSent = 0;
  private newestAcked = 0;
  private newestSeen = 0;
  private newestKept = 0;
  private judged = 0;
  private unansweredSince?: number;

  /** Whether more is to be acknowledged than the next header can tell. */
  get acksOverdue(): boolean {
    return Math.min(...this.untold) <= this.newestKept - ackWindow;
  }

  /** How long reliable data waits for its ack. It grows while no ack at all comes. */
  resendTimeout(now: number): number {
    return Math.max(this.ackTimeout, Math.min((now - (this.unansweredSince ?? now)) / 2, 1000));
  }

  /** Numbers the next packet. Its counters are whole here, and cut on the wire. */
  beginPacket(now: number): ChannelHeader {
    this.judge(now);
    this.sentAt[++this.newestSent % history] = now;
    this.unansweredSince ??= now;
    const newestUntold = Math.max(...this.untold);
    const ack =
      this.untold.size > 0 && newestUntold <= this.newestKept - ackWindow ? newestUntold : this.newestKept;
    let ackBits = 0;
    for (let back = 0; back < Math.min(ackWindow, ack); back++) {
      const isRemembered = this.newestSeen - (ack - back) < history;
      if (isRemembered && this.kept[(ack - back) % history] === ack - back) ackBits |= 1 << back;
      this.untold.delete(ack - back);
    }
    return { sequence: this.newestSent, ack, ackBits };
  }

  /** Nothing for a packet that must be dropped whole. This does not acknowledge it. */
  receive(header: ChannelHeader, arrived: number): Receipt | undefined {
    const sequence = this.newestSeen + wrapped(header.sequence - this.newestSeen, 16);
    if (sequence < 1 || this.newestSeen - sequence >= history) return undefined;
    if (this.seen[sequence % history] === sequence) return undefined;
    const ack = this.newestSent + wrapped(header.ack - this.newestSent, 16);
    const span = width(header.ackBits);
    if (span > 0 && (ack < span || ack > this.newestSent)) return undefined;
    this.seen[sequence % history] = sequence;
    this.newestSeen = Math.max(this.newestSeen, sequence);

    const acked: number[] = [];
    for (let back = span - 1; back >= 0; back--) {
      const packet = ack - back;
      const isNews = this.newestSent - packet < history && this.ackedByPeer[packet % history] !== packet;
      if (!isNews || ((header.ackBits >> back) & 1) === 0) continue;
      this.ackedByPeer[packet % history] = packet;
      this.unansweredSince = undefined;
      acked.push(packet);
    }
    const newest = acked.at(-1) ?? 0;
    if (newest > this.newestAcked) this.measure(newest, arrived);
    return { sequence, acked };
  }

  /** Lets later headers tell the peer that this packet was received and kept. */
  acknowledge(sequence: number): void {
    this.kept[sequence % history] = sequence;
    this.newestKept = Math.max(this.newestKept, sequence);
    this.untold.add(sequence);
    for (const old of this.untold) if (this.newestSeen - old >= history) this.untold.delete(old);
  }

  private get ackTimeout(): number {
    return this.newestAcked === 0 ? 250 : this.stats.roundTrip + 4 * this.stats.jitter + 40;
  }

  private measure(packet: number, arrived: number): void {
    const { stats } = this;
    const sample = Math.max(0, arrived - this.sentAt[packet % history]);
    if (this.newestAcked === 0) stats.roundTrip = sample;
    this.newestAcked = packet;
    stats.jitter += (Math.abs(sample - stats.roundTrip) - stats.jitter) / 4;
    stats.roundTrip += (sample - stats.roundTrip) / 8;
  }

  /** Counts toward loss the packets whose ack has come, is long overdue, or could no longer be noticed. */
  private judge(now: number): void {
    for (; this.judged < this.newestSent; this.judged++) {
      const packet = this.judged + 1;
      const acked = this.ackedByPeer[packet % history] === packet;
      const leaving = this.newestSent - this.judged === history;
      if (!acked && !leaving && now - this.sentAt[packet % history] < 2 * this.ackTimeout) break;
      this.stats.loss += (Number(!acked) - this.stats.loss) / 64;
    }
  }
}
