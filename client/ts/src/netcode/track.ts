// One entity's recent states, and what of them is on screen.
import type { ComponentInfo } from "../protocol/schema.js";
import { type Struct, fromWords } from "../protocol/values.js";
import type { Components } from "../replica/frame.js";
import type { DespawnReason, Entity } from "../replica/shown.js";
import type { Blender, Keyframe, Place } from "./blend.js";
import type { Timeline } from "./timeline.js";

/** What all tracks of one match share. */
export interface Stage {
  types: readonly ComponentInfo[];
  indexOf(component: string): number;
  timeline: Timeline;
  blender: Blender;
  teleports: Place[];
}

interface Sample {
  tick: number;
  gone?: DespawnReason;
  words: Components;
  /** Decoded on first need. */
  values: (Struct | undefined)[];
}

/** Past this many states waiting for one entity, each new one replaces the last. */
const mostSamples = 256;
/** Extrapolation needs two states, and a third to tell whether they are a teleport. */
const keptSamples = 3;

export class Track implements Entity<Record<string, unknown>> {
  shown = false;
  private readonly samples: Sample[] = [];
  /** The samples at or before the tick on screen. */
  private passed = 0;

  constructor(
    readonly id: number,
    private readonly stage: Stage,
  ) {}

  get tick(): number {
    return this.stage.timeline.tick;
  }

  get owner(): number | undefined {
    return (this.get("owner") as { player: number } | undefined)?.player || undefined;
  }

  /** Whether it is gone from the screen, with nothing to come. */
  get ended(): boolean {
    return !this.shown && this.passed === this.samples.length;
  }

  /** Whether it is yet to appear. */
  get isComing(): boolean {
    return !this.shown && !this.ended;
  }

  has(component: string): boolean {
    return this.samples.at(this.current)?.words[this.stage.indexOf(component)] !== undefined;
  }

  get(component: string): unknown {
    return this.valueNow(this.stage.indexOf(component));
  }

  add(tick: number, words: Components): void {
    const last = this.samples.at(-1);
    if (last && !last.gone) {
      if (tick <= last.tick) return;
      // It had run out of states. Going on from what is on screen avoids a jump.
      if (last.tick < this.tick && this.tick < tick && this.passed === this.samples.length) {
        this.append({
          tick: this.tick,
          words: last.words,
          values: last.words.map((_, index) => this.valueNow(index)),
        });
        this.passed++;
      }
    }
    this.append({ tick, words, values: [] });
  }

  end(tick: number, gone: DespawnReason): void {
    this.append({ tick, gone, words: [], values: [] });
  }

  /** Goes on to the tick on screen, and tells of each time that it appears or goes. */
  pass(report: (track: Track, gone?: DespawnReason) => void): void {
    while (this.passed < this.samples.length && this.samples[this.passed].tick <= this.tick) {
      const { gone } = this.samples[this.passed++];
      if (this.shown === !gone) continue;
      this.shown = !gone;
      report(this, gone);
    }
    if (this.passed > keptSamples) this.passed -= this.samples.splice(0, this.passed - keptSamples).length;
  }

  /** The newest sample that has passed. An entity that is gone keeps its last values. */
  private get current(): number {
    let index = Math.max(0, this.passed - 1);
    while (index > 0 && this.samples[index].gone) index--;
    return index;
  }

  private append(sample: Sample): void {
    this.samples[Math.min(this.samples.length, mostSamples - 1)] = sample;
  }

  private key(index: number, component: number): Keyframe | undefined {
    const sample = index < 0 ? undefined : this.samples.at(index);
    const words = sample?.words[component];
    if (!words) return undefined;
    return {
      tick: sample.tick,
      value: (sample.values[component] ??= fromWords(this.stage.types[component].root, words)),
    };
  }

  private valueNow(component: number): Struct | undefined {
    const { current, stage } = this;
    const held = this.key(current, component);
    if (!held) return undefined;
    const { root } = stage.types[component];
    // An entity that the newest snapshot left out may be at rest, so it is not extrapolated.
    const extrapolates = current === this.samples.length - 1 && held.tick >= stage.timeline.newestShown;
    const first = extrapolates ? current - 1 : current;
    const [before, from, to, after] = [-1, 0, 1, 2].map((step) => this.key(first + step, component));
    const teleports = (place: Place): boolean =>
      place.differs(this.key(first, place.component)?.value, this.key(first + 1, place.component)?.value);
    if (!from || !to || stage.teleports.some(teleports)) return stage.blender.copy(root, held.value);
    return stage.blender.blend(root, { before, from, to, after }, this.tick);
  }
}
