// The phases of a client's life, what each holds, and which can follow which.
//
//   idle or ended --join--> requesting --> hasTicket --> awaitingWelcome --> awaitingMatch --> playing
//         |                   ^   |          ^   |             |                  |              |
//         +------connect------|---|----------+   |             |                  |              |
//                             |   v              v             v                  v              v
//                          waitingToRetry <------+-------------+------------------+--------------+
//
// A move leads from playing to playing, and any phase can lead to ended.
import type { Session } from "../protocol/control.js";
import type { JoinReply, MatchwoodError } from "../protocol/join.js";
import type { ServerConnection } from "../transport/server_connection.js";
import type { InputClock } from "./input_clock.js";
import type { Ending } from "./options.js";
import type { JoinCall } from "./seat_requests.js";

/** The two ends of a promise that the game holds. */
export interface Waiter<T> {
  resolve: (value: T) => void;
  reject: (error: MatchwoodError) => void;
}

/** What the phases on the way to a match hand on to each other. */
export interface Attempt {
  /** A join is retried when a connection fails before the greeting, since the server may have seated the player. */
  goal: "join" | "retryJoin" | "resume";
  /** On the clock of `Pauses.awake`. */
  retryUntil: number;
  lostBecause: string;
  failures: number;
  /** From one server to the next, after a match that has moved. */
  hops: number;
  /** None for a resume. */
  done?: Waiter<Session>;
}

export interface PendingMove {
  done: Waiter<Session>;
  /** The next greeting then completes it. */
  granted?: JoinReply;
}

interface Data {
  idle: object;
  requesting: { attempt: Attempt; call: JoinCall };
  waitingToRetry: { attempt: Attempt; retryAt: number };
  /** Until a poll finds the connection before this one closed. */
  hasTicket: { attempt: Attempt; ticket: string };
  awaitingWelcome: { attempt: Attempt; connection: ServerConnection };
  awaitingMatch: { attempt: Attempt; connection: ServerConnection };
  playing: { connection: ServerConnection; clock: InputClock };
  ended: { ending: Ending };
}

/** The transitions between a join and its end. */
export interface LeadsTo {
  requesting: "hasTicket" | "waitingToRetry";
  waitingToRetry: "requesting";
  hasTicket: "awaitingWelcome" | "waitingToRetry";
  awaitingWelcome: "awaitingMatch" | "waitingToRetry";
  awaitingMatch: "playing" | "waitingToRetry";
  playing: "playing" | "waitingToRetry";
}

export type Phase<Names extends keyof Data = keyof Data> = {
  [Name in Names]: { name: Name } & Data[Name];
}[Names];
