// Which of the server's ticks to show now: as late as snapshots nearly always allow, and never going back.
//
// Times are in ticks of the client's match clock. A snapshot's *need* is its arrival time minus the tick at which it
// was expected, one interval after the snapshot before. A lag of that need and one interval would just have bridged
// the wait. That one number covers latency, jitter, loss and drift.
//
// A *backlog* is what was held up by a pause or a stalled stream, and then comes all at once. It says nothing about
// the snapshots to come.
import { clamp } from "../protocol/values.js";

const marginTicks = 0.5;
const keptNeeds = 128;
/** Until there are this many needs, they say little about loss, and one more snapshot is kept in hand. */
const fewNeeds = 32;
const settleSeconds = 0.5;
const [leastWarp, mostWarp] = [0.02, 0.5];
const skipSeconds = 1;
const backlogSeconds = 0.25;

export interface TimelineSettings {
  ticksPerSecond: number;
  snapshotInterval: number;
  extraDelay: number;
  maxExtrapolation: number;
}

export class Timeline {
  tick = 0;
  newest = 0;
  /** What `newest` was at the last `advance`, so that a snapshot's arrival does not change what is on screen. */
  newestShown = 0;
  starved = false;
  started = false;

  private readonly needs: number[] = [];
  private interval: number;
  /** That the intervals since the newest snapshot allow before the next. */
  private longestGap: number;
  private pace = 1;
  private wantedLag = 0;
  private lag = 0;
  /** Whether the lag is growing to a longer interval. */
  private stretching = false;
  private now = 0;
  private lastArrival = 0;
  /** Of its first snapshot, while there may be one. */
  private backlogLateness = 0;

  constructor(private readonly settings: TimelineSettings) {
    this.interval = this.longestGap = settings.snapshotInterval;
  }

  /** How the match runs from now on. */
  expect(snapshotInterval: number, pace: number): void {
    // A faster match makes the same jitter more ticks, and may have run ahead before its word came.
    if (pace > this.pace) this.needs.length = 0;
    [this.interval, this.pace] = [snapshotInterval, pace];
    if (snapshotInterval <= this.longestGap) return;
    this.wantedLag += snapshotInterval - this.longestGap;
    this.longestGap = snapshotInterval;
    this.stretching = true;
  }

  arrived(tick: number, now: number): void {
    const { needs, interval } = this;
    const first = needs.length === 0;
    const { ticksPerSecond } = this.settings;
    const own = now - (first ? tick : this.newest + this.longestGap);
    // Much sooner after the one before than it was made.
    const hurried = now - this.lastArrival < (tick - this.newest) / 2;
    if (first || !hurried || this.backlogLateness <= backlogSeconds * ticksPerSecond) {
      if (needs.push(own) > keptNeeds) needs.shift();
      this.backlogLateness = first ? 0 : own - this.wantedLag;
    } else if (this.backlogLateness > skipSeconds * ticksPerSecond) {
      // No delay is worth bridging that, even if it happens again.
      needs[needs.length - 1] = needs[needs.length - 2];
    }
    this.lastArrival = now;
    this.newest = tick;
    this.longestGap = interval;
    // The second largest, so that a single outage does not count.
    const need = [...needs].sort((one, other) => other - one)[first ? 0 : 1];
    this.wantedLag =
      need + interval + marginTicks + this.settings.extraDelay + (needs.length < fewNeeds ? interval : 0);
    if (!this.started) [this.lag, this.now, this.started] = [this.wantedLag, now, true];
  }

  /** Goes to the newest snapshot and stays there, since no more will come. */
  finish(): void {
    this.tick = Math.max(this.tick, this.newest);
    this.settings.maxExtrapolation = 0;
  }

  advance(now: number): void {
    const { ticksPerSecond, maxExtrapolation } = this.settings;
    const error = this.wantedLag - this.lag;
    let warp = clamp(Math.abs(error) / (settleSeconds * ticksPerSecond), leastWarp, mostWarp);
    // What is in hand must last until the next snapshot, which is now further off.
    this.stretching &&= error > 0;
    if (this.stretching)
      warp = Math.max(warp, error / Math.max(error, this.newest + this.wantedLag - this.now));
    const most = warp * (now - this.now);
    this.lag += Math.abs(error) > skipSeconds * ticksPerSecond ? error : clamp(error, -most, most);
    this.now = now;
    this.newestShown = this.newest;
    this.starved = now - this.lag > this.newest;
    this.tick = Math.max(this.tick, Math.min(now - this.lag, this.newest + maxExtrapolation));
  }
}
