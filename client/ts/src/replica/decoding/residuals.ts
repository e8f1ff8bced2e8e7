// Reads how far the words of one column are from what was expected of them.
import { check, lowBits, unzigzag } from "../../protocol/bits.js";
import type { Words } from "../../protocol/quantized.js";
import { curveOf, escape, tabledScales } from "./curves.js";
import { dividedDown } from "./fixed_point.js";
import { type SymbolDecoder, chance, without } from "./symbols.js";

const escapeOrder = 4;
/** From this scale on, a word comes as its plain bits. */
const rawScale = (bits: number): number => 2 * bits + 7;

/** A shorter list changes its scale by twos. */
const leastForExactScale = 24;

export const noHint = -1;

export interface Sample {
  /** The column holds what it would be without a forecast, until it is read. */
  words: Words;
  /** How far past that it is forecast, in sixteenths of a step. */
  ahead: number;
  /** The least scale that its earlier columns suggest, or `noHint`. */
  hint: number;
}

export interface Column {
  index: number;
  bits: number;
}

/** How the last list of some sort was coded. */
export class Spread {
  private usesForecasts = true;

  constructor(
    private scale: number,
    private isWary = false,
  ) {}

  /** Reads the column's word in each sample, and becomes their spread. */
  read(from: SymbolDecoder, samples: readonly Sample[], column: Column, hasForecasts: boolean): void {
    let coded = samples;
    if (!from.flag(chance.even)) {
      if (hasForecasts) this.usesForecasts = from.flag(chance.usual);
      if (from.flag(chance.seldom)) coded = from.subset(samples, chance.likely);
      if (coded.length > 0) this.readCurve(from, coded.length < leastForExactScale ? 2 : 1);
    }
    const { index, bits } = column;
    const isForecast = hasForecasts && this.usesForecasts;
    for (const { words, ahead, hint } of coded) {
      if (this.scale >= rawScale(bits)) {
        words[index] = from.bits(bits);
      } else {
        const move = isForecast ? this.readMove(from, ahead, hint) : this.readMove(from, 0, noHint);
        words[index] = lowBits(words[index] + move, bits);
      }
    }
    if (!isForecast || coded === samples) return;
    for (const { words, ahead } of without(samples, coded))
      words[index] = lowBits(words[index] + dividedDown(ahead + 8, 16), bits);
  }

  private readCurve(from: SymbolDecoder, stride: number): void {
    this.isWary = from.flag(chance.quarter);
    this.scale = (this.scale + stride * from.integer(0)) | 0;
    check(this.scale >= 0 && this.scale <= rawScale(32) + 1, "a curve has no such width");
  }

  /** In steps, modulo 2^32. A curve wider than the tables leaves the low bits plain. */
  private readMove(from: SymbolDecoder, ahead: number, hint: number): number {
    const scale = this.isWary ? Math.max(this.scale, hint) : this.scale;
    const shift = scale < tabledScales ? 0 : ((scale - tabledScales) >> 1) + 1;
    const fraction = shift === 0 ? (ahead + 8) & 15 : 8;
    let symbol = from.symbol(curveOf(scale - 2 * shift, this.isWary && hint === noHint, fraction));
    if (symbol === escape) symbol += from.number(escapeOrder);
    return dividedDown(ahead + 8, 16) - ((1 << shift) >> 1) + (unzigzag(symbol) << shift) + from.bits(shift);
  }
}
