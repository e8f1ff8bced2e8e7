// One layer of a page at one tick. Frames share whatever did not change, so nothing in a decoded one is written.

export const pageSlots = 64;

/** Each component's words, by its index in the schema. */
export type Components = (Uint32Array | undefined)[];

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

  checksum(part: readonly number[], components: number, seed = 0x811c9dc5): number {
    let hash = seed;
    const mix = (word: number): void => {
      const product = Math.imul(hash ^ word, 0x01000193);
      hash = (product << 13) | (product >>> 19);
    };
    for (const slot of part) {
      const occupant = this.slots[slot];
      if (occupant) [slot, occupant.id].forEach(mix);
    }
    for (let component = 0; component < components; component++) {
      for (const slot of part) {
        const words = this.slots[slot]?.components[component];
        if (!words) continue;
        mix(component * pageSlots + slot);
        words.forEach(mix);
      }
    }
    return hash >>> 0;
  }
}

/** The slots of a part. Parts are numbered as a binary heap, from 1 for the whole page. */
export function slotsOf(part: number): number[] {
  const depth = 31 - Math.clz32(part);
  const length = pageSlots >> depth;
  return Array.from({ length }, (_, index) => (part - (1 << depth)) * length + index);
}
