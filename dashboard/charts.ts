// The server's charts, made from the differences between successive readings of its counters.
import uPlot from "uplot";
import type { Durations, Stats } from "./api.js";
import { byId, make, setText } from "./dom.js";
import { count, milliseconds, rate } from "./format.js";

const keptSeconds = 300;
const leastSeconds = 20;
const height = 128;
const colours = ["#ffb454", "#5ec8ff"];
const axis: uPlot.Axis = {
  stroke: "#93a1ba",
  font: "11px system-ui, sans-serif",
  grid: { stroke: "#1c2740", width: 1 },
  ticks: { show: false },
};

class Chart {
  private readonly plot: uPlot;
  private readonly readings: HTMLElement[];
  private rows: (number | null)[][] = [];

  constructor(
    id: string,
    private readonly labels: string[],
    private readonly format: (value: number) => string,
    steps?: number[],
  ) {
    const area = make("div", "plot");
    this.readings = labels.map(() => make("b", "", "–"));
    const keys = labels.map((label, at) => make("span", `series-${at}`, this.readings[at], label));
    byId(id).append(make("p", "readings", ...keys), area);
    const clock = (time: number): string => new Date(time * 1000).toLocaleTimeString("en-GB");
    const options: uPlot.Options = {
      width: area.clientWidth,
      height,
      padding: [8, 26, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "server" } },
      scales: {
        x: { range: (_, first, last) => [Math.min(first, last - leastSeconds), last] },
        y: { range: (_, _least, most) => [0, most * 1.15 || 1] },
      },
      axes: [
        { ...axis, size: 24, space: 90, values: (_, times) => times.map(clock) },
        { ...axis, size: 62, space: 28, incrs: steps, values: (_, values) => values.map(format) },
      ],
      series: [{}, ...labels.map((_, at) => line(colours[at]))],
      hooks: { setCursor: [(plot) => this.showReadings(plot.cursor.idx)] },
    };
    this.plot = new uPlot(options, [[], ...labels.map(() => [])], area);
    new ResizeObserver(() => this.plot.setSize({ width: area.clientWidth, height })).observe(area);
  }

  add(time: number, ...values: (number | null)[]): void {
    this.rows = [...this.rows.filter((row) => (row[0] ?? 0) > time - keptSeconds), [time, ...values]];
    const columns = ["time", ...this.labels].map((_, at) => this.rows.map((row) => row[at]));
    this.plot.setData(columns as uPlot.AlignedData);
    this.showReadings(this.plot.cursor.idx);
  }

  /** Those under the pointer, or else the latest. */
  private showReadings(index: number | null | undefined): void {
    this.readings.forEach((reading, at) => {
      const value = this.rows.at(index ?? -1)?.[at + 1] ?? null;
      setText(reading, value === null ? "–" : this.format(value));
    });
  }
}

function line(colour: string): uPlot.Series {
  return { stroke: colour, fill: `${colour}18`, width: 1.5, points: { show: false } };
}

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

export class Charts {
  private readonly wholeSteps = [1, 10, 100, 1000, 10_000].flatMap((step) => [step, 2 * step, 5 * step]);
  private readonly ticks = new Chart("tick-chart", ["median", "p99"], milliseconds);
  private readonly players = new Chart("player-chart", ["playing", "watching"], count, this.wholeSteps);
  private readonly bandwidth = new Chart("bandwidth-chart", ["sent", "received"], rate);
  private last: Stats | undefined;

  add(stats: Stats): void {
    const time = Date.now() / 1000;
    const last = this.last;
    this.last = stats;
    this.players.add(time, stats.players, stats.spectators);
    // After a restart of the server, its counters start anew.
    if (!last || stats.uptime_seconds <= last.uptime_seconds || stats.tick_time.count < last.tick_time.count)
      return;
    const seconds = stats.uptime_seconds - last.uptime_seconds;
    this.ticks.add(time, ...[0.5, 0.99].map((share) => percentile(last.tick_time, stats.tick_time, share)));
    const moved = [stats.bytes_sent - last.bytes_sent, stats.bytes_received - last.bytes_received];
    this.bandwidth.add(time, ...moved.map((total) => Math.max(total, 0) / seconds));
  }
}
