// Two ends of the channel, on a virtual clock over a seeded bad link.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Malformed } from "../../client/ts/src/protocol/bits.ts";
import { ReliableReceiver, ReliableSender } from "../../client/ts/src/transport/reliable.ts";
import { ServerConnection } from "../../client/ts/src/transport/server_connection.ts";
import { seeded } from "./random.js";

const header = { epoch: 0, tick: 0, input: 0, flags: 0 };

function pair(pick, lossPercent) {
  const inboxes = [[], []];
  return [0, 1].map((side) => {
    const send = (bytes, now) => {
      assert.ok(bytes.length <= 1200);
      for (let copies = 1 + Number(pick(10) === 0); copies > 0; copies--) {
        if (pick(100) >= lossPercent) inboxes[1 - side].push({ bytes, due: now + 20 + pick(60) });
      }
    };
    const receive = (now) => {
      const due = inboxes[side].findIndex((payload) => payload.due <= now);
      return due < 0 ? undefined : inboxes[side].splice(due, 1)[0];
    };
    return Object.assign(
      new ServerConnection({ accepted: true, send, receive, update() {} }, { malformed: 0 }),
      {
        got: [],
      },
    );
  });
}

function turn(wires, now) {
  for (const wire of wires) {
    for (let packet; (packet = wire.receive(now)); wire.acknowledge(packet))
      wire.got.push(...packet.reliable);
    wire.sendPacket(now, header);
    wire.flush(now, header);
  }
}

test("a first message has the bytes that the manual shows", () => {
  const sender = new ReliableSender();
  sender.queue(Buffer.from("hi"));
  assert.equal(Buffer.from(sender.write(100, 1, 0, -1)).toString("hex"), "000000000600020000006869");
});

test("messages of any size arrive once and in order, across the wrap of packet numbers", () => {
  const pick = seeded(5);
  const wires = pair(pick, 30);
  let now = 0;
  for (const { channel } of wires) channel.newestSent = channel.newestSeen = channel.judged = 65_400;
  const messages = [0, 1, 200_000, 5, 1200, 40_000].map((size) =>
    Uint8Array.from({ length: size }, () => pick(256)),
  );
  for (const message of messages) assert.ok(wires[0].sendReliable(message));
  for (const until = now + 20_000; now < until;) turn(wires, (now += 30));
  assert.deepEqual(wires[1].got, messages);
  assert.equal(wires[0].isDelivering, false);
  const { roundTrip, loss } = wires[0].linkStats;
  assert.ok(roundTrip > 60 && roundTrip < 200 && loss > 0.1 && loss < 0.5);
});

test("a message is unconfirmed until it and all before it are acknowledged", () => {
  const sender = new ReliableSender();
  for (const name of ["a", undefined, "b", "c"]) sender.queue(new Uint8Array(10), name);
  for (const packet of [1, 2, 3]) sender.write(26, packet, 0, -1);
  const after = (packet) => (sender.acknowledge(packet), sender.unconfirmed.join(""));
  assert.deepEqual([2, 1, 3].map(after), ["abc", "bc", ""]);
});

test("past its limits a sender refuses, and a receiver gives up", () => {
  const sender = new ReliableSender();
  assert.equal(sender.queue(new Uint8Array(262_145)), false);
  assert.deepEqual(
    [1, 2, 3, 4, 5].map(() => sender.queue(new Uint8Array(250_000))),
    [true, true, true, true, false],
  );
  for (const segments of ["000000000000", "0080000001000a", "000000000200ff", "00000000040001000400"]) {
    assert.throws(() => new ReliableReceiver().read(Buffer.from(segments, "hex")), Malformed, segments);
  }
});
