// A client's state machine. It holds one of the phases of phases.ts, and goes to the next on the game's calls, the
// server's answers and the passing of time. While it plays, it hands packets and ticks on to the other parts.
// After any event, the phase may be another.
import { Malformed, check } from "../protocol/bits.js";
import {
  type Control,
  type LastState,
  type Session,
  type Status,
  maxSnapshotInterval,
  readControl,
  writeMove,
} from "../protocol/control.js";
import { flags } from "../protocol/envelope.js";
import {
  type JoinOptions,
  type JoinReply,
  MatchwoodError,
  readAnswer,
  readJoinReply,
  unavailable,
  writeJoin,
} from "../protocol/join.js";
import type { Schema } from "../protocol/schema.js";
import { fromWords } from "../protocol/values.js";
import type { Replica } from "../replica/replica.js";
import type { Packet, ServerConnection } from "../transport/server_connection.js";
import type { Api } from "./api.js";
import type { Connector } from "./connector.js";
import type { Declarations } from "./declarations.js";
import type { HeadStart } from "./head_start.js";
import { InputClock } from "./input_clock.js";
import type { MatchClock } from "./match_clock.js";
import type { Messenger } from "./messenger.js";
import type { ClientOptions, ClientState, ClientStats, Ending, Events } from "./options.js";
import { Pauses } from "./pauses.js";
import type { Attempt, LeadsTo, PendingMove, Phase, Waiter } from "./phases.js";
import type { ResumeSecret } from "./resume_secret.js";
import type { JoinCall, SeatRequests } from "./seat_requests.js";
import type { SnapshotReceiver } from "./snapshot_receiver.js";

const maxHops = 8;
const resumeCallPatienceMs = 5000;
const joinRetryPatienceMs = 7000;
/** The server may notice a drop later than the client does: by this much, or by two of its timeouts. */
const graceMarginMs = 10_000;
/** Decades of ticks, and small enough that view times are exact. */
const counterLimit = 2 ** 40;

/** What a client is made of, beside its state machine. */
export interface Parts {
  now: () => number;
  api: Api;
  events: Events;
  stats: ClientStats;
  replica: Pick<Replica, "clear" | "epoch">;
  declarations: Declarations;
  connector: Connector;
  requests: SeatRequests;
  headStart: HeadStart;
  snapshots: SnapshotReceiver;
  messenger: Messenger;
  matchClock: MatchClock;
  secret: ResumeSecret;
}

/** Without a goodbye, the server keeps the seat. */
interface HowToEnd {
  goodbye?: boolean;
  keepSecret?: boolean;
}

const isValid = ({ tick, epoch, snapshotInterval, input }: Session, schema: Schema): boolean =>
  tick < counterLimit &&
  epoch < counterLimit &&
  snapshotInterval <= maxSnapshotInterval &&
  (input === undefined || input < schema.inputs.length);

/** From 100 to 250 at first, and up to 1,000 later on. The clock's last digits put clients out of step. */
function retryDelayMs(failures: number, now: number, player = 0): number {
  const scatter = Math.abs(Math.round(now * 1000)) + 97 * player;
  return Math.floor((50 * Math.min(Math.max(failures, 5), 20) * (400 + (scatter % 601))) / 1000);
}

const firstAttempt = (done: Waiter<Session>): Attempt => ({
  goal: "join",
  retryUntil: -Infinity,
  lostBecause: "",
  failures: 0,
  hops: 0,
  done,
});

export class Lifecycle {
  private phase: Phase = { name: "idle" };
  private predicts = false;
  private joined?: Session;
  private reply?: JoinReply;
  private credentials?: string;
  private interval = 1;
  /** The unreliable messages of the last packet that have been held back. */
  private unread?: { connection: ServerConnection; unreliable: Uint8Array[] };
  private readonly pauses = new Pauses();
  /** For a join that has to start over. */
  private askAgain?: () => JoinCall;
  private moving?: PendingMove;
  /** Whether the last session ended with its seat kept, so that a join with its secret carries on its messages. */
  private keptSeat = false;
  /** A match's last state came in this poll. What follows waits for the next, so that a frame can show it. */
  private showsLastState = false;
  /** Since the last greeting. */
  private hasNewSchema = false;

  constructor(
    private readonly parts: Parts,
    private readonly options: ClientOptions,
  ) {}

  get state(): ClientState {
    const { phase } = this;
    if (!("attempt" in phase)) return phase.name;
    return phase.attempt.goal === "resume" ? "resuming" : "joining";
  }

  get isActive(): boolean {
    return this.phase.name !== "idle" && this.phase.name !== "ended";
  }

  /** Playing, or resuming. */
  get isSeated(): boolean {
    return this.isActive && this.joined !== undefined;
  }

  get playing(): Phase<"playing"> | undefined {
    return this.phase.name === "playing" ? this.phase : undefined;
  }

  get ending(): Ending | undefined {
    return this.phase.name === "ended" ? this.phase.ending : undefined;
  }

  get connection(): ServerConnection | undefined {
    return "connection" in this.phase ? this.phase.connection : undefined;
  }

  get session(): Session | undefined {
    return this.joined;
  }

  get joinReply(): JoinReply | undefined {
    return this.reply;
  }

  get snapshotInterval(): number {
    return this.interval;
  }

  // The game's calls.

  requestPrediction(): void {
    this.predicts = true;
  }

  /** `movedTo` is the server to ask in place of that of the options. */
  join(request: JoinOptions, timeoutMs: number, done: Waiter<Session>, movedTo?: string): void {
    const { api, requests, secret } = this.parts;
    const { resume } = request;
    const sameSeat = resume && (resume === secret.value || requests.reclaimsWith(resume));
    this.leave(sameSeat ? { keepSecret: true } : { goodbye: true });
    if (!sameSeat) api.goHome();
    api.follow(movedTo);
    const call = requests.join(request, timeoutMs);
    const sameStreams = this.keptSeat && !!resume && resume === secret.value;
    this.begin({ name: "requesting", attempt: firstAttempt(done), call }, sameStreams);
    this.credentials = request.credentials;
    this.askAgain = () => requests.join(request, timeoutMs);
  }

  connect(ticket: string, done: Waiter<Session>): void {
    this.leave({ goodbye: true });
    this.parts.api.goHome();
    this.parts.requests.adopt(ticket);
    this.begin({ name: "hasTicket", attempt: firstAttempt(done), ticket });
  }

  move(request: JoinOptions, done: Waiter<Session>): void {
    const { outgoing } = this.parts.messenger.streams;
    const fail = (error: MatchwoodError): void => this.parts.events.queue.add(() => done.reject(error));
    if (!this.isSeated) return fail(new MatchwoodError("conflict", "the client is not in a match"));
    if (this.moving) return fail(new MatchwoodError("conflict", "another move is under way"));
    if (!outgoing.push(writeMove(writeJoin({ credentials: this.credentials, ...request }))))
      return fail(unavailable("too much is waiting to be sent"));
    this.moving = { done };
  }

  leave(how: HowToEnd): void {
    if (this.isActive) this.end({ reason: "left", message: "" }, how);
  }

  poll(now: number): void {
    const { events, connector, requests, headStart, snapshots } = this.parts;
    if (headStart.isRunning) return;
    this.pauses.poll(now);
    events.queue.run();
    connector.pollClosing(now);
    requests.poll(now);
    if (this.phase.name === "waitingToRetry") this.pollWaiting(this.phase, now);
    if (this.phase.name === "requesting") this.pollRequesting(this.phase, now);
    if (this.phase.name === "hasTicket") this.pollTicket(this.phase, now);
    if (this.connection) this.receive(this.connection, now);
    if (this.parts.headStart.isRunning) return;
    if (this.playing) this.tick(this.playing, now);
    if ("connection" in this.phase) {
      const { connection } = this.phase;
      connection.flush(now, snapshots.header);
      if (connection.failure !== undefined && !this.showsLastState)
        this.connectionLost(this.phase, connection.failure, now);
    }
    // What has come due in this poll does not wait for the next.
    if (this.phase.name === "waitingToRetry") this.pollWaiting(this.phase, now);
    events.queue.run();
    events.emit("poll", now);
  }

  // Transitions.

  private go<From extends keyof LeadsTo>(_current: { name: From }, next: Phase<LeadsTo[From]> & Phase): void {
    this.enter(next);
  }

  private begin(first: Phase<"requesting" | "hasTicket">, sameStreams = false): void {
    if (!sameStreams) this.parts.messenger.startAfresh();
    this.parts.snapshots.startSession();
    this.joined = this.reply = this.credentials = this.askAgain = undefined;
    this.hasNewSchema = false;
    this.pauses.beginJoin(this.parts.now());
    this.parts.declarations.forgetSchema();
    this.parts.secret.forget();
    this.enter(first);
  }

  private end(ending: Ending, { goodbye = false, keepSecret = false }: HowToEnd = {}): void {
    const { events, replica, requests, messenger, matchClock, secret, now } = this.parts;
    if (goodbye) requests.giveUp();
    else if (ending.reason === "join_failed") requests.failed();
    else requests.forget();
    const done = "attempt" in this.phase ? this.phase.attempt.done : undefined;
    events.queue.add(() => replica.clear());
    messenger.failAll("the session ended before the answer came");
    // The answer to a move that the game has been told failed must not be taken for a later one's.
    this.keptSeat = !goodbye && !this.moving && (ending.reason === "left" || ending.reason === "expired");
    this.failMove("the session ended during the move");
    if (!goodbye || !this.connection) messenger.giveUp(messenger.streams);
    this.releaseConnection(goodbye);
    this.showsLastState = false;
    matchClock.setPace(1, now());
    this.enter({ name: "ended", ending });
    events.queue.add(() => {
      events.emit("ended", ending);
      done?.reject(
        ending.error ?? new MatchwoodError(ending.reason, ending.message || "the join was called off"),
      );
    });
    if (!keepSecret) secret.erase();
  }

  private failMove(why: string): void {
    const { moving } = this;
    if (moving) this.parts.events.queue.add(() => moving.done.reject(unavailable(why)));
    this.moving = undefined;
  }

  private enter(next: Phase): void {
    const { events } = this.parts;
    const before = this.state;
    this.phase = next;
    const after = this.state;
    if (after !== before) events.queue.add(() => events.emit("state", after));
  }

  // The way to a match.

  private pollWaiting(waiting: Phase<"waitingToRetry">, now: number): void {
    if (now < waiting.retryAt) return;
    const call =
      waiting.attempt.goal === "join" && this.askAgain
        ? this.askAgain()
        : this.parts.requests.resume(this.parts.secret.value, resumeCallPatienceMs);
    this.go(waiting, { name: "requesting", attempt: waiting.attempt, call });
  }

  private pollRequesting(requesting: Phase<"requesting">, now: number): void {
    const { outcome } = requesting.call;
    if (!outcome) return;
    if (outcome instanceof Error) return this.attemptFailed(requesting, outcome, now);
    const { resume } = this.adopt(outcome);
    this.go(requesting, { name: "hasTicket", attempt: requesting.attempt, ticket: outcome.ticket });
    this.parts.secret.save(resume, this.parts.api.movedTo);
  }

  /** A restored server says again what it had said, but it has kept no secrets. */
  private adopt(reply: JoinReply): JoinReply {
    const known = this.reply?.matchId === reply.matchId ? this.reply : undefined;
    this.reply = { ...reply, resume: reply.resume || this.parts.secret.value };
    for (const key of ["code", "party"] as const)
      if (!reply[key] && known?.[key]) this.reply[key] = known[key];
    return this.reply;
  }

  private pollTicket(holder: Phase<"hasTicket">, now: number): void {
    const { connector, declarations, messenger } = this.parts;
    if (connector.isClosing) return;
    const about = { predicts: this.predicts, schemaDigest: declarations.digest };
    const connection = connector.open(holder.ticket, messenger.streams, about);
    if (connection instanceof Error) return this.attemptFailed(holder, connection, now);
    this.go(holder, { name: "awaitingWelcome", attempt: holder.attempt, connection });
  }

  private attemptFailed(
    current: Phase<"requesting" | "hasTicket" | "awaitingWelcome" | "awaitingMatch">,
    cause: MatchwoodError,
    now: number,
  ): void {
    const { attempt } = current;
    if (cause.code === "moved" && ++attempt.hops <= maxHops && this.parts.api.follow(cause.url))
      return this.go(current, { name: "waitingToRetry", attempt, retryAt: now });
    if (cause.passing && this.pauses.awake < attempt.retryUntil) {
      const delayMs = retryDelayMs(++attempt.failures, now, this.joined?.player);
      const retryAt = now + Math.max(delayMs, 1000 * cause.retryAfter);
      this.releaseConnection(false);
      return this.go(current, { name: "waitingToRetry", attempt, retryAt });
    }
    // The call, the ticket or the reserved seat may have lapsed in a pause.
    const lapsed = attempt.goal === "retryJoin" || (attempt.goal === "join" && cause.code === "unavailable");
    if (lapsed && this.askAgain && this.pauses.interruptedJoin) {
      this.pauses.restartJoin();
      this.parts.requests.failed();
      this.releaseConnection(false);
      return this.go(current, {
        name: "waitingToRetry",
        attempt: { ...attempt, goal: "join", retryUntil: -Infinity, failures: 0, hops: 0 },
        retryAt: now,
      });
    }
    const resuming = attempt.goal === "resume";
    const lostSeat = cause.code === "conflict" ? "replaced" : "expired";
    const reason = cause.code === "wrong_version" ? "incompatible" : resuming ? lostSeat : "join_failed";
    const error = attempt.goal === "retryJoin" ? unavailable(attempt.lostBecause) : cause;
    this.end({ reason, message: error.message, error }, { keepSecret: cause.passing && !resuming });
  }

  private connectionLost(
    current: Phase<"awaitingWelcome" | "awaitingMatch" | "playing">,
    lostBecause: string,
    now: number,
  ): void {
    const { awake, interruptedJoin } = this.pauses;
    const joinGoesOn = current.name !== "playing" && interruptedJoin;
    const canResume = (this.options.autoResume !== false || joinGoesOn) && this.parts.secret.value !== "";
    let attempt: Attempt;
    if (current.name === "playing") {
      if (!canResume) return this.end({ reason: "expired", message: lostBecause }, { keepSecret: true });
      attempt = {
        goal: "resume",
        retryUntil:
          awake + (this.joined?.graceMs ?? 0) + Math.max(graceMarginMs, 2 * current.connection.timeoutMs),
        lostBecause,
        failures: 0,
        hops: 0,
      };
    } else if (canResume && current.attempt.goal === "join") {
      attempt = {
        ...current.attempt,
        goal: "retryJoin",
        retryUntil: awake + joinRetryPatienceMs,
        lostBecause,
        failures: 0,
        hops: 0,
      };
    } else {
      return this.attemptFailed(current, unavailable(lostBecause), now);
    }
    this.releaseConnection(false);
    this.go(current, { name: "waitingToRetry", attempt, retryAt: now });
  }

  /** The next phase must be one without it. */
  private releaseConnection(goodbye: boolean): void {
    const { connector, snapshots, messenger, now } = this.parts;
    const { streams } = messenger;
    if (!this.connection || !goodbye) return this.connection?.close(false);
    connector.close(this.connection, snapshots.header, now(), () => messenger.giveUp(streams));
  }

  // What the server says, and the ticks.

  private receive(connection: ServerConnection, now: number): void {
    try {
      this.showsLastState = false;
      let heard = false;
      for (let packet; this.readMessages(connection, now) && (packet = connection.receive(now));) {
        heard = true;
        for (const acked of packet.acked) this.playing?.clock.acknowledge(acked);
        const hasSnapshot = (packet.header.flags & flags.snapshot) !== 0;
        if (!hasSnapshot || this.takeSnapshot(packet)) connection.acknowledge(packet);
        this.unread = { connection, unreliable: [...packet.unreliable] };
      }
      if (heard && this.playing) this.parts.messenger.heardFromServer(now);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      const message = "the server's reliable messages are malformed";
      this.end({ reason: "bad_data", message }, { goodbye: true });
    }
  }

  /** False if the connection has ended, or the rest must wait for the next poll. */
  private readMessages(from: ServerConnection, now: number): boolean {
    const goesOn = (): boolean =>
      this.connection === from && !this.parts.headStart.isRunning && !this.showsLastState;
    for (let bytes; goesOn() && (bytes = from.nextMessage());) this.takeMessage(bytes, true, now);
    const unreliable = this.unread?.connection === from ? this.unread.unreliable : [];
    for (let bytes; goesOn() && (bytes = unreliable.shift());)
      if (this.playing) this.takeMessage(bytes, false, now);
    return goesOn();
  }

  private takeSnapshot(packet: Packet): boolean {
    const { snapshots, events } = this.parts;
    const match = this.playing;
    if (!match || !snapshots.store(packet) || this.phase !== match) return false;
    if (match.clock.ticksRarely) match.connection.acknowledgeAtNextFlush();
    if (snapshots.advance(packet, match.clock.number)) {
      match.clock.report(snapshots.newest.input, snapshots.newest.inputLead);
      events.emit("snapshot", snapshots.newest);
    }
    return true;
  }

  /** Counts one that is malformed, or out of place. */
  private takeMessage(bytes: Uint8Array, reliable: boolean, now: number): void {
    const { messenger } = this.parts;
    try {
      if (reliable && bytes[0] === 0) return this.takeControl(readControl(bytes), now);
      check(this.phase.name !== "awaitingWelcome", "a message came before the welcome");
      // Those of a match that moved or ended meanwhile come before any greeting.
      if (messenger.streams.greeted) messenger.receive(bytes, reliable);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.parts.stats.malformed++;
    }
  }

  private takeControl(message: Control, now: number): void {
    switch (message.kind) {
      case "welcome":
        return this.takeWelcome(message, now);
      case "lastState":
        return this.takeLastState(message, now);
      case "joined":
        return this.takeJoined(message.session, now);
      case "status":
        return this.takeStatus(message, now);
      case "ended":
        if (this.joined && message.missedMessages) this.joined = { ...this.joined, missedMessages: true };
        this.connection?.close(true);
        return this.end({ reason: message.reason, message: message.message });
      case "moveResult":
        return this.takeMoveResult(message.status, message.reply);
    }
  }

  private takeWelcome(welcome: Control & { kind: "welcome" }, now: number): void {
    const { phase } = this;
    if (phase.name !== "awaitingWelcome")
      return this.end(
        { reason: "bad_data", message: "the server's welcome is not valid" },
        { goodbye: true },
      );
    if (welcome.timeoutMs !== 0) phase.connection.timeoutMs = welcome.timeoutMs;
    const schema = phase.connection.takeSchema() ?? welcome.schema;
    const { declarations, replica } = this.parts;
    const before = declarations.schema;
    if (declarations.isReplacedBy(welcome)) {
      this.hasNewSchema = true;
      replica.clear();
      if (this.phase !== phase) return;
    }
    const refusal = declarations.accept({ ...welcome, schema });
    if (refusal) return this.end(refusal, { goodbye: true });
    if (this.phase !== phase) return;
    this.parts.messenger.takeWelcome(welcome, before, now);
    phase.connection.startSending();
    this.go(phase, { ...phase, name: "awaitingMatch" });
  }

  private takeJoined(session: Session, now: number): void {
    const { events, replica, declarations, snapshots, messenger, matchClock, stats, secret } = this.parts;
    const { phase, predicts } = this;
    const { schema, ticksPerSecond } = declarations;
    if ((phase.name !== "awaitingMatch" && phase.name !== "playing") || !schema || !isValid(session, schema))
      return this.end(
        { reason: "bad_data", message: "the server's greeting is not valid" },
        { goodbye: true },
      );
    if (this.hasNewSchema) session.reconcile = this.hasNewSchema = false;
    const reconcile = session.reconcile && session.matchId === this.joined?.matchId;
    if (!reconcile) events.queue.add(() => replica.clear());
    // A match that starts again in a new process may count its epochs anew.
    if (!reconcile && session.epoch <= replica.epoch) events.queue.add(() => declarations.restartReplica());
    session.resume ||= secret.value;
    for (const known of [this.joined, this.reply])
      if (known?.matchId === session.matchId) session.code ||= known.code ?? "";
    if (session.matchId !== this.joined?.matchId || session.player !== this.joined.player)
      messenger.failAll("the player moved before the answer came");
    if (session.missedMessages) {
      messenger.streams.incoming.dropPartial();
      if (!this.moving?.granted && session.resumed) this.failMove("another client had the seat meanwhile");
    }
    messenger.streams.greeted = true;
    if (session.resumed) stats.resumes++;
    snapshots.startMatch(session, reconcile, now);
    matchClock.setPace(1, now);
    this.interval = session.snapshotInterval;
    this.joined = session;
    this.parts.requests.greeted(session.matchId);

    const input = session.input === undefined ? undefined : schema.inputs[session.input];
    const syncs = this.options.syncClock !== false;
    const clock = new InputClock(input, ticksPerSecond, { predicts, syncs }, matchClock.at(now));
    declarations.restoreInput(clock);
    const move = this.moving?.granted && this.moving;
    if (move) this.moving = undefined;
    const done = phase.name === "playing" ? move?.done : (phase.attempt.done ?? move?.done);
    if (move?.granted) this.adopt(move.granted);
    this.go(phase, { name: "playing", connection: phase.connection, clock });
    events.queue.add(() => {
      events.emit("joined", session);
      if (done) this.parts.headStart.begin();
      done?.resolve(session);
    });
    secret.save(session.resume, this.parts.api.movedTo);
    // The game hears of the match before it hears anything from it.
    events.queue.run();
  }

  private takeStatus({ state, snapshotInterval, pace }: Status, now: number): void {
    const { playing, joined } = this;
    if (this.phase.name === "awaitingMatch") return;
    check(playing !== undefined && joined !== undefined, "a status came before the welcome");
    this.parts.matchClock.setPace(pace, now);
    playing.clock.setPace(pace);
    this.interval = snapshotInterval || joined.snapshotInterval;
    if (joined.state !== state) this.parts.events.emit("matchState", (joined.state = state));
  }

  private takeMoveResult(status: number, reply: string): void {
    if (!this.moving) return;
    try {
      this.moving.granted = readJoinReply(readAnswer(status, reply));
    } catch (error) {
      this.moving.done.reject(error as MatchwoodError);
      this.moving = undefined;
    }
  }

  private takeLastState(state: LastState, now: number): void {
    const { events, snapshots, messenger } = this.parts;
    if (!messenger.streams.greeted) return;
    if (snapshots.storeLast(state, now) && this.connection) events.emit("snapshot", snapshots.newest);
    this.showsLastState = state.last && this.connection !== undefined;
  }

  private tick(match: Phase<"playing">, now: number): void {
    const { events, snapshots, matchClock, stats } = this.parts;
    const { clock, connection } = match;
    let sends = false;
    while (clock.advance(matchClock.at(now))) {
      events.emit("tick", clock.number, clock.sends);
      if (this.phase !== match) return;
      sends ||= clock.sends;
      if (!clock.type) continue;
      stats.inputs++;
      events.emit("input", clock.number, fromWords(clock.type.root, clock.take(snapshots.shownTick)));
      if (this.phase !== match) return;
    }
    if (sends) clock.send(connection, now, snapshots.header);
  }
}
