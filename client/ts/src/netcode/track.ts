// One entity's recent states, and what of them is on screen.
import type { ComponentInfo } from "../protocol/schema.js";
import type { SharedValues } from "../protocol/shared_values.js";
import { type Struct, fromWords } from "../protocol/values.js";
import type { Families } from "../replica/families.js";
import { type Components, noComponents } from "../replica/frame.js";
import type { DespawnReason, Entity } from "../replica/shown.js";
import type { Blender, Keyframe, Place } from "./blend.js";
import type { Timeline } from "./timeline.js";

/** What all tracks of one match share. */
export interface Stage {
  types: readonly ComponentInfo[];
  indexOf(component: string): number;
  timeline: Timeline;
  blender: Blender;
  families: Families;
  shared: SharedValues;
  teleports: Place[];
}

interface Sample {
  tick: number;
  gone?: DespawnReason;
  words: Components;
  /** Decoded on first need. */
  values?: Map<number, Struct | undefined>;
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
  /** What the stage's families know of it. */
  private related = noComponents;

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

  get parent(): number | undefined {
    return this.stage.families.parentOf(this.samples.at(this.current)?.words ?? noComponents);
  }

  get children(): number[] {
    return this.stage.families.childrenOf(this.id);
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
    return this.samples.at(this.current)?.words.has(this.stage.indexOf(component)) === true;
  }

  get(component: string): unknown {
    return this.valueNow(this.stage.indexOf(component));
  }

  add(tick: number, words: Components): void {
    const last = this.samples.at(-1);
    if (last && !last.gone) {
      if (tick <= last.tick) {
        // A streamed value can arrive while its entity's tick stands still.
        if (words !== last.words) this.samples[this.samples.length - 1] = { tick: last.tick, words };
        return;
      }
      // It had run out of states. Going on from what is on screen avoids a jump.
      if (last.tick < this.tick && this.tick < tick && this.passed === this.samples.length) {
        this.append({
          tick: this.tick,
          words: last.words,
          values: new Map([...last.words.keys()].map((index) => [index, this.valueNow(index)])),
        });
        this.passed++;
      }
    }
    this.append({ tick, words });
  }

  end(tick: number, gone: DespawnReason): void {
    this.append({ tick, gone, words: noComponents });
  }

  /** Goes on to the tick on screen, and tells of each time that it appears or goes. */
  pass(report: (track: Track, gone?: DespawnReason) => void): void {
    while (this.passed < this.samples.length && this.samples[this.passed].tick <= this.tick) {
      const { gone, words } = this.samples[this.passed++];
      this.relate(words);
      if (this.shown === !gone) continue;
      this.shown = !gone;
      report(this, gone);
    }
    if (this.passed > keptSamples) this.passed -= this.samples.splice(0, this.passed - keptSamples).length;
  }

  /** Makes it a child of the parent that these components name. */
  relate(components = noComponents): void {
    this.stage.families.move(this.id, this.related, components);
    this.related = components;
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
    const words = sample?.words.get(component);
    const type = this.stage.types.at(component);
    if (!sample || !words || !type) return undefined;
    const value = sample.values?.get(component) ?? fromWords(type.root, words, undefined, this.stage.shared);
    (sample.values ??= new Map()).set(component, value);
    return { tick: sample.tick, value };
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
