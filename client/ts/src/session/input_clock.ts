// A client's ticks during one stay in a match: each takes an input, and every few send those not yet acknowledged.
// Ticks fall due in the match's time, and packets leave in real time.
import { BitWriter } from "../protocol/bits.js";
import { pack } from "../protocol/packing.js";
import { Quantized, sameWords } from "../protocol/quantized.js";
import type { Field, TypeInfo } from "../protocol/schema.js";
import { clamp } from "../protocol/values.js";
import type { SessionHeader, ServerConnection } from "../transport/server_connection.js";
import { ClockSync } from "./clock_sync.js";
import { Presses } from "./presses.js";

const packetsPerSecond = 30;
const rareTicksPerSecond = 10;
/** So that a loop which polls once per timestep never finds a tick a rounding error short. */
const roundingMs = 1e-6;
const maxInputsPerPacket = 16;
/** After a longer stall, the ticks that were missed are not made up. */
const maxCatchUpMs = 200;
/** Leaves a packet room for messages, and an input room for its framing. */
const maxBodyBits = 8 * 600 - 128;
const viewTimePerTick = 256;
const maxViewStep = 2 ** 29;

interface Input {
  number: number;
  value: Quantized;
  viewTime: number;
}

export class InputClock {
  private newest = 0;
  private wanted: Quantized;
  private ticksPerPacket = 1;
  private rare = false;
  private readonly sync: ClockSync;
  private readonly presses: Presses;
  /** Newest first. */
  private unacknowledged: Input[] = [];
  private readonly sent = new Array<{ packet: number; input: number } | undefined>(32);
  private now = 0;
  private lastTick = 0;
  private nextTick: number;

  /** Without a type it still ticks, as packets must go out to acknowledge snapshots. */
  constructor(
    readonly type: TypeInfo | undefined,
    private readonly ticksPerSecond: number,
    private readonly options: { predicts: boolean; syncs: boolean },
    matchTime: number,
  ) {
    this.sync = new ClockSync(ticksPerSecond, options.predicts);
    this.setPace(1);
    this.wanted = type?.defaults ?? new Quantized(new Uint32Array());
    this.presses = new Presses(type?.root, this.wanted.words);
    // The first packet then carries two inputs more than usual: the lead that clock sync would steer to.
    const ticksAhead = options.syncs && options.predicts ? this.ticksPerPacket + 1 : 0;
    this.nextTick = matchTime - (ticksAhead * 1000) / ticksPerSecond;
  }

  /** Of the newest tick, from 1. */
  get number(): number {
    return this.newest;
  }

  get held(): Quantized {
    return this.wanted;
  }

  /** Whether a packet follows this tick. */
  get sends(): boolean {
    return this.number % this.ticksPerPacket === 0;
  }

  /** Whether ticks are so far apart that acks should not wait for the next. */
  get ticksRarely(): boolean {
    return this.rare;
  }

  /** How far the last `advance` was from this tick to the next, from 0 up to 1. */
  get fraction(): number {
    if (this.number === 0 || this.now >= this.nextTick) return 0;
    return Math.max(0, this.now - this.lastTick) / (this.nextTick - this.lastTick);
  }

  /** Keeps packets and steering at their rates in real time. */
  setPace(pace: number): void {
    const rate = this.ticksPerSecond * pace;
    this.ticksPerPacket = clamp(Math.round(rate / packetsPerSecond), 1, maxInputsPerPacket / 4);
    this.rare = rate < rareTicksPerSecond;
    this.sync.setPace(pace);
  }

  /** Steers by a snapshot's header. */
  report(applied: number, lead: number): void {
    if (this.options.syncs) this.sync.report(applied, lead, this.number);
  }

  /** Whether another tick is due. If so, `number` is now that tick's. */
  advance(matchTime: number): boolean {
    const timestep = 1000 / this.ticksPerSecond;
    this.now = matchTime;
    if (matchTime + roundingMs < this.nextTick) return false;
    this.lastTick = matchTime - this.nextTick > maxCatchUpMs + timestep ? matchTime : this.nextTick;
    this.nextTick = this.lastTick + timestep / this.sync.scale(this.number);
    this.newest++;
    return true;
  }

  /** Keeps a press that may be over before the next tick. */
  hold(value: Quantized): void {
    this.wanted = value;
    this.presses.note(value.words);
  }

  /** Takes this tick's input. */
  take(viewTick: number): Quantized {
    const value = this.held.clone();
    this.presses.apply(value.words);
    const input = { number: this.number, value, viewTime: Math.floor(viewTick * viewTimePerTick) };
    this.unacknowledged = [input, ...this.unacknowledged].slice(0, maxInputsPerPacket);
    return value;
  }

  send(connection: ServerConnection, now: number, header: SessionHeader): void {
    const input = this.type ? this.number : 0;
    const packet = connection.sendPacket(
      now,
      { ...header, input },
      this.type && this.body(this.type.root, header.tick),
    );
    this.sent[packet % this.sent.length] = { packet, input };
  }

  acknowledge(packet: number): void {
    const sent = this.sent[packet % this.sent.length];
    if (sent?.packet === packet)
      this.unacknowledged = this.unacknowledged.filter(({ number }) => number > sent.input);
  }

  private body(root: Field, tick: number): Uint8Array {
    const inputs = this.unacknowledged;
    const out = new BitWriter();
    let expected = tick * viewTimePerTick;
    for (const [index, { value, viewTime }] of inputs.entries()) {
      const step = clamp(viewTime - expected, -maxViewStep, maxViewStep);
      out.signed(step, 8);
      expected += step - viewTimePerTick;
      const same = index > 0 && sameWords(value.words, inputs[index - 1].value.words);
      if (index > 0) out.bit(same);
      if (!same) pack(root, value, out);
      const more = index + 1 < inputs.length && out.bitsWritten + root.maxBits <= maxBodyBits;
      out.bit(more);
      if (!more) break;
    }
    return out.finish();
  }
}
