// Which of the server's ticks to show now: as late as snapshots nearly always allow, and never going back.
//
// Times are in ticks of the local clock. A snapshot's *need* is its arrival time minus the tick of the one before
// it: the lag that would just have bridged the wait. That one number covers latency, jitter, loss and drift.
import { clamp } from "../protocol/values.js";

const marginTicks = 0.5;
const keptNeeds = 128;
/** Until there are this many needs, they say little about loss, and one more snapshot is kept in hand. */
const fewNeeds = 32;
const settleSeconds = 0.5;
const [leastWarp, mostWarp] = [0.02, 0.5];
const skipSeconds = 1;

export interface TimelineSettings {
  ticksPerSecond: number;
  snapshotInterval: number;
  extraDelay: number;
  maxExtrapolation: number;
}

export class Timeline {
  tick = 0;
  newest = 0;
  starved = false;

  private readonly needs: number[] = [];
  private wantedLag = 0;
  private lag = 0;
  private now = 0;

  constructor(private readonly settings: TimelineSettings) {}

  get started(): boolean {
    return this.needs.length > 0;
  }

  arrived(tick: number, now: number): void {
    const { needs } = this;
    const { snapshotInterval, extraDelay } = this.settings;
    const first = !this.started;
    if (needs.push(now - (first ? tick - snapshotInterval : this.newest)) > keptNeeds) needs.shift();
    this.newest = tick;
    // The second largest, so that a single outage does not count.
    const need = [...needs].sort((one, other) => other - one)[first ? 0 : 1];
    this.wantedLag = need + marginTicks + extraDelay + (needs.length < fewNeeds ? snapshotInterval : 0);
    if (first) [this.lag, this.now] = [this.wantedLag, now];
  }

  advance(now: number): void {
    const { ticksPerSecond, maxExtrapolation } = this.settings;
    const error = this.wantedLag - this.lag;
    const most =
      clamp(Math.abs(error) / (settleSeconds * ticksPerSecond), leastWarp, mostWarp) * (now - this.now);
    this.lag += Math.abs(error) > skipSeconds * ticksPerSecond ? error : clamp(error, -most, most);
    this.now = now;
    this.starved = now - this.lag > this.newest;
    this.tick = Math.max(this.tick, Math.min(now - this.lag, this.newest + maxExtrapolation));
  }
}
