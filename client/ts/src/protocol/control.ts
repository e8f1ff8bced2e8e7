// Control messages: what a server and a client tell each other about the session, on the reliable channel.
import { Builder } from "flatbuffers";
import { Malformed, check, concat } from "./bits.js";
import { protocolVersion } from "./schema.js";
import { Table } from "./table.js";

// Each list is in the order of its numbers on the wire.
const matchStates = ["waiting", "running", "paused"] as const;
const endReasons = [
  ...["left", "expired", "kicked", "moved", "replaced", "finished", "empty", "closed", "error", "too_slow"],
  ...["shutdown", "incompatible", "bad_data", "join_failed"],
] as const;
const bodies = [
  "none",
  "hello",
  "welcome",
  "joined",
  "status",
  "ended",
  "move",
  "moveResult",
  "lastState",
] as const;

export type MatchState = (typeof matchStates)[number];
export type EndReason = (typeof endReasons)[number];

/** A client's stay in one match. */
export interface Session {
  matchId: string;
  /** The match type. */
  match: string;
  /** Of a private match. */
  code: string;
  userId: string;
  /** The secret that reclaims the seat. */
  resume: string;
  player: number;
  epoch: number;
  tick: number;
  snapshotInterval: number;
  graceMs: number;
  /** In the schema's inputs; none for a spectator. */
  input?: number;
  state: MatchState;
  spectator: boolean;
  resumed: boolean;
  /** The ids that the client holds still mean the same entities. */
  reconcile: boolean;
  /** The seat was another client's before, as after a reload, so this one lacks some of the messages sent to it. */
  missedMessages: boolean;
}

/** The server's first message on each connection. */
export interface Welcome {
  protocol: number;
  ticksPerSecond: number;
  schema: Uint8Array;
  /** How many of the seat's messages it has had. */
  received: number;
  /** A client that starts afresh numbers its requests from after this. */
  lastRequest: number;
  timeoutMs: number;
  /** Tells one schema from another. */
  schemaDigest: number;
}

/** A part of the last snapshot of a match, which comes as a message so that it cannot be lost. */
export interface LastState {
  epoch: number;
  tick: number;
  flags: number;
  pages: Uint8Array;
  /** The ids that the client holds still mean the same entities. */
  reconcile: boolean;
  last: boolean;
}

/** How the match runs. Each greeting puts the interval and the pace back to normal. */
export interface Status {
  state: MatchState;
  /** In ticks; 0 for the one in the greeting. */
  snapshotInterval: number;
  /** Game seconds in a real second: above 0, and at most 1. */
  pace: number;
}

/** In ticks: ten seconds at the highest tick rate. */
export const maxSnapshotInterval = 10_000;

export type Control =
  | ({ kind: "welcome" } & Welcome)
  | ({ kind: "lastState" } & LastState)
  | { kind: "joined"; session: Session }
  | ({ kind: "status" } & Status)
  | { kind: "ended"; reason: EndReason; message: string; missedMessages: boolean }
  | { kind: "moveResult"; status: number; reply: string };

/** A number from a later version reads as running. */
const matchState = (number: number): MatchState => matchStates.at(number) ?? "running";

function readStatus(from: Table): Status {
  const [snapshotInterval, pace] = [from.u32(1), from.f32(2, 1)];
  check(pace > 0 && pace <= 1 && snapshotInterval <= maxSnapshotInterval, "a status is out of range");
  return { state: matchState(from.u8(0)), snapshotInterval, pace };
}

function readSession(from: Table): Session {
  const [matchId, match, code, userId, resume] = [0, 1, 2, 3, 4].map((field) => from.text(field));
  return {
    ...{ matchId, match, code, userId, resume },
    player: from.u32(5),
    epoch: from.u64(6),
    tick: from.u64(7),
    snapshotInterval: Math.max(1, from.u32(8)),
    graceMs: from.u32(9),
    input: from.index(10),
    state: matchState(from.u8(11)),
    spectator: from.bool(12),
    resumed: from.bool(13),
    reconcile: from.bool(14),
    missedMessages: from.bool(15),
  };
}

/** Reads a whole message, its leading zero included. Throws `Malformed`. */
export function readControl(message: Uint8Array): Control {
  const root = Table.root(message.subarray(1));
  const kind = bodies.at(root.u8(0));
  const body = root.table(1);
  switch (kind) {
    case "welcome":
      return {
        kind,
        protocol: body.u32(0),
        ticksPerSecond: body.u32(1),
        schema: body.bytes(2),
        timeoutMs: body.u32(3),
        received: body.u64(4),
        lastRequest: body.u16(5),
        schemaDigest: body.u64(6),
      };
    case "lastState":
      return {
        kind,
        epoch: body.u16(0),
        tick: body.u32(1),
        flags: body.u8(2),
        pages: body.bytes(3),
        reconcile: body.bool(4),
        last: body.bool(5),
      };
    case "joined":
      return { kind, session: readSession(body) };
    case "status":
      return { kind, ...readStatus(body) };
    case "ended":
      // The notice counts even if its text was cut inside a character.
      return {
        kind,
        missedMessages: body.bool(2),
        reason: endReasons.at(body.u8(0)) ?? "closed",
        message: new TextDecoder().decode(body.bytes(1)),
      };
    case "moveResult":
      return { kind, status: body.u16(0), reply: body.text(1) };
    default:
      throw new Malformed("a control message is not for a client");
  }
}

function finish(builder: Builder, kind: (typeof bodies)[number]): Uint8Array {
  const body = builder.endObject();
  builder.startObject(2);
  builder.addFieldOffset(1, body, 0);
  builder.addFieldInt8(0, bodies.indexOf(kind), 0);
  builder.finish(builder.endObject());
  return concat([Uint8Array.of(0), builder.asUint8Array()]);
}

/** The client's first message on each connection. */
export interface Hello {
  predicts: boolean;
  stream: number;
  /** How many of the server's messages it has had, and how many bytes of one that came in part. */
  received: number;
  partial: number;
  /** From the welcome whose schema it has, or 0. */
  schemaDigest: number;
}

export function writeHello({ predicts, stream, received, partial, schemaDigest }: Hello): Uint8Array {
  const builder = new Builder();
  builder.startObject(6);
  builder.addFieldInt64(5, BigInt(schemaDigest), 0n);
  builder.addFieldInt64(3, BigInt(received), 0n);
  builder.addFieldInt32(4, partial, 0);
  builder.addFieldInt32(2, stream, 0);
  builder.addFieldInt32(0, protocolVersion, 0);
  builder.addFieldInt8(1, Number(predicts), 0);
  return finish(builder, "hello");
}

/** `request` is the JSON of a join. */
export function writeMove(request: string): Uint8Array {
  const builder = new Builder();
  const text = builder.createString(request);
  builder.startObject(1);
  builder.addFieldOffset(0, text, 0);
  return finish(builder, "move");
}
