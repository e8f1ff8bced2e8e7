// Feeds snapshots to the replica, and keeps what the client's packets say of them: the epoch, the tick on screen,
// and whether a checksum failed.
import { widen } from "../protocol/bits.js";
import type { LastState, Session } from "../protocol/control.js";
import { flags } from "../protocol/envelope.js";
import type { Replica } from "../replica/replica.js";
import type { Packet, SessionHeader } from "../transport/server_connection.js";
import type { ClientStats, SnapshotInfo } from "./options.js";

export class SnapshotReceiver {
  /** Set by the game. Without it, the tick on screen is the newest snapshot's. */
  viewTick?: number;

  private last: SnapshotInfo = { tick: 0, input: 0, inputLead: 0, arrived: 0, first: false };
  /** Of the match. */
  private firstEpoch = 0;
  private epoch = 0;
  private desynced = false;
  private reconciling = false;

  constructor(
    private readonly replica: Pick<Replica, "apply" | "epoch" | "reconcileNextEpoch">,
    private readonly stats: ClientStats,
  ) {}

  get newest(): SnapshotInfo {
    return this.last;
  }

  get shownTick(): number {
    return this.viewTick ?? this.last.tick;
  }

  /** For the next packet to the server. */
  get header(): SessionHeader {
    const { epoch, desynced } = this;
    return { epoch, tick: Math.floor(this.shownTick), input: 0, flags: desynced ? flags.resync : 0 };
  }

  startSession(): void {
    this.epoch = 0;
    this.desynced = false;
  }

  /** With `reconcile`, the match's first epoch keeps the replica's entities. */
  startMatch({ epoch, tick }: Session, reconcile: boolean, now: number): void {
    this.firstEpoch = this.epoch = epoch;
    this.desynced = false;
    this.reconciling = reconcile;
    this.last = { tick, input: 0, inputLead: 0, arrived: now, first: false };
    if (!reconcile) this.viewTick = undefined;
  }

  /** Whether the snapshot was stored, and so is to be acknowledged. The replica's events fire inside it. */
  store({ header, body }: Packet): boolean {
    const epoch = widen(header.epoch, 16, this.epoch);
    if (epoch < this.epoch) return false;
    if (epoch !== this.epoch) this.desynced = false;
    this.epoch = epoch;
    this.stats.snapshots++;

    if (this.reconciling && epoch === this.firstEpoch) this.replica.reconcileNextEpoch();
    this.reconciling = false;
    return this.apply(header, body);
  }

  /** Whether it made a new tick `newest`. */
  storeLast(state: LastState, arrived: number): boolean {
    if (state.reconcile && state.epoch !== (this.replica.epoch & 0xffff)) this.replica.reconcileNextEpoch();
    const tick = widen(state.tick, 32, this.last.tick);
    if (!this.apply(state, state.pages) || tick <= this.last.tick) return false;
    this.last = { tick, input: this.last.input, inputLead: 0, arrived, first: false, last: true };
    return true;
  }

  /** Makes a stored snapshot `newest`, unless one of its tick or a later one came before. */
  advance({ header, arrived }: Packet, newestInput: number): boolean {
    const tick = widen(header.tick, 32, this.last.tick);
    if (tick <= this.last.tick) return false;
    const first = (header.flags & flags.first) !== 0;
    const input = widen(header.input, 16, newestInput);
    this.last = { tick, input, inputLead: header.inputLead, arrived, first };
    return true;
  }

  isOfEarlierMatch(epoch: number): boolean {
    return widen(epoch, 16, this.epoch) < this.firstEpoch;
  }

  private apply(...snapshot: Parameters<Replica["apply"]>): boolean {
    const result = this.replica.apply(...snapshot);
    this.desynced ||= result === "desync";
    return result === "stored";
  }
}
