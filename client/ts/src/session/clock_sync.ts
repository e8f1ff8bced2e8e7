// Steers the input clock by the server's reports of how early inputs arrive.
//
// It gains or sheds a whole number of ticks, then waits for the first report about an input taken after that.
// It therefore needs no estimate of the round trip, and cannot oscillate on a slow link.

const windowSeconds = 2;
/** Each of these many inputs comes 5% sooner or later, which adds up to one tick. */
const inputsPerTickSteered = 20;
/** With fewer, a tick would take no time at all. */
const fewestInputsPerTickSteered = 2;
const mostTicksSteered = 8;

export class ClockSync {
  private readonly wanted: number;
  /** The inputs over which the least lead is taken. */
  private window = 0;
  private inputsPerTickSteered = 0;
  private least = Infinity;
  private windowStart = 0;
  private steerUntil = 0;
  private steering = 1;

  /** A missed input costs a client that `predicts` a correction, so it keeps one tick more in hand. */
  constructor(
    private readonly ticksPerSecond: number,
    predicts: boolean,
  ) {
    this.wanted = predicts ? 2 : 1;
    this.setPace(1);
  }

  /** A slowed match has fewer inputs to measure and steer by, and both should take the same real time. */
  setPace(pace: number): void {
    this.window = Math.ceil(windowSeconds * this.ticksPerSecond * pace);
    this.inputsPerTickSteered = Math.max(fewestInputsPerTickSteered, Math.round(inputsPerTickSteered * pace));
  }

  /** A snapshot's header. `newest` is the last input that the client has taken. */
  report(applied: number, lead: number, newest: number): void {
    if (applied <= this.steerUntil) return;
    // After a miss the server applies the late input a tick later, which by itself brings the lead back to 0.
    if (lead < this.wanted - 1) return this.steer(this.wanted - Math.max(lead, 0), newest);
    this.least = Math.min(this.least, lead);
    if (applied < this.windowStart + this.window) return;
    if (this.least > this.wanted)
      return this.steer(Math.max(this.wanted - this.least, -mostTicksSteered), newest);
    this.least = Infinity;
    this.windowStart = applied;
  }

  /** How fast the clock should run after input `number`. */
  scale(number: number): number {
    return number < this.steerUntil ? this.steering : 1;
  }

  private steer(ticks: number, newest: number): void {
    this.steering = 1 / (1 - Math.sign(ticks) / this.inputsPerTickSteered);
    this.windowStart = this.steerUntil = newest + Math.abs(ticks) * this.inputsPerTickSteered;
    this.least = Infinity;
  }
}
