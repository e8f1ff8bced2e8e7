// Decodes one layer of a section against its baselines. The names follow the grammar in docs/protocol.md.
import { type BitReader, check, lowBits, width, wrapped } from "../protocol/bits.js";
import { boxedFields, readEdit, readWhole, wholeBitsAtMost } from "../protocol/edits.js";
import { checkValue, wordWidths } from "../protocol/packing.js";
import { Quantized, eachChild, sameWords } from "../protocol/quantized.js";
import type { ComponentInfo, Field } from "../protocol/schema.js";
import { Frame, type Occupant, noComponents, rising, streamedMark } from "./frame.js";
import { RotationForecast } from "./rotation.js";

const MASKED_ID_BITS = 29;
/** Ids from here on are in no order, so they travel whole. */
const FIRST_MASKED_ID = 2 ** MASKED_ID_BITS;

/** A larger value is streamed. */
const maxBitsInPage = 8 * 1200;
const maxWordsInPage = 8192;

const tag = new Quantized(new Uint32Array());

/** What decoding needs to know of a component, or of a mark, which has no root. */
class Layout {
  readonly widths: number[];
  readonly boxes: Field[];
  /** The quantized quaternions that are always there, by their first word. */
  readonly rotations = new Map<number, Field>();

  constructor(readonly root?: Field) {
    check((root?.words ?? 0) <= maxWordsInPage, "a value is too large for a page");
    this.widths = root ? wordWidths(root) : [];
    this.boxes = root ? boxedFields(root) : [];
    const visit = (field: Field, place: Quantized): void => {
      if (field.kind === "quaternion" && field.step !== 0) this.rotations.set(place.at, field);
      else if (field.kind === "struct" || (field.kind === "array" && !field.isBoxed))
        eachChild(field, place, visit);
    };
    if (root) visit(root, tag);
  }
}

/** Each is made when a page first has that component. */
export class Layouts {
  private readonly used = new Map<number, Layout>();

  constructor(private readonly types: readonly ComponentInfo[]) {}

  has(number: number): boolean {
    return number < 2 * streamedMark && number % streamedMark < this.types.length;
  }

  of(number: number): Layout {
    const layout = this.used.get(number) ?? new Layout(this.types.at(number)?.root);
    this.used.set(number, layout);
    return layout;
  }
}

function checkFits(field: Field, value: Quantized): void {
  check(
    field.boxes === 0 || wholeBitsAtMost(field, value) <= maxBitsInPage,
    "a value is too large for a page",
  );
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
      return { slot, now: (this.frame.slots[slot] = { id, components: noComponents }) };
    });
  }

  components(layouts: Layouts): void {
    const { bits } = this;
    const known = this.baselines.newer.componentsIn(this.kept.map(({ slot }) => slot));
    const all = [...known];
    for (let component = -1, gap = bits.golomb(); gap !== 0; gap = bits.golomb()) {
      all.push((component += gap));
      check(layouts.has(component), "a page names a component that the schema lacks");
      check(!known.has(component), "a page names a component as new that is not");
    }
    for (const component of rising(all))
      if (!known.has(component) || bits.bit()) this.component(component, layouts);
  }

  private component(index: number, layouts: Layouts): void {
    const own = ({ now, newer }: Place): Map<number, Quantized> => {
      if (now.components === (newer?.components ?? noComponents)) now.components = new Map(now.components);
      return now.components as Map<number, Quantized>;
    };
    let held: readonly Place[] = this.kept.filter(({ newer }) => newer?.components.has(index));
    let gained: Place[] = [];
    if (held.length === 0 || this.bits.bit()) {
      const lost = this.subset(held);
      gained = [...this.subset(this.added), ...this.subset(without(this.kept, held))];
      gained.sort((first, second) => first.slot - second.slot);
      held = without(held, lost);
      for (const place of lost) own(place).delete(index);
    }
    if (held.length + gained.length === 0) return;
    const layout = layouts.of(index);
    const { root } = layout;
    if (!root) return gained.forEach((place) => own(place).set(index, tag));

    for (const [place, value] of this.changes(index, layout, held)) {
      checkValue(root, value);
      checkFits(root, value);
      own(place).set(index, value);
    }
    for (const place of gained) {
      const value = readWhole(root, this.bits);
      checkFits(root, value);
      own(place).set(index, value);
    }
  }

  /** The new values of those that had the component, and whose words or boxes change. */
  private changes(index: number, layout: Layout, held: readonly Place[]): Map<Place, Quantized> {
    const changed = new Map<Place, Quantized>();
    const before = (place: Place): Quantized => place.newer?.components.get(index) as Quantized;
    const older = (place: Place): Uint32Array => (place.older?.components.get(index) ?? before(place)).words;
    const writable = (place: Place): Quantized => {
      const value = changed.get(place) ?? before(place).clone();
      changed.set(place, value);
      return value;
    };
    const update = (places: readonly Place[], extrapolating: boolean): void => {
      const rows = places.map((place) => ({ words: writable(place).words, older: older(place) }));
      if (rows.length > 0) this.columns(rows, layout, extrapolating);
    };
    if (layout.widths.length > 0) {
      update(
        held.filter((place) => !sameWords(older(place), before(place).words)),
        true,
      );
      update(this.subset(held.filter((place) => !changed.has(place))), false);
    }
    if (layout.boxes.length > 0)
      for (const place of this.subset(held)) this.boxes(layout.boxes, writable(place));
    return changed;
  }

  private boxes(fields: readonly Field[], value: Quantized): void {
    fields.forEach((field, firstBox) => {
      if (!this.bits.bit()) return;
      const at = value.member({ offset: 0, firstBox });
      if (!this.bits.bit()) return at.clear(field);
      readEdit(field, this.bits, at);
      checkFits(field, at);
    });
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
  layouts: Layouts,
  baselines: Baselines,
  part: readonly number[],
): Frame {
  const decoder = new LayerDecoder(bits, baselines);
  decoder.entities(part);
  decoder.components(layouts);
  return decoder.frame;
}
