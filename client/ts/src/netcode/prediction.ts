// Moves the player's own entity at once, with a copy of the server's step function.
//
//   const own = new Prediction(client, ["position"], ({ position }, input, { delta }) => {
//     position.x += input.dx * 10 * delta;
//   });
//   client.poll(); // at the start of each frame
//   draw(own.shown("position"));
//
// It keeps each recent input with the state that it led to, and replays them when a snapshot disagrees.
import type { Client } from "../client.js";
import { Emitter } from "../events.js";
import type { AnyGame, Game, Name } from "../game.js";
import type { Session } from "../protocol/control.js";
import type { ComponentInfo, Field, Schema } from "../protocol/schema.js";
import { type Struct, fromWords, toWords } from "../protocol/values.js";
import type { ShownEntity } from "../replica/shown.js";
import type { SnapshotInfo } from "../session/options.js";
import { Blender, Place, difference } from "./blend.js";
import { VisibleError } from "./visible_error.js";

/** One tick of prediction. */
export interface PredictionStep {
  /** The input's. */
  number: number;
  /** The timestep in seconds, equal to the server's. */
  delta: number;
  /** False exactly once for each input: play effects only then. */
  replaying: boolean;
  /**
   * Says that the server will spawn an entity for this player with `key` in its `spawnKey` field. Call it in
   * replays too. It is true when the key is new: show a stand-in then, until `spawnSettled`.
   */
  spawn: (key: number) => boolean;
}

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
}

export interface PredictionEvents {
  correction: [correction: Correction];
  /** Once for each predicted spawn: with the server's entity, or without one when it is withdrawn. */
  spawnSettled: [key: number, entity: number | undefined];
}

/** A predicted component: what its fields mean, and the full-precision copy that the server sends. */
interface Part {
  root: Field;
  exact: ComponentInfo;
  exactIndex: number;
  error: VisibleError;
}

/** An input, and the state after it. A kept state is never changed. */
interface Moment {
  input?: Struct;
  state?: Struct[];
  saved?: unknown;
}

const keptInputs = 256;
/** A spawn may come in a later packet than the state that caused it, so it is awaited for a quarter second. */
const spawnWaitsPerSecond = 4;

export class Prediction<
  G extends Game = AnyGame,
  Names extends Name<G["components"]> = Name<G["components"]>,
  Input extends G["input"] = G["input"],
> extends Emitter<PredictionEvents> {
  /** `snapshots` counts those that were compared with a prediction. */
  readonly stats = { snapshots: 0, corrections: 0, spawnsMatched: 0, spawnsWithdrawn: 0 };
  /** The entity that is predicted. */
  entity?: number;
  /** One of the player's entities to predict, until a reset or another match. By default, the first to arrive with all the components. */
  follow?: number;

  /** Whether `entity` came from `follow`, and so may not be the default. */
  private followed = false;
  /** The entity from before a resume, until the next snapshot takes it up again. */
  private resumed?: number;
  private parts: Part[] = [];
  private teleports: [part: number, place: Place][] = [];
  private spawnKey?: Place;
  private readonly moments = new Map<number, Moment>();
  private newest = 0;
  /** The trial step: the state that it began with, the input that was held, and where that led. */
  private trial?: { from: Struct[]; held: Struct; to: Struct[] };
  private inputType?: Field;
  /** In the match's time. */
  private lastPoll = 0;
  /** The input that expects each spawn. */
  private readonly spawns = new Map<number, number>();
  private readonly blender = new Blender((id) => this.client.replica.entities.has(id));

  /** Make it before joining. The server must declare each of the components with `Game::predict`. */
  constructor(
    private readonly client: Client<G>,
    private readonly names: readonly Names[],
    private readonly step: (state: Pick<G["components"], Names>, input: Input, step: PredictionStep) => void,
    private readonly options: PredictionOptions<Pick<G["components"], Names>> = {},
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
    client.on("poll", (now) => {
      this.lastPoll = client.matchTime(now);
      this.lookAhead();
    });
    client.replica.on("spawn", (entity) => this.spawned(entity as ShownEntity));
    client.replica.on("despawn", ({ id }, reason) => {
      // Ids start anew after a reset.
      if (reason === "reset") this.follow = this.resumed = undefined;
      if (id === this.entity) this.release();
    });
  }

  /** A component after the newest input. Nothing while there is no entity. */
  predicted<Component extends Names>(name: Component): G["components"][Component] | undefined {
    const index = this.indexOf(name);
    const value = this.moments.get(this.newest)?.state?.[index];
    return (value && this.blender.copy(this.parts[index].root, value)) as
      G["components"][Component] | undefined;
  }

  /** The same for drawing: between ticks, and with corrections smoothed. */
  shown<Component extends Names>(name: Component): G["components"][Component] | undefined {
    const { client, newest } = this;
    const index = this.indexOf(name);
    const state = this.moments.get(newest)?.state;
    if (!state) return undefined;
    const { root, error } = this.parts[index];
    // A frame may set its input after its poll.
    const ahead = this.lookAhead() ?? state;
    const before = this.moments.get(newest - 1)?.state;
    const segment = {
      before: before && { tick: -1, value: before[index] },
      from: { tick: 0, value: state[index] },
      to: { tick: 1, value: (this.teleported(state, ahead) ? state : ahead)[index] },
    };
    return error.applyTo(
      this.blender.blend(root, segment, client.tickFraction),
      this.lastPoll,
    ) as G["components"][Component];
  }

  private indexOf(name: Names): number {
    const index = this.names.indexOf(name);
    if (index < 0) throw new TypeError(`there is no predicted component "${name}"`);
    return index;
  }

  private joined(session: Session): void {
    const { schema } = this.client;
    const { matches = [], input = "" } = this.options;
    this.resumed = session.reconcile ? (this.entity ?? this.resumed) : undefined;
    this.release();
    if (!session.resumed) this.follow = undefined;
    this.moments.clear();
    this.newest = 0;
    this.parts = [];
    this.inputType = session.input === undefined ? undefined : schema?.inputs[session.input].root;
    if (!schema || !this.inputType || (matches.length > 0 && !matches.includes(session.match))) return;
    if (input === "" || input === this.inputType.name) this.bind(schema);
  }

  private bind(schema: Schema): void {
    const { smoothingMs = 100, snapDistance = 5, teleports = [], spawnKey } = this.options;
    const places = this.names.map((name) => new Place(schema, name));
    this.teleports = teleports.map((path) => {
      const place = new Place(schema, path);
      const part = places.findIndex(({ component }) => component === place.component);
      if (part < 0) throw new TypeError(`"${path}" is not in a predicted component`);
      return [part, place];
    });
    this.spawnKey = spawnKey === undefined ? undefined : new Place(schema, spawnKey);
    if (this.spawnKey && !["bool", "int", "int64", "uint64"].includes(this.spawnKey.field.kind))
      throw new TypeError(`"${String(spawnKey)}" is no integer`);
    this.parts = places.map(({ component, field: root }) => {
      const exactIndex = schema.components.findIndex(({ exactOf }) => exactOf === component);
      if (exactIndex < 0) throw new TypeError(`the server has not declared "${root.name}" with predict()`);
      return {
        root,
        exact: schema.components[exactIndex],
        exactIndex,
        error: new VisibleError(root, smoothingMs, snapDistance),
      };
    });
  }

  private release(): void {
    if (this.entity !== undefined) for (const moment of this.moments.values()) moment.state = undefined;
    this.entity = undefined;
    this.withdraw(Infinity);
  }

  private named(state: Struct[]): Pick<G["components"], Names> {
    const entries = this.names.map((name, index) => [
      name,
      this.blender.copy(this.parts[index].root, state[index]),
    ]);
    return Object.fromEntries(entries) as Pick<G["components"], Names>;
  }

  private run(
    state: Struct[],
    input: Struct,
    number: number,
    replaying: boolean,
    spawn: PredictionStep["spawn"],
  ): Struct[] {
    // The server takes inputs while it waits or is paused, but runs no system.
    if (this.client.session?.state !== "running") return [...state];
    const next = this.named(state);
    this.step(next, input as Input, {
      number,
      delta: Math.fround(1000 / this.client.ticksPerSecond / 1000),
      replaying,
      spawn: (key) => {
        if (!this.spawnKey) throw new TypeError("to predict spawns, set the option spawnKey");
        return spawn(key);
      },
    });
    // Through words, which rounds each number as the server's member of that type does.
    return this.parts.map(({ exact }, index) =>
      fromWords(exact.root, toWords(exact, next[this.names[index]])),
    );
  }

  private advance(number: number, replaying: boolean): void {
    const moment = this.moments.get(number);
    const before = this.moments.get(number - 1)?.state;
    if (!moment?.input || !before) return;
    moment.state = this.run(before, moment.input, number, replaying, (key) => {
      const isNew = !this.spawns.has(key);
      this.spawns.set(key, number);
      return isNew;
    });
    moment.saved = this.options.outside?.save();
  }

  /** Where the held input would lead. It steps only when that input or the newest state has changed. */
  private lookAhead(): Struct[] | undefined {
    const { trial, inputType, newest } = this;
    const { state, saved } = this.moments.get(newest) ?? {};
    if (!state || !inputType || this.options.lookAhead === false) return undefined;
    const held = this.client.heldInput as Struct | undefined;
    if (!held) return undefined;
    if (trial?.from === state && difference(inputType, trial.held, held) === 0) return trial.to;
    // Set first, so that a step which throws is not tried again at every poll.
    this.trial = { from: state, held, to: state };
    this.trial.to = this.run(state, this.blender.copy(inputType, held), newest + 1, true, () => false);
    this.options.outside?.restore(saved, this.named(state));
    return this.trial.to;
  }

  private inputTaken(number: number, input: Struct): void {
    if (this.parts.length === 0) return;
    this.moments.set((this.newest = number), { input });
    this.moments.delete(number - keptInputs);
    this.advance(number, false);
  }

  private choose(): ShownEntity | undefined {
    const entities = this.client.replica.entities as ReadonlyMap<number, ShownEntity>;
    // Only its owner is sent an entity's full-precision copies.
    const fits = ({ components }: ShownEntity): boolean =>
      this.parts.every(({ exactIndex }) => components.has(exactIndex));
    if (this.followed) this.resumed = undefined;
    const current = entities.get(this.follow ?? (this.followed ? 0 : (this.entity ?? this.resumed ?? 0)));
    this.followed = this.follow !== undefined;
    if (current && fits(current)) return current;
    if (this.follow !== undefined) return undefined;
    return [...entities.values()].find(fits);
  }

  private compare(snapshot: SnapshotInfo): void {
    if (this.parts.length === 0 || snapshot.input > this.newest) return;
    const own = this.choose();
    if (own?.id !== this.entity) this.release();
    if (!own || (!snapshot.first && own.tick !== snapshot.tick)) return;
    const server = this.parts.map(({ exact, exactIndex }) =>
      fromWords(exact.root, own.components.get(exactIndex) ?? exact.defaults),
    );
    const known = this.entity === own.id;
    this.entity = own.id;
    this.resumed = undefined;
    const mine = this.moments.get(snapshot.input)?.state;
    const apart = mine
      ? Math.max(...this.parts.map(({ root }, index) => difference(root, mine[index], server[index])))
      : Infinity;
    if (known) this.stats.snapshots++;
    // Within the tolerance the server's state is adopted too, or rounding would add up to a correction.
    const correction = apart > 0 ? this.replay(snapshot, server) : undefined;
    if (correction && apart > (this.options.tolerance ?? 0.001)) {
      this.stats.corrections++;
      this.emit("correction", correction);
    }
    this.withdraw(snapshot.input - Math.floor(this.client.ticksPerSecond / spawnWaitsPerSecond));
  }

  /** Says what changed, unless nothing had been predicted. */
  private replay(snapshot: SnapshotInfo, server: Struct[]): Correction | undefined {
    const { newest, moments } = this;
    const { outside } = this.options;
    const base = Math.max(snapshot.input, newest - keptInputs + 1);
    const was = moments.get(newest)?.state;
    const start = moments.get(base);
    outside?.restore(start?.state && start.saved, this.named(server));
    moments.set(base, { input: start?.input, state: server, saved: outside?.save() });

    // Spawns that the replay does not expect again are withdrawn.
    const doubted = [...this.spawns].filter(([, input]) => input > base).map(([key]) => key);
    for (const key of doubted) this.spawns.set(key, -Infinity);
    for (let number = base + 1; number <= newest; number++) this.advance(number, true);

    const is = moments.get(newest)?.state ?? server;
    const teleported = !was || this.teleported(was, is);
    const distances = this.parts.map(({ error }, index) =>
      error.add((was ?? is)[index], is[index], this.lastPoll),
    );
    if (teleported) for (const { error } of this.parts) error.clear();
    return was && { tick: snapshot.tick, replayed: newest - base, distance: distances[0], teleported };
  }

  private teleported(from: Struct[], to: Struct[]): boolean {
    return this.teleports.some(([part, place]) => place.differs(from[part], to[part]));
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
