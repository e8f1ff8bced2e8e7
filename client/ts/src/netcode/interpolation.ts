// Shows the replica a moment in the past, between snapshots, so that everything moves smoothly.
//
//   const view = new Interpolation(client); // before joining
//   client.poll(); // at the start of each frame
//   for (const [entity, at] of view.each("position")) draw(entity.id, at);
//
// Attached entities are placed on their bases, and a `GroupPrediction` puts its own in place of the past.
// It also tells the server which tick is on screen, for lag compensation.
import type { Client } from "../client.js";
import { callAlone } from "../events.js";
import type { AnyGame, Game, Name } from "../game.js";
import type { Session } from "../protocol/control.js";
import type { Schema } from "../protocol/schema.js";
import { SharedValues } from "../protocol/shared_values.js";
import { Families } from "../replica/families.js";
import { type EntityOf, type ReplicaEvents, Scene } from "../replica/replica.js";
import type { Copies, DespawnReason, Entity, ShownEntity } from "../replica/shown.js";
import type { ClientEvents, Message } from "../session/options.js";
import { Blender, Place } from "./blend.js";
import { Composer } from "./composer.js";
import { PoseFields } from "./pose.js";
import { Timeline } from "./timeline.js";
import { type Backdrop, Track } from "./track.js";

/** Fields are named by path, such as "pilot" or "pilot.health". One that the server lacks throws at join. */
export interface InterpolationOptions {
  /** How long motion goes on without snapshots: 100 by default. */
  maxExtrapolationMs?: number;
  /** On top of what the link needs. */
  extraDelayMs?: number;
  /** When one of these changes, nothing of its entity slides. */
  teleports?: string[];
  /** Whether a number that jumps far faster than it moves is kept from sliding. True by default. */
  detectTeleports?: boolean;
  /** Integers that blend, as floats and rotations do. */
  blended?: string[];
  /** Floats that change at their tick, as all else does. */
  stepped?: string[];
}

const leastFadeMs = 250;

const noState: Entity<object> = {
  id: 1,
  tick: 0,
  owner: undefined,
  parent: undefined,
  children: [],
  has: () => false,
  get: () => undefined,
};

/** `spawn`, `despawn` and `message` fire when the tick on screen reaches them; at a move or the end, at once. */
export class Interpolation<G extends Game = AnyGame> extends Scene<
  G,
  Pick<ReplicaEvents<G>, "spawn" | "despawn"> & Pick<ClientEvents<G>, "message">
> {
  /** Polls, and those that were past the newest snapshot. */
  readonly stats = { frames: 0, starved: 0 };
  /** @internal In each frame, before riders are placed. They get the ticks since the frame before. */
  readonly overlays: ((now: number, elapsed: number) => void)[] = [];
  /** @internal How long an entity takes to pass between this timeline and a prediction's, in ticks. */
  handOverTicks = 0;

  private composer?: Composer;
  /** In local ticks. */
  private lastFrame = 0;
  private readonly tracks = new Map<number, Track>();
  private readonly visible = new Map<number, Track>();
  private readonly messages: { message: Message<G>; named?: Copies }[] = [];
  private backdrop?: Backdrop;
  private stateTrack?: Track;
  private matchId = "";
  private epoch = 0;
  private stored = 0;
  /** The replica's, when all of its entities were last sampled. */
  private wholeTick?: number;
  /** No track has anything to pass before this tick. */
  private due = Infinity;

  constructor(
    readonly client: Client<G>,
    private readonly options: InterpolationOptions = {},
  ) {
    super();
    const { maxExtrapolationMs = 0, extraDelayMs = 0 } = options;
    if (!(maxExtrapolationMs >= 0 && extraDelayMs >= 0))
      throw new RangeError("maxExtrapolationMs and extraDelayMs cannot be negative");
    client.on("joined", (session) => this.joined(session));
    client.on("state", (state) => state === "ended" && this.deliverMessages(true));
    client.on("message", (message) => {
      if (this.hasListeners("message")) this.messages.push({ message, named: client.replica.copies });
    });
    client.on("snapshot", ({ tick, arrived, last }) => {
      this.backdrop?.timeline.expect(client.snapshotInterval, client.pace);
      this.backdrop?.timeline.arrived(tick, this.ticksIn(client.matchTime(arrived)));
      if (last) this.backdrop?.timeline.finish();
      this.sample();
    });
    client.on("poll", (now) => this.polled(now));
    client.replica.on("despawn", ({ id }, reason) => this.despawned(id, reason));
    if (client.session && client.state !== "ended") this.joined(client.session);
  }

  /** In the order in which they appeared. */
  get entities(): ReadonlyMap<number, EntityOf<G>> {
    return this.visible as ReadonlyMap<number, EntityOf<G>>;
  }

  /** The match-wide state, on the same timeline. */
  get state(): Entity<G["state"]> {
    return (this.stateTrack ?? noState) as Entity<G["state"]>;
  }

  /** The server's tick that is on screen. Within a match it never falls. */
  get tick(): number {
    return this.backdrop?.timeline.tick ?? 0;
  }

  /** How far that is behind the newest snapshot, in real time; negative while extrapolating. */
  get delayMs(): number {
    return this.backdrop ? (this.backdrop.timeline.newest - this.tick) / this.ticksIn(this.client.pace) : 0;
  }

  /** As `Client.onMessage`, but when the tick on screen reaches the one in which the message was sent. */
  onMessage<Type extends Name<G["serverMessages"]>>(
    name: Type,
    listener: (value: G["serverMessages"][Type], tick: number) => void,
  ): () => void {
    return this.on("message", (message) => {
      if (message.name === name) listener(message.value as G["serverMessages"][Type], message.tick);
    });
  }

  private ticksIn(ms: number): number {
    return (ms * this.client.ticksPerSecond) / 1000;
  }

  private joined(session: Session): void {
    const sameSchema = this.backdrop?.types === this.client.schema?.components;
    const goesOn = session.reconcile && session.matchId === this.matchId && sameSchema;
    this.matchId = session.matchId;
    if (goesOn || !this.client.schema) return;
    this.deliverMessages(true);
    for (const id of this.tracks.keys()) this.despawned(id, "reset");
    this.backdrop = this.backdropFor(this.client.schema, session);
    this.stateTrack = this.wholeTick = undefined;
  }

  private backdropFor(schema: Schema, { snapshotInterval }: Session): Backdrop {
    const {
      maxExtrapolationMs = 100,
      extraDelayMs = 0,
      teleports = [],
      blended = [],
      stepped = [],
    } = this.options;
    const fields = (paths: string[]): Place["field"][] => paths.map((path) => new Place(schema, path).field);
    const pose = PoseFields.of(schema);
    this.composer = pose && new Composer(pose, this.visible);
    return {
      attachment: pose?.attachment ?? -1,
      overwritten: [],
      types: schema.components,
      indexOf: (name) => (this.client.replica.state as ShownEntity).shown.indexOf(name),
      timeline: new Timeline({
        ticksPerSecond: this.client.ticksPerSecond,
        snapshotInterval,
        extraDelay: this.ticksIn(extraDelayMs),
        maxExtrapolation: this.ticksIn(maxExtrapolationMs),
      }),
      blender: new Blender((id) => this.visible.has(id), this.options.detectTeleports, {
        blended: fields(blended),
        stepped: fields(stepped),
      }),
      families: new Families((id) => this.visible.has(id)),
      shared: new SharedValues(),
      shapes: new Map(),
      teleports: teleports.map((path) => new Place(schema, path)),
    };
  }

  private sample(): void {
    const { backdrop } = this;
    const { replica } = this.client;
    // A resume can bring another schema, and a last state in it without a greeting.
    if (
      !backdrop ||
      backdrop.types !== this.client.schema?.components ||
      this.stored === replica.stats.stored
    )
      return;
    const { entities, updated, wholeTick } = (replica.state as ShownEntity).shown;
    // A large snapshot is many packets, and only its last says anything of the entities that are not in it.
    const isOnePart =
      this.stored + 1 === replica.stats.stored &&
      this.epoch === replica.epoch &&
      this.wholeTick === wholeTick;
    this.stored = replica.stats.stored;
    this.wholeTick = wholeTick;
    if (this.epoch !== replica.epoch && this.tracks.size === 0) this.stateTrack = undefined;
    this.epoch = replica.epoch;
    const sampled = isOnePart ? updated.filter((each) => entities.held(each.id) === each) : entities.values();
    for (const { id, tick, components } of sampled) {
      let track = this.tracks.get(id);
      if (!track) this.tracks.set(id, (track = new Track(id, backdrop)));
      track.add(tick, components);
      this.due = Math.min(this.due, track.due);
    }
    this.stateTrack ??= new Track(replica.state.id, backdrop);
    this.stateTrack.add(replica.tick, (replica.state as ShownEntity).components);
  }

  private despawned(id: number, reason: DespawnReason): void {
    const track = this.tracks.get(id);
    if (reason !== "reset") {
      track?.end(this.client.replica.tick, reason);
      this.due = Math.min(this.due, track?.due ?? Infinity);
      return;
    }
    this.tracks.delete(id);
    track?.relate();
    if (track?.shown) this.report(track, reason);
  }

  private polled(now: number): void {
    const timeline = this.backdrop?.timeline;
    if (!timeline?.started) return;
    this.sample();
    timeline.expect(this.client.snapshotInterval, this.client.pace);
    timeline.advance(this.ticksIn(this.client.matchTime(now)));
    if (this.client.state === "playing") {
      this.stats.frames++;
      this.stats.starved += Number(timeline.starved);
      this.client.viewTick = timeline.tick;
    }
    this.stateTrack?.pass(() => undefined);
    // Before the despawns of their tick, and after its spawns.
    this.deliverMessages();
    if (this.due <= timeline.tick) this.passTracks();
    this.overlay(now);
    this.deliverMessages();
  }

  private overlay(now: number): void {
    const frame = this.ticksIn(this.client.matchTime(now));
    const elapsed = Math.max(0, frame - this.lastFrame);
    this.lastFrame = frame;
    for (const track of this.backdrop?.overwritten.splice(0) ?? []) track.restore();
    for (const overlay of this.overlays) callAlone(overlay, [now, elapsed]);
    this.composer?.compose(elapsed, Math.max(this.handOverTicks, this.ticksIn(leastFadeMs)));
  }

  private passTracks(): void {
    this.due = Infinity;
    for (const track of this.tracks.values()) {
      track.pass(this.report);
      if (track.ended) this.tracks.delete(track.id);
      this.due = Math.min(this.due, track.due);
    }
  }

  private deliverMessages(all = false): void {
    const { replica } = this.client;
    while (this.messages.length > 0) {
      const [{ message, named }] = this.messages;
      if (!all && !this.isDue(message.tick, named)) return;
      this.messages.shift();
      replica.copies = named;
      this.emit("message", message);
      replica.copies = undefined;
    }
  }

  /** An entity's first snapshot can be a tick or two after the message that announces it. */
  private isDue(tick: number, named?: Copies): boolean {
    return tick <= this.tick && ![...(named?.keys() ?? [])].some((id) => this.tracks.get(id)?.isComing);
  }

  private readonly report = (track: Track, gone?: DespawnReason): void => {
    if (gone) {
      this.visible.delete(track.id);
      this.emit("despawn", track as EntityOf<G>, gone);
    } else {
      this.visible.set(track.id, track);
      this.emit("spawn", track as EntityOf<G>);
    }
  };
}
