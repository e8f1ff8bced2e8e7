// The gaps between a client's polls, as in a frozen tab. The client's own patience does not run out in one, though
// the server's does.

const longestAwakeGapMs = 1000;
/** So that a join ends even on a page whose every gap is a pause. */
const maxRestarts = 8;

export class Pauses {
  private now?: number;
  private asleep = 0;
  private interrupted = false;
  private restartsLeft = 0;

  /** The time of the last poll, on a clock that stands still in a pause. It is for deadlines. */
  get awake(): number {
    return (this.now ?? 0) - this.asleep;
  }

  /** Whether a pause may be to blame if the join fails. */
  get interruptedJoin(): boolean {
    return this.interrupted && this.restartsLeft > 0;
  }

  /** At the start of each poll. */
  poll(now: number): void {
    const pause = now - (this.now ?? now) - longestAwakeGapMs;
    this.now = now;
    if (pause <= 0) return;
    this.asleep += pause;
    this.interrupted = true;
  }

  /** The time before this does not count: an idle client is not polled. */
  beginJoin(now: number): void {
    this.poll(now);
    this.interrupted = false;
    this.restartsLeft = maxRestarts;
  }

  restartJoin(): void {
    this.interrupted = false;
    this.restartsLeft--;
  }
}
