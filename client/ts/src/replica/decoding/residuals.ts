// Reads how far the words of one column are from what was expected of them.
import { check, lowBits, unzigzag } from "../../protocol/bits.js";
import { curveOf, escape, tabledScales } from "./curves.js";
import { dividedDown } from "./fixed_point.js";
import { type SymbolDecoder, chance, without } from "./symbols.js";

const escapeOrder = 4;
/** From this scale on, a word comes as its plain bits. */
const rawScale = (bits: number): number => 2 * bits + 7;

export interface Sample {
  /** The column holds what it would be without a forecast, until it is read. */
  words: Uint32Array;
  /** How far past that it is forecast, in sixteenths of a step. */
  ahead: number;
}

export interface Column {
  index: number;
  bits: number;
}

/** How the last list of some sort was coded. */
export class Spread {
  constructor(
    private scale: number,
    private usesForecasts = true,
  ) {}

  clone(): Spread {
    return new Spread(this.scale, this.usesForecasts);
  }

  /** Reads the column's word in each sample, and becomes their spread. */
  read(from: SymbolDecoder, samples: readonly Sample[], column: Column, hasForecasts: boolean): void {
    let coded = samples;
    if (!from.flag(chance.even)) {
      if (hasForecasts) this.usesForecasts = from.flag(chance.usual);
      if (from.flag(chance.seldom)) coded = from.subset(samples, chance.likely);
      if (coded.length > 0) this.scale += from.integer(1);
      check(this.scale >= 0 && this.scale <= rawScale(32), "a curve has no such width");
    }
    const { index, bits } = column;
    const isForecast = hasForecasts && this.usesForecasts;
    for (const { words, ahead } of coded) {
      words[index] =
        this.scale >= rawScale(bits)
          ? from.bits(bits)
          : lowBits(words[index] + this.readMove(from, isForecast ? ahead : 0), bits);
    }
    if (!isForecast || coded === samples) return;
    for (const { words, ahead } of without(samples, coded))
      words[index] = lowBits(words[index] + dividedDown(ahead + 8, 16), bits);
  }

  /** In steps, modulo 2^32. A curve wider than the tables leaves the low bits plain. */
  private readMove(from: SymbolDecoder, ahead: number): number {
    const shift = this.scale < tabledScales ? 0 : ((this.scale - tabledScales) >> 1) + 1;
    let symbol = from.symbol(curveOf(this.scale - 2 * shift, shift === 0 ? (ahead + 8) & 15 : 8));
    if (symbol === escape) symbol += from.number(escapeOrder);
    return dividedDown(ahead + 8, 16) - ((1 << shift) >> 1) + (unzigzag(symbol) << shift) + from.bits(shift);
  }
}
