// One layer of a page at one tick. Frames share whatever did not change, so nothing in a decoded one is written.
import { Checksum } from "../protocol/quantized.js";
import { maxComponents } from "../protocol/schema.js";
import type { Components } from "./components.js";

export const pageSlots = 64;

/** Added to a component's number, it makes a tag which says that the value comes in a stream. */
export const streamedMark = maxComponents;

export const rising = (numbers: Iterable<number>): number[] => [...numbers].sort((one, other) => one - other);

export interface Occupant {
  readonly id: number;
  components: Components;
}

export class Frame {
  readonly slots = new Array<Occupant | undefined>(pageSlots);
  /** The empty slots whose entity left view, and was not destroyed. */
  readonly left = new Set<number>();

  /** Takes over another part of the same tick. */
  add(other: Frame, part: readonly number[]): void {
    for (const slot of part) this.slots[slot] = other.slots[slot];
    for (const slot of other.left) this.left.add(slot);
  }

  /** Those that any of the slots has. */
  private componentsIn(slots: readonly number[]): Set<number> {
    const all = new Set<number>();
    for (const slot of slots)
      for (const number of this.slots[slot]?.components.numbers ?? []) all.add(number);
    return all;
  }

  checksum(part: readonly number[]): number {
    const checksum = new Checksum();
    for (const slot of part) {
      const occupant = this.slots[slot];
      if (occupant) for (const word of [slot, occupant.id]) checksum.word(word);
    }
    for (const component of rising(this.componentsIn(part))) {
      for (const slot of part) {
        const value = this.slots[slot]?.components.get(component);
        if (!value) continue;
        checksum.word(component * pageSlots + slot);
        checksum.value(value);
      }
    }
    return checksum.result;
  }
}

const parts = new Array<readonly number[] | undefined>(2 * pageSlots);

/** The slots of a part. Parts are numbered as a binary heap, from 1 for the whole page. */
export function slotsOf(part: number): readonly number[] {
  const depth = 31 - Math.clz32(part);
  const length = pageSlots >> depth;
  return (parts[part] ??= Array.from({ length }, (_, index) => (part - (1 << depth)) * length + index));
}
