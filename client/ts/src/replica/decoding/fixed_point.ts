// Whole-number arithmetic for what both ends must work out alike. It is exact for numbers below 2^53.

/** Rounded down. The float only gives it a place to start. */
export function squareRoot(square: number): number {
  let root = Math.floor(Math.sqrt(square));
  while (root * root > square) root--;
  while ((root + 1) * (root + 1) <= square) root++;
  return root;
}

export const dividedDown = (number: number, divisor: number): number => Math.floor(number / divisor);
