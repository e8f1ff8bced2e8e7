// Sparks, numbers and flashes that fade by themselves.
import { type Painter, type Point, along, fullTurn } from "./painter.js";

interface Effect {
  started: number;
  lasts: number;
  /** `age` runs from 0 to 1. */
  draw: (painter: Painter, age: number) => void;
}

const calm = matchMedia("(prefers-reduced-motion: reduce)");
const hurtMs = 350;

export class Effects {
  private effects: Effect[] = [];
  private hurtAt = -Infinity;

  add(lasts: number, draw: Effect["draw"]): void {
    // Nothing draws in a hidden page, so nothing would clear them.
    if (!document.hidden) this.effects.push({ started: performance.now(), lasts, draw });
  }

  burst(at: Point, reach: number, colour: string): void {
    const sparks = Array.from({ length: 12 }, () => [
      Math.random() * fullTurn,
      (0.5 + Math.random()) * reach,
    ]);
    this.add(450, (painter, age) => {
      const out = 1 - (1 - age) ** 3;
      painter.disc(at, reach * out * 0.7, undefined, colour);
      for (const [angle, far] of sparks)
        painter.line(along(at, angle, far * out * 0.8), along(at, angle, far * out), reach / 25, colour);
    });
  }

  number(at: Point, text: string, colour: string): void {
    this.add(900, (painter, age) => painter.label(at, 50 + 36 * age, text, colour, 18));
  }

  /** The player was hit. */
  hurt(): void {
    this.hurtAt = performance.now();
  }

  /** Where the camera is, for one that looks at `centre`. */
  shaken(centre: Point): Point {
    return calm.matches ? centre : along(centre, Math.random() * fullTurn, 0.25 * this.pain);
  }

  draw(painter: Painter): void {
    const now = performance.now();
    this.effects = this.effects.filter(({ started, lasts }) => now - started < lasts);
    for (const { started, lasts, draw } of this.effects) {
      const age = (now - started) / lasts;
      painter.faded(1 - age * age, () => draw(painter, age));
    }
    if (this.pain > 0) painter.vignette(this.pain);
  }

  private get pain(): number {
    return Math.max(0, 1 - (performance.now() - this.hurtAt) / hurtMs);
  }
}
