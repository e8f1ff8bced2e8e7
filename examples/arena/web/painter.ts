// Draws on the canvas, in the field's units, around a camera.
import { compact } from "./dom.js";

export interface Point {
  x: number;
  y: number;
}

export interface Ship {
  at: Point;
  aim: number;
  colour: string;
  name: string;
  own: boolean;
  /** From 0 to 1, where the match type has it. */
  health?: number;
}

export const fullTurn = 2 * Math.PI;
export const ownColour = "#ffb454";
const rivalColours = ["#5cc8ff", "#ff7a9c", "#a78bfa", "#4ade9b", "#f472e6", "#7dd3d0", "#8ea8ff", "#c4e35a"];
export const colourOf = (number: number): string => rivalColours[number % rivalColours.length];

export const along = (from: Point, angle: number, distance: number): Point => ({
  x: from.x + Math.cos(angle) * distance,
  y: from.y + Math.sin(angle) * distance,
});

const hull: [number, number][] = [
  [1.25, 0],
  [-0.8, 0.85],
  [-0.4, 0],
  [-0.8, -0.85],
];
const longestName = 32;

export class Painter {
  /** Pixels to a unit. */
  scale = 1;
  private centre: Point = { x: 0, y: 0 };
  private readonly context: CanvasRenderingContext2D;

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.context = canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
  }

  /** Starts a frame that shows `span` units around `centre`, on a square field of `size`. */
  begin(centre: Point, span: number, size: number): void {
    const { canvas, context } = this;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [innerWidth, innerHeight].map((side) => Math.round(side * density));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    // A small screen shows less of the field, so that ships stay large enough to see.
    this.scale = Math.max(Math.sqrt(innerWidth * innerHeight), 720) / span;
    // Near an edge the camera stops, so that most of the screen stays on the field.
    const within = (at: number, pixels: number): number => {
      const inset = Math.min((0.28 * pixels) / this.scale, size / 2);
      return Math.min(Math.max(at, inset), size - inset);
    };
    this.centre = { x: within(centre.x, innerWidth), y: within(centre.y, innerHeight) };
    context.setTransform(density, 0, 0, density, 0, 0);
    context.lineJoin = context.lineCap = "round";
    context.textAlign = "center";
    context.fillStyle = "#070b14";
    context.fillRect(0, 0, innerWidth, innerHeight);
    this.box({ x: 0, y: 0 }, { x: size, y: size }, "#0b1220", "#3b4f7d");
    const cell = span < 50 ? 2 : 5;
    context.fillStyle = "#141f35";
    const [first, last] = [this.toScreen({ x: 0, y: 0 }), this.toScreen({ x: size, y: size })];
    for (let line = cell; line < size; line += cell) {
      const { x, y } = this.toScreen({ x: line, y: line });
      context.fillRect(x, first.y + 1, 1, last.y - first.y - 2);
      context.fillRect(first.x + 1, y, last.x - first.x - 2, 1);
    }
  }

  toScreen({ x, y }: Point): Point {
    return {
      x: (x - this.centre.x) * this.scale + innerWidth / 2,
      y: (y - this.centre.y) * this.scale + innerHeight / 2,
    };
  }

  faded(opacity: number, draw: () => void): void {
    const before = this.context.globalAlpha;
    this.context.globalAlpha *= opacity;
    draw();
    this.context.globalAlpha = before;
  }

  box(from: Point, to: Point, fill: string, edge: string): void {
    const { x, y } = this.toScreen(from);
    this.paint(fill, edge, () =>
      this.context.rect(x, y, (to.x - from.x) * this.scale, (to.y - from.y) * this.scale),
    );
  }

  disc(at: Point, radius: number, fill?: string, edge?: string): void {
    const { x, y } = this.toScreen(at);
    this.paint(fill, edge, () => this.context.arc(x, y, radius * this.scale, 0, fullTurn));
  }

  glow(at: Point, radius: number, colour: string): void {
    this.faded(0.16, () => this.disc(at, 2.2 * radius, colour));
    this.disc(at, radius, colour);
  }

  polygon(at: Point, radius: number, sides: number, angle: number, colour: string): void {
    const corners = Array.from({ length: sides }, (_, side) =>
      along(at, angle + (side * fullTurn) / sides, radius),
    );
    this.outline(corners, `${colour}26`, colour);
  }

  line(from: Point, to: Point, width: number, colour: string): void {
    const trace = (): void =>
      [from, to].map((end) => this.toScreen(end)).forEach(({ x, y }) => this.context.lineTo(x, y));
    this.paint(undefined, colour, trace, width * this.scale);
  }

  /** `rise` is in pixels. */
  label(at: Point, rise: number, text: string, colour: string, size = 12): void {
    const { x, y } = this.toScreen(at);
    this.context.font = `600 ${size}px system-ui, sans-serif`;
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y - rise);
  }

  ship({ at, aim, colour, name, own, health }: Ship, radius: number): void {
    this.faded(own ? 0.16 : 0.09, () => this.disc(at, 1.7 * radius, colour));
    if (own)
      this.faded(0.25, () =>
        this.line(along(at, aim, 2.2 * radius), along(at, aim, 5 * radius), 1.5 / this.scale, colour),
      );
    const corners = hull.map(([ahead, aside]) =>
      along(along(at, aim, ahead * radius), aim + fullTurn / 4, aside * radius),
    );
    this.outline(corners, colour, "#ffffffb0");
    const rise = 1.7 * radius * this.scale + 8;
    this.label(
      at,
      rise + (health === undefined ? 0 : 6),
      name.slice(0, longestName),
      own ? colour : "#c9d4e8",
    );
    if (health === undefined) return;
    const { x, y } = this.toScreen(at);
    this.paint("#2b3854", undefined, () => this.context.rect(x - 18, y - rise, 36, 4));
    this.paint(health > 0.35 ? "#4ade9b" : "#ff5d6c", undefined, () =>
      this.context.rect(x - 18, y - rise, 36 * health, 4),
    );
  }

  /** The whole field, in the corner. */
  minimap(size: number, marks: readonly Pick<Ship, "at" | "colour" | "own">[]): void {
    const side = compact.matches ? 100 : 150;
    const [left, top] = [innerWidth - side - 12, innerHeight - side - 12];
    this.paint("#0e1524e6", "#2b3854", () => this.context.roundRect(left, top, side, side, 12), 1);
    const inset = (units: number): number => 8 + (units / size) * (side - 16);
    for (const { at, colour, own } of marks) {
      this.paint(colour, own ? "#fff" : undefined, () =>
        this.context.arc(left + inset(at.x), top + inset(at.y), own ? 4 : 2.5, 0, fullTurn),
      );
    }
  }

  /** Reddens the edges of the screen. */
  vignette(strength: number): void {
    const [x, y] = [innerWidth / 2, innerHeight / 2];
    const gradient = this.context.createRadialGradient(x, y, Math.min(x, y) * 0.7, x, y, Math.hypot(x, y));
    gradient.addColorStop(0, "#ff304000");
    gradient.addColorStop(1, `rgb(255 48 64 / ${0.45 * strength})`);
    this.context.fillStyle = gradient;
    this.context.fillRect(0, 0, innerWidth, innerHeight);
  }

  private outline(corners: Point[], fill: string, edge: string): void {
    this.paint(fill, edge, () => {
      for (const { x, y } of corners.map((corner) => this.toScreen(corner))) this.context.lineTo(x, y);
      this.context.closePath();
    });
  }

  private paint(
    fill: string | undefined,
    edge: string | undefined,
    trace: () => void,
    lineWidth = 1.5,
  ): void {
    const { context } = this;
    context.beginPath();
    trace();
    if (fill) Object.assign(context, { fillStyle: fill }).fill();
    if (edge) Object.assign(context, { strokeStyle: edge, lineWidth }).stroke();
  }
}
