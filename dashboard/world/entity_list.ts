// A page of entities, with its filters, and the match-wide state that comes with it.
import type { Entity, EntityPage, Person } from "../answers.js";
import type { Query } from "../api.js";
import { byId, Pager, setOptions, setText, Table } from "../dom.js";
import { abridged, count, fieldText, labelOf, milliseconds } from "../format.js";
import { verdictOf } from "./reasons.js";
import { ValuesTable } from "./values.js";

/** As the viewer has it, if there is one. The rarest components say the most, and so come first. */
function summary({ components, sight }: Entity, counts: ReadonlyMap<string, number>): string {
  return Object.entries(components)
    .filter(([name]) => !sight?.withheld?.includes(name))
    .sort(([a], [b]) => (counts.get(a) ?? 0) - (counts.get(b) ?? 0))
    .map(([name, value]) => [name, abridged(fieldText(value), 48)])
    .map(([name, text]) => (text ? `${name}(${text})` : name))
    .join("  ");
}

function ageOf({ sight }: Entity): string {
  if (sight?.age_ms !== undefined) return sight.age_ms === 0 ? "current" : milliseconds(sight.age_ms);
  return sight?.has_copy === false ? "no copy" : "–";
}

export class EntityList {
  /** The player to whose entities it keeps. */
  owner: number | undefined;
  private readonly component = byId("component") as HTMLSelectElement;
  private readonly seen = byId("seen") as HTMLSelectElement;
  private counts = new Map<string, number>();
  /** Each that has been seen stays in the filter, which would otherwise change under the pointer. */
  private readonly componentNames = new Set<string>();
  private readonly pager: Pager;
  private readonly table: Table<Entity>;
  private readonly state = new ValuesTable("state");

  constructor(refresh: () => void, onPick: (id: number) => void) {
    this.pager = new Pager("entity-pages", 10, refresh);
    this.table = new Table<Entity>(
      "entities",
      "No entities.",
      ({ id }) => id,
      [
        { title: "Id", className: "pick id", text: ({ id }) => String(id), click: ({ id }) => onPick(id) },
        { title: "Client id", className: "id live wide", text: ({ net_id }) => String(net_id ?? "–") },
        {
          title: "Why",
          className: "viewing",
          text: ({ sight }) => (sight ? verdictOf(sight).text : ""),
          state: ({ sight }) => (sight ? verdictOf(sight).state : ""),
          hint: ({ sight }) => sight?.text ?? "",
        },
        { title: "Age", className: "number age viewing live wide", text: ageOf },
        { title: "Components", className: "code clip", text: (entity) => summary(entity, this.counts) },
      ],
      ({ sight }) => (sight?.seen === false ? "dim" : ""),
    );
    this.component.onchange = this.seen.onchange = () => this.pager.turnTo(0);
    byId("owner").onclick = () => this.keepTo(undefined);
    byId("owner").hidden = true;
    this.show({ total: 0, counts: {}, entities: [], state: {} }, undefined);
    this.component.value = this.seen.value = "";
  }

  /** Lists only what this player owns, or everyone's again. */
  keepTo(owner: Person | undefined): void {
    this.owner = owner?.id;
    byId("owner").hidden = !owner;
    if (owner) setText(byId("owner"), `Owned by ${labelOf(owner)} ×`);
    this.pager.turnTo(0);
  }

  query(player: number | undefined): Query {
    const { offset, limit } = this.pager;
    const seen = (player !== undefined && this.seen.value) || undefined;
    return { offset, limit, player, seen, component: this.component.value || undefined, owner: this.owner };
  }

  show(page: EntityPage, chosen: number | undefined): void {
    const counts = (this.counts = new Map(Object.entries(page.counts)));
    byId("entity-list").classList.toggle("has-viewer", page.viewer !== undefined);
    this.table.show(page.entities, chosen);
    this.pager.show(page.total);
    this.state.show(page.state, page.cut);
    byId("state-card").hidden = Object.keys(page.state).length === 0;
    for (const name of counts.keys()) this.componentNames.add(name);
    const option = (name: string): [string, string] => [name, `${name} (${count(counts.get(name) ?? 0)})`];
    setOptions(this.component, [["", "All components"], ...[...this.componentNames].map(option)]);
  }
}
