// A client's copy of what the server lets it see. A snapshot is decoded whole before any of it is shown or
// stored, so a refused one changes nothing.
import { Emitter, callAlone } from "../events.js";
import type { AnyGame, Game, Name } from "../game.js";
import { Malformed, widen } from "../protocol/bits.js";
import { type Header, flags } from "../protocol/envelope.js";
import type { FieldPlace } from "../protocol/field_path.js";
import type { Quantized } from "../protocol/quantized.js";
import type { Field, Schema } from "../protocol/schema.js";
import { type Value, readField } from "../protocol/values.js";
import { type ItemChangeAt, type ItemPath, collectionAt, itemChanges } from "./items.js";
import { Pages } from "./pages.js";
import type { Piece } from "./streams.js";
import {
  type Change,
  type Copies,
  type DespawnReason,
  type Entity,
  type Indexed,
  Shown,
  type ShownEntity,
} from "./shown.js";

/** What became of a snapshot. Only a stored one is acknowledged. */
export type ApplyResult = "stored" | "late" | "no_baseline" | "malformed" | "desync";

export type EntityOf<G extends Game> = Entity<G["components"]>;

/** They fire when the whole snapshot is in place: despawns, spawns, then changes. */
export interface ReplicaEvents<G extends Game> {
  spawn: [entity: EntityOf<G>];
  /** A component changed, was added or was removed, after the spawn. */
  change: [entity: EntityOf<G>, component: Name<G["components"]>];
  /** The entity still has its last values. */
  despawn: [entity: EntityOf<G>, reason: DespawnReason];
  /** Match-wide state changed, or has its first value. */
  state: [name: Name<G["state"]>];
  /** Once in each epoch, when everything that was in view has arrived. */
  synced: [];
}

interface ItemWatcher {
  path: string;
  place?: FieldPlace;
  listener: (entity: never, change: never) => void;
}

export type ValuesOf<Types, Names> = { [Index in keyof Names]: Types[Names[Index] & keyof Types] };

const indexesOf = (entity: Indexed, names: string[]): number[] => names.map((name) => entity.indexOf(name));

/** The entity and those components' values, if it has them all. */
function rowOf(entity: Indexed, indexes: readonly number[]): unknown[] | undefined {
  for (const index of indexes) if (!entity.hasAt(index)) return undefined;
  const row = new Array<unknown>(1 + indexes.length);
  row[0] = entity;
  for (let rank = 0; rank < indexes.length; rank++) row[1 + rank] = entity.getAt(indexes[rank]);
  return row;
}

/** Entities to draw: the replica's own, or those of an `Interpolation`. */
export abstract class Scene<G extends Game, Events> extends Emitter<Events> {
  /** By id. */
  abstract readonly entities: ReadonlyMap<number, EntityOf<G>>;
  /** The match-wide state, read like an entity's components. */
  abstract readonly state: Entity<G["state"]>;

  /** Gives `[entity, ...values]` for each entity that has all of these components. */
  *each<Names extends Name<G["components"]>[]>(
    ...names: Names
  ): Generator<[EntityOf<G>, ...ValuesOf<G["components"], Names>]> {
    let types: Indexed["types"] | undefined;
    let indexes: number[] = [];
    for (const entity of this.entities.values() as Iterable<unknown> as Iterable<Indexed>) {
      if (entity.types !== types) [types, indexes] = [entity.types, indexesOf(entity, names)];
      const row = rowOf(entity, indexes);
      if (row) yield row as [EntityOf<G>, ...ValuesOf<G["components"], Names>];
    }
  }
}

export class Replica<G extends Game = AnyGame> extends Scene<G, ReplicaEvents<G>> {
  schema?: Schema;
  epoch = 0;
  /** The newest tick of this epoch that was stored. */
  tick = 0;
  synced = false;
  /** Snapshots by their result, and the stored ones that carried a checksum. */
  readonly stats = { stored: 0, late: 0, no_baseline: 0, malformed: 0, desync: 0, verified: 0 };

  private readonly shown = new Shown();
  private watchers: readonly ItemWatcher[] = [];
  private pages?: Pages;
  private phase: "before_first_epoch" | "following" | "awaiting_next_epoch" = "before_first_epoch";
  private reconciling = false;

  get entities(): ReadonlyMap<number, EntityOf<G>> {
    return this.shown.entities as ReadonlyMap<number, EntityOf<G>>;
  }

  get state(): Entity<G["state"]> {
    return this.shown.state as Entity<G["state"]>;
  }

  /** While a message is handled: what `entities.get` and `entities.has` fall back on. */
  get copies(): Copies | undefined {
    return this.shown.entities.copies;
  }

  set copies(copies: Copies | undefined) {
    this.shown.entities.copies = copies;
  }

  /** Decodes the copies that follow a message of that tick. Throws `Malformed`. */
  readCopies(bytes: Uint8Array, tick: number): Copies {
    return this.shown.readCopies(bytes, tick);
  }

  /**
   * For each item of a collection such as "bag.items" that is added, removed or changed, after `change`. The items
   * that an entity or component comes with count as added. Returns a function that unsubscribes. A path that the
   * server lacks throws, or ends a later join.
   */
  onItem<Path extends ItemPath<G["components"] & G["state"]>>(
    path: Path,
    listener: (entity: EntityOf<G>, change: ItemChangeAt<G["components"] & G["state"], Path>) => void,
  ): () => void {
    const watcher = { path, listener, place: this.schema && collectionAt(this.schema, path) };
    this.watchers = [...this.watchers, watcher];
    return () => {
      this.watchers = this.watchers.filter((other) => other !== watcher);
    };
  }

  /** Empties the replica and starts on a server's schema and epochs. Throws a `TypeError` if it lacks a path of `onItem`. */
  setSchema(schema: Schema): void {
    this.clear();
    for (const watcher of this.watchers) watcher.place = collectionAt(schema, watcher.path);
    this.phase = "before_first_epoch";
    this.schema = schema;
    this.pages = new Pages(schema);
    this.shown.start(schema.components);
  }

  /** Despawns everything. Only a newer epoch fills it again. */
  clear(): void {
    if (this.phase === "following") this.phase = "awaiting_next_epoch";
    this.reconciling = false;
    this.forgetPages();
    this.shown.dropAll();
    this.notify();
  }

  /** Around a resume: the next epoch keeps the entities that it still has, and the rest then leave view. */
  reconcileNextEpoch(): void {
    this.reconciling = true;
  }

  /** Decodes a snapshot's pages. Unless they are stored nothing changes, but a newer epoch empties the replica. */
  apply(header: Pick<Header, "epoch" | "tick" | "flags">, body: Uint8Array): ApplyResult {
    let result: ApplyResult = "malformed";
    // A game may poll as soon as it has an answer, whose copies must not pass for entities that are here.
    this.copies = undefined;
    try {
      result = this.store(header, body);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
    }
    this.stats[result]++;
    const nowSynced = result === "stored" && !this.synced && (header.flags & flags.synced) !== 0;
    if (nowSynced) {
      this.synced = true;
      this.shown.dropUnlisted();
    }
    this.notify();
    if (nowSynced) this.emit("synced");
    return result;
  }

  private forgetPages(): void {
    this.pages?.clear();
    this.shown.streams.clear();
    this.tick = 0;
    this.synced = false;
  }

  /** False for an older epoch. */
  private follow(wireEpoch: number): boolean {
    const isFirst = this.phase === "before_first_epoch";
    const named = isFirst ? wireEpoch : widen(wireEpoch, 16, this.epoch);
    if (!isFirst && named <= this.epoch) return named === this.epoch;
    this.epoch = named;
    this.phase = "following";
    this.forgetPages();
    if (this.reconciling) this.shown.unlistAll();
    else this.shown.dropAll();
    this.reconciling = false;
    return true;
  }

  private store(header: Pick<Header, "epoch" | "tick" | "flags">, body: Uint8Array): ApplyResult {
    if (!this.pages) return "no_baseline";
    if (!this.follow(header.epoch)) return "late";
    if (this.phase !== "following") return "no_baseline";

    const tick = this.tick === 0 ? header.tick : widen(header.tick, 32, this.tick);
    if (tick < this.pages.oldestSafeTick) return "late";
    const decoded = this.pages.decode(body, tick);
    if (decoded === "desync") this.phase = "awaiting_next_epoch";
    if (typeof decoded === "string") return decoded;
    const { sections, pieces } = decoded;
    if (tick < this.tick) {
      // An entity can move between pages, so one that only a late snapshot lists may have been destroyed since.
      if (sections.some((section) => this.shown.introduces(section, tick))) return "late";
      if (pieces.some((piece) => this.shown.streams.opens(piece))) return "late";
    }
    const streamed = this.takePieces(pieces, tick);
    if (!streamed) return "desync";

    this.shown.show(sections, streamed, tick);
    for (const section of sections) section.page.store(tick, section);
    this.tick = Math.max(this.tick, tick);
    if (header.flags & flags.whole) this.shown.wholeTick = Math.max(this.shown.wholeTick, tick);
    if (sections.some((section) => section.verified)) this.stats.verified++;
    this.pages.trimIfDue(this.tick);
    return "stored";
  }

  /** The entities that they give a new value, or nothing if a stream can go no further. */
  private takePieces(pieces: readonly Piece[], tick: number): number[] | undefined {
    try {
      return pieces.flatMap((piece) => this.shown.streams.take(piece, tick, this.shown.types) ?? []);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.phase = "awaiting_next_epoch";
      return undefined;
    }
  }

  private notify(): void {
    const { state, entities, types } = this.shown;
    const { despawns, spawns, changes } = this.shown.takeNews();
    const isShown = (entity: ShownEntity): boolean => entity === state || entities.get(entity.id) === entity;
    for (const [entity, reason] of despawns) this.emit("despawn", entity as EntityOf<G>, reason);
    for (const entity of spawns) if (isShown(entity)) this.emit("spawn", entity as EntityOf<G>);
    const compared = new Set<string>();
    for (const change of changes) {
      const { entity, component, isOfSpawn } = change;
      const isHeard = entity === state || this.watchers.length > 0 || this.hasListeners("change");
      if (!isHeard || !isShown(entity)) continue;
      if (!isOfSpawn && entity === state) this.emit("state", types[component].name as Name<G["state"]>);
      else if (!isOfSpawn)
        this.emit("change", entity as EntityOf<G>, types[component].name as Name<G["components"]>);
      if (!this.watchers.some(({ place }) => place?.component === component)) continue;
      // A component that changed twice within the snapshot has its items compared once, with what it had first.
      const key = `${entity.id} ${component}`;
      if (!compared.has(key)) this.tellItems(change);
      compared.add(key);
    }
  }

  private tellItems({ entity, component, before }: Change): void {
    // A reference keeps its id while its entity is absent, since no event would tell of its arrival.
    const read = (field: Field, value: Quantized): Value =>
      readField(field, value, () => true, this.shown.shared);
    const after = entity.components.get(component);
    for (const { place, listener } of this.watchers) {
      if (place?.component !== component) continue;
      for (const change of itemChanges(place, [before, after], read)) callAlone(listener, [entity, change]);
    }
  }
}
