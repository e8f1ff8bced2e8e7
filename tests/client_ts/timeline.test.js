// What a backlog does to the tick on screen. tests/netcode/interpolation_test.cpp has the C++ client's case.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Timeline } from "../../client/ts/src/netcode/timeline.ts";

test("the present is shown soon after a pause, whether all that waited comes or only the oldest", () => {
  for (const kept of [Infinity, 30]) {
    const timeline = new Timeline({
      ticksPerSecond: 60,
      snapshotInterval: 2,
      extraDelay: 0,
      maxExtrapolation: 0,
    });
    let tick = 0;
    const play = (ticks) => {
      for (const end = tick + ticks; tick < end; timeline.advance(tick + 3))
        timeline.arrived((tick += 2), tick + 3);
      return tick - timeline.tick;
    };
    const usual = play(600);
    for (const pause of [36, 180, 120, 270]) {
      const waiting = Array.from({ length: pause / 2 }, () => (tick += 2)).slice(0, kept);
      for (const [index, made] of waiting.entries()) timeline.arrived(made, tick + 3 + index / 100);
      for (let round = 0; round < 6; round++) assert.ok(play(10) < usual + 3, `after ${pause} ticks`);
    }
  }
});
