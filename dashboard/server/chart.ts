// One chart over time. It draws a line only between readings that follow one another.
import uPlot from "uplot";
import { byId, make, setText } from "../dom.js";
import { clock } from "../format.js";

/** Readings further apart than this, in seconds, have a gap between them. */
export const longestStep = 5;
const keptSeconds = 300;
const leastSeconds = 20;
const height = 88;
const colours = ["#ffb454", "#5ec8ff"];
const axis: uPlot.Axis = {
  stroke: "#93a1ba",
  font: "11px system-ui, sans-serif",
  grid: { stroke: "#1c2740", width: 1 },
  ticks: { show: false },
};

interface Row {
  time: number;
  values: (number | null)[];
}

export class Chart {
  private readonly plot: uPlot;
  private readonly readings: HTMLElement[];
  private rows: Row[] = [];
  private restarts: number[] = [];
  private now = 0;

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
    const options: uPlot.Options = {
      width: area.clientWidth,
      height,
      padding: [8, 26, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "server" } },
      scales: {
        x: { range: () => [Math.min(this.rows.at(0)?.time ?? Infinity, this.now - leastSeconds), this.now] },
        y: { range: (_, _least, most) => [0, most * 1.15 || 1] },
      },
      axes: [
        { ...axis, size: 22, space: 90, values: (_, times) => times.map(clock) },
        { ...axis, size: 62, space: 22, incrs: steps, values: (_, values) => values.map(format) },
      ],
      series: [{}, ...labels.map((_, at) => line(colours[at]))],
      hooks: { setCursor: [() => this.showReadings()], draw: [() => this.drawMarks()] },
    };
    this.plot = new uPlot(options, [[], ...labels.map(() => [])], area);
    new ResizeObserver(() => {
      if (area.clientWidth > 0) this.plot.setSize({ width: area.clientWidth, height });
    }).observe(area);
  }

  /** A value is null if it is not known. */
  add(time: number, values: (number | null)[]): void {
    // Later rows are from before the server's clock was set back.
    this.rows = this.rows.filter((row) => row.time < time);
    this.rows.push({ time, values });
    this.advanceTo(time);
  }

  /** The next reading will not be joined to the last. */
  breakLine(): void {
    const last = this.rows.at(-1);
    if (last && last.values[0] !== null)
      this.add(
        last.time + 0.001,
        last.values.map(() => null),
      );
  }

  markRestart(time: number): void {
    this.restarts.push(time);
  }

  /** Moves the right edge, with or without a reading. */
  advanceTo(now: number): void {
    this.now = now;
    this.rows = this.rows.filter(({ time }) => time > now - keptSeconds);
    this.restarts = this.restarts.filter((time) => time > now - keptSeconds);
    const columns = this.labels.map((_, at) => this.rows.map(({ values }) => values[at]));
    this.plot.setData([this.rows.map(({ time }) => time), ...columns]);
    this.showReadings();
  }

  /** Those under the pointer, or else the present ones. */
  private showReadings(): void {
    const { idx, left = 0 } = this.plot.cursor;
    const row = this.rows.at(idx ?? -1);
    const time = typeof idx === "number" ? this.plot.posToVal(left, "x") : this.now;
    const values = row && Math.abs(row.time - time) < longestStep ? row.values : [];
    this.readings.forEach((reading, at) => {
      const value = values.at(at) ?? null;
      setText(reading, value === null ? "–" : this.format(value));
    });
  }

  private gaps(): [from: number, to: number][] {
    const gaps: [number, number][] = [];
    let known: number | undefined;
    let isBroken = false;
    for (const { time, values } of this.rows) {
      if (values[0] !== null && isBroken && known !== undefined) gaps.push([known, time]);
      isBroken = values[0] === null;
      if (!isBroken) known = time;
    }
    if (known !== undefined && (isBroken || this.now - known > longestStep)) gaps.push([known, this.now]);
    return gaps;
  }

  private drawMarks(): void {
    const { ctx: pen, bbox } = this.plot;
    const place = (time: number): number => this.plot.valToPos(time, "x", true);
    const unit = uPlot.pxRatio;
    pen.save();
    pen.font = `${11 * unit}px system-ui, sans-serif`;
    pen.textBaseline = "top";
    pen.textAlign = "center";
    for (const [left, right] of this.gaps().map((gap) => gap.map(place))) {
      pen.fillStyle = "#93a1ba30";
      for (let x = left + 2 * unit; x < right - unit; x += 4 * unit)
        pen.fillRect(x, bbox.top, unit, bbox.height);
      pen.fillStyle = "#93a1ba";
      if (right - left > 48 * unit) pen.fillText("no data", (left + right) / 2, bbox.top + bbox.height / 2);
    }
    pen.fillStyle = "#ff7a90";
    pen.textAlign = "right";
    for (const x of this.restarts.map(place).filter((each) => each >= bbox.left)) {
      pen.fillRect(x, bbox.top, unit, bbox.height);
      pen.fillText("restart", x - 3 * unit, bbox.top);
    }
    pen.restore();
  }
}

/** A reading between two gaps has no line, and so gets a dot. */
function line(colour: string): uPlot.Series {
  const alone = (plot: uPlot, series: number): number[] => {
    const values = plot.data[series];
    const isKnown = (at: number): boolean => typeof values[at] === "number";
    return [...values.keys()].filter((at) => isKnown(at) && !isKnown(at - 1) && !isKnown(at + 1));
  };
  const points = { show: false, filter: alone, size: 4, fill: colour };
  return { stroke: colour, fill: `${colour}18`, width: 1.5, points };
}
