/** Seeded whole numbers: `pick(n)` is below n. */
export function seeded(seed) {
  let state = seed;
  return (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
}

/** A copy with a few bytes changed, and sometimes cut short. */
export function damaged(bytes, pick) {
  const copy = Uint8Array.from(bytes).subarray(0, pick(5) === 0 ? pick(bytes.length) : bytes.length);
  for (let count = 1 + pick(3); count > 0; count--)
    copy[pick(copy.length)] ^= pick(2) ? 1 << pick(8) : pick(256);
  return copy;
}
