// The server measures a match a second at a time. This keeps those profiles, and averages the last few.
import type { Profile } from "../answers.js";

const keptSeconds = 60;

/** One row of figures. It stands under the line whose key is `under`. */
export interface Line {
  key: string;
  name: string;
  under?: string;
  figures: number[];
}

export class Averages {
  private profiles: Profile[] = [];
  private span = 10;

  /** How many seconds the averages cover. */
  get seconds(): number {
    return this.recent(this.span).reduce((sum, { seconds }) => sum + seconds, 0);
  }

  cover(seconds: number): void {
    this.span = seconds;
  }

  add(profile: Profile): void {
    this.profiles = [...this.recent(keptSeconds), profile];
  }

  clear(): void {
    this.profiles = [];
  }

  /** A line that a profile lacks was zero then, unless lines are `sampled`: then it was not measured. */
  of(linesIn: (profile: Profile) => Line[], { sampled = false } = {}): Line[] {
    const sums = new Map<string, { line: Line; figures: number[]; seconds: number }>();
    for (const profile of this.recent(this.span)) {
      for (const line of linesIn(profile)) {
        const sum = sums.get(line.key) ?? { line, figures: [], seconds: 0 };
        const figures = line.figures.map(
          (figure, at) => (sum.figures.at(at) ?? 0) + figure * profile.seconds,
        );
        sums.set(line.key, { line, figures, seconds: sum.seconds + profile.seconds });
      }
    }
    const whole = this.seconds;
    return [...sums.values()].map(({ line, figures, seconds }) => ({
      ...line,
      figures: figures.map((figure) => figure / (sampled ? seconds : whole)),
    }));
  }

  private recent(seconds: number): Profile[] {
    return this.profiles.slice(-seconds);
  }
}

/** Each line is followed by those under it. */
export function nested(lines: Line[], under?: string): Line[] {
  return lines.filter((line) => line.under === under).flatMap((line) => [line, ...nested(lines, line.key)]);
}

export const largestFirst = (lines: Line[]): Line[] => lines.sort((a, b) => b.figures[0] - a.figures[0]);

export const lineClass = ({ under }: Line): string => (under === undefined ? "" : "part");
