// Keeps each recent input with the states that it led to, and replays them when a snapshot disagrees.
import type { Client } from "../client.js";
import { Emitter } from "../events.js";
import type { Game } from "../game.js";
import type { Session } from "../protocol/control.js";
import type { Struct } from "../protocol/values.js";
import type { Replica } from "../replica/replica.js";
import type { DespawnReason, ShownEntity } from "../replica/shown.js";
import type { SnapshotInfo } from "../session/options.js";
import { Place, difference } from "./blend.js";
import { type Actor, type State, StateLayout, refine } from "./cast.js";
import { type Setting, Stage, byOwner, sharedInputOf } from "./stage.js";
import { VisibleError } from "./visible_error.js";

/** Fields are named by path, such as "motion.life". One that the server lacks throws at join. */
export interface PredictionOptions<State> {
  /** Floats that are this close to the server's take its values without a correction: 0.001 by default. */
  tolerance?: number;
  /** A visible error falls to 37% in this time: 100 by default. */
  smoothingMs?: number;
  /** A number that is corrected by more is not smoothed: 5 by default. */
  snapDistance?: number;
  /** Predicted fields: when one changes, nothing slides. */
  teleports?: string[];
  /** Whether to show, between ticks, part of a trial step with the input that is held. True by default. */
  lookAhead?: boolean;
  /** The integer field by which the server's entities match `spawn`. */
  spawnKey?: string;
  /** The match types that the step function is for. By default, all. */
  matches?: string[];
  /** Predicts only in matches that take the input of this name. By default, in all. */
  input?: string;
  /** For whatever else the step changes, such as a physics body. `restore` then makes it agree with `state`. */
  outside?: { save(): unknown; restore(saved: unknown, state: State): void };
}

export interface Correction {
  /** Of the snapshot. */
  tick: number;
  /** Inputs. */
  replayed: number;
  /** How far the first component's floats moved, at the newest input. */
  distance: number;
  /** Whether a field among `teleports` changed. */
  teleported: boolean;
  /** Which was wrong. Of several, the player's own comes first. */
  entity: number;
}

export interface PredictionEvents {
  correction: [correction: Correction];
  /** Once for each predicted spawn: with the server's entity, or without one when it is withdrawn. */
  spawnSettled: [key: number, entity: number | undefined];
}

/** What one snapshot has shown. */
export interface Verdict {
  snapshot: SnapshotInfo;
  replayFrom: number;
  wrong?: Actor;
  compared: boolean;
  heard: boolean;
}

/** Each actor's state, in the order of a step. */
export type Working = Map<number, State>;

const keptInputs = 256;
/** A spawn may come in a later packet than the state that caused it, so it is awaited for a quarter second. */
const spawnWaitsPerSecond = 4;
/** An entity whose state is more ticks behind its snapshot is taken to have rested until then. */
const mostTicksBehind = 16;

/** `Given` is what the game's `restore` gets. */
export abstract class Reconciler<G extends Game, Given> extends Emitter<PredictionEvents> {
  /** `snapshots` counts those that were compared with a prediction. */
  readonly stats = { snapshots: 0, corrections: 0, spawnsMatched: 0, spawnsWithdrawn: 0 };

  protected readonly actors = new Map<number, Actor>();
  /** Those that are not gone, in the order of a step. */
  protected cast: Actor[] = [];
  /** Nothing unless it is in a match that it can predict. */
  protected setting?: Setting;
  protected newest = 0;
  /** In the match's time. */
  protected lastPoll = 0;

  private spawnKey?: Place;
  private readonly moments = new Map<number, { input?: Struct; saved?: unknown }>();
  /** By the newest snapshot. */
  private applied = 0;
  /** The trial step: the input that was held, and where that led. */
  private trial?: { held: Struct; to: Working };
  /** The input that expects each spawn. */
  private readonly spawns = new Map<number, number>();

  protected constructor(
    protected readonly client: Client<G>,
    protected readonly names: readonly string[],
    step: unknown,
    private readonly options: PredictionOptions<Given>,
    private readonly isGroup: boolean,
  ) {
    super();
    const { smoothingMs = 0, snapDistance = 0, tolerance = 0, outside } = options;
    if (names.length === 0 || typeof step !== "function")
      throw new TypeError("prediction needs a component and a step function");
    if (outside && (typeof outside.save !== "function" || typeof outside.restore !== "function"))
      throw new TypeError("prediction needs both save and restore, or neither");
    if (!(smoothingMs >= 0 && snapDistance >= 0 && tolerance >= 0))
      throw new RangeError("smoothingMs, snapDistance and tolerance must be 0 or more");
    client.requestPrediction();
    client.on("joined", (session) => this.joined(session));
    client.on("input", (number, input) => this.inputTaken(number, input as Struct));
    client.on("snapshot", (snapshot) => this.compare(snapshot));
    client.replica.on("spawn", (entity) => this.spawned(entity as ShownEntity));
    client.replica.on("despawn", ({ id }, reason) => this.despawned(id, reason));
  }

  /** Calls `hear` for each entity that is to be predicted. */
  protected abstract choose(layout: StateLayout, verdict: Verdict): void;
  protected abstract step(stage: Stage<G>, working: Working): void;
  protected abstract given(stage: Stage<G>, working: Working): Given;

  protected get seen(): ReadonlyMap<number, ShownEntity> {
    return this.client.replica.entities as ReadonlyMap<number, ShownEntity>;
  }

  protected joined(session: Session): void {
    const { schema, replica } = this.client;
    const { matches = [], input = "", teleports = [], spawnKey } = this.options;
    const inputType = session.input === undefined ? undefined : schema?.inputs[session.input];
    this.release(() => true, session.reconcile && inputType === this.setting?.inputType);
    this.moments.clear();
    this.newest = this.applied = 0;
    this.setting = undefined;
    if (!schema || !inputType || (matches.length > 0 && !matches.includes(session.match))) return;
    if (input !== "" && input !== inputType.name) return;
    const layout = new StateLayout(schema, this.names, teleports, this.isGroup, (id) => this.seen.has(id));
    this.spawnKey = spawnKey === undefined ? undefined : new Place(schema, spawnKey);
    if (this.spawnKey && !["bool", "int", "int64", "uint64"].includes(this.spawnKey.field.kind))
      throw new TypeError(`"${String(spawnKey)}" is no integer`);
    this.setting = {
      ...{ replica: replica as unknown as Replica, layout, inputType, actors: this.actors },
      ...{ tickOffset: 0, hasReadTick: false, hasReadReplica: false },
    };
  }

  protected despawned(id: number, reason: DespawnReason): void {
    if (this.actors.has(id)) this.release((actor) => actor.id === id, reason !== "reset");
  }

  /** Ends the prediction of those actors. With `fades` they stay on as gone. */
  protected release(test: (actor: Actor) => boolean, fades: boolean): void {
    for (const actor of [...this.actors.values()].filter(test)) {
      actor.role = "gone";
      if (!(fades && this.isGroup && actor.shown)) this.actors.delete(actor.id);
    }
    this.arrange();
    if (this.cast.length === 0) this.withdraw(Infinity);
  }

  protected predictedOf(actor: Actor | undefined): State | undefined {
    const state = actor?.role === "gone" ? undefined : actor?.states.get(this.newest);
    return state && this.setting?.layout.copy(state);
  }

  /** Between ticks, and with corrections smoothed. */
  protected shownOf(actor: Actor | undefined): State | undefined {
    const { newest, setting } = this;
    const state = actor?.states.get(newest);
    if (!actor || !state || !setting) return undefined;
    // A frame may set its input after its poll.
    const ahead = this.lookAhead()?.get(actor.id) ?? state;
    const before = newest > actor.confirmed ? actor.states.get(newest - 1) : undefined;
    return setting.layout
      .blend(before, state, setting.layout.teleports(state, ahead) ? state : ahead, this.client.tickFraction)
      .map((value, part) => value && actor.errors[part].applyTo(value, this.lastPoll));
  }

  /** Where the held input would lead. It steps only when that input or the newest state has changed. */
  protected lookAhead(): Working | undefined {
    const { trial, setting, newest } = this;
    if (this.cast.length === 0 || !setting || this.options.lookAhead === false) return undefined;
    const held = this.client.heldInput as Struct | undefined;
    if (!held) return undefined;
    if (trial && difference(setting.inputType.root, trial.held, held) === 0) return trial.to;
    // Set first, so that a step which throws is not tried again at every poll.
    const made = (this.trial = { held, to: new Map() as Working });
    made.to = this.run(setting, this.client.heldInput as Struct, newest + 1, true, () => false);
    this.restore(setting, this.moments.get(newest)?.saved, newest);
    return made.to;
  }

  protected hear(entity: ShownEntity, verdict: Verdict): void {
    const { snapshot } = verdict;
    const setting = this.setting as Setting;
    const { layout } = setting;
    const own = layout.isOwn(entity);
    const tick = own && snapshot.first ? snapshot.tick : Math.min(entity.tick, snapshot.tick);
    if (own && tick !== snapshot.tick) return;
    const actor = this.actorFor(entity.id, layout);
    verdict.heard = true;
    if (!actor.isNew && tick <= actor.heard) return;
    const exactly = snapshot.input - Math.min(snapshot.tick - tick, mostTicksBehind, snapshot.input);
    const number = this.kept(exactly);
    const hasOtherInput = this.takeInput(setting, entity, actor);
    const told = layout.toldOf(entity);
    const mine = number === exactly ? actor.states.get(number) : undefined;
    const distance = mine ? this.distanceToServer(layout, entity, mine, told) : Infinity;
    verdict.compared ||= !actor.isNew;
    actor.heard = tick;
    actor.confirmed = number;
    if (mine && !hasOtherInput && distance === 0 && layout.difference(mine, told) === 0) return;

    // Within the tolerance the server's state is adopted too, or rounding would add up to a correction.
    const isWrong = distance > (this.options.tolerance ?? 0.001);
    // Until the server has applied an input, no input is known to belong to any tick.
    const counts = !actor.isNew && actor.role === "chosen" && (!this.isGroup || snapshot.input > 0);
    if (isWrong && counts && (!verdict.wrong || (own && !verdict.wrong.own))) verdict.wrong = actor;
    if (!mine) actor.states.clear();
    actor.states.set(number, told);
    verdict.replayFrom = Math.min(verdict.replayFrom, number);
  }

  private actorFor(id: number, { parts }: StateLayout): Actor {
    const known = this.actors.get(id);
    if (known && known.role !== "gone") return known;
    const { smoothingMs = 100, snapDistance = 5 } = this.options;
    const actor: Actor = {
      ...{ id, owner: 0, role: "chosen", own: false, isNew: true, states: new Map(), confirmed: 0, heard: 0 },
      ...{ shown: known?.shown, share: known?.share ?? 0 },
      errors: parts.map(({ root }) => new VisibleError(root, smoothingMs, snapDistance)),
    };
    this.actors.set(id, actor);
    return actor;
  }

  /** Gives true if the actor's input has changed. */
  private takeInput({ layout, inputType }: Setting, entity: ShownEntity, actor: Actor): boolean {
    const { own: wasOwn, input: last } = actor;
    actor.own = layout.isOwn(entity);
    actor.owner = entity.owner ?? 0;
    if (actor.own) return !wasOwn;
    // One that is being handed back goes on as it did, which keeps its motion even.
    if (actor.role === "leaving") {
      if (wasOwn) actor.input = this.moments.get(this.newest)?.input ?? sharedInputOf(entity, inputType);
      return false;
    }
    actor.input = sharedInputOf(entity, inputType);
    return wasOwn || !last || difference(inputType.root, last, actor.input) > 0;
  }

  /** It also gives `told` what `mine` knows better. */
  private distanceToServer(layout: StateLayout, entity: ShownEntity, mine: State, told: State): number {
    // A rider is judged by its offset. Its place in the world follows from a base that may be a guess.
    const base = layout.baseOf(mine);
    const [from, to] = [mine[layout.position], told[layout.position]];
    if (from && to && base === layout.baseOf(told) && this.seen.has(base ?? 0)) layout.pose?.copy(from, to);
    const distances = layout.parts.map(({ root, exactIndex }, part) => {
      const [own, theirs] = [mine[part], told[part]];
      if (!own || !theirs) return own === theirs ? 0 : Infinity;
      if (entity.hasAt(exactIndex)) return difference(root, own, theirs);
      const [refined, beyond] = refine(root, own, theirs);
      told[part] = refined;
      return beyond;
    });
    return Math.max(...distances);
  }

  /** The oldest input from which a replay can start, if not that one. */
  private kept(number: number): number {
    return Math.max(number, this.newest - keptInputs + 1);
  }

  private arrange(): void {
    this.cast = [...this.actors.values()].filter(({ role }) => role !== "gone").sort(byOwner);
  }

  private workingAfter({ layout }: Setting, number: number): Working {
    const working: Working = new Map();
    for (const { id, states } of this.cast) {
      const state = states.get(number);
      if (state) working.set(id, layout.copy(state));
    }
    return working;
  }

  private run(
    setting: Setting,
    input: Struct,
    number: number,
    replaying: boolean,
    spawn: Stage["spawn"],
  ): Working {
    const working = this.workingAfter(setting, number - 1);
    // The server takes inputs while it waits or is paused, but runs no system.
    if (this.client.session?.state !== "running") return working;
    const stage = new Stage<G>(setting, working, input, {
      number,
      delta: Math.fround(1000 / this.client.ticksPerSecond / 1000),
      replaying,
      spawn: (key) => {
        if (!this.spawnKey) throw new TypeError("to predict spawns, set the option spawnKey");
        return spawn(key);
      },
    });
    stage.carry();
    this.step(stage, working);
    stage.carry();
    for (const [id, state] of working) working.set(id, setting.layout.rounded(state));
    return working;
  }

  private restore(setting: Setting, saved: unknown, number: number): void {
    const { outside } = this.options;
    if (!outside) return;
    const working = this.workingAfter(setting, number);
    const input = this.moments.get(number)?.input ?? sharedInputOf(undefined, setting.inputType);
    const stage = new Stage<G>(setting, working, input, {
      number,
      delta: 0,
      replaying: true,
      spawn: () => false,
    });
    outside.restore(saved, this.given(stage, working));
  }

  private advance(setting: Setting, number: number, replaying: boolean): void {
    const moment = this.moments.get(number);
    if (!moment?.input) return;
    const { outside } = this.options;
    this.trial = undefined;
    const working = this.run(setting, moment.input, number, replaying, (key) => {
      if (number <= this.applied) return false;
      const isNew = !this.spawns.has(key);
      this.spawns.set(key, number);
      return isNew;
    });
    for (const { id, states, confirmed } of this.cast) {
      const state = working.get(id);
      // What the server has told stays.
      if (state && confirmed !== number) states.set(number, state);
    }
    moment.saved = outside?.save();
    if (!outside || !this.cast.some(({ confirmed }) => confirmed === number)) return;
    this.restore(setting, moment.saved, number);
    moment.saved = outside.save();
  }

  private inputTaken(number: number, input: Struct): void {
    if (!this.setting) return;
    this.moments.set((this.newest = number), { input });
    this.moments.delete(number - keptInputs);
    for (const { states } of this.cast) states.delete(number - keptInputs);
    if (this.cast.length > 0) this.advance(this.setting, number, false);
  }

  private compare(snapshot: SnapshotInfo): void {
    const { setting, newest } = this;
    if (!setting || snapshot.input > newest) return;
    const was = new Map(this.cast.map((actor) => [actor, actor.states.get(newest)]));
    const isShifted = setting.tickOffset !== snapshot.tick - snapshot.input;
    setting.tickOffset = snapshot.tick - snapshot.input;
    this.applied = snapshot.input;
    const verdict: Verdict = { snapshot, replayFrom: Infinity, compared: false, heard: false };
    this.choose(setting.layout, verdict);
    this.arrange();
    if (!verdict.heard) return;

    if (verdict.compared) this.stats.snapshots++;
    const isStale = setting.hasReadReplica || (isShifted && setting.hasReadTick);
    setting.hasReadReplica = false;
    const base = Math.min(verdict.replayFrom, isStale ? this.kept(snapshot.input) : Infinity);
    if (base <= newest) {
      this.replay(setting, base);
      const moves = new Map(
        this.cast.map((actor) => [actor, this.smooth(setting.layout, actor, was.get(actor))]),
      );
      const move = verdict.wrong && moves.get(verdict.wrong);
      if (move) {
        this.stats.corrections++;
        this.emit("correction", { tick: snapshot.tick, replayed: newest - base, ...move });
      }
    }
    this.withdraw(snapshot.input - Math.floor(this.client.ticksPerSecond / spawnWaitsPerSecond));
  }

  private replay(setting: Setting, base: number): void {
    const start = this.moments.get(base);
    this.trial = undefined;
    this.restore(setting, this.cast.some(({ isNew }) => !isNew) ? start?.saved : undefined, base);
    this.moments.set(base, { input: start?.input, saved: this.options.outside?.save() });
    // Spawns that the replay does not expect again are withdrawn.
    for (const [key, input] of this.spawns)
      if (input > Math.max(base, this.applied)) this.spawns.set(key, -Infinity);
    for (let number = base + 1; number <= this.newest; number++) this.advance(setting, number, true);
  }

  private smooth(layout: StateLayout, actor: Actor, before?: State): Omit<Correction, "tick" | "replayed"> {
    const is = actor.states.get(this.newest) ?? [];
    const was = (actor.isNew ? actor.shown : before) ?? is;
    actor.isNew = false;
    const teleported = layout.teleports(was, is);
    const distances = actor.errors.map((error, part) => {
      const [old, fresh] = [was[part], is[part]];
      const distance = old && fresh ? error.add(old, fresh, this.lastPoll) : 0;
      const hasOtherBase = part === layout.attachment && layout.baseOf(was) !== layout.baseOf(is);
      if (teleported || !old || hasOtherBase) error.clear();
      return distance;
    });
    return { distance: distances[0], teleported, entity: actor.id };
  }

  private spawned(entity: ShownEntity): void {
    const { spawnKey, client } = this;
    if (!spawnKey || this.spawns.size === 0 || entity.owner !== client.session?.player) return;
    const key = Number(
      spawnKey.in(entity.get(entity.shown.types[spawnKey.component].name) as Struct | undefined),
    );
    if (!this.spawns.delete(key)) return;
    this.stats.spawnsMatched++;
    this.emit("spawnSettled", key, entity.id);
  }

  private withdraw(upToInput: number): void {
    for (const [key, input] of this.spawns) {
      if (input > upToInput) continue;
      this.spawns.delete(key);
      this.stats.spawnsWithdrawn++;
      this.emit("spawnSettled", key, undefined);
    }
  }
}
