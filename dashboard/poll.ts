/** Repeats a request. One runs at a time, so a slow server is asked less, and a hidden tab asks nothing. */
export class Poll {
  private timer: number | undefined;
  private running: Promise<void> | undefined;
  private again = false;
  private stopped = true;

  /** `step` may give a pause of its own, in milliseconds. */
  constructor(
    private readonly pause: number,
    private readonly step: () => Promise<unknown>,
    private readonly onError: (error: unknown) => void,
  ) {}

  start(): void {
    this.stopped = false;
    this.refresh();
  }

  /** Runs now, or right after the step that is under way. */
  refresh(): void {
    if (this.stopped) return;
    clearTimeout(this.timer);
    this.again = this.running !== undefined;
    this.running ??= this.run();
  }

  /** Settles once no request is under way. */
  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async run(): Promise<void> {
    let pause = this.pause;
    try {
      const asked = await (document.hidden ? Promise.resolve() : this.step());
      if (typeof asked === "number") pause = asked;
    } catch (error) {
      pause = 2000;
      if (!this.stopped) this.onError(error);
    }
    this.running = undefined;
    if (!this.stopped) this.timer = window.setTimeout(() => this.refresh(), this.again ? 0 : pause);
  }
}
