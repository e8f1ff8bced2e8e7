// A group's prediction against a real server. tests/client/transcripts/riding.txt holds its values to the C++ client's.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, GroupPrediction, Interpolation, toLocal } from "../../client/ts/src/node/index.ts";
import { until } from "../browser/rig.js";
import { serve } from "../engines/serve.js";

function step(stage) {
  const angle = (stage.tick / 600) % (2 * Math.PI);
  for (const [, body] of stage.each("body", "ferry"))
    Object.assign(body, { at: { x: 50 * (1 - Math.cos(angle)), y: 0, z: 50 * Math.sin(angle) }, yaw: angle });
  stage.carry();
  for (const [id] of stage.each("walker")) {
    for (const [ferry] of stage.seen("ferry")) assert.ok(stage.attach(id, ferry));
    assert.equal(stage.attach(id, id), false);
  }
}

test("a rider is shown on its ferry in 3D, and the server is told what is predicted", async (t) => {
  const client = new Client({ url: await serve(t, "harbour-server"), link: { delay: 50 } });
  t.after(() => client.leave());
  const send = t.mock.method(client, "send");
  const view = new Interpolation(client);
  const group = new GroupPrediction(view, ["body"], step, {
    choose: (each, own) => own || each.has("ferry"),
  });
  await client.join({ match: "crossing", private: true });
  await until("most snapshots agree", () => group.stats.snapshots > 2 * group.stats.corrections + 30);

  const [ferry, walker] = group.entities.map((id) => view.entities.get(id));
  await until("the rider is where its offset says", () => {
    const { at, yaw } = ferry.get("body");
    const facing = { x: 0, y: Math.sin(yaw / 2), z: 0, w: Math.cos(yaw / 2) };
    const local = toLocal({ at, facing }, walker.get("body").at);
    const { base, at: offset } = walker.get("attachment");
    return base === ferry.id && Math.hypot(local.x - offset.x, local.z - offset.z) < 0.001;
  });
  const claims = [walker, ferry].map(({ id }) => ({ entity: id, share: 255 }));
  const expected = JSON.stringify(["(predicted)", { entities: claims }]);
  await until("it claims both", () =>
    send.mock.calls.some((call) => call.result && JSON.stringify(call.arguments) === expected),
  );
});
