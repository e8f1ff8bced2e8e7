// What a client is given, and what it reports.
import type { CallbackQueue } from "../events.js";
import type { AnyGame, Game, Name } from "../game.js";
import type { EndReason, MatchState, Session } from "../protocol/control.js";
import type { MatchwoodError } from "../protocol/join.js";
import type { LinkConditions } from "../transport/link_simulator.js";
import type { SocketClass } from "../transport/socket.js";

export interface ClientOptions {
  /** Of the server, such as "https://play.example.com". */
  url: string;
  /** Keeps the resume secret for `rejoin`. With `sessionStorage`, a reloaded page goes on as the same player. */
  storage?: Pick<Storage, "getItem" | "setItem" | "removeItem">;
  /** Whether a lost connection is resumed. True by default. */
  autoResume?: boolean;
  /** Whether the input clock is steered, so that inputs arrive just before their tick. True by default. */
  syncClock?: boolean;
  /** How long a join or a request waits for its answer: 10,000 by default. A request's outages do not count. */
  requestTimeoutMs?: number;
  /** Simulated, in each direction. */
  link?: LinkConditions;
  /** A clock in ms, in place of `performance.now`. The client then sets no timer, and runs only in `poll`. */
  clock?: () => number;
  fetch?: typeof fetch;
  WebSocket?: SocketClass;
}

/** While it is resuming, the replica stays as it was, and reliable messages wait. An ended client can join again. */
export type ClientState = "idle" | "joining" | "playing" | "resuming" | "ended";

export interface Ending {
  reason: EndReason;
  message: string;
  /** When a join or a resume failed. */
  error?: MatchwoodError;
}

/** What the header of a snapshot told. */
export interface SnapshotInfo {
  tick: number;
  /** The number of the last input that the server had applied. */
  input: number;
  /** The fewest inputs that waited behind an applied one; negative if some came too late. */
  inputLead: number;
  arrived: number;
  /** Whether it was the first packet of its tick, which holds the predicted entities. */
  first: boolean;
  /** Set when the match has closed. */
  last?: boolean;
}

/** Totals over all of a client's connections. Bytes are those of payloads. */
export interface ClientStats {
  bytesSent: number;
  bytesReceived: number;
  /** Packets that held one. */
  snapshots: number;
  inputs: number;
  resumes: number;
  malformed: number;
}

/** One of a game's messages. Checking `name` narrows `value`. */
export type Message<G extends Game> = {
  [Type in Name<G["serverMessages"]>]: { name: Type; value: G["serverMessages"][Type]; tick: number };
}[Name<G["serverMessages"]>];

/** They fire only inside `poll`. docs/clients.md gives their order. */
export interface ClientEvents<G extends Game> {
  state: [state: ClientState];
  /** After a join, a resume or a move. Each brings a new resume secret. */
  joined: [session: Session];
  ended: [ending: Ending];
  /** When it changes within a match. The first is in `joined`. */
  matchState: [state: MatchState];
  /** For each tick of which a snapshot arrives in order, once its first packet is in the replica. */
  snapshot: [info: SnapshotInfo];
  /** Just before input `number` is taken. `sends` is true when a packet follows it. */
  tick: [number: number, sends: boolean];
  /** Just after, with the input as the server will see it. */
  input: [number: number, input: G["input"]];
  /** At the end of each poll. */
  poll: [now: number];
  /** During it, `replica.entities.get` gives each entity that the message names, even one that is gone. */
  message: [message: Message<G>];
  /**
   * A reliable message did not reach the game, as when it was over the rate limit; or may not have, because the
   * session ended before the server confirmed it. Those are the last ones sent, and are told in order.
   */
  refused: [message: string, reason: string];
}

/** How a client's parts tell the game what happened. */
export interface Events {
  queue: CallbackQueue;
  emit<Event extends keyof ClientEvents<AnyGame>>(event: Event, ...args: ClientEvents<AnyGame>[Event]): void;
}

/** Node before 22 has no WebSocket, and before 20 no global `crypto`, so the package's entry for Node sets these. */
export const platform: { WebSocket?: SocketClass; crypto: Pick<Crypto, "getRandomValues"> } = {
  crypto: globalThis.crypto,
};
