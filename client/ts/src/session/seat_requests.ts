// A client's joins, resumes and leaves over HTTP.
//
// Each join has a random secret, its claim. Once the game has given the join up, that claim is sent to the server
// until it confirms: with the next join if there is one, or else alone. So the seat is freed whether or not the
// join's answer, or the goodbye, got through, and in whatever order they arrive.
import {
  type JoinClaim,
  type JoinOptions,
  type JoinReply,
  type JoinRequest,
  type MatchwoodError,
  claimOfTicket,
  maxLeaves,
} from "../protocol/join.js";
import type { Api } from "./api.js";
import { platform } from "./options.js";

/** A join request under way, whose outcome waits here for a poll. */
export interface JoinCall {
  outcome?: JoinReply | MatchwoodError;
}

const leavePatienceMs = 5000;
/** Together about as long as a dropped seat lasts by default. */
const leaveRetryDelayMs = 1000;
const maxLeaveFailures = 30;

const newClaim = (): string =>
  Array.from(platform.crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

export class SeatRequests {
  /** None while it can hold nothing. */
  private current?: JoinClaim;
  private reclaimedWith?: string;
  private unsentJoin?: () => void;
  private joinUnderWay = false;
  private canceller?: AbortController;
  /** Oldest first, with the server that has each seat and how often telling it has failed. */
  private readonly unconfirmed = new Map<JoinClaim, { url: string; failures: number }>();
  private leaveUnderWay = false;
  private nextTry = -Infinity;

  constructor(
    private readonly api: Api,
    private readonly connector: { readonly isClosing: boolean },
    private readonly now: () => number,
    private readonly wake: () => void,
  ) {}

  get hasLeavesToSend(): boolean {
    return this.unconfirmed.size > 0;
  }

  /** Sent once the last connection has delivered its messages, which freeing its seat would cut short. */
  join(options: JoinOptions, timeoutMs: number): JoinCall {
    const call: JoinCall = {};
    this.reclaimedWith = options.resume || undefined;
    this.joinUnderWay = true;
    this.unsentJoin = () => {
      const own: JoinClaim = (this.current = { claim: newClaim() });
      const leaves = this.nextLeaves(this.api.url);
      this.post({ ...options, claim: own.claim, leaves }, timeoutMs, (outcome) => {
        call.outcome = outcome;
        if (this.current !== own) return;
        if (!(outcome instanceof Error)) {
          this.joinUnderWay = false;
          own.match_id = outcome.matchId;
          this.confirm(leaves);
        } else if (outcome.code !== "unavailable") {
          this.current = undefined;
        }
      });
    };
    this.sendJoinIfReady();
    return call;
  }

  /** For a seat that a backend reserved. */
  adopt(ticket: string): void {
    const claim = claimOfTicket(ticket);
    this.current = claim === undefined ? undefined : { claim };
  }

  resume(secret: string, timeoutMs: number): JoinCall {
    const call: JoinCall = {};
    this.post(
      { resume: secret, claim: this.current?.claim },
      timeoutMs,
      (outcome) => (call.outcome = outcome),
    );
    return call;
  }

  greeted(matchId: string): void {
    if (this.current) this.current.match_id = matchId;
  }

  /** Whether the present join was made with that resume secret. */
  reclaimsWith(secret: string): boolean {
    return secret === this.reclaimedWith;
  }

  // Each join ends in one of three ways.

  giveUp(): void {
    if (this.current) this.unconfirmed.set(this.current, { url: this.api.url, failures: 0 });
    this.forget();
  }

  /** As `giveUp`, except that a seat which it came to reclaim stays for another try. */
  failed(): void {
    if (this.reclaimedWith === undefined) this.giveUp();
    else this.forget();
  }

  /** The seat is gone, or stays for a resume. */
  forget(): void {
    this.canceller?.abort();
    this.current = this.reclaimedWith = this.unsentJoin = this.canceller = undefined;
    this.joinUnderWay = false;
  }

  poll(now: number): void {
    this.sendJoinIfReady();
    const busy = this.leaveUnderWay || this.joinUnderWay || this.connector.isClosing;
    if (this.hasLeavesToSend && !busy && now >= this.nextTry) void this.sendLeaves();
  }

  private sendJoinIfReady(): void {
    const send = this.unsentJoin;
    if (!send || this.connector.isClosing) return;
    this.unsentJoin = undefined;
    send();
  }

  private post(
    request: JoinRequest,
    timeoutMs: number,
    done: (outcome: JoinReply | MatchwoodError) => void,
  ): void {
    const settle = (outcome: unknown): void => {
      done(outcome as JoinReply | MatchwoodError);
      this.wake();
    };
    this.canceller = new AbortController();
    this.api.join(request, timeoutMs, this.canceller).then(settle, settle);
  }

  private async sendLeaves(): Promise<void> {
    // So that a server which is gone does not hold up the leaves for another.
    const [{ url }] = [...this.unconfirmed.values()].sort((one, other) => one.failures - other.failures);
    const leaves = this.nextLeaves(url);
    this.leaveUnderWay = true;
    const mayTryAgain = await this.api.leave(url, leaves, leavePatienceMs).then(
      () => false,
      (error: unknown) => (error as MatchwoodError).passing,
    );
    this.leaveUnderWay = false;
    if (mayTryAgain) this.countFailure(url);
    else this.confirm(leaves);
  }

  private countFailure(url: string): void {
    this.nextTry = this.now() + leaveRetryDelayMs;
    for (const [leave, sent] of this.unconfirmed)
      if (sent.url === url && ++sent.failures === maxLeaveFailures) this.unconfirmed.delete(leave);
  }

  /** That server's, as many as a request holds: the newest, and the oldest, in which a player may have sat. */
  private nextLeaves(url: string): JoinClaim[] {
    const leaves = [...this.unconfirmed].flatMap(([leave, sent]) => (sent.url === url ? [leave] : []));
    leaves.splice(1, leaves.length - maxLeaves);
    return leaves;
  }

  private confirm(leaves: JoinClaim[]): void {
    for (const leave of leaves) this.unconfirmed.delete(leave);
  }
}
