// The entities that a client shows, and what happened to them since the game was last told.
import type { Name } from "../game.js";
import { BitReader, check } from "../protocol/bits.js";
import { readWhole, wholeBitsAtMost } from "../protocol/edits.js";
import { type Quantized, sameValue } from "../protocol/quantized.js";
import type { ComponentInfo } from "../protocol/schema.js";
import { SharedValues } from "../protocol/shared_values.js";
import { fromWords } from "../protocol/values.js";
import { Components, noComponents } from "./components.js";
import { Families } from "./families.js";
import { rising, streamedMark } from "./frame.js";
import type { Section } from "./pages.js";
import { Streams } from "./streams.js";

/** After `left_view` the entity may come back, under the same id. */
export type DespawnReason = "destroyed" | "left_view" | "reset";

/** One entity as the server had it at `tick`, except that a streamed component can trail. */
export interface Entity<Types> {
  readonly id: number;
  /** The newest tick at which the entity is known to have been as it is shown. */
  readonly tick: number;
  /** Its player, unless it has none or the game keeps owners secret. */
  readonly owner: number | undefined;
  /** Its parent's id, if it has one that is shown too. */
  readonly parent: number | undefined;
  /** The ids of those that are shown, in rising order. */
  readonly children: number[];
  has(component: Name<Types>): boolean;
  /**
   * A fresh copy of a component's value, in which a collection that is declared to hold over 1,000 B is shared
   * and frozen. A name that the server lacks throws.
   */
  get<Component extends Name<Types>>(component: Component): Types[Component] | undefined;
}

/** An entity that is also read by its components' indexes in `types`, which saves looking each name up. */
export interface Indexed {
  readonly types: readonly ComponentInfo[];
  indexOf(component: string): number;
  hasAt(index: number): boolean;
  getAt(index: number): unknown;
}

const matchStateId = 1;
/** The order of the Exp-Golomb code of the id that an entity's copy starts with. */
const copyIdOrder = 10;
const maxCopiedBits = 8 * 1200;
const noNumbers: readonly number[] = [];

export class ShownEntity implements Entity<Record<string, unknown>>, Indexed {
  /** With the marks of those that are streamed. It is replaced, and never changed. */
  components = noComponents;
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

  get parent(): number | undefined {
    return this.shown.families.parentOf(this.components);
  }

  get children(): number[] {
    return this.shown.families.childrenOf(this.id);
  }

  get types(): readonly ComponentInfo[] {
    return this.shown.types;
  }

  has(component: string): boolean {
    return this.hasAt(this.indexOf(component));
  }

  get(component: string): unknown {
    return this.getAt(this.indexOf(component));
  }

  indexOf(component: string): number {
    return this.shown.indexOf(component);
  }

  hasAt(index: number): boolean {
    return this.components.has(index);
  }

  getAt(index: number): unknown {
    const { shown } = this;
    const value = this.components.get(index);
    return value && fromWords(shown.types[index].root, value, shown.knows, shown.shared);
  }
}

/** The components whose values come in streams. */
function streamedIn({ numbers }: Components): readonly number[] {
  if (numbers.length === 0 || numbers[numbers.length - 1] < streamedMark) return noNumbers;
  return numbers.filter((number) => number >= streamedMark).map((mark) => mark - streamedMark);
}

/** The entities that a message names, as they were when it was sent. */
export type Copies = ReadonlyMap<number, ShownEntity>;

/** Looking up an entity that is not here, or is older, gives its copy, if there is one. Copies are not listed or counted. */
class Entities extends Map<number, ShownEntity> {
  copies?: Copies;

  held(id: number): ShownEntity | undefined {
    return super.get(id);
  }

  override get(id: number): ShownEntity | undefined {
    const held = this.held(id);
    const copy = this.copies?.get(id);
    return copy && (!held || held.tick < copy.tick) ? copy : held;
  }

  override has(id: number): boolean {
    return this.get(id) !== undefined;
  }
}

export interface Change {
  entity: ShownEntity;
  component: number;
  before?: Quantized;
  /** It came or went with its entity, so only its items are told of. */
  isOfSpawn?: boolean;
}

export interface News {
  despawns: [ShownEntity, DespawnReason][];
  spawns: Set<ShownEntity>;
  changes: Change[];
}

const noNews = (): News => ({ despawns: [], spawns: new Set(), changes: [] });

export class Shown {
  readonly knows = (id: number): boolean => this.entities.has(id);

  /** In the order in which they appeared. */
  readonly entities = new Entities();
  readonly state = new ShownEntity(matchStateId, this);
  readonly streams = new Streams();
  readonly families = new Families(this.knows);
  readonly shared = new SharedValues();
  types: readonly ComponentInfo[] = [];
  /** Everything shown is known to hold at this tick. */
  wholeTick = 0;
  /** Those that the last `show` brought up to date, shown or not. */
  updated: ShownEntity[] = [];

  /** Those that wait for their streamed components. */
  private readonly incomplete = new Map<number, ShownEntity>();
  private indexes?: Map<string, number>;
  private news = noNews();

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
      const components = Components.of();
      for (let index = -1, step; (step = bits.golomb()) !== 0;) {
        index += step;
        check(index < this.types.length, "a copy has an unknown component");
        const value = readWhole(this.types[index].root, bits);
        check(wholeBitsAtMost(this.types[index].root, value) <= maxCopiedBits, "a copy is too large");
        components.set(index, value);
      }
      // A copy lacks the large components, so it borrows them from the entity itself, if that is here.
      const held = this.lookUp(copy.id)?.components ?? noComponents;
      for (const index of streamedIn(held)) {
        const value = components.get(index) ?? held.get(index);
        if (value) components.set(index, value);
      }
      copy.components = components;
      copy.updatedAt = tick;
      copies.set(copy.id, copy);
      bits.align();
    }
    return copies;
  }

  /** Whether showing `section` would add an entity, or take a mark off one. */
  introduces({ page, part, common, secret }: Section, tick: number): boolean {
    return part.some((slot) => {
      const id = common.slots[slot]?.id;
      if (id === undefined || page.shownTicks[slot] > tick) return false;
      const held = this.lookUp(id);
      if (!held) return page.shownIds[slot] !== id;
      return streamedIn(held.components).some(
        (index) => ![common, secret].some((frame) => frame.slots[slot]?.components.has(streamedMark + index)),
      );
    });
  }

  /**
   * Shows the slots that have nothing newer and the values that streams gave the entities `streamed`, and then
   * removes the entities that the slots no longer list.
   */
  show(sections: readonly Section[], streamed: readonly number[], tick: number): void {
    const released: [number, DespawnReason][] = [];
    this.updated = [];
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
        if (before !== occupant.id) this.hold(occupant.id);
        const entity = this.lookUp(occupant.id);
        if (!entity || entity.updatedAt > tick) continue;
        entity.updatedAt = tick;
        this.update(entity, occupant.components, secret.slots[slot]?.components ?? noComponents);
      }
    }
    for (const id of streamed) this.showStreamed(id);
    for (const [id, reason] of released) {
      const entity = id === matchStateId ? undefined : this.lookUp(id);
      if (entity && (--entity.holders === 0 || reason === "destroyed")) this.drop(entity, reason);
    }
  }

  dropAll(): void {
    for (const entity of [...this.entities.values(), ...this.incomplete.values()]) this.drop(entity, "reset");
    // The match's state has no despawn, so its items are told of as removed.
    for (const component of this.state.components.numbers) {
      const before = this.state.components.get(component);
      this.news.changes.push({ entity: this.state, component, before, isOfSpawn: true });
    }
    this.replace(this.state, noComponents);
    this.state.updatedAt = this.wholeTick = 0;
  }

  /** Keeps the entities although their pages are forgotten, until `dropUnlisted`. */
  unlistAll(): void {
    for (const entity of this.incomplete.values()) this.drop(entity, "left_view");
    for (const entity of this.entities.values()) entity.holders = 0;
  }

  dropUnlisted(): void {
    for (const entity of this.entities.values()) if (entity.holders === 0) this.drop(entity, "left_view");
  }

  takeNews(): News {
    const { news } = this;
    this.news = noNews();
    return news;
  }

  private lookUp(id: number): ShownEntity | undefined {
    return id === matchStateId ? this.state : (this.entities.held(id) ?? this.incomplete.get(id));
  }

  private hold(id: number): void {
    if (id === matchStateId) return;
    const known = this.lookUp(id);
    const entity = known ?? new ShownEntity(id, this);
    entity.holders++;
    if (!known) this.incomplete.set(id, entity);
  }

  private update(entity: ShownEntity, common: Components, secret: Components): void {
    // Only a faulty server lists a component in both layers. The common one then counts.
    const listed =
      secret.numbers.length > 0 ? Components.of([...secret.entries(), ...common.entries()]) : common;
    this.streams.closeUnmarked(entity.id, entity.updatedAt, listed);
    this.assign(entity, listed);
  }

  private showStreamed(id: number): void {
    const entity = this.lookUp(id);
    if (!entity) return;
    const listed = entity.components
      .entries()
      .filter(([index]) => !entity.components.has(streamedMark + index));
    this.assign(entity, Components.of(listed));
  }

  /** Gives an entity what a page lists, with a value for each mark that has one. */
  private assign(entity: ShownEntity, listed: Components): void {
    const streamed = streamedIn(listed);
    let now = listed;
    if (streamed.length > 0) {
      now = listed.copy();
      for (const index of streamed) {
        const value = this.streams.valueOf(entity.id, index) ?? entity.components.get(index);
        if (value && !listed.has(index)) now.set(index, value);
      }
    }
    const isShown = !this.incomplete.has(entity.id);
    if (isShown && now !== entity.components) this.noteChanges(entity, now);
    this.replace(entity, now);
    this.updated.push(entity);
    if (isShown) return;
    for (const index of streamed) if (!now.has(index)) return;
    this.incomplete.delete(entity.id);
    this.entities.set(entity.id, entity);
    this.news.spawns.add(entity);
    for (const component of now.numbers) this.news.changes.push({ entity, component, isOfSpawn: true });
  }

  private replace(entity: ShownEntity, components: Components): void {
    this.families.move(entity.id, entity.components, components);
    entity.components = components;
  }

  private noteChanges(entity: ShownEntity, now: Components): void {
    const had = entity.components;
    const numbers = had.isLike(now) ? now.numbers : rising(new Set([...had.numbers, ...now.numbers]));
    for (const component of numbers) {
      const before = had.get(component);
      const after = now.get(component);
      if (component >= streamedMark || before === after) continue;
      if (!before || !after || !sameValue(this.types[component].root, before, after))
        this.news.changes.push({ entity, component, before });
    }
  }

  private drop(entity: ShownEntity, reason: DespawnReason): void {
    this.families.move(entity.id, entity.components, noComponents);
    if (this.incomplete.delete(entity.id)) return;
    this.entities.delete(entity.id);
    // One that came and went within a snapshot was never shown.
    if (!this.news.spawns.delete(entity)) this.news.despawns.push([entity, reason]);
  }
}
