// The entity that is followed: its values, its ids, and why the viewer does or does not have it.
import type { Entity, Sight } from "../answers.js";
import type { Query } from "../api.js";
import { byId, setBadge, setText } from "../dom.js";
import { counted, milliseconds } from "../format.js";
import { wholeNumber } from "../place.js";
import { verdictOf } from "./reasons.js";
import { ValuesTable } from "./values.js";

/** An id passes to another entity after a despawn, which the generation reveals. */
export interface Wanted {
  by: "id" | "net_id";
  number: number;
  generation?: number;
}

const largestId = 2 ** 32 - 1;

function copyText({ age_ms, age_ticks, has_copy }: Sight): string {
  if (age_ms === undefined || age_ticks === undefined) return has_copy === false ? "no copy yet" : "";
  return age_ticks === 0
    ? "copy is current"
    : `copy is ${milliseconds(age_ms)} old (${counted(age_ticks, "tick")})`;
}

export class EntityCard {
  wanted: Wanted | undefined;
  /** The id of the wanted entity, while it is there. */
  present: number | undefined;
  private readonly values = new ValuesTable("entity");

  /** `absent` is said of an entity that was there at another time. */
  constructor(
    private readonly absent: string,
    private readonly refresh: () => void,
  ) {
    const [by, number] = [byId("find-by") as HTMLSelectElement, byId("find-entity") as HTMLInputElement];
    by.value = "id";
    number.value = "";
    byId("entity-finder").onsubmit = (event) => {
      event.preventDefault();
      const id = wholeNumber(number.value.trim());
      if (id === undefined) this.clear("An id is a whole number.");
      else this.follow(id, by.value as Wanted["by"]);
    };
    this.showNote("Pick an entity on the map or in the list, or a player.");
  }

  get query(): Query | undefined {
    return this.wanted && { [this.wanted.by]: this.wanted.number };
  }

  follow(number: number, by: Wanted["by"] = "id"): void {
    if (number > largestId) return this.clear(`No entity has the id ${number}.`);
    this.wanted = { by, number };
    this.refresh();
  }

  clear(note: string): void {
    this.wanted = undefined;
    this.showNote(note);
    this.refresh();
  }

  /** Shows the answer about `asked`, unless another entity is wanted by now. `viewer` is that player's label. */
  show(asked: Wanted, entity: Entity | undefined, viewer: string): void {
    if (asked !== this.wanted) return;
    const { by, number, generation = entity?.generation } = asked;
    if (!entity || entity.generation !== generation) {
      const never = `No entity has the ${by === "id" ? "id" : "client id"} ${number}.`;
      return this.showNote(generation === undefined ? never : `Entity ${number} ${this.absent}.`);
    }
    const isNew = asked.generation === undefined;
    Object.assign(asked, { by: "id", number: entity.id, generation });
    this.showEntity(entity, viewer);
    if (isNew) byId("entity-card").scrollIntoView({ block: "nearest" });
  }

  private showEntity({ id, net_id, parent, components, cut, sight }: Entity, viewer: string): void {
    this.present = id;
    byId("entity-body").hidden = false;
    setText(byId("entity-note"), "");
    setText(byId("entity-title"), `Entity ${id}`);
    setText(byId("net-id"), net_id === null ? "no client id" : `client id ${net_id}`);
    setText(byId("copy-age"), sight ? copyText(sight) : "");
    this.link("entity-parent", "parent", parent ?? undefined);
    this.values.show(components, cut, sight);
    byId("sight").hidden = !sight;
    if (!sight) return;
    const { text, state } = verdictOf(sight);
    setText(byId("sight-who"), `${viewer} ${sight.seen ? "sees" : "does not see"} it:`);
    setBadge(byId("sight-reason"), text, state);
    setText(byId("sight-text"), sight.text);
    this.link("sight-parent", "Go to the hidden entity", sight.parent);
  }

  private link(id: string, text: string, entity: number | undefined): void {
    const button = byId(id);
    button.hidden = entity === undefined;
    if (entity === undefined) return;
    setText(button, `${text} ${entity}`);
    button.onclick = () => this.follow(entity);
  }

  private showNote(note: string): void {
    this.present = undefined;
    byId("entity-body").hidden = true;
    setText(byId("entity-title"), "Entity");
    setText(byId("entity-note"), note);
  }
}
