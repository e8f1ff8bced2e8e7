import { messageOf } from "./api.js";

const retryMs = 1000;
/** An answer that is this much overdue makes the last one stale. */
const patienceMs = 3000;

/** It may give the next pause, and calls `progress` after each part of a long read. */
type Step = (progress: () => void) => Promise<unknown>;

/** Repeats a request while `life` lasts. One runs at a time, so a slow server is asked less, and a hidden tab asks nothing. */
export class Poll {
  /** Why the last step failed, if it did. */
  failure: string | undefined;
  private timer: number | undefined;
  private running = false;
  private again = false;
  private freshUntil = Date.now() + patienceMs;

  /** `pause` is in milliseconds. With Infinity, it waits for `refresh`. */
  constructor(
    private readonly life: AbortSignal,
    private readonly pause: number,
    private readonly step: Step,
  ) {
    document.addEventListener("visibilitychange", () => this.refresh(), { signal: life });
    queueMicrotask(() => this.refresh());
  }

  /** Why what it last showed cannot be taken for the present, if so. */
  get trouble(): string | undefined {
    return this.failure ?? (Date.now() > this.freshUntil ? "Waiting for the server." : undefined);
  }

  /** Runs now, or right after the step that is under way. */
  refresh(): void {
    clearTimeout(this.timer);
    this.again = this.running;
    if (!this.running && !this.life.aborted && !document.hidden) void this.run();
  }

  private async run(): Promise<void> {
    this.running = true;
    // An answer is dated by its question, since a frozen tab can hold it for any time.
    let asked = Date.now();
    let pause = retryMs;
    try {
      const wanted = await this.step(() => {
        this.freshUntil = Math.max(this.freshUntil, asked + patienceMs);
        asked = Date.now();
      });
      pause = typeof wanted === "number" ? wanted : this.pause;
      this.failure = undefined;
      this.freshUntil = asked + pause + patienceMs;
    } catch (error) {
      this.failure = messageOf(error);
    }
    this.running = false;
    if (this.again) pause = 0;
    if (pause < Infinity) this.timer = window.setTimeout(() => this.refresh(), pause);
  }
}

/** Calls `check` often, and at once when the tab comes back, for what depends on the time alone. */
export function keepChecking(life: AbortSignal, check: () => void): void {
  const timer = setInterval(check, 200);
  life.addEventListener("abort", () => clearInterval(timer));
  for (const event of ["visibilitychange", "resume"])
    document.addEventListener(event, check, { signal: life });
}
