// Typed events. Node's EventEmitter is not in browsers, and EventTarget cannot carry plain arguments.

type Listener<Arguments> = Arguments extends unknown[] ? (...args: Arguments) => void : never;

/** A listener's exception is thrown again on its own, so that it cannot leave a packet half applied. */
export function callAlone(listener: unknown, args: readonly unknown[]): void {
  try {
    (listener as (...args: unknown[]) => void)(...args);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

export class Emitter<Events> {
  private readonly listeners = new Map<keyof Events, readonly unknown[]>();

  /** Returns a function that unsubscribes. */
  on<Event extends keyof Events>(event: Event, listener: Listener<Events[Event]>): () => void {
    // Lists are replaced, never changed, so a listener may subscribe or unsubscribe.
    const current = (): readonly unknown[] => this.listeners.get(event) ?? [];
    this.listeners.set(event, [...current(), listener]);
    return () => {
      this.listeners.set(
        event,
        current().filter((other) => other !== listener),
      );
    };
  }

  protected hasListeners(event: keyof Events): boolean {
    return Boolean(this.listeners.get(event)?.length);
  }

  protected emit<Event extends keyof Events>(event: Event, ...args: Events[Event] & unknown[]): void {
    for (const listener of this.listeners.get(event) ?? []) callAlone(listener, args);
  }
}

/** Callbacks that wait for `poll`, so that no event fires inside another of the client's calls. */
export class CallbackQueue {
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly onAdd: () => void) {}

  get isEmpty(): boolean {
    return this.waiting.length === 0;
  }

  add(callback: () => void): void {
    this.waiting.push(callback);
    this.onAdd();
  }

  /** Runs those that wait now. Any that they add wait for the next run. */
  run(): void {
    for (let left = this.waiting.length; left > 0; left--) this.waiting.shift()?.();
  }
}
