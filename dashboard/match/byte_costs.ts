// Where a match's bytes go: by component and field, by message, by player, or in all.
import type { Profile } from "../answers.js";
import { byId, type Column, make, setText, Table } from "../dom.js";
import { percent, rate, short } from "../format.js";
import { type Averages, largestFirst, type Line, lineClass, nested } from "./averages.js";

interface Breakdown {
  title: string;
  heading: string;
  empty: string;
  linesIn: (profile: Profile) => Line[];
  /** The columns after the first figure, which is a rate of bytes. */
  more: Column<Line>[];
}

const figure = (
  title: string,
  at: number,
  format: (value: number) => string,
  className = "",
): Column<Line> => ({
  title,
  className: `number ${className}`,
  text: ({ figures }) => (figures[at] > 0 ? format(figures[at]) : "–"),
});

const perSecond = (value: number): string => `${short(value)}/s`;

function componentsIn({ components }: Profile): Line[] {
  return components.flatMap(({ name, bytes, fields }) => {
    const key = JSON.stringify([name]);
    const part = (field: string, text: string, value: number): Line => ({
      key: JSON.stringify([name, field]),
      name: text,
      under: key,
      figures: [value],
    });
    const rest = fields.reduce((left, field) => left - field.bytes, bytes);
    return [
      { key, name, figures: [bytes] },
      ...fields.map((field) => part(field.name, field.name, field.bytes)),
      ...(fields.length > 0 && rest >= 0.5 ? [part("", "(which entities have it, or changed)", rest)] : []),
    ];
  });
}

const messagesIn = ({ messages }: Profile): Line[] =>
  messages.map(({ name, sent, received }) => ({
    key: name,
    name,
    figures: [sent.bytes, sent.count, received.bytes, received.count],
  }));

function totalsIn({ sent, received }: Profile): Line[] {
  const parts = {
    Components: [sent.components, 0],
    "Page headers, ids and checksums": [sent.pages, 0],
    Inputs: [0, received.inputs],
    Messages: [sent.messages, received.messages],
    "Envelopes, cipher, acks and resends": [sent.other, received.other],
  };
  return Object.entries(parts).map(([name, figures]) => ({ key: name, name, figures }));
}

export class ByteCosts {
  private sent = 0;
  private largest = 0;
  private shown: { breakdown: Breakdown; table: Table<Line> };

  constructor(
    private readonly averages: Averages,
    labelOf: (player: number) => string,
  ) {
    const playersIn = ({ players }: Profile): Line[] =>
      players.map(({ id, sent, received, over_budget }) => ({
        key: String(id),
        name: labelOf(id),
        figures: [sent, received, over_budget],
      }));
    const share = figure("Of all sent", 0, (value) => percent(value / this.sent));
    const breakdowns: Breakdown[] = [
      {
        title: "Components",
        heading: "Component and field",
        empty: "No state was sent.",
        linesIn: componentsIn,
        more: [share],
      },
      {
        title: "Messages",
        heading: "Message",
        empty: "No message was sent or received.",
        linesIn: messagesIn,
        more: [figure("", 1, perSecond, "dim"), figure("Received", 2, rate), figure("", 3, perSecond, "dim")],
      },
      {
        title: "Players",
        heading: "Player",
        empty: "Nobody is connected.",
        linesIn: playersIn,
        more: [figure("Received", 1, rate), figure("Over budget", 2, percent)],
      },
      { title: "In all", heading: "Part", empty: "", linesIn: totalsIn, more: [figure("Received", 1, rate)] },
    ];
    byId("byte-tabs").replaceChildren(...breakdowns.map((breakdown) => this.tabFor(breakdown)));
    this.shown = this.open(breakdowns[0]);
  }

  show(): void {
    const { averages } = this;
    const { breakdown, table } = this.shown;
    const totals = averages.of(({ sent, received }) => [
      { key: "", name: "", figures: [sent.total, received.total] },
    ]);
    const [sent, received] = totals.at(0)?.figures ?? [0, 0];
    this.sent = sent;
    setText(byId("byte-total"), totals.length > 0 ? `${rate(sent)} sent, ${rate(received)} received` : "");
    const lines = largestFirst(averages.of(breakdown.linesIn));
    this.largest = lines.at(0)?.figures[0] ?? 0;
    table.show(nested(lines));
    table.setEmptyText(totals.length > 0 ? breakdown.empty : "Measuring…");
  }

  private tabFor(breakdown: Breakdown): HTMLElement {
    const tab = make("button", "", breakdown.title);
    tab.onclick = () => {
      this.shown = this.open(breakdown);
      this.show();
    };
    return tab;
  }

  private open(breakdown: Breakdown): ByteCosts["shown"] {
    for (const tab of byId("byte-tabs").children)
      tab.setAttribute("aria-pressed", String(tab.textContent === breakdown.title));
    const name: Column<Line> = {
      title: breakdown.heading,
      className: "bar clip",
      text: (line) => line.name,
      hint: (line) => line.name,
      share: ({ figures }) => figures[0] / this.largest || 0,
    };
    const columns = [name, figure("Sent", 0, rate), ...breakdown.more];
    return { breakdown, table: new Table<Line>("bytes", "", ({ key }) => key, columns, lineClass) };
  }
}
