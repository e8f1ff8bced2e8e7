// Two ends of the channel, on a virtual clock over a seeded bad link.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Malformed } from "../../client/ts/src/protocol/bits.ts";
import {
  IncomingMessages,
  MessageStreams,
  OutgoingMessages,
} from "../../client/ts/src/transport/message_stream.ts";
import { Channel } from "../../client/ts/src/transport/channel.ts";
import { ReliableReceiver, ReliableSender } from "../../client/ts/src/transport/reliable.ts";
import { ServerConnection } from "../../client/ts/src/transport/server_connection.ts";
import { seeded } from "./random.js";

const header = { epoch: 0, tick: 0, input: 0, flags: 0 };

const hello = Uint8Array.of(0);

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
    const streams = new MessageStreams();
    const wire = new ServerConnection(
      { accepted: true, send, receive, update() {} },
      { malformed: 0 },
      streams,
      hello,
    );
    wire.startSending();
    return Object.assign(wire, { got: [] });
  });
}

function turn(wires, now) {
  for (const wire of wires) {
    for (let packet; (packet = wire.receive(now));) wire.acknowledge(packet);
    for (let message; (message = wire.nextMessage());) wire.got.push(message);
    wire.sendPacket(now, header);
    wire.flush(now, header);
  }
}

test("a first message has the bytes that the manual shows", () => {
  const sender = new ReliableSender();
  sender.queue(Buffer.from("hi"));
  assert.equal(Buffer.from(sender.write(100, 1, 0, -1)).toString("hex"), "000000000600020000006869");
});

test("every 100 ms a header tells how long its ack has waited", () => {
  const channel = new Channel();
  assert.equal(channel.beginPacket(0).ackDelay, 0);
  const told = [0.9, 33.7, 127, 128, 131, 132, 500, 5000].map((wait, at) => {
    const arrived = 10_000 * (at + 1);
    channel.acknowledge(channel.receive({ sequence: at + 1, ack: 0, ackBits: 0 }, arrived).sequence);
    const { ackDelay } = channel.beginPacket(arrived + wait);
    assert.equal(channel.beginPacket(arrived + wait + 99).ackDelay, 0);
    return ackDelay;
  });
  assert.deepEqual(told, [0, 33, 127, 128, 128, 129, 221, 255]);
});

test("messages of any size arrive once and in order, across the wrap of packet numbers", () => {
  const pick = seeded(5);
  const wires = pair(pick, 30);
  let now = 0;
  for (const { channel } of wires) channel.newestSent = channel.newestSeen = channel.judged = 65_400;
  const messages = [0, 1, 200_000, 5, 1200, 40_000].map((size) =>
    Uint8Array.from({ length: size }, () => pick(0xf0)),
  );
  for (const message of messages) assert.ok(wires[0].streams.outgoing.push(message));
  for (const until = now + 20_000; now < until;) turn(wires, (now += 30));
  assert.deepEqual(wires[1].got, [hello, ...messages]);
  assert.equal(wires[0].isDelivering, false);
  const { roundTrip, loss } = wires[0].linkStats;
  assert.ok(roundTrip > 60 && roundTrip < 200 && loss > 0.1 && loss < 0.5);
});

/** Four messages, which have been sent in three packets. */
function sent() {
  const [sender, outgoing] = [new ReliableSender(), new OutgoingMessages()];
  for (const name of ["a", undefined, "b", "c"]) outgoing.push(new Uint8Array(10), name);
  outgoing.feed(sender);
  for (const packet of [1, 2, 3]) sender.write(26, packet, 0, -1);
  return { sender, outgoing };
}

test("a message is unconfirmed until it and all before it are acknowledged", () => {
  const after = (packets) => {
    const { sender, outgoing } = sent();
    for (const packet of packets) sender.acknowledge(packet);
    outgoing.confirm(sender);
    return outgoing.giveUp().join("");
  };
  assert.deepEqual([[2], [2, 1], [2, 1, 3]].map(after), ["abc", "bc", ""]);
});

test("a stream goes on from the peer's count, unless the peer cannot have had that many", () => {
  const { outgoing } = sent();
  assert.deepEqual(
    [5, 3, 2, 4].map((count) => outgoing.rewind(count)),
    [false, true, false, false],
  );
  assert.deepEqual(outgoing.giveUp(), ["c"]);
});

test("pieces may start over, and may not leave a gap", () => {
  const incoming = new IncomingMessages();
  const take = (hex) => incoming.take(Buffer.from(hex, "hex"));
  for (const piece of ["f0000000000a0b", "f0010000000c"]) assert.equal(take(piece), undefined);
  for (const piece of ["f1030000000d", "f100"]) assert.throws(() => take(piece), Malformed);
  assert.deepEqual([take("f1020000000d"), incoming.count], [Uint8Array.of(10, 12, 13), 1]);
});

test("past its limits a sender refuses, and a receiver gives up", () => {
  const outgoing = new OutgoingMessages();
  assert.deepEqual(
    [15_999_999, 2, 1].map((size) => outgoing.push(new Uint8Array(size))),
    [true, false, true],
  );
  for (const segments of ["000000000000", "0080000001000a", "000000000200ff", "00000000040001000400"]) {
    assert.throws(() => new ReliableReceiver().read(Buffer.from(segments, "hex")), Malformed, segments);
  }
});
