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
const tellingIntervalMs = 100;
/** An ack's delay is told in whole milliseconds up to this, and beyond it in coarser steps. */
const exactDelayMs = 128;
const coarseStepMs = 4;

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
  private newestArrived = 0;
  private nextTelling = -Infinity;

  /** Whether more is to be acknowledged than the next header can tell. */
  get acksOverdue(): boolean {
    return Math.min(...this.untold) <= this.newestKept - ackWindow;
  }

  /** How long reliable data waits for its ack. It grows while no ack at all comes. */
  resendTimeout(now: number): number {
    return Math.max(this.ackTimeout, Math.min((now - (this.unansweredSince ?? now)) / 2, 1000));
  }

  /** Numbers the next packet. Its counters are whole here, and cut on the wire. */
  beginPacket(now: number): ChannelHeader & { ackDelay: number } {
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
    const ackDelay = ackBits !== 0 && ack === this.newestSeen ? this.tellDelay(now) : 0;
    return { sequence: this.newestSent, ack, ackBits, ackDelay };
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
    if (sequence > this.newestSeen) [this.newestSeen, this.newestArrived] = [sequence, arrived];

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

  /** How long the newest packet has waited for its ack. Most headers leave it out, which saves a byte. */
  private tellDelay(now: number): number {
    if (now < this.nextTelling) return 0;
    this.nextTelling = now + tellingIntervalMs;
    const waited = Math.max(now - this.newestArrived, 0);
    const code = waited < exactDelayMs ? waited : exactDelayMs + (waited - exactDelayMs) / coarseStepMs;
    return Math.min(Math.floor(code), 255);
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
