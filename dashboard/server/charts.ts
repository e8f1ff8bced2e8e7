// The server's charts, made from the differences between successive readings of its counters. Their time is the
// server's, so a reading that the browser was slow to take still lands where it belongs.
import type { Durations, Stats } from "../answers.js";
import { count, milliseconds, rate } from "../format.js";
import { Chart, longestStep } from "./chart.js";

/** The time that this share of the durations between two readings did not exceed. */
function percentile(before: Durations, after: Durations, share: number): number | null {
  const earlier = new Map(before.buckets);
  let wanted = Math.ceil((after.count - before.count) * share);
  if (wanted === 0) return null;
  for (const [upTo, total] of after.buckets) {
    wanted -= total - (earlier.get(upTo) ?? 0);
    if (wanted <= 0) return upTo;
  }
  return null;
}

const timeOf = (stats: Stats): number => stats.started_at + stats.uptime_seconds;

export class Charts {
  private readonly wholeSteps = [1, 10, 100, 1000, 10_000].flatMap((step) => [step, 2 * step, 5 * step]);
  private readonly ticks = new Chart("tick-chart", ["median", "p99"], milliseconds);
  private readonly players = new Chart("player-chart", ["playing", "watching"], count, this.wholeSteps);
  private readonly bandwidth = new Chart("bandwidth-chart", ["sent", "received"], rate);
  private readonly all = [this.ticks, this.players, this.bandwidth];
  private last: Stats | undefined;
  private interrupted = false;
  /** How far the server's clock is ahead of the browser's, in seconds. */
  private ahead = 0;

  /** `asked` is the browser's time, in milliseconds. */
  add(stats: Stats, asked: number): void {
    const { last } = this;
    const time = timeOf(stats);
    if (!last || Date.now() - asked < 1000) this.ahead = time - Date.now() / 1000;
    const restarted = last !== undefined && last.started_at !== stats.started_at;
    if (restarted) for (const chart of this.all) chart.markRestart(stats.started_at);
    const seconds = last && !restarted ? time - timeOf(last) : Infinity;
    if (seconds < 0.5) return; // too short for a rate
    if (seconds > longestStep) this.interrupt();
    this.last = stats;

    // A loop that is stuck leaves its last figures standing.
    this.players.add(time, stats.stuck ? [null, null] : [stats.players, stats.spectators]);
    if (last && !this.interrupted) {
      const moved = [stats.bytes_sent - last.bytes_sent, stats.bytes_received - last.bytes_received];
      this.ticks.add(
        time,
        [0.5, 0.99].map((share) => percentile(last.tick_time, stats.tick_time, share)),
      );
      this.bandwidth.add(
        time,
        moved.map((total) => total / seconds),
      );
    } else {
      for (const chart of [this.ticks, this.bandwidth]) chart.advanceTo(time);
    }
    this.interrupted = false;
  }

  /** A reading has been missed. */
  interrupt(): void {
    this.interrupted = true;
    for (const chart of this.all) chart.breakLine();
  }

  /** While no reading comes, time goes on without one. */
  keepTime(): void {
    const now = Date.now() / 1000 + this.ahead;
    if (this.last && (this.interrupted || now - timeOf(this.last) > longestStep))
      for (const chart of this.all) chart.advanceTo(now);
  }
}
