// What a client is given, and what it reports.
import type { Game, Name } from "../game.js";
import type { EndReason, MatchState, Session } from "../protocol/control.js";
import type { MatchwoodError } from "../protocol/join.js";
import type { LinkConditions } from "../transport/link_simulator.js";
import type { SocketClass } from "../transport/socket.js";
import type { SnapshotInfo } from "./connection.js";

export interface ClientOptions {
  /** Of the server, such as "https://play.example.com". */
  url: string;
  /** Keeps the resume secret for `rejoin`. With `sessionStorage`, a reloaded page goes on as the same player. */
  storage?: Pick<Storage, "getItem" | "setItem" | "removeItem">;
  /** Whether a lost connection is resumed. True by default. */
  autoResume?: boolean;

  /** How long a join or a request waits for its answer: 10,000 by default. */
  requestTimeoutMs?: number;
  /** Simulated, in each direction. */
  link?: LinkConditions;
  /** A clock in ms, in place of `performance.now`. The client then sets no timer, and runs only in `poll`. */
  clock?: () => number;
  fetch?: typeof fetch;
  WebSocket?: SocketClass;
}

/** While it is resuming, the replica stays as it was. An ended client can join again. */
export type ClientState = "idle" | "joining" | "playing" | "resuming" | "ended";

export interface Ending {
  reason: EndReason;
  message: string;
  /** When a join or a resume failed. */
  error?: MatchwoodError;
}

/** One of a game's messages. Checking `name` narrows `value`. */
export type Message<G extends Game> = {
  [Type in Name<G["serverMessages"]>]: { name: Type; value: G["serverMessages"][Type]; tick: number };
}[Name<G["serverMessages"]>];

export interface ClientEvents<G extends Game> {
  state: [state: ClientState];
  /** After a join, a resume or a move. Each brings a new resume secret. */
  joined: [session: Session];
  ended: [ending: Ending];
  matchState: [state: MatchState];
  /** For each tick of which a snapshot arrives in order, once its first packet is in the replica. */
  snapshot: [info: SnapshotInfo];
  /** Just before input `number` is taken. `sends` is true when a packet follows it. */
  tick: [number: number, sends: boolean];
  /** Just after, with the input as the server will see it. */
  input: [number: number, input: G["input"]];
  /** At the end of each poll. */
  poll: [now: number];
  message: [message: Message<G>];
  /**
   * A reliable message did not reach the game, as when it was over the rate limit; or may not have, because the
   * connection ended before the server confirmed it. Those are the last ones sent, and are told in order.
   */
  refused: [message: string, reason: string];
}

/** Node before 22 has no WebSocket, so the package's entry for Node sets this. */
export const platform: { WebSocket?: SocketClass } = {};
