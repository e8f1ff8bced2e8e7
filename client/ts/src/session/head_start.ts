// Whoever awaits a join or a move subscribes in the code after the `await`, which runs only once the poll that
// settled the promise has returned. So that poll stops at the greeting, and no other runs until they have had time.
export class HeadStart {
  private running = false;

  /** Without `wake` the game does all the polling, and its next poll after the promise's reactions goes on. */
  constructor(private readonly wake?: () => void) {}

  get isRunning(): boolean {
    return this.running;
  }

  /** Just before the promise is resolved. */
  begin(): void {
    const { wake } = this;
    this.running = true;
    if (!wake) return queueMicrotask(() => (this.running = false));
    // A task comes after any chain of promises, and unlike a timer this one is not held back in a hidden page.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      this.running = false;
      wake();
    };
    port2.postMessage(undefined);
  }
}
