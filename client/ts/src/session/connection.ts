// One connection's traffic: from the server's packets to the replica and the client, and from ticks to inputs.
import { Malformed, widen } from "../protocol/bits.js";
import { type Control, type Session, readControl, writeHello } from "../protocol/control.js";
import { flags } from "../protocol/envelope.js";
import type { Schema } from "../protocol/schema.js";
import type { Replica } from "../replica/replica.js";
import type { Packet, SessionHeader, Wire } from "../transport/wire.js";
import { ClockSync } from "./clock_sync.js";
import { InputClock } from "./input_clock.js";
import { type Letter, Mail, type Refusal } from "./mail.js";

/** What the header of a snapshot told. */
export interface SnapshotInfo {
  tick: number;
  /** The number of the last input that the server had applied. */
  input: number;
  /** The fewest inputs that waited behind an applied one; negative if some came too late. */
  inputLead: number;
  arrived: number;
  /** Whether it was the first packet of its tick, which holds the predicted entities. */
  first: boolean;
}

/** Totals over all of a client's connections. Bytes are those of payloads. */
export interface ClientStats {
  bytesSent: number;
  bytesReceived: number;
  /** Packets that held one. */
  snapshots: number;
  inputs: number;
  resumes: number;
  malformed: number;
}

/** The client, as its connection sees it. Any of these calls may end the connection. */
export interface Owner {
  replica: Pick<Replica, "apply" | "reconcileNextEpoch">;
  stats: ClientStats;
  viewTick(): number | undefined;
  control(message: Control): void;
  snapshot(info: SnapshotInfo): void;
  mail(received: Letter | Refusal): void;
  beforeInput(number: number, sends: boolean): void;
  afterInput(clock: InputClock): void;
}

/** A connection's time in one match. */
interface Stay {
  clock: InputClock;
  sync: ClockSync;
  mail: Mail;
  firstEpoch: number;
  reconciling: boolean;
}

const partingPatienceMs = 2000;

export class Connection {
  stay?: Stay;
  snapshot: SnapshotInfo = { tick: 0, input: 0, inputLead: 0, arrived: 0, first: false };

  private epoch = 0;
  private desynced = false;
  private partingUntil?: number;

  constructor(
    readonly wire: Wire,
    private readonly owner: Owner,
    private readonly predicts: boolean,
  ) {
    wire.outgoing.queue(writeHello(predicts));
  }

  get header(): SessionHeader {
    return {
      epoch: this.epoch,
      tick: Math.floor(this.viewTick),
      input: 0,
      flags: this.desynced ? flags.resync : 0,
    };
  }

  /** Starts on a match. With `reconciling`, its first epoch keeps the replica's entities. */
  enter(
    session: Session,
    schema: Schema,
    ticksPerSecond: number,
    reconciling: boolean,
    now: number,
  ): InputClock {
    // Requests go on being numbered, since the refusal of one to the match before may be on its way.
    const mail = this.stay?.mail ?? new Mail(schema, this.wire);
    mail.expire(Infinity, "the player moved before the answer came");
    const input = session.input === undefined ? undefined : schema.inputs.at(session.input);
    const clock = new InputClock(input, ticksPerSecond, now);
    if (this.predicts) clock.startAhead();
    const sync = new ClockSync(ticksPerSecond, this.predicts);
    this.stay = { clock, sync, mail, firstEpoch: session.epoch, reconciling };
    this.epoch = session.epoch;
    this.desynced = false;
    this.snapshot = { tick: session.tick, input: 0, inputLead: 0, arrived: now, first: false };
    return clock;
  }

  /** Tells the owner nothing more. When `leaving`, polling delivers the last messages and then says goodbye. */
  end(leaving: boolean, now: number): void {
    this.stay?.mail.expire(Infinity, "the connection ended before the answer came");
    this.stay = undefined;
    this.partingUntil = now + partingPatienceMs;
    if (leaving) this.wire.flush(now, this.header);
    if (!leaving || this.wire.outgoing.queuedBytes === 0) this.wire.socket.close(leaving);
  }

  /** Throws `Malformed` once the server's reliable messages cannot be read. */
  poll(now: number): void {
    for (let packet = this.wire.receive(now); packet; packet = this.wire.receive(now)) this.take(packet);
    this.tick(now);
    this.stay?.mail.expire(now, "no answer came in time");
    this.wire.flush(now, this.header);
    if (
      this.partingUntil !== undefined &&
      (now >= this.partingUntil || this.wire.outgoing.queuedBytes === 0)
    ) {
      this.wire.socket.close(true);
    }
  }

  private get viewTick(): number {
    return Math.max(0, this.owner.viewTick() ?? this.snapshot.tick);
  }

  private take(packet: Packet): void {
    for (const acked of packet.acked) this.stay?.clock.acknowledge(acked);
    const hasSnapshot = (packet.header.flags & flags.snapshot) !== 0;
    if (!hasSnapshot || this.takeSnapshot(packet)) this.wire.channel.acknowledge(packet.sequence);
    for (const message of packet.reliable) this.takeMessage(message, message[0] === 0);
    for (const message of packet.unreliable) this.takeMessage(message, false);
  }

  private takeSnapshot({ header, body, arrived }: Packet): boolean {
    const { stay, owner } = this;
    const epoch = widen(header.epoch, 16, this.epoch);
    if (!stay || epoch < this.epoch) return false;
    if (epoch !== this.epoch) this.desynced = false;
    this.epoch = epoch;
    owner.stats.snapshots++;

    if (stay.reconciling && epoch === stay.firstEpoch) owner.replica.reconcileNextEpoch();
    stay.reconciling = false;
    const result = owner.replica.apply(header, body);
    this.desynced ||= result === "desync";
    if (result !== "stored" || this.stay !== stay) return false;
    const tick = widen(header.tick, 32, this.snapshot.tick);
    if (tick > this.snapshot.tick) {
      const input = widen(header.input, 16, stay.clock.number);
      const first = (header.flags & flags.first) !== 0;
      this.snapshot = { tick, input, inputLead: header.inputLead, arrived, first };
      stay.sync.report(input, header.inputLead, stay.clock.number);
      owner.snapshot(this.snapshot);
    }
    return true;
  }

  private takeMessage(bytes: Uint8Array, isControl: boolean): void {
    if (this.partingUntil !== undefined) return;
    try {
      if (isControl) return this.owner.control(readControl(bytes));
      const received = this.stay?.mail.receive(bytes);
      if (!this.stay || !received) return;
      // An unreliable message can be from the match before.
      if ("epoch" in received && widen(received.epoch, 16, this.epoch) < this.stay.firstEpoch) return;
      this.owner.mail(received);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      this.owner.stats.malformed++;
    }
  }

  private tick(now: number): void {
    const { stay, owner } = this;
    let sends = false;
    while (stay?.clock.advance(now, stay.sync.scale(stay.clock.number))) {
      owner.beforeInput(stay.clock.number, stay.clock.sends);
      if (this.stay !== stay) return;
      stay.clock.take(this.viewTick);
      if (stay.clock.type) owner.stats.inputs++;
      owner.afterInput(stay.clock);
      sends ||= stay.clock.sends;
    }
    if (sends) this.stay?.clock.send(this.wire, now, this.header);
  }
}
