// The code that docs/clients.md shows, against a real Outpost.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "../../client/ts/src/node/index.ts";
import { startServer, until } from "../browser/rig.js";

test("a client reads entities, follows a collection and hears why a request is refused", async (t) => {
  const server = await startServer("outpost");
  t.after(server.stop);
  const client = new Client({ url: server.url });
  t.after(() => client.leave());

  const slots = [];
  client.replica.onItem("backpack.slots", (entity, { event, index, value }) => {
    if (event === "added") slots.splice(index, 0, value);
    if (event === "changed") slots[index] = value;
    if (event === "removed") slots.splice(index, 1);
  });
  await client.join({ match: "outpost", name: "Ann", private: true });
  await until("its backpack is here", () => slots.length > 0);
  assert.deepEqual(slots, [...client.replica.each("backpack")][0][1].slots);

  const drawn = [];
  const drawLabel = (text, at, colour) => drawn.push([text, typeof at.x, colour]);
  for (const [entity, body, survivor] of client.replica.each("body", "survivor")) {
    const isMine = entity.owner === client.session.player;
    drawLabel(survivor.name, body.at, isMine ? "gold" : "white");
  }
  assert.deepEqual(
    drawn.filter(([, , colour]) => colour === "gold"),
    [["Ann", "number", "gold"]],
  );

  const showNotice = t.mock.fn();
  try {
    await client.ask("open", { chest: null });
  } catch (error) {
    showNotice(error.message);
  }
  assert.match(showNotice.mock.calls[0].arguments[0], /^No chest is in reach$/);
});
