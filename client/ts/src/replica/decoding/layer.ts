// Reads one layer of a page against its baselines: which entities it has, and which components each of them has.
import { check } from "../../protocol/bits.js";
import { Quantized } from "../../protocol/quantized.js";
import { type Components, noComponents } from "../components.js";
import { Frame, type Occupant, rising } from "../frame.js";
import { ComponentDecoder } from "./component.js";
import { type Ages, LayerModel, mostKinds } from "./layer_model.js";
import type { PageLayout } from "./page_layout.js";
import { Row } from "./row.js";
import { LearningFlag, type SymbolDecoder, chance, without } from "./symbols.js";

const maskedIdBits = 29;
/** Ids from here on are in no order, so they travel whole. */
const firstMaskedId = 2 ** maskedIdBits;

const tag = new Quantized(new Uint32Array());

export interface Baselines {
  newer: Frame;
  older: Frame;
  ages: Ages;
}

/** A slot that is occupied in the new frame. */
class Place {
  readonly now: Occupant;
  kind = 0;

  constructor(
    readonly slot: number,
    id: number,
    /** The entity's components in each baseline. */
    readonly newer = noComponents,
    readonly older?: Components,
  ) {
    this.now = { id, components: newer };
  }

  /** Its components, to be written. */
  own(): Components {
    if (this.now.components === this.newer) this.now.components = this.newer.copy();
    return this.now.components;
  }

  rowOf(number: number): Row {
    const before = this.newer.get(number) as Quantized;
    return new Row(before, this.kind, this.older !== undefined, (this.older?.get(number) ?? before).words);
  }
}

export class LayerDecoder {
  private readonly frame = new Frame();
  private readonly model: LayerModel;
  private kept: readonly Place[] = [];
  private added: readonly Place[] = [];
  private kinds = 1;

  constructor(
    private readonly from: SymbolDecoder,
    private readonly layout: PageLayout,
    private readonly baselines: Baselines,
    tick: number,
  ) {
    this.model = new LayerModel(from, tick, baselines.ages);
  }

  /** The new frame holds `part` alone. Bad bytes throw `Malformed`. */
  read(part: readonly number[]): Frame {
    this.readEntities(part);
    const holders = this.listComponents();
    const numbers = rising(holders.keys());
    for (const number of numbers) this.splitKinds(holders.get(number) as Place[]);
    for (const number of numbers) this.readComponent(number, holders.get(number) as Place[]);
    let last = this.kept.at(-1);
    for (const place of this.added) {
      if (last) place.own().likenTo(last.now.components);
      last = place;
    }
    return this.frame;
  }

  private readEntities(part: readonly number[]): void {
    const { from, frame } = this;
    const { newer, older } = this.baselines;
    const before = part.filter((slot) => newer.slots[slot]);
    const kept = without(before, from.subset(before, chance.quarter));
    const open = without(part, kept);
    let added: readonly number[] = [];
    // New entities usually take the first free slots.
    if (open.length > 0 && from.flag(before.length === 0 ? chance.usual : chance.quarter))
      added = from.flag(chance.even) ? open.slice(0, (from.number() + 1) >>> 0) : from.some(open);
    this.readLeft(without(open, added));

    this.kept = kept.map((slot) => {
      const { id, components } = newer.slots[slot] as Occupant;
      const oldest = older.slots[slot];
      return new Place(slot, id, components, oldest?.id === id ? oldest.components : undefined);
    });
    if (added.length > 0) this.added = this.readIds(added, before);
    for (const places of [this.kept, this.added]) for (const { slot, now } of places) frame.slots[slot] = now;
  }

  /** A slot that has just been emptied says why. Any other seldom changes its story. */
  private readLeft(empty: readonly number[]): void {
    const { from } = this;
    const { left } = this.frame;
    const { newer } = this.baselines;
    const emptied = empty.filter((slot) => newer.slots[slot]);
    if (emptied.length > 0) {
      // An entity that everyone sees does not leave view.
      const isMasked = (newer.slots[emptied[0]] as Occupant).id >= firstMaskedId;
      const [ofAll, ofAny] = isMasked ? [chance.likely, chance.even] : [chance.rare, chance.rare];
      for (const slot of from.flag(ofAll) ? emptied : from.subset(emptied, ofAny)) left.add(slot);
    }
    const others = without(empty, emptied);
    if (newer.left.size > 0) for (const slot of others) if (newer.left.has(slot)) left.add(slot);
    for (const slot of from.subset(others, chance.rare)) if (!left.delete(slot)) left.add(slot);
  }

  /** An id is masked, or else counted from the highest so far. */
  private readIds(added: readonly number[], before: readonly number[]): Place[] {
    const { from } = this;
    const ids = before.map((slot) => (this.baselines.newer.slots[slot] as Occupant).id);
    const unmasked = ids.filter((id) => id < firstMaskedId);
    const ofMasked = unmasked.length < ids.length ? chance.usual : chance.seldom;
    const isMasked = new LearningFlag(ids.length === 0 ? chance.even : ofMasked);
    let previous = Math.max(0, ...unmasked);
    return added.map((slot) => {
      const id = isMasked.read(from)
        ? firstMaskedId + from.bits(maskedIdBits)
        : (previous = (previous + from.integer(0) + 1) >>> 0);
      check(id !== 0, "an entity has no id");
      return new Place(slot, id);
    });
  }

  /** Each with the kept slots that had it. Only those that none had are named. */
  private listComponents(): Map<number, Place[]> {
    const { from, kept } = this;
    const holders = new Map<number, Place[]>();
    for (const place of kept) {
      for (const number of place.newer.numbers) {
        const places = holders.get(number);
        if (places) places.push(place);
        else holders.set(number, [place]);
      }
    }
    for (let next = 0; from.flag(kept.length === 0 || next > 0 ? chance.even : chance.rare); next++) {
      next += from.number();
      check(this.layout.has(next), "a page names a component that the schema lacks");
      check(!holders.has(next), "a page names a component as new that is not");
      holders.set(next, []);
    }
    return holders;
  }

  /** Where only some of a kind have a component, they become a kind of their own. */
  private splitKinds(holders: readonly Place[]): void {
    if (holders.length === this.kept.length) return;
    for (let kind = 0, known = this.kinds; kind < known && this.kinds < mostKinds; kind++) {
      const isOfKind = (place: Place): boolean => place.kind === kind;
      const some = holders.filter(isOfKind);
      if (some.length === 0 || some.length === this.kept.filter(isOfKind).length) continue;
      for (const place of some) place.kind = this.kinds;
      this.kinds++;
    }
  }

  private readComponent(number: number, had: readonly Place[]): void {
    const { from, kept } = this;
    let held = had;
    let gained: readonly Place[] = [];
    if (kept.length > 0 && from.flag(had.length === 0 ? chance.even : chance.rare)) {
      const lost = from.subset(had, chance.even);
      for (const place of lost) place.own().delete(number);
      held = without(had, lost);
      gained = from.subset(without(kept, had), chance.even);
    }
    if (this.added.length > 0)
      gained = gained.concat(this.readAddedWith(had.length)).sort((one, other) => one.slot - other.slot);
    if (held.length + gained.length > 0) this.readValues(number, held, gained);
  }

  /** New entities are mostly like those that are there, of which `had` had the component. */
  private readAddedWith(had: number): readonly Place[] {
    const { kept, added } = this;
    const odd = this.from.subset(added, had === kept.length && had > 0 ? chance.rare : chance.quarter);
    return had === 0 || 2 * had > kept.length ? without(added, odd) : odd;
  }

  private readValues(number: number, held: readonly Place[], gained: readonly Place[]): void {
    const layout = this.layout.of(number);
    if (!layout) return gained.forEach((place) => place.own().set(number, tag));
    const rows = held.map((place) => place.rowOf(number));
    const decoder = new ComponentDecoder(this.model, layout, rows);
    if (rows.length > 0) decoder.readHeld();
    rows.forEach((row, rank) => row.isChanged && held[rank].own().set(number, row.value));
    if (gained.length > 0)
      decoder.readGained(gained.length).forEach((value, rank) => gained[rank].own().set(number, value));
  }
}
