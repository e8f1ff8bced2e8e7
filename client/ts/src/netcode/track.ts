// One entity's recent states, and what of them is on screen.
import type { ComponentInfo } from "../protocol/schema.js";
import type { SharedValues } from "../protocol/shared_values.js";
import { type Struct, fromWords } from "../protocol/values.js";
import { type Components, noComponents } from "../replica/components.js";
import type { Families } from "../replica/families.js";
import type { DespawnReason, Entity, Indexed } from "../replica/shown.js";
import type { Blender, Keyframe, Place, Segment } from "./blend.js";
import { Glide, Shape, type State } from "./glide.js";
import type { Timeline } from "./timeline.js";

/** What all tracks of one match share. */
export interface Backdrop {
  types: readonly ComponentInfo[];
  indexOf(component: string): number;
  timeline: Timeline;
  blender: Blender;
  families: Families;
  shared: SharedValues;
  teleports: Place[];
  /** By component, from its first read. */
  shapes: Map<number, Shape>;
  /** The component of that name, or -1 in a game without attachments. */
  attachment: number;
  /** The tracks that have values for this frame alone. */
  overwritten: Track[];
}

interface Sample extends State {
  gone?: DespawnReason;
  /** What was on screen, in place of the words. */
  values?: Map<number, Struct | undefined>;
}

/** Past this many states waiting for one entity, each new one replaces the last. */
const mostSamples = 256;
/** Extrapolation needs two states, and a third to tell whether they are a teleport. */
const keptSamples = 3;

export class Track implements Entity<Record<string, unknown>>, Indexed {
  shown = false;
  private readonly samples: Sample[] = [];
  /** The samples at or before the tick on screen. */
  private passed = 0;
  /** What the backdrop's families know of it. */
  private related = noComponents;
  /** The newest sample that has passed, or else the first. An entity that is gone keeps its last values. */
  private current = 0;
  /** Of that sample. */
  private words = noComponents;
  private numbers = noComponents.numbers;
  /** One for each component that has been read. */
  private glides: Glide | undefined = undefined;
  /** By component, in place of what is blended. */
  private instead: Map<number, Struct> | undefined = undefined;

  constructor(
    readonly id: number,
    private readonly backdrop: Backdrop,
  ) {}

  get tick(): number {
    return this.backdrop.timeline.tick;
  }

  get owner(): number | undefined {
    return (this.get("owner") as { player: number } | undefined)?.player || undefined;
  }

  get parent(): number | undefined {
    return this.backdrop.families.parentOf(this.words);
  }

  get children(): number[] {
    return this.backdrop.families.childrenOf(this.id);
  }

  /** Whether it is gone from the screen, with nothing to come. */
  get ended(): boolean {
    return !this.shown && this.passed === this.samples.length;
  }

  /** Whether it is yet to appear. */
  get isComing(): boolean {
    return !this.shown && !this.ended;
  }

  /** The tick at which `pass` next has work. */
  get due(): number {
    return this.passed < this.samples.length ? this.samples[this.passed].tick : Infinity;
  }

  get types(): readonly ComponentInfo[] {
    return this.backdrop.types;
  }

  has(component: string): boolean {
    return this.hasAt(this.indexOf(component));
  }

  get(component: string): unknown {
    return this.getAt(this.indexOf(component));
  }

  indexOf(component: string): number {
    return this.backdrop.indexOf(component);
  }

  hasAt(index: number): boolean {
    return this.numbers.includes(index);
  }

  getAt(component: number): Struct | undefined {
    const value = this.instead?.get(component);
    if (!value) return this.plainAt(component);
    return this.backdrop.blender.copy(this.backdrop.types[component].root, value);
  }

  /** Shows that value of a component that it has, until `restore`. */
  overwrite(component: number, value: Struct): void {
    if (!this.instead) this.backdrop.overwritten.push(this);
    (this.instead ??= new Map()).set(component, value);
  }

  restore(): void {
    this.instead = undefined;
  }

  private plainAt(component: number): Struct | undefined {
    const value = this.blendedAt(component);
    if (component !== this.backdrop.attachment || !value) return value;
    // An offset means nothing between two bases.
    const [from, to] = [0, 1].map((step) => this.valueIn(this.first + step, component));
    if (from && to && from.base !== to.base && !this.teleportsAfter(this.first)) value.base = null;
    return value;
  }

  /** The sample from which it is on its way. */
  private get first(): number {
    const { current, samples } = this;
    // An entity that the newest snapshot left out may be at rest, so it is not extrapolated.
    const extrapolates =
      current === samples.length - 1 && samples[current].tick >= this.backdrop.timeline.newestShown;
    return extrapolates ? current - 1 : current;
  }

  private blendedAt(component: number): Struct | undefined {
    const { current, samples, backdrop } = this;
    let glide = this.glides;
    while (glide && glide.component !== component) glide = glide.next;
    if (!glide && (!this.hasAt(component) || component >= backdrop.types.length)) return undefined;
    glide ??= this.glides = new Glide(component, this.shapeOf(component), this.glides);

    const now = samples[current];
    const { first } = this;
    const from = this.sampleAt(first);
    const to = this.sampleAt(first + 1);
    const after = this.sampleAt(first + 2);
    if (!glide.isFor(now, from, to, after)) {
      if (!this.hasAt(component)) return undefined;
      const before = this.sampleAt(first - 1);
      const moves =
        from?.words.has(component) === true &&
        to?.words.has(component) === true &&
        !this.teleportsAfter(first);
      const isDecoded = before?.values ?? from?.values ?? to?.values ?? after?.values;
      if (isDecoded || !glide.shape.canGlide) return this.blended(first, component, moves);
      glide.aim(now, moves, before, from, to, after);
    }
    return glide.at(this.tick);
  }

  add(tick: number, words: Components): void {
    const last = this.samples.at(-1);
    if (last && !last.gone) {
      if (tick <= last.tick) {
        // A streamed value can arrive while its entity's tick stands still.
        if (words !== last.words) this.put(this.samples.length - 1, { tick: last.tick, words });
        return;
      }
      // It had run out of states. Going on from what is on screen avoids a jump.
      if (last.tick < this.tick && this.tick < tick && this.passed === this.samples.length) {
        this.append({
          tick: this.tick,
          words: last.words,
          values: this.valuesNow(last.words),
        });
        this.passed++;
        this.findCurrent();
      }
    }
    this.append({ tick, words });
  }

  end(tick: number, gone: DespawnReason): void {
    this.append({ tick, gone, words: noComponents });
  }

  /** Goes on to the tick on screen, and tells of each time that it appears or goes. */
  pass(report: (track: Track, gone?: DespawnReason) => void): void {
    while (this.due <= this.tick) {
      const { gone, words } = this.samples[this.passed++];
      this.findCurrent();
      this.relate(words);
      if (this.shown === !gone) continue;
      this.shown = !gone;
      report(this, gone);
    }
    for (; this.passed > keptSamples; this.passed--) this.samples.shift();
    this.findCurrent();
  }

  /** Makes it a child of the parent that these components name. */
  relate(components = noComponents): void {
    if (components !== this.related) this.backdrop.families.move(this.id, this.related, components);
    this.related = components;
  }

  private findCurrent(): void {
    const { samples } = this;
    let index = Math.max(0, this.passed - 1);
    while (index > 0 && samples[index].gone) index--;
    this.current = index;
    this.words = samples[index].words;
    this.numbers = this.words.numbers;
  }

  private append(sample: Sample): void {
    this.put(Math.min(this.samples.length, mostSamples - 1), sample);
  }

  private put(index: number, sample: Sample): void {
    this.samples[index] = sample;
    if (index <= this.passed) this.findCurrent();
  }

  private sampleAt(index: number): Sample | undefined {
    return index >= 0 && index < this.samples.length ? this.samples[index] : undefined;
  }

  private valueIn(index: number, component: number): Struct | undefined {
    const sample = this.sampleAt(index);
    if (sample?.values) return sample.values.get(component);
    const words = sample?.words.get(component);
    const { types, shared } = this.backdrop;
    return (
      words && ((words.decoded ??= fromWords(types[component].root, words, undefined, shared)) as Struct)
    );
  }

  private key(index: number, component: number): Keyframe | undefined {
    const value = this.valueIn(index, component);
    return value && { tick: this.samples[index].tick, value };
  }

  private teleportsAfter(index: number): boolean {
    for (const place of this.backdrop.teleports) {
      const { component } = place;
      if (place.differs(this.valueIn(index, component), this.valueIn(index + 1, component))) return true;
    }
    return false;
  }

  private valuesNow({ numbers }: Components): Sample["values"] {
    return new Map(numbers.map((index) => [index, this.plainAt(index)]));
  }

  private shapeOf(component: number): Shape {
    const { shapes, types, blender } = this.backdrop;
    const shape = shapes.get(component) ?? new Shape(types[component].root, blender);
    shapes.set(component, shape);
    return shape;
  }

  private blended(first: number, component: number, moves: boolean): Struct {
    const { blender, types } = this.backdrop;
    const { root } = types[component];
    if (!moves) return blender.copy(root, this.valueIn(this.current, component) as Struct);
    const key = (step: number): Keyframe | undefined => this.key(first + step, component);
    return blender.blend(
      root,
      { before: key(-1), from: key(0), to: key(1), after: key(2) } as Segment,
      this.tick,
    );
  }
}
