// A client's ticks during one stay in a match: each takes an input, and every few send those not yet acknowledged.
import { BitWriter } from "../protocol/bits.js";
import { eachChild, pack, sameWords } from "../protocol/packing.js";
import type { Field, TypeInfo } from "../protocol/schema.js";
import { clamp } from "../protocol/values.js";
import type { SessionHeader, Wire } from "../transport/wire.js";

const packetsPerSecond = 30;
const maxInputsPerPacket = 16;
/** After a longer stall, the ticks that were missed are not made up. */
const maxCatchUpMs = 200;
/** Leaves a packet room for messages, and an input room for its framing. */
const maxBodyBits = 8 * 600 - 128;
const viewTimePerTick = 256;
const maxViewStep = 2 ** 29;

/** The words that hold buttons and choices, as opposed to axes: one tick of them matters. */
function discreteWords(field: Field, at = 0): number[] {
  const found = ["bool", "int", "entity"].includes(field.kind) ? [at] : [];
  if (["struct", "vector", "array"].includes(field.kind)) {
    eachChild(field, new Uint32Array(), at, (child, start) => found.push(...discreteWords(child, start)));
  }
  return found;
}

interface Input {
  number: number;
  words: Uint32Array;
  viewTime: number;
}

export class InputClock {
  /** Of the newest tick, from 1. */
  number = 0;
  held: Uint32Array;
  /** What the newest tick took. */
  taken: Uint32Array;

  private readonly ticksPerPacket: number;
  private readonly rest: Uint32Array;
  private readonly discrete: number[];
  private readonly presses = new Map<number, number>();
  /** Newest first. */
  private unacknowledged: Input[] = [];
  private readonly sent = new Array<{ packet: number; input: number } | undefined>(32);
  private lastTick: number;
  private nextTick: number;

  /** Without a type it still ticks, as packets must go out to acknowledge snapshots. */
  constructor(
    readonly type: TypeInfo | undefined,
    private readonly ticksPerSecond: number,
    now: number,
  ) {
    this.ticksPerPacket = clamp(Math.round(ticksPerSecond / packetsPerSecond), 1, maxInputsPerPacket / 4);
    this.held = this.taken = this.rest = type?.defaults ?? new Uint32Array();
    this.discrete = type ? discreteWords(type.root) : [];
    this.lastTick = this.nextTick = now;
  }

  /** Whether a packet follows this tick. */
  get sends(): boolean {
    return this.number % this.ticksPerPacket === 0;
  }

  /** Takes a packet's worth of inputs more at the start, so that the server has some in hand at once. */
  startAhead(): void {
    this.nextTick -= ((this.ticksPerPacket + 1) * 1000) / this.ticksPerSecond;
  }

  /** How far `now` is from the newest tick to the next, from 0 to 1. */
  phase(now: number): number {
    return clamp((now - this.lastTick) / (this.nextTick - this.lastTick) || 0, 0, 1);
  }

  /** Whether another tick is due. If so, `number` is now that tick's. */
  advance(now: number, scale: number): boolean {
    const timestep = 1000 / this.ticksPerSecond;
    if (now < this.nextTick) return false;
    this.lastTick = now - this.nextTick > maxCatchUpMs + timestep ? now : this.nextTick;
    this.nextTick = this.lastTick + timestep / scale;
    this.number++;
    return true;
  }

  /** Keeps a press that may be over before the next tick. */
  hold(words: Uint32Array): void {
    this.held = words;
    for (const at of this.discrete) {
      if (this.taken[at] === this.rest[at] && words[at] !== this.rest[at]) this.presses.set(at, words[at]);
    }
  }

  take(viewTick: number): void {
    if (!this.type) return;
    this.taken = this.held.slice();
    for (const [at, word] of this.presses) if (this.taken[at] === this.rest[at]) this.taken[at] = word;
    this.presses.clear();
    const input = {
      number: this.number,
      words: this.taken,
      viewTime: Math.floor(viewTick * viewTimePerTick),
    };
    this.unacknowledged = [input, ...this.unacknowledged].slice(0, maxInputsPerPacket);
  }

  send(wire: Wire, now: number, header: SessionHeader): void {
    const input = this.type ? this.number : 0;
    const packet = wire.sendPacket(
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
    for (const [index, { words, viewTime }] of inputs.entries()) {
      const step = clamp(viewTime - expected, -maxViewStep, maxViewStep);
      out.signed(step, 8);
      expected += step - viewTimePerTick;
      const same = index > 0 && sameWords(words, inputs[index - 1].words);
      if (index > 0) out.bit(same);
      if (!same) pack(root, words, out);
      const more = index + 1 < inputs.length && out.bitsWritten + root.maxBits <= maxBodyBits;
      out.bit(more);
      if (!more) break;
    }
    return out.finish();
  }
}
