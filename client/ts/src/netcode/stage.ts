// The entities as one predicted step sees them: the working states of the cast, and the replica for all else.
import type { AnyGame, Game, Name } from "../game.js";
import type { TypeInfo } from "../protocol/schema.js";
import { type Struct, fromWords, toWords } from "../protocol/values.js";
import type { Replica, ValuesOf } from "../replica/replica.js";
import type { ShownEntity } from "../replica/shown.js";
import type { Actor, State, StateLayout } from "./cast.js";
import type { Attachment, Pose, PoseFields } from "./pose.js";
import { compose, deepestNesting, isSamePoint, origin, relative } from "./pose.js";

/** One tick of prediction. */
export interface PredictionStep {
  /** The input's. */
  readonly number: number;
  /** The server's tick that will apply that input. */
  readonly tick: number;
  /** The timestep in seconds, equal to the server's. */
  readonly delta: number;
  /** False exactly once for each input: play effects only then. */
  readonly replaying: boolean;
  /**
   * Says that the server will spawn an entity for this player with `key` in its `spawnKey` field. Call it in
   * replays too. It is true when the key is new: show a stand-in then, until `spawnSettled`.
   */
  readonly spawn: (key: number) => boolean;
}

/** What all steps of one match share. */
export interface Setting {
  replica: Replica;
  layout: StateLayout;
  inputType: TypeInfo;
  actors: ReadonlyMap<number, Actor>;
  tickOffset: number;
  hasReadTick: boolean;
  /** So what was predicted may not hold after the next snapshot. */
  hasReadReplica: boolean;
}

/** The last input that was shared for an entity, with defaults for the rest. */
export function sharedInputOf(entity: ShownEntity | undefined, type: TypeInfo): Struct {
  const index = entity?.types.findIndex(({ name }) => name === `(shared ${type.name})`) ?? -1;
  const shared = Object.entries((index < 0 ? undefined : entity?.getAt(index)) ?? {});
  const known = shared.filter(([name]) => type.root.children.some((child) => child.name === name));
  return fromWords(type.root, toWords(type, Object.fromEntries(known)));
}

/** First those without an owner, and then by player. */
export const byOwner = (one: Pick<Actor, "id"> & { owner?: number }, other: typeof one): number =>
  (one.owner ?? 0) - (other.owner ?? 0) || one.id - other.id;

type Row<G extends Game, Names extends unknown[]> = [id: number, ...ValuesOf<G["components"], Names>];

/** Change the values of predicted entities in place. All others are as the newest snapshot has them. */
export class Stage<G extends Game = AnyGame> implements PredictionStep {
  readonly number: number;
  readonly delta: number;
  readonly replaying: boolean;
  readonly spawn: (key: number) => boolean;
  /** Where each rider was last carried to. What has moved it since then is its own motion. */
  private readonly carried = new Map<number, Pose>();

  constructor(
    private readonly setting: Setting,
    private readonly working: ReadonlyMap<number, State>,
    private readonly ownInput: Struct,
    step: Omit<PredictionStep, "tick">,
  ) {
    ({ number: this.number, delta: this.delta, replaying: this.replaying, spawn: this.spawn } = step);
  }

  get tick(): number {
    this.setting.hasReadTick = true;
    return this.number + this.setting.tickOffset;
  }

  predicts(id: number): boolean {
    return this.working.has(id);
  }

  /** Gives `[id, ...values]` for each predicted entity that has them all: those without an owner, then by player. */
  each<Names extends Name<G["components"]>[]>(...names: Names): Generator<Row<G, Names>> {
    return this.rowsOf(this.working.keys(), names);
  }

  /** The same for all that the client sees. */
  seen<Names extends Name<G["components"]>[]>(...names: Names): Generator<Row<G, Names>> {
    this.setting.hasReadReplica = true;
    const indexes = names.map((name) => this.indexOf(name));
    const found = [...this.entities.values()].filter((entity) =>
      indexes.every((index) => entity.hasAt(index)),
    );
    const ids = found.sort(byOwner).map(({ id }) => id);
    return this.rowsOf(ids, names);
  }

  get<Component extends Name<G["components"]>>(
    id: number,
    name: Component,
  ): G["components"][Component] | undefined {
    const { layout } = this.setting;
    const component = this.indexOf(name);
    const value = this.stored(id, component);
    // It is not predicted, but what it rides on may be.
    if (
      value &&
      layout.parts[layout.position]?.component === component &&
      !this.predicts(id) &&
      this.baseOf(id)
    )
      this.fields.write(this.poseOf(id) as Pose, value);
    return value as G["components"][Component] | undefined;
  }

  /** Match-wide state. */
  state<Type extends Name<G["state"]>>(name: Type): G["state"][Type] | undefined {
    this.setting.hasReadReplica = true;
    return this.setting.replica.state.get(name) as G["state"][Type] | undefined;
  }

  /** For the player's own entities, this tick's. For others, the last that was shared, or else the default. */
  input(id: number): Readonly<G["input"]> {
    const actor = this.setting.actors.get(id);
    if (actor) return (actor.own ? this.ownInput : actor.input) as G["input"];
    this.setting.hasReadReplica = true;
    const entity = this.entities.get(id);
    if (entity && this.setting.layout.isOwn(entity)) return this.ownInput as G["input"];
    return sharedInputOf(entity, this.setting.inputType) as G["input"];
  }

  /**
   * From now on `base` carries `rider`: from where it is, or else from `local`. A null base lets go. False, with
   * nothing changed, if the rider is not predicted, if either has no position, or if the base stands on the rider.
   */
  attach(rider: number, base: number | null | undefined, local?: Partial<Pose>): boolean {
    const { fields } = this;
    if (this.setting.layout.position < 0) throw new TypeError("to attach, predict the position in a group");
    if (!this.predicts(rider) || !this.stored(rider, fields.component)) return false;
    const held = this.attachmentOf(rider);
    if (!held) throw new TypeError("an entity that is attached must be spawned with an attachment");
    base ??= null;
    if (held.base === base && !(base && local)) return true;
    if (!this.isFirm(rider, base)) return false;
    const below = base === null ? undefined : this.poseOf(base);
    if (base !== null && !below) return false;

    const pose = this.poseOf(rider) as Pose;
    const offset = below && fields.flattened(local ? { ...origin(), ...local } : relative(below, pose));
    Object.assign(held, { base }, offset ?? origin());
    this.carried.delete(rider);
    this.poseOf(rider);
    return true;
  }

  detach(rider: number): void {
    this.attach(rider, null);
  }

  baseOf(id: number): number | null {
    return this.attachmentOf(id)?.base ?? null;
  }

  /** In the world, once it has been carried. */
  poseOf(id: number): Pose | undefined {
    const { fields } = this;
    const position = this.stored(id, fields.component);
    if (!position) return undefined;
    const pose = fields.read(position);
    const held = this.attachmentOf(id);
    const below = held?.base && this.isFirm(id, held.base) ? this.poseOf(held.base) : undefined;
    if (!held || !below) return pose;
    if (!this.predicts(id) || this.setting.layout.position < 0) return compose(below, held);

    // Only what has changed is taken over, so that rounding never moves a rider that stands still.
    const last = this.carried.get(id) ?? pose;
    const turns = !isSamePoint(pose.facing, last.facing) || pose.facing.w !== last.facing.w;
    if (turns || !isSamePoint(pose.at, last.at)) {
      const moved = compose(fields.flattened(held), relative(last, pose));
      held.at = moved.at;
      if (turns) held.facing = moved.facing;
    }
    fields.write(compose(below, held), position);
    this.carried.set(id, fields.read(position));
    return fields.read(position);
  }

  /** Moves each rider by what its base has moved. That is also done before and after the step. */
  carry(): void {
    if (this.setting.layout.position < 0) return;
    for (const id of this.working.keys()) if (this.baseOf(id)) this.poseOf(id);
  }

  private get entities(): ReadonlyMap<number, ShownEntity> {
    return this.setting.replica.entities as ReadonlyMap<number, ShownEntity>;
  }

  private get fields(): PoseFields {
    if (!this.setting.layout.pose) throw new TypeError("the server has not called declareStage");
    return this.setting.layout.pose;
  }

  private indexOf(name: string): number {
    return (this.setting.replica.state as ShownEntity).indexOf(name);
  }

  private stored(id: number, component: number): Struct | undefined {
    const state = this.working.get(id);
    const part = state ? this.setting.layout.partOf(component) : -1;
    if (part >= 0) return state?.[part];
    this.setting.hasReadReplica = true;
    return this.entities.get(id)?.getAt(component) as Struct | undefined;
  }

  private attachmentOf(id: number): Attachment | undefined {
    return this.stored(id, this.fields.attachment) as Attachment | undefined;
  }

  private isFirm(rider: number, base: number | null): boolean {
    for (let depth = 0; base !== null; base = this.baseOf(base))
      if (base === rider || ++depth > deepestNesting) return false;
    return true;
  }

  private *rowsOf<Names extends Name<G["components"]>[]>(
    ids: Iterable<number>,
    names: Names,
  ): Generator<Row<G, Names>> {
    for (const id of ids) {
      const values = names.map((name) => this.get(id, name));
      if (values.every((value) => value !== undefined)) yield [id, ...values] as Row<G, Names>;
    }
  }
}
