// What one match spends: time per system, and bytes per component.
import type { MatchDetail } from "./api.js";
import { Table } from "./dom.js";
import { bytes, milliseconds, rate } from "./format.js";

type System = MatchDetail["systems"][number];

interface Component {
  name: string;
  total: number;
  perSecond: number | undefined;
}

export class Costs {
  private slowest = 0;
  private largest = 0;
  private last: { time: number; bytes: Map<string, number> } | undefined;

  private readonly systems = new Table<System>("systems", "It has no systems.", (_, index) => index, [
    {
      title: "System",
      className: "bar clip",
      text: (system) => system.name,
      share: (system) => system.mean_ms / this.slowest,
    },
    { title: "Mean", className: "number", text: (system) => milliseconds(system.mean_ms) },
    { title: "Longest", className: "number", text: (system) => milliseconds(system.longest_ms) },
  ]);

  private readonly components = new Table<Component>("bytes", "Nothing has been sent.", ({ name }) => name, [
    {
      title: "Component",
      className: "bar clip",
      text: ({ name }) => name,
      share: ({ total }) => total / this.largest,
    },
    {
      title: "Now",
      className: "number",
      text: ({ perSecond }) => (perSecond === undefined ? "–" : rate(perSecond)),
    },
    { title: "In all", className: "number", text: ({ total }) => bytes(total) },
  ]);

  show(match: MatchDetail): void {
    this.slowest = Math.max(Number.MIN_VALUE, ...match.systems.map((system) => system.mean_ms));
    this.systems.show(match.systems);

    const now = { time: performance.now() / 1000, bytes: new Map(Object.entries(match.bytes_by_component)) };
    const last = this.last;
    this.last = now;
    const sent = [...now.bytes].filter(([, total]) => total > 0).sort((a, b) => b[1] - a[1]);
    this.largest = sent.at(0)?.[1] ?? 0;
    this.components.show(
      sent.map(([name, total]) => {
        const perSecond = last && Math.max(total - (last.bytes.get(name) ?? 0), 0) / (now.time - last.time);
        return { name, total, perSecond };
      }),
    );
  }
}
