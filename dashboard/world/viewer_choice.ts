// The choice of the player as whom a match is viewed.
import type { Person } from "../answers.js";
import { byId, setOptions, setText } from "../dom.js";
import { labelOf } from "../format.js";
import { wholeNumber } from "../place.js";

export class ViewerChoice {
  private readonly select = byId("viewer") as HTMLSelectElement;
  private viewers = new Map<number, string>();
  /** Of all who were ever here, so that one who has left keeps its name. */
  private readonly labels = new Map<number, string>();

  /** The choice outlasts the player's absence, as when a recording is wound back to before its join. */
  constructor(
    public chosen: number | undefined,
    private readonly onChange: () => void,
  ) {
    this.select.onchange = () => this.choose(wholeNumber(this.select.value));
    this.show();
  }

  /** The chosen player, while it has a view. */
  get player(): number | undefined {
    return this.chosen !== undefined && this.viewers.has(this.chosen) ? this.chosen : undefined;
  }

  labelOf(id: number): string {
    return this.labels.get(id) ?? labelOf({ id, name: "" });
  }

  choose(id: number | undefined): void {
    this.chosen = id;
    this.show();
    this.onChange();
  }

  offer(viewers: Person[]): void {
    this.viewers = new Map(viewers.map((person) => [person.id, labelOf(person)]));
    for (const [id, label] of this.viewers) this.labels.set(id, label);
    this.show();
  }

  private show(): void {
    const { chosen } = this;
    const isAbsent = chosen !== undefined && this.player === undefined;
    const ids = [...this.viewers.keys(), ...(isAbsent ? [chosen] : [])];
    const option = (id: number): [string, string] => [String(id), this.labelOf(id)];
    setOptions(this.select, [["", "The server"], ...ids.map(option)]);
    if (this.select.value !== String(chosen ?? "") || this.select.selectedIndex < 0)
      this.select.value = String(chosen ?? "");
    this.select.classList.toggle("chosen", chosen !== undefined);
    setText(
      byId("viewer-note"),
      isAbsent ? `${this.labelOf(chosen)} has no view now, so this is the server's.` : "",
    );
  }
}
