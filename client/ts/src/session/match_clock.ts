// The match's time, which passes slower than real time while the server cannot keep up. Times are in ms.
//
// Inputs, interpolation and prediction all read this clock. It changes pace when the server's word arrives,
// which is as late as the snapshots are, so they go on arriving at the times that it expects.

export class MatchClock {
  private realAtChange = 0;
  private atChange = 0;
  private rate = 1;

  get pace(): number {
    return this.rate;
  }

  at(real: number): number {
    return this.atChange + (real - this.realAtChange) * this.rate;
  }

  /** The time goes on from where it is. */
  setPace(pace: number, now: number): void {
    this.atChange = this.at(now);
    this.realAtChange = now;
    this.rate = pace;
  }
}
