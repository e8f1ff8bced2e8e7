// Presses that are over before a tick takes them. tests/host/input_test.cpp has the same cases for C++.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Presses } from "../../client/ts/src/session/presses.ts";

/** What five ticks take, after the game held the first value for a tick and then set the others before the next. */
function ticksAfter(kind, max, values) {
  const words = (value) => new Uint32Array(BigUint64Array.of(value).buffer);
  const presses = new Presses({ kind, min: 0, max, labels: [] }, words(0n));
  const take = (held) => {
    const input = words(held);
    presses.apply(input);
    return new BigUint64Array(input.buffer)[0];
  };
  for (const [index, value] of values.entries()) {
    presses.note(words(value));
    if (index === 0) take(value);
  }
  const taken = Array.from({ length: 5 }, () => take(values.at(-1)));
  assert.ok(taken.every((value) => values.includes(value)) && taken.at(-1) === values.at(-1));
  return taken;
}

test("a bit that is down for less than a tick acts once, whatever else is held", () => {
  for (const bit of [3n, 31n, 32n, 63n]) {
    const tap = 1n << bit;
    const both = tap | 1n;
    for (const values of [
      [0n, tap, 0n],
      [1n, both, 1n],
      [1n, both, 0n],
      [0n, tap, 0n, 2n, 0n],
      [0n, 2n, 0n, tap, 0n],
      [0n, tap, both, 1n],
      [0n, tap, both, tap, 0n],
      [0n, tap, 0n, 4n],
      [1n, both, tap, 0n],
    ]) {
      for (const kind of bit < 32n ? ["uint64", "int"] : ["uint64"]) {
        const down = ticksAfter(kind, 2 ** 32 - 1, values).filter((value) => value & tap);
        assert.equal(down.length, 1, `${kind}: ${values}`);
      }
    }
  }
});

test("so does a boolean, and a small number that counts down is not delayed", () => {
  assert.deepEqual(ticksAfter("bool", 1, [0n, 1n, 0n]), [1n, 0n, 0n, 0n, 0n]);
  assert.deepEqual(ticksAfter("int", 255, [1n, 129n, 1n]), [129n, 1n, 1n, 1n, 1n]);
  assert.equal(ticksAfter("int", 255, [8n, 7n, 6n])[0], 6n);
});
