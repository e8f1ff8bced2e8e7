// Where a match's tick goes: its stages, with the game's systems and rules under theirs.
import type { MatchDetail, Profile } from "../answers.js";
import { byId, setText, Table } from "../dom.js";
import { count, milliseconds } from "../format.js";
import { type Averages, type Line, lineClass, nested } from "./averages.js";

const hints: Partial<Record<string, string>> = {
  receive: "Opening and checking the clients' packets",
  simulate: "The game's hooks and systems",
  capture: "Reading and quantizing what may have changed",
  views: "Deciding who sees what",
  rules: "The game's rules of visibility",
  journal: "Hashing and writing down the tick",
  encode: "Coding snapshots",
  send: "Sealing and sending packets",
};

/** Systems can share a name, so each key counts the earlier ones that have it. */
function keyed<System extends { name: string }>(systems: System[]): [string, System][] {
  const uses = new Map<string, number>();
  return systems.map((system) => {
    const use = uses.get(system.name) ?? 0;
    uses.set(system.name, use + 1);
    return [`system ${use} ${system.name}`, system];
  });
}

const stagesIn = ({ stages, rules }: Profile): Line[] => [
  ...stages.map(({ name, ms }) => ({ key: name, name, figures: [ms] })),
  ...rules.map(({ id, where, ms, calls }) => ({
    key: `rule ${id}`,
    name: where,
    under: "rules",
    figures: [ms, calls],
  })),
];

const systemsIn = ({ systems }: Profile): Line[] =>
  keyed(systems).map(([key, { name, ms }]) => ({ key, name, under: "simulate", figures: [ms] }));

export class TimeCosts {
  private total = 0;
  private longest = new Map<string, number>();

  private readonly table = new Table<Line>(
    "times",
    "Measuring…",
    ({ key }) => key,
    [
      {
        title: "Stage",
        className: "bar clip",
        text: ({ name }) => name,
        hint: ({ key, name }) => hints[key] ?? name,
        share: ({ figures }) => figures[0] / this.total,
      },
      { title: "Mean", className: "number", text: ({ figures }) => milliseconds(figures[0]) },
      { title: "", className: "number dim", text: (line) => this.remarkOn(line) },
    ],
    lineClass,
  );

  noteSystems({ systems }: MatchDetail): void {
    const timed = keyed(systems).filter(([, { runs }]) => runs > 0);
    this.longest = new Map(timed.map(([key, { longest_ms }]) => [key, longest_ms]));
  }

  show(averages: Averages): void {
    const stages = averages.of(stagesIn);
    this.total = stages.reduce((sum, { under, figures }) => sum + (under ? 0 : figures[0]), 0);
    setText(byId("tick-total"), stages.length > 0 ? `${milliseconds(this.total)} in all` : "");
    this.table.show(nested([...stages, ...averages.of(systemsIn, { sampled: true })]));
  }

  private remarkOn({ key, under, figures }: Line): string {
    if (under === "rules") return `${count(Math.round(figures[1]))} calls/s`;
    const longest = this.longest.get(key);
    return longest === undefined ? "" : `longest ${milliseconds(longest)}`;
  }
}
