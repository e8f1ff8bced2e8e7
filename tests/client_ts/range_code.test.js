// The range decoder at its edges.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Malformed, concat } from "../../client/ts/src/protocol/bits.ts";
import { curveOf, tabledScales } from "../../client/ts/src/replica/decoding/curves.ts";
import { SymbolDecoder } from "../../client/ts/src/replica/decoding/symbols.ts";
import { seeded } from "./random.js";
import { RangeEncoder } from "./range_encoder.js";

test("a code reads the same whatever follows it, ends where it was ended, and is refused when cut", () => {
  const pick = seeded(11);
  const calls = [
    () => ["flag", pick(2) === 0, [1, 1024, 32_767][pick(3)]],
    () => ["oneOf", [0, 65_535, pick(65_536)][pick(3)], 65_536],
    () => ["number", [0, 2 ** 31, 2 ** 32 - 1, pick(2 ** 32), pick(99)][pick(5)], [0, 4, 22][pick(3)]],
  ];
  for (let round = 0; round < 500; round++) {
    const script = Array.from({ length: 1 + pick(8) }, () => calls[pick(3)]());
    const bytes = script.reduce((out, [call, ...args]) => out[call](...args), new RangeEncoder()).finish();
    const read = (input) => {
      const from = new SymbolDecoder(input);
      return [script.map(([call, , given]) => [call, from[call](given), given]), from.finish()];
    };
    for (const rest of [[], [0, 0, 0, 0], [255, 255, 255, 255]].map((list) => Uint8Array.from(list)))
      assert.deepEqual(read(concat([bytes, rest])), [script, rest]);
    assert.throws(() => assert.deepEqual(read(bytes.subarray(0, -1))[0], script));
  }
});

test("bytes outside the range are malformed", () => {
  assert.throws(() => new SymbolDecoder(Uint8Array.of(255, 255, 255, 255, 0)), Malformed);
  assert.throws(() => new SymbolDecoder(Uint8Array.of(255, 255, 255, 254, 0)).oneOf(65_536), Malformed);
});

test("every curve gives every symbol a chance", () => {
  for (let index = 0; index < tabledScales * 32; index++) {
    const starts = curveOf(index >> 5, (index & 16) !== 0, index & 15);
    assert.ok(
      starts.subarray(1).every((end, symbol) => end > starts[symbol]),
      `curve ${index}`,
    );
  }
});
