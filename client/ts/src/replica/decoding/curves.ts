// The chances of a word's distance from its forecast: a bell curve for each width and each fraction of a step.
import { unzigzag } from "../../protocol/bits.js";
import { dividedDown, squareRoot } from "./fixed_point.js";
import { certain } from "./range_decoder.js";

/** Symbols are zigzagged residuals, and this last one says that a larger one follows. */
export const escape = 33;
export const tabledScales = 14;
const fractions = 16;
/** The rest is for the escape, and for symbols that would have no chance at all. */
const shared = certain - 64;

/** How much of the curve lies between its centre and `distance`, which is in 32nds of a step. */
function shareBelow(distance: number, scale: number): number {
  const square = distance * distance;
  const sine = squareRoot(dividedDown(square * 2 ** 30, (6 << scale) + square));
  const second = (sine * sine) >> 15;
  const series = 15 * certain - 10 * second + dividedDown(3 * second * second, certain);
  return Math.sign(distance) * dividedDown(sine * series, 1 << 19);
}

function makeCurve(scale: number, isWary: boolean, fraction: number): Uint16Array {
  const starts = new Uint16Array(escape + 2);
  for (let symbol = 0; symbol < escape; symbol++) {
    const centre = 32 * unzigzag(symbol) + 15 - 2 * fraction;
    const at = (width: number): number => shareBelow(centre + 16, width) - shareBelow(centre - 16, width);
    const share = isWary ? dividedDown(5 * at(scale) + 2 * at(scale + 5) + at(scale + 9), 8) : at(scale);
    starts[symbol + 1] = starts[symbol] + Math.max(dividedDown(share * shared, certain), 1);
  }
  starts[escape + 1] = certain;
  return starts;
}

const curves = new Array<Uint16Array | undefined>(2 * tabledScales * fractions).fill(undefined);

/**
 * Where each symbol's chances start. A wary curve mixes in much wider ones. `fraction` is how far the forecast is
 * past half a step below its nearest word.
 */
export function curveOf(scale: number, isWary: boolean, fraction: number): Uint16Array {
  return (curves[(2 * scale + Number(isWary)) * fractions + fraction] ??= makeCurve(scale, isWary, fraction));
}
