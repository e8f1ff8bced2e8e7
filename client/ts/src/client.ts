// A game client, for browsers and Node. It decodes any game from the schema that the server sends at join.
//
//   const client = new Client({ url: "http://127.0.0.1:7780" });
//   await client.join({ match: "dots" });
//   client.setInput({ dx: 1 });
//   for (const [entity, at] of client.replica.each("position")) draw(entity.id, at);
//
// This file has the public calls, and the timer that polls. session/lifecycle.ts is the state machine.
import { CallbackQueue, Emitter } from "./events.js";
import type { AnyGame, Game, Name } from "./game.js";
import type { Session } from "./protocol/control.js";
import type { JoinOptions, JoinReply, OpenMatch } from "./protocol/join.js";
import type { Schema } from "./protocol/schema.js";
import { type Struct, fromWords } from "./protocol/values.js";
import { Replica } from "./replica/replica.js";
import { Api } from "./session/api.js";
import { Connector } from "./session/connector.js";
import { Declarations } from "./session/declarations.js";
import { HeadStart } from "./session/head_start.js";
import { Lifecycle, type Parts } from "./session/lifecycle.js";
import { MatchClock } from "./session/match_clock.js";
import { Messenger } from "./session/messenger.js";
import {
  type ClientEvents,
  type ClientOptions,
  type ClientState,
  type ClientStats,
  type Ending,
  type Events,
  type SnapshotInfo,
  platform,
} from "./session/options.js";
import { ResumeSecret } from "./session/resume_secret.js";
import { SeatRequests } from "./session/seat_requests.js";
import { SnapshotReceiver } from "./session/snapshot_receiver.js";
import type { LinkStats } from "./transport/channel.js";
import type { LinkConditions } from "./transport/link_simulator.js";

type Part<Pair, Key extends string> = Pair extends Record<Key, infer Value> ? Value : never;

const pollIntervalMs = 4;

export class Client<G extends Game = AnyGame> extends Emitter<ClientEvents<G>> {
  readonly replica = new Replica<G>();
  readonly stats: ClientStats = {
    bytesSent: 0,
    bytesReceived: 0,
    snapshots: 0,
    inputs: 0,
    resumes: 0,
    malformed: 0,
  };
  /** The clock, in ms. */
  readonly now: () => number;
  /** Simulated conditions in each direction, which can be changed at any time. */
  link: LinkConditions;

  private readonly api: Api;
  private readonly parts: Parts;
  private readonly lifecycle: Lifecycle;
  private readonly timeoutMs: number;
  private timer?: ReturnType<typeof setInterval>;
  private polling = false;

  constructor(readonly options: ClientOptions) {
    super();
    this.api = new Api(options.url, options.fetch);
    this.now = options.clock ?? (() => performance.now());
    this.link = options.link ?? {};
    this.timeoutMs = options.requestTimeoutMs ?? 10_000;
    this.parts = this.makeParts();
    this.lifecycle = new Lifecycle(this.parts, options);
  }

  // The session.

  get state(): ClientState {
    return this.lifecycle.state;
  }

  /** The match and the player, from the first `joined` on. */
  get session(): Session | undefined {
    return this.lifecycle.session;
  }

  /** The last answer to a join or a move, which holds a party's code. */
  get joinReply(): JoinReply | undefined {
    return this.lifecycle.joinReply;
  }

  get ending(): Ending | undefined {
    return this.lifecycle.ending;
  }

  get schema(): Schema | undefined {
    return this.parts.declarations.schema;
  }

  get ticksPerSecond(): number {
    return this.parts.declarations.ticksPerSecond;
  }

  /** Game seconds in a real second: 1, or less while the server cannot keep up with the match. */
  get pace(): number {
    return this.parts.matchClock.pace;
  }

  /** Ticks from one snapshot to the next. A match that cannot keep up raises it before it lowers its pace. */
  get snapshotInterval(): number {
    return this.lifecycle.snapshotInterval;
  }

  get linkStats(): LinkStats {
    return this.lifecycle.connection?.linkStats ?? { roundTrip: 0, jitter: 0, loss: 0 };
  }

  get lastSnapshot(): SnapshotInfo {
    return this.parts.snapshots.newest;
  }

  /** Asks for a seat, after leaving any that it has. Rejects with a `MatchwoodError`. */
  join(options: JoinOptions): Promise<Session> {
    return new Promise((resolve, reject) =>
      this.lifecycle.join(options, this.timeoutMs, { resolve, reject }),
    );
  }

  /** Goes back to the seat whose secret is in `storage`. Gives nothing if there is none, or it is gone. */
  async rejoin(): Promise<Session | undefined> {
    const { resume, movedTo } = this.parts.secret.load();
    if (!resume) return undefined;
    return new Promise<Session>((resolve, reject) =>
      this.lifecycle.join({ resume }, this.timeoutMs, { resolve, reject }, movedTo),
    ).catch(() => undefined);
  }

  /** Takes a seat that the game's backend reserved, with a ticket for the transport "ws". */
  connect(ticket: string): Promise<Session> {
    return new Promise((resolve, reject) => this.lifecycle.connect(ticket, { resolve, reject }));
  }

  /** Goes to another match of the same server, on the same connection. On failure it stays where it is. */
  move(options: JoinOptions): Promise<Session> {
    return new Promise((resolve, reject) => this.lifecycle.move(options, { resolve, reject }));
  }

  /** The public matches with a free seat: of one type if given, and with at least these options. */
  openMatches(filter: Pick<JoinOptions, "match" | "options"> = {}): Promise<OpenMatch[]> {
    return this.api.openMatches(filter, this.timeoutMs);
  }

  /** Gives up the seat, once the reliable messages under way are delivered. */
  leave(): void {
    this.lifecycle.leave({ goodbye: true });
  }

  /** Lets go of the connection, so that the seat stays for `session.resume` or `rejoin`. */
  disconnect(): void {
    this.lifecycle.leave({ keepSecret: true });
  }

  /** Takes in packets, runs the ticks that are due, and sends. The client's timer calls it; a game may too. */
  poll(): void {
    if (this.polling) return;
    this.polling = true;
    try {
      this.lifecycle.poll(this.now());
    } finally {
      this.polling = false;
      this.keepTimer();
    }
  }

  // Input.

  /** What `setInput` has set, as the server will see it. Nothing unless it plays a match that takes input. */
  get heldInput(): G["input"] | undefined {
    const clock = this.lifecycle.playing?.clock;
    return clock?.type && fromWords(clock.type.root, clock.held);
  }

  /** The tick on screen, which inputs and messages carry. By default, the newest snapshot's. */
  get viewTick(): number | undefined {
    return this.parts.snapshots.viewTick;
  }

  set viewTick(tick: number | undefined) {
    if (tick !== undefined && !(tick >= 0 && tick < 2 ** 53))
      throw new RangeError("a view tick is a number from 0");
    this.parts.snapshots.viewTick = tick;
  }

  /** Sets these fields until the next call. A button that is down for less than a tick still counts for one. */
  setInput(input: Partial<G["input"]>): void {
    this.parts.declarations.setInput(input, this.lifecycle.playing?.clock);
  }

  // What `Interpolation` and `Prediction` build on.

  /** How far the last poll was from one input to the next, from 0 up to 1. */
  get tickFraction(): number {
    return this.lifecycle.playing?.clock.fraction ?? 0;
  }

  /** A time near the last poll, on a clock that runs at `pace`. */
  matchTime(real: number): number {
    return this.parts.matchClock.at(real);
  }

  /** Asks for its own predicted components at full precision. Throws once the client has joined. */
  requestPrediction(): void {
    if (this.lifecycle.isActive) throw new Error("set up prediction before joining");
    this.lifecycle.requestPrediction();
  }

  // Messages.

  /** False when the client has no seat, or too much is waiting. A reliable message waits through a resume. */
  send<Type extends Name<G["clientMessages"]>>(
    name: Type,
    value: Partial<G["clientMessages"][Type]> = {},
  ): boolean {
    const { isSeated, playing } = this.lifecycle;
    return isSeated && this.parts.messenger.send(playing?.connection, name, value, this.now());
  }

  /** Rejects with a `MatchwoodError` on the server's refusal, a timeout, a move or the end. */
  ask<Type extends Name<G["requests"]>>(
    name: Type,
    request: Partial<Part<G["requests"][Type], "request">> = {},
  ): Promise<Part<G["requests"][Type], "answer">> {
    const { isSeated, playing } = this.lifecycle;
    const { messenger } = this.parts;
    return new Promise<Struct>((resolve, reject) => {
      const done = { resolve, reject };
      if (isSeated) messenger.send(playing?.connection, name, request, this.now(), done);
      else messenger.fail(done, "the client is not in a match");
    }) as Promise<Part<G["requests"][Type], "answer">>;
  }

  /** `tick` is the one in which it was sent. Returns a function that unsubscribes. */
  onMessage<Type extends Name<G["serverMessages"]>>(
    name: Type,
    listener: (value: G["serverMessages"][Type], tick: number) => void,
  ): () => void {
    return this.on("message", (message) => {
      if (message.name === name) listener(message.value as G["serverMessages"][Type], message.tick);
    });
  }

  private makeParts(): Parts {
    const { api, options, replica, stats, now } = this;
    const wake = (): void => {
      if (!options.clock) this.poll();
    };
    // A hidden page's timers are held back, and its microtasks are not.
    const queue = new CallbackQueue(() => queueMicrotask(() => queue.isEmpty || wake()));
    const events: Events = { queue, emit: this.emit.bind(this) as Events["emit"] };
    const declarations = new Declarations(replica);
    const snapshots = new SnapshotReceiver(replica, stats);
    const sockets = { WebSocket: options.WebSocket ?? platform.WebSocket, now, link: () => this.link, wake };
    const connector = new Connector(api, sockets, stats);
    return {
      ...{ now, api, events, stats, replica, declarations, snapshots, connector },
      requests: new SeatRequests(api, connector, now, wake),
      headStart: new HeadStart(options.clock ? undefined : wake),
      messenger: new Messenger(declarations, replica, snapshots, events, this.timeoutMs),
      matchClock: new MatchClock(),
      secret: new ResumeSecret(options.storage, `matchwood.resume:${api.socketUrl}`),
    };
  }

  /** The timer runs only while there is something to do, so that a Node program can end. */
  private keepTimer(): void {
    const { connector, requests, events } = this.parts;
    const busy = this.lifecycle.isActive || connector.isClosing || !events.queue.isEmpty;
    if (!this.options.clock && (busy || requests.hasLeavesToSend)) {
      this.timer ??= setInterval(() => this.poll(), pollIntervalMs);
      // Nor does it wait to repeat a leave to a server that is gone. A browser's timer is a number.
      const timer = this.timer as { ref?: () => void; unref?: () => void };
      if (busy) timer.ref?.();
      else timer.unref?.();
    } else {
      clearInterval(this.timer);
      this.timer = undefined;
    }
  }
}
