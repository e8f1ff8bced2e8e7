// A client's way from a join to its end: tickets, connections, resumes and moves.
import { Emitter } from "../events.js";
import type { Game } from "../game.js";
import { Malformed } from "../protocol/bits.js";
import { type Control, type Session, writeMove } from "../protocol/control.js";
import {
  type JoinOptions,
  type JoinReply,
  MatchwoodError,
  type OpenMatch,
  readAnswer,
  readJoinReply,
  unavailable,
  writeJoin,
} from "../protocol/join.js";
import { type Schema, decodeSchema, describeVersions, protocolVersion } from "../protocol/schema.js";
import { Replica } from "../replica/replica.js";
import type { LinkConditions } from "../transport/link_simulator.js";
import { Socket } from "../transport/socket.js";
import { Wire } from "../transport/wire.js";
import { Api } from "./api.js";
import { type ClientStats, Connection, type Owner } from "./connection.js";
import type { InputClock } from "./input_clock.js";
import type { Letter, Refusal } from "./mail.js";
import { type ClientEvents, type ClientOptions, type ClientState, type Ending, platform } from "./options.js";

const pollIntervalMs = 4;
const retryDelayMs = 500;
const resumePatienceMs = 5000;
const joinRetryPatienceMs = 4000;
/** The server may notice a drop later than the client does. */
const graceMarginMs = 10_000;
const maxTicksPerSecond = 1000;

interface Waiter<T> {
  resolve: (value: T) => void;
  reject: (error: MatchwoodError) => void;
}

export abstract class Seat<G extends Game> extends Emitter<ClientEvents<G>> {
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
  state: ClientState = "idle";
  /** The match and the player, from the first `joined` on. */
  session?: Session;
  /** The last answer to a join or a move, which holds a party's code. */
  joinReply?: JoinReply;
  ending?: Ending;
  schema?: Schema;
  ticksPerSecond = 0;
  /** Simulated conditions in each direction, which can be changed at any time. */
  link: LinkConditions;
  /** Whether it asks for its predicted components at full precision. A `Prediction` sets this. */
  predicts = false;
  /** The time of the last poll. */
  polledAt = 0;
  /** The tick on screen, which inputs and messages carry. By default, the newest snapshot's. */
  viewTick?: number;

  protected connection?: Connection;
  protected readonly timeoutMs: number;
  private readonly api: Api;
  /** Connections that were let go, until they have closed and the game knows what they left unconfirmed. */
  private readonly parting = new Set<Connection>();
  private secret = "";
  /** The secret that this client last read from `storage` or wrote to it. */
  private stored?: string | null;
  private credentials?: string;
  /** The answer that is awaited from the HTTP API. Any other is stale. */
  private call?: Promise<JoinReply>;
  private retryAt = Infinity;
  /** While it tries to get its seat back, when it gives up. */
  private resumeUntil?: number;
  private joining?: Waiter<Session>;
  private moving?: Waiter<Session> & { granted?: boolean };
  private timer?: ReturnType<typeof setInterval>;
  private polling = false;

  constructor(readonly options: ClientOptions) {
    super();
    this.api = new Api(options.url, options.fetch);
    this.now = options.clock ?? (() => performance.now());
    this.link = options.link ?? {};
    this.timeoutMs = options.requestTimeoutMs ?? 10_000;
  }

  /** Asks for a seat, after leaving any that it has. Rejects with a `MatchwoodError`. */
  join(options: JoinOptions): Promise<Session> {
    return this.begin(() => {
      this.credentials = options.credentials;
      this.post(options, this.timeoutMs);
    });
  }

  /** Goes back to the seat whose secret is in `storage`. Gives nothing if there is none, or it is gone. */
  async rejoin(): Promise<Session | undefined> {
    const resume = (this.stored = this.options.storage?.getItem(this.storageKey));
    return resume ? this.join({ resume }).catch(() => undefined) : undefined;
  }

  /** Takes a seat that the game's backend reserved, with a ticket for the transport "ws". */
  connect(ticket: string): Promise<Session> {
    return this.begin(() => this.open(ticket));
  }

  /** Goes to another match of the same server, on the same connection. On failure it stays where it is. */
  move(options: JoinOptions): Promise<Session> {
    return new Promise((resolve, reject) => {
      if (!this.connection?.stay) throw new MatchwoodError("conflict", "the client is not in a match");
      if (this.moving) throw new MatchwoodError("conflict", "another move is under way");
      const request = writeMove(writeJoin({ credentials: this.credentials, ...options }));
      if (!this.connection.wire.outgoing.queue(request)) throw unavailable("too much is waiting to be sent");
      this.moving = { resolve, reject };
    });
  }

  /** The public matches with a free seat: of one type if given, and with at least these options. */
  openMatches(filter: Pick<JoinOptions, "match" | "options"> = {}): Promise<OpenMatch[]> {
    return this.api.openMatches(filter, this.timeoutMs);
  }

  /** Gives up the seat, once the reliable messages under way are delivered. */
  leave(): void {
    if (this.isActive) this.end({ reason: "left", message: "" }, { leaving: true });
  }

  /** Lets go of the connection, so that the seat stays for `session.resume` or `rejoin`. */
  disconnect(): void {
    if (this.isActive) this.end({ reason: "left", message: "" }, { keepSecret: true });
  }

  /** Takes in packets, runs the ticks that are due, and sends. The client's timer calls it; a game may too. */
  poll(): void {
    if (this.polling) return;
    this.polling = true;
    try {
      const now = (this.polledAt = this.now());
      for (const connection of [...this.parting, this.connection]) if (connection) this.tend(connection, now);
      if (now >= this.retryAt) this.post({ resume: this.secret }, resumePatienceMs);
      this.emit("poll", now);
      if (this.isActive || this.parting.size > 0) return;
      clearInterval(this.timer);
      this.timer = undefined;
    } finally {
      this.polling = false;
    }
  }

  /** A stay in a match begins. */
  protected abstract entered(clock: InputClock): void;
  protected abstract inputTaken(clock: InputClock): void;
  protected abstract takeMail(received: Letter | Refusal): void;

  private get isActive(): boolean {
    return this.state !== "idle" && this.state !== "ended";
  }

  private get storageKey(): string {
    return `matchwood.resume:${this.api.socketUrl}`;
  }

  private remember(secret: string): void {
    const { storage } = this.options;
    this.secret = secret;
    // Tabs can share a storage, and the secret there may be that of one which has taken the seat over.
    if (secret) storage?.setItem(this.storageKey, (this.stored = secret));
    else if (storage && storage.getItem(this.storageKey) === this.stored) storage.removeItem(this.storageKey);
  }

  private setState(state: ClientState): void {
    if (this.state !== state) this.emit("state", (this.state = state));
  }

  private begin(start: () => void): Promise<Session> {
    this.leave();
    this.session = this.ending = this.schema = this.joinReply = this.credentials = undefined;
    this.secret = "";
    if (!this.options.clock) this.timer ??= setInterval(() => this.poll(), pollIntervalMs);
    return new Promise((resolve, reject) => {
      this.joining = { resolve, reject };
      this.state = "joining";
      start();
      this.emit("state", this.state);
    });
  }

  private post(options: JoinOptions, timeoutMs: number): void {
    const call = (this.call = this.api.join(options, timeoutMs));
    this.retryAt = Infinity;
    call.then(
      (reply) => {
        if (this.call !== call) return;
        this.joinReply = reply;
        this.remember(reply.resume);
        this.open(reply.ticket);
      },
      (error: unknown) => this.call === call && this.failed(error as MatchwoodError),
    );
  }

  private open(ticket: string): void {
    let socket: Socket;
    try {
      socket = new Socket({
        url: this.api.socketUrl,
        ticket,
        WebSocket: this.options.WebSocket ?? platform.WebSocket ?? WebSocket,
        now: this.now,
        link: () => this.link,
        traffic: this.stats,
        wake: () => this.options.clock ?? this.poll(),
      });
    } catch (error) {
      return this.failed(
        new MatchwoodError("bad_request", `no WebSocket with this url and ticket: ${String(error)}`),
      );
    }
    const owner: Owner = {
      replica: this.replica,
      stats: this.stats,
      viewTick: () => this.viewTick,
      control: (message) => this.takeControl(message),
      snapshot: (info) => this.emit("snapshot", info),
      mail: (received) => this.takeMail(received),
      beforeInput: (number, sends) => this.emit("tick", number, sends),
      afterInput: (clock) => this.inputTaken(clock),
    };
    this.connection = new Connection(new Wire(socket, this.stats), owner, this.predicts);
  }

  private tend(connection: Connection, now: number): void {
    try {
      if (connection === this.connection || connection.wire.socket.failure === undefined)
        connection.poll(now);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      connection.wire.socket.close(true);
      if (connection === this.connection) this.end({ reason: "bad_data", message: error.message });
    }
    const { failure } = connection.wire.socket;
    if (failure === undefined) return;
    if (connection === this.connection) this.lost(failure, now);
    if (!this.parting.delete(connection)) return;
    for (const name of connection.wire.outgoing.unconfirmed)
      this.emit("refused", name, "the connection ended before the server confirmed it");
  }

  private lost(why: string, now: number): void {
    this.letGo(false);
    const playing = this.state === "playing";
    const canResume = this.options.autoResume !== false && this.secret !== "";
    if (playing && !canResume) return this.end({ reason: "expired", message: why }, { keepSecret: true });
    if (!canResume || this.resumeUntil !== undefined) return this.failed(unavailable(why));
    this.resumeUntil = now + (playing ? (this.session?.graceMs ?? 0) + graceMarginMs : joinRetryPatienceMs);
    this.retryAt = now;
    if (playing) this.setState("resuming");
  }

  private failed(error: MatchwoodError): void {
    const resuming = this.state === "resuming";
    if (error.passing && this.now() < (this.resumeUntil ?? -Infinity)) {
      this.retryAt = this.now() + Math.max(retryDelayMs, 1000 * error.retryAfter);
      return;
    }
    const reason = error.code === "wrong_version" ? "incompatible" : resuming ? "expired" : "join_failed";
    this.end({ reason, message: error.message, error }, { keepSecret: error.passing && !resuming });
  }

  private letGo(leaving: boolean): void {
    const { connection, moving } = this;
    this.connection = this.moving = undefined;
    moving?.reject(unavailable("the connection ended during the move"));
    connection?.end(leaving, this.now());
    if (connection) this.parting.add(connection);
  }

  private end(ending: Ending, { leaving = false, keepSecret = false } = {}): void {
    const { joining } = this;
    this.letGo(leaving);
    this.call = this.joining = this.resumeUntil = undefined;
    this.retryAt = Infinity;
    if (!keepSecret) this.remember("");
    this.ending = ending;
    this.state = "ended";
    joining?.reject(
      ending.error ?? new MatchwoodError(ending.reason, ending.message || "the join was called off"),
    );
    this.replica.clear();
    this.emit("state", "ended");
    this.emit("ended", ending);
  }

  private takeControl(message: Control): void {
    switch (message.kind) {
      case "welcome":
        return this.takeWelcome(message.protocol, message.ticksPerSecond, message.schema);
      case "joined":
        return this.takeJoined(message.session);
      case "status":
        if (this.session) this.session.state = message.state;
        return this.emit("matchState", message.state);
      case "ended":
        return this.end({ reason: message.reason, message: message.message });
      case "moveResult":
        return this.takeMoveResult(message.status, message.reply);
    }
  }

  private takeWelcome(protocol: number, ticksPerSecond: number, schema: Uint8Array): void {
    if (protocol !== protocolVersion) {
      return this.end({ reason: "incompatible", message: describeVersions(protocol) }, { leaving: true });
    }
    // A seat is resumed on the server that has it, so the schema is the same and the replica can be kept.
    if (this.schema) return;
    try {
      if (ticksPerSecond < 1 || ticksPerSecond > maxTicksPerSecond)
        throw new Malformed("its tick rate is out of range");
      this.ticksPerSecond = ticksPerSecond;
      this.replica.setSchema((this.schema = decodeSchema(schema)));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.end(
        { reason: "bad_data", message: `the server's welcome is not valid: ${error.message}` },
        { leaving: true },
      );
    }
  }

  private takeJoined(session: Session): void {
    const { connection, schema, joining } = this;
    if (!connection || !schema)
      return this.end({ reason: "bad_data", message: "the server sent no welcome" });
    const reconciling = session.reconcile && session.matchId === this.session?.matchId;
    const moved = this.moving?.granted ? this.moving : undefined;
    if (moved) this.moving = undefined;
    this.joining = this.resumeUntil = undefined;
    this.session = session;
    this.remember(session.resume);
    if (session.resumed) this.stats.resumes++;
    this.entered(connection.enter(session, schema, this.ticksPerSecond, reconciling, this.now()));
    joining?.resolve(session);
    moved?.resolve(session);
    this.setState("playing");
    if (!reconciling) {
      this.viewTick = undefined;
      this.replica.clear();
    }
    if (this.connection === connection) this.emit("joined", session);
  }

  private takeMoveResult(status: number, reply: string): void {
    try {
      this.joinReply = readJoinReply(readAnswer(status, reply));
      if (this.moving) this.moving.granted = true;
    } catch (error) {
      this.moving?.reject(error as MatchwoodError);
      this.moving = undefined;
    }
  }
}
