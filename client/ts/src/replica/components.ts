// What an entity holds. Each snapshot makes one for every entity that has changed, so it is far lighter than a Map.
import { type Quantized, sameWords } from "../protocol/quantized.js";

/** Values by their index in the schema, or by a mark. A value's courses follow its words. */
export class Components {
  /** Whether `numbers` is also another's. */
  private sharesNumbers = false;

  private constructor(
    private sorted: number[],
    /** In the order of `numbers`. */
    private readonly values: Quantized[],
  ) {}

  /** Of two with the same number, the later counts. */
  static of(entries: Iterable<readonly [number, Quantized]> = []): Components {
    const made = new Components([], []);
    for (const [number, value] of entries) made.set(number, value);
    return made;
  }

  /** In rising order. */
  get numbers(): readonly number[] {
    return this.sorted;
  }

  get(number: number): Quantized | undefined {
    const rank = this.rankOf(number);
    return this.isAt(rank, number) ? this.values[rank] : undefined;
  }

  has(number: number): boolean {
    return this.isAt(this.rankOf(number), number);
  }

  entries(): [number, Quantized][] {
    return this.sorted.map((number, rank) => [number, this.values[rank]]);
  }

  /** Only a new one is written, and only until a frame or an entity has it. */
  copy(): Components {
    const copy = new Components(this.sorted, this.values.slice());
    copy.sharesNumbers = true;
    return copy;
  }

  /** Whether it has the same numbers. */
  isLike({ sorted }: Components): boolean {
    return this.sorted.length === sorted.length && sameWords(this.sorted, sorted);
  }

  /** Shares another's numbers if they are the same, so that alike entities have one array among them. */
  likenTo(other: Components): void {
    if (!this.isLike(other)) return;
    this.sorted = other.sorted;
    this.sharesNumbers = true;
  }

  set(number: number, value: Quantized): void {
    const rank = this.rankOf(number);
    if (this.isAt(rank, number)) {
      this.values[rank] = value;
    } else {
      this.ownNumbers().splice(rank, 0, number);
      this.values.splice(rank, 0, value);
    }
  }

  delete(number: number): void {
    const rank = this.rankOf(number);
    if (!this.isAt(rank, number)) return;
    this.ownNumbers().splice(rank, 1);
    this.values.splice(rank, 1);
  }

  private ownNumbers(): number[] {
    if (this.sharesNumbers) this.sorted = this.sorted.slice();
    this.sharesNumbers = false;
    return this.sorted;
  }

  private isAt(rank: number, number: number): boolean {
    return rank < this.sorted.length && this.sorted[rank] === number;
  }

  /** How many numbers are lower. */
  private rankOf(number: number): number {
    const { sorted } = this;
    let low = 0;
    for (let high = sorted.length; low < high;) {
      const middle = (low + high) >> 1;
      if (sorted[middle] < number) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export const noComponents = Components.of();
