// One direction of a bad network, in front of the socket.

export interface LinkConditions {
  /** One way, in ms: half the round trip. */
  delay?: number;
  /** Each delay varies evenly by up to this many ms either way. */
  jitter?: number;
  /** The share that never arrives, from 0 to 1. */
  loss?: number;
}

export interface Timed {
  bytes: Uint8Array;
  due: number;
}

const maxInFlight = 4096;

export class LinkSimulator {
  private readonly held: Timed[] = [];

  constructor(private readonly conditions: () => LinkConditions) {}

  send(bytes: Uint8Array, now: number): void {
    const { delay = 0, jitter = 0, loss = 0 } = this.conditions();
    if (Math.random() < loss || this.held.length >= maxInFlight) return;
    const due = now + Math.max(0, delay + jitter * (2 * Math.random() - 1));
    let place = this.held.length;
    while (place > 0 && this.held[place - 1].due > due) place--;
    this.held.splice(place, 0, { bytes, due });
  }

  /** The next payload that is due. */
  receive(now: number): Timed | undefined {
    return this.held.length > 0 && this.held[0].due <= now ? this.held.shift() : undefined;
  }
}
