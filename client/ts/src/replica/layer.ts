// Decodes one layer of a section against its baselines. The names follow the grammar in docs/protocol.md.
import { type BitReader, check, lowBits, width, wrapped } from "../protocol/bits.js";
import { checkWords, eachChild, sameWords, unpack, wordWidths } from "../protocol/packing.js";
import type { Field } from "../protocol/schema.js";
import { Frame, type Occupant } from "./frame.js";
import { RotationForecast } from "./rotation.js";

const MASKED_ID_BITS = 29;
/** Ids from here on are in no order, so they travel whole. */
const FIRST_MASKED_ID = 2 ** MASKED_ID_BITS;

/** What decoding needs to know of a component. */
export class Layout {
  readonly widths: number[];
  /** The quantized quaternions that are in no list, by their first word. */
  readonly rotations = new Map<number, Field>();

  constructor(readonly root: Field) {
    this.widths = wordWidths(root);
    const visit = (field: Field, at: number): void => {
      if (field.kind === "quaternion" && field.step !== 0) this.rotations.set(at, field);
      else if (field.kind !== "list") eachChild(field, new Uint32Array(), at, visit);
    };
    visit(root, 0);
  }
}

export interface Baselines {
  newer: Frame;
  older: Frame;
  /** How far past the newer one the snapshot is, in 256ths of the gap between the two. */
  reach: number;
}

/** One entity's value while its columns are read. */
interface Row {
  words: Uint32Array;
  older: Uint32Array;
}

function without<T>(all: readonly T[], some: readonly T[]): readonly T[] {
  return some.length === 0 ? all : all.filter((item) => !some.includes(item));
}

/** A slot that is occupied in the new frame. */
interface Place {
  slot: number;
  now: Occupant;
  newer?: Occupant;
  older?: Occupant;
}

class LayerDecoder {
  readonly frame = new Frame();
  private kept: Place[] = [];
  private added: Place[] = [];

  constructor(
    private readonly bits: BitReader,
    private readonly baselines: Baselines,
  ) {}

  entities(part: readonly number[]): void {
    const { newer, older } = this.baselines;
    const occupied = part.filter((slot) => newer.slots[slot]);
    const changed = this.bits.bit();
    const kept = changed ? without(occupied, this.subset(occupied)) : occupied;
    const free = part.filter((slot) => !newer.slots[slot] || (changed && !kept.includes(slot)));
    const added = changed ? this.subset(free) : [];
    const empty = without(free, added);
    const toggled = changed ? this.subset(empty) : [];
    for (const slot of empty) if (newer.left.has(slot) !== toggled.includes(slot)) this.frame.left.add(slot);

    this.kept = kept.map((slot) => {
      const before = newer.slots[slot] as Occupant;
      const tracked = older.slots[slot]?.id === before.id ? older.slots[slot] : undefined;
      return { slot, now: (this.frame.slots[slot] = { ...before }), newer: before, older: tracked };
    });
    const masked = new Map(
      this.subset(added).map((slot) => [slot, FIRST_MASKED_ID + this.bits.read(MASKED_ID_BITS)]),
    );
    let inOrder = Math.max(0, ...this.idsOf(occupied).filter((id) => id < FIRST_MASKED_ID));
    this.added = added.map((slot) => {
      const id = masked.get(slot) ?? (inOrder = (inOrder + this.bits.signed(2) + 1) >>> 0);
      check(id !== 0, "an entity has no id");
      return { slot, now: (this.frame.slots[slot] = { id, components: [] }) };
    });
  }

  component(index: number, layout: Layout): void {
    const before = (place: Place): Uint32Array | undefined => place.newer?.components[index];
    const set = (place: Place, words: Uint32Array | undefined): void => {
      if (place.now.components === place.newer?.components) place.now.components = [...place.now.components];
      place.now.components[index] = words;
    };
    let held: readonly Place[] = this.kept.filter(before);
    let gained: Place[] = [];
    if (this.bits.bit()) {
      const lost = this.subset(held);
      gained = [...this.subset(this.added), ...this.subset(without(this.kept, held))];
      gained.sort((first, second) => first.slot - second.slot);
      held = without(held, lost);
      for (const place of lost) set(place, undefined);
    }
    const update = (places: readonly Place[], extrapolating: boolean): void => {
      if (places.length === 0) return;
      const rows = places.map((place) => {
        const words = before(place) as Uint32Array;
        return { words: words.slice(), older: place.older?.components[index] ?? words };
      });
      this.columns(rows, layout, extrapolating);
      rows.forEach(({ words }, row) => {
        checkWords(layout.root, words);
        set(places[row], words);
      });
    };
    if (layout.widths.length > 0) {
      const isMoving = (place: Place): boolean => {
        const older = place.older?.components[index];
        return older !== undefined && !sameWords(older, before(place));
      };
      update(held.filter(isMoving), true);
      update(this.subset(held.filter((place) => !isMoving(place))), false);
    }
    for (const place of gained) set(place, unpack(layout.root, this.bits));
  }

  private idsOf(slots: readonly number[]): number[] {
    return slots.map((slot) => this.baselines.newer.slots[slot]?.id ?? 0);
  }

  private subset<T>(candidates: readonly T[]): readonly T[] {
    const { bits } = this;
    if (candidates.length === 0 || !bits.bit()) return [];
    if (candidates.length === 1 || bits.bit()) return candidates;
    if (!bits.bit()) return candidates.filter(() => bits.bit());
    const count = bits.golomb() + 1;
    check(count <= candidates.length, "a subset is larger than its set");
    const ranks = Array.from({ length: count }, () => bits.read(width(candidates.length - 1)));
    check(Math.max(...ranks) < candidates.length, "a subset names a slot outside its set");
    return candidates.filter((_, rank) => ranks.includes(rank));
  }

  private columns(rows: Row[], { widths, rotations }: Layout, extrapolating: boolean): void {
    for (let column = 0; column < widths.length; column++) {
      const rotation = extrapolating ? rotations.get(column) : undefined;
      if (rotation) {
        if (this.bits.bit()) this.rotations(rows, rotation, column);
        column += 3;
      } else if (this.bits.bit()) {
        const size = widths[column];
        const reach = extrapolating && this.bits.bit() ? this.baselines.reach : 0;
        this.residuals(rows, column, size, ({ words, older }) => {
          return (
            words[column] + Math.floor((wrapped(words[column] - older[column], size) * reach + 128) / 256)
          );
        });
      }
    }
  }

  private residuals<R extends Row>(
    rows: R[],
    column: number,
    size: number,
    expected: (row: R) => number,
  ): void {
    const order = this.bits.golomb(1);
    check(order <= 31, "a column's order is too high");
    for (const row of rows) row.words[column] = lowBits(expected(row) + this.bits.signed(order), size);
  }

  private rotations(rows: Row[], field: Field, first: number): void {
    const reach = this.baselines.reach / 256;
    const turning = rows.map(({ words, older }) => {
      const forecast = new RotationForecast(field, words.subarray(first), older.subarray(first), reach);
      return { words, older, forecast };
    });
    const surprises = this.subset(turning);
    for (const row of turning)
      row.words[first] = surprises.includes(row) ? this.bits.read(2) : row.forecast.largest;
    for (const rank of [0, 1, 2]) {
      this.residuals(turning, first + 1 + rank, width(field.maxWord), ({ words, forecast }) =>
        forecast.expected(words[first], rank),
      );
    }
  }
}

/** The new frame holds `part` alone. Bad bits throw `Malformed`. */
export function decodeLayer(
  bits: BitReader,
  layouts: readonly Layout[],
  baselines: Baselines,
  part: readonly number[],
): Frame {
  const decoder = new LayerDecoder(bits, baselines);
  decoder.entities(part);
  for (let component = -1, gap = bits.golomb(); gap !== 0; gap = bits.golomb()) {
    component += gap;
    check(component < layouts.length, "a page names a component that the schema lacks");
    decoder.component(component, layouts[component]);
  }
  return decoder.frame;
}
