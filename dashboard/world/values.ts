// A table of components' values, for an entity or for the match-wide state.
import type { Cut, Sight, Values } from "../answers.js";
import { Table } from "../dom.js";
import { abridged, count, fieldText } from "../format.js";

/** A longer value is folded until it is asked for, so that it does not push the others out of sight. */
const foldedLength = 120;

interface Row {
  key: string;
  name: string;
  text: string;
  /** Why the viewer does not have this value. */
  lack?: string;
}

export class ValuesTable {
  private readonly table: Table<Row>;
  private readonly unfolded = new Set<string>();
  private rows: Row[] = [];

  constructor(id: string) {
    this.table = new Table<Row>(
      id,
      "",
      ({ key }) => key,
      [
        { title: "Component", className: "label", text: ({ name }) => name },
        { title: "Value", className: "code wrap", text: (row) => this.textOf(row) },
        {
          title: "",
          className: "action",
          text: (row) => this.foldButtonOf(row),
          click: (row) => this.fold(row),
        },
        { title: "", className: "action", text: ({ lack }) => lack ?? "", state: () => "unseen" },
      ],
      ({ lack }) => (lack ? "dim" : ""),
    );
  }

  /** A row for each value, and then one for each field that is not all there. */
  show(values: Values, cuts: readonly Cut[] = [], sight?: Sight): void {
    const lackOf = (name: string): string | undefined => {
      if (sight?.withheld?.includes(name)) return "not sent";
      return sight?.streaming?.includes(name) ? "on its way" : undefined;
    };
    this.rows = [
      ...Object.entries(values).map(([name, value]) => ({
        key: `value ${name}`,
        name,
        text: fieldText(value),
        lack: lackOf(name),
      })),
      ...cuts.map(({ path, shown, size, unit }) => ({
        key: `cut ${path}`,
        name: path,
        text: `Cut short: ${count(shown)} of ${count(size)} ${unit} are shown`,
      })),
    ];
    this.table.show(this.rows);
  }

  private textOf({ key, text }: Row): string {
    return this.unfolded.has(key) ? text || "–" : abridged(text || "–", foldedLength);
  }

  private foldButtonOf({ key, text }: Row): string {
    if (text.length <= foldedLength) return "";
    return this.unfolded.has(key) ? "Less" : "More";
  }

  private fold({ key }: Row): void {
    if (!this.unfolded.delete(key)) this.unfolded.add(key);
    this.table.show(this.rows);
  }
}
