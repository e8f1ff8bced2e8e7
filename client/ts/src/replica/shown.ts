// The entities that a client shows, and what happened to them since the game was last told.
import type { Name } from "../game.js";
import { BitReader, check } from "../protocol/bits.js";
import { sameWords, unpack } from "../protocol/packing.js";
import type { ComponentInfo } from "../protocol/schema.js";
import { fromWords } from "../protocol/values.js";
import type { Components } from "./frame.js";
import type { Section } from "./pages.js";

/** After `left_view` the entity may come back, under the same id. */
export type DespawnReason = "destroyed" | "left_view" | "reset";

/** One entity, whole, as the server had it at `tick`. */
export interface Entity<Types> {
  readonly id: number;
  /** The newest tick at which the entity is known to have been as it is shown. */
  readonly tick: number;
  /** Its player, unless it has none or the game keeps owners secret. */
  readonly owner: number | undefined;
  has(component: Name<Types>): boolean;
  /** A fresh copy of a component's value. A name that the server lacks throws. */
  get<Component extends Name<Types>>(component: Component): Types[Component] | undefined;
}

const matchStateId = 1;
/** The order of the Exp-Golomb code of the id that an entity's copy starts with. */
const copyIdOrder = 10;

export class ShownEntity implements Entity<Record<string, unknown>> {
  components: Components = [];
  updatedAt = 0;
  /** The pages that list it: two while it moves from one to another. */
  holders = 0;

  constructor(
    readonly id: number,
    readonly shown: Shown,
  ) {}

  get tick(): number {
    return this.holders > 0 ? Math.max(this.updatedAt, this.shown.wholeTick) : this.updatedAt;
  }

  get owner(): number | undefined {
    return (this.get("owner") as { player: number } | undefined)?.player || undefined;
  }

  has(component: string): boolean {
    return this.components[this.shown.indexOf(component)] !== undefined;
  }

  get(component: string): unknown {
    const index = this.shown.indexOf(component);
    const words = this.components[index];
    return words && fromWords(this.shown.types[index].root, words, this.shown.knows);
  }
}

/** The entities that a message names, as they were when it was sent. */
export type Copies = ReadonlyMap<number, ShownEntity>;

/** Looking up an entity that is not here, or is older, gives its copy, if there is one. Copies are not listed or counted. */
class Entities extends Map<number, ShownEntity> {
  copies?: Copies;

  override get(id: number): ShownEntity | undefined {
    const held = super.get(id);
    const copy = this.copies?.get(id);
    return copy && (!held || held.tick < copy.tick) ? copy : held;
  }

  override has(id: number): boolean {
    return this.get(id) !== undefined;
  }
}

export interface News {
  despawns: [ShownEntity, DespawnReason][];
  spawns: ShownEntity[];
  changes: [ShownEntity, ComponentInfo][];
}

export class Shown {
  readonly entities = new Entities();
  readonly state = new ShownEntity(matchStateId, this);
  types: readonly ComponentInfo[] = [];
  /** Everything shown is known to hold at this tick. */
  wholeTick = 0;

  private indexes?: Map<string, number>;
  private news: News = { despawns: [], spawns: [], changes: [] };

  readonly knows = (id: number): boolean => this.entities.has(id);

  start(types: readonly ComponentInfo[]): void {
    this.types = types;
    this.indexes = new Map(types.map(({ name }, index) => [name, index]));
  }

  /** Before there is a schema, no entity has any component. */
  indexOf(component: string): number {
    const index = this.indexes ? this.indexes.get(component) : -1;
    if (index === undefined) throw new TypeError(`the server replicates no component "${component}"`);
    return index;
  }

  /** Decodes the copies that follow a message of that tick. Throws `Malformed`. */
  readCopies(bytes: Uint8Array, tick: number): Copies {
    const copies = new Map<number, ShownEntity>();
    for (let bits = new BitReader(bytes), last = matchStateId; !bits.atEnd;) {
      const copy = new ShownEntity(bits.golomb(copyIdOrder), this);
      check(copy.id > last, "copies are out of order");
      last = copy.id;
      const components: Uint32Array[] = [];
      for (let index = -1, step; (step = bits.golomb()) !== 0;) {
        index += step;
        check(index < this.types.length, "a copy has an unknown component");
        components[index] = unpack(this.types[index].root, bits);
      }
      copy.components = components;
      copy.updatedAt = tick;
      copies.set(copy.id, copy);
      bits.align();
    }
    return copies;
  }

  /** Whether showing `section` would add an entity. */
  introduces({ page, part, common }: Section, tick: number): boolean {
    return part.some((slot) => {
      const id = common.slots[slot]?.id;
      return (
        id !== undefined && page.shownTicks[slot] <= tick && page.shownIds[slot] !== id && !this.knows(id)
      );
    });
  }

  /** Shows the slots that have nothing newer, and then removes the entities that they no longer list. */
  show(sections: readonly Section[], tick: number): void {
    const released: [number, DespawnReason][] = [];
    for (const { page, part, common, secret } of sections) {
      for (const slot of part) {
        if (page.shownTicks[slot] > tick) continue;
        const occupant = common.slots[slot];
        const before = page.shownIds[slot];
        page.shownTicks[slot] = tick;
        page.shownIds[slot] = occupant?.id ?? 0;
        if (before !== 0 && before !== occupant?.id) {
          released.push([before, common.left.has(slot) ? "left_view" : "destroyed"]);
        }
        if (!occupant) continue;
        const spawned = before !== occupant.id && this.hold(occupant.id);
        const entity = occupant.id === matchStateId ? this.state : this.entities.get(occupant.id);
        if (!entity || entity.updatedAt > tick) continue;
        entity.updatedAt = tick;
        this.update(entity, occupant.components, secret.slots[slot]?.components, !spawned);
      }
    }
    for (const [id, reason] of released) {
      const entity = this.entities.get(id);
      if (entity && (--entity.holders === 0 || reason === "destroyed")) this.drop(entity, reason);
    }
  }

  dropAll(): void {
    for (const entity of this.entities.values()) this.drop(entity, "reset");
    this.state.components = [];
    this.state.updatedAt = this.wholeTick = 0;
  }

  /** Keeps the entities although their pages are forgotten, until `dropUnlisted`. */
  unlistAll(): void {
    for (const entity of this.entities.values()) entity.holders = 0;
  }

  dropUnlisted(): void {
    for (const entity of this.entities.values()) if (entity.holders === 0) this.drop(entity, "left_view");
  }

  takeNews(): News {
    const { news } = this;
    this.news = { despawns: [], spawns: [], changes: [] };
    return news;
  }

  /** True if the entity is new. */
  private hold(id: number): boolean {
    if (id === matchStateId) return false;
    const known = this.entities.get(id);
    const entity = known ?? new ShownEntity(id, this);
    entity.holders++;
    if (known) return false;
    this.entities.set(id, entity);
    this.news.spawns.push(entity);
    return true;
  }

  private update(
    entity: ShownEntity,
    common: Components,
    secret: Components | undefined,
    report: boolean,
  ): void {
    const before = entity.components;
    entity.components = secret ? this.types.map((_, index) => secret[index] ?? common[index]) : common;
    if (!report || entity.components === before) return;
    this.types.forEach((type, index) => {
      if (!sameWords(before[index], entity.components[index])) this.news.changes.push([entity, type]);
    });
  }

  private drop(entity: ShownEntity, reason: DespawnReason): void {
    this.entities.delete(entity.id);
    // One that came and went within a snapshot was never shown.
    if (!this.news.spawns.includes(entity)) this.news.despawns.push([entity, reason]);
  }
}
