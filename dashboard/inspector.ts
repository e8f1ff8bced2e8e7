// The entity inspector: a page of entities, the one that is followed, and the match-wide state.
import type { Api, Cut, Entity, EntityPage, Values } from "./api.js";
import { byId, Pager, setText, Table } from "./dom.js";
import { count, fieldText } from "./format.js";

interface Row {
  key: string;
  name: string;
  text: string;
}

function valuesTable(id: string, empty: string): Table<Row> {
  return new Table(id, empty, ({ key }) => key, [
    { title: "Component", className: "label", text: ({ name }) => name },
    { title: "Value", className: "code wrap", text: ({ text }) => text || "–" },
  ]);
}

/** A row for each value, and then one for each field that is not all there. */
function rowsOf(values: Values, cuts: readonly Cut[] = []): Row[] {
  return [
    ...Object.entries(values).map(([name, value]) => ({
      key: `value ${name}`,
      name,
      text: fieldText(value),
    })),
    ...cuts.map(({ path, shown, size, unit }) => ({
      key: `cut ${path}`,
      name: path,
      text: `Cut short: ${count(shown)} of ${count(size)} ${unit} are shown`,
    })),
  ];
}

function summary({ components, cut }: Entity): string {
  const parts = Object.entries(components).map(([name, value]) => [name, fieldText(value)]);
  return (
    (cut ? "(cut short)  " : "") + parts.map(([name, text]) => (text ? `${name}(${text})` : name)).join("  ")
  );
}

export interface Inspection {
  page: EntityPage;
  followed?: { id: number; entity?: Entity };
}

export class Inspector {
  private following: { id: number; generation?: number } | undefined;
  private readonly filter = byId("component") as HTMLSelectElement;
  private readonly pager: Pager;
  private readonly fields = valuesTable("entity", "Pick an entity in the list or on the map.");
  private readonly state = valuesTable("state", "");
  private readonly list = new Table<Entity>("entities", "No entities.", (entity) => entity.id, [
    {
      title: "Id",
      className: "pick id",
      text: (entity) => String(entity.id),
      click: ({ id }) => this.follow(id),
    },
    { title: "Components", className: "code clip", text: summary },
  ]);

  constructor(private readonly refresh: () => void) {
    this.pager = new Pager("entity-pages", 10, refresh);
    this.filter.replaceChildren(new Option("All entities", ""));
    this.filter.onchange = () => this.pager.turnTo(0);
    this.show({ page: { total: 0, counts: {}, entities: [], state: {} } });
    this.showFields("Entity", []);
  }

  get chosen(): number | undefined {
    return this.following?.id;
  }

  follow(id: number): void {
    this.following = { id };
    this.refresh();
  }

  async read(api: Api, path: string): Promise<Inspection> {
    const { offset, limit } = this.pager;
    const component = this.filter.value;
    const page = await api.get<EntityPage>(`${path}/entities`, {
      offset,
      limit,
      ...(component && { component }),
    });
    const id = this.chosen;
    if (id === undefined) return { page };
    const { entities } = await api.get<EntityPage>(`${path}/entities`, { id });
    return { page, followed: { id, entity: entities.at(0) } };
  }

  show({ page, followed }: Inspection): void {
    if (followed && followed.id === this.chosen) this.showFollowed(followed.id, followed.entity);
    this.list.show(page.entities, this.chosen);
    this.pager.show(page.total);
    this.state.show(rowsOf(page.state, page.cut));
    byId("state-part").hidden = Object.keys(page.state).length === 0;
    if (document.activeElement !== this.filter) this.showCounts(page.counts);
  }

  /** An id passes to another entity after a despawn, which the generation reveals. */
  private showFollowed(id: number, entity: Entity | undefined): void {
    const generation = this.following?.generation ?? entity?.generation;
    const alive = entity !== undefined && entity.generation === generation;
    this.following = alive ? { id, generation } : undefined;
    this.showFields(
      alive ? `Entity ${id}` : `Entity ${id} is gone`,
      alive ? rowsOf(entity.components, entity.cut) : [],
    );
  }

  private showFields(title: string, rows: Row[]): void {
    setText(byId("entity-title"), title);
    this.fields.show(rows);
  }

  private showCounts(counts: Record<string, number>): void {
    const options = new Map([...this.filter.options].slice(1).map((option) => [option.value, option]));
    const totals = new Map(Object.entries(counts));
    for (const name of new Set([...options.keys(), ...totals.keys()])) {
      const option = options.get(name) ?? this.filter.appendChild(new Option("", name));
      setText(option, `${name} (${count(totals.get(name) ?? 0)})`);
    }
  }
}
