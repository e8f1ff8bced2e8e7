// Boxes in perspective on a 2D canvas, from behind and above a point. What is drawn last is in front.
import { type Point, groundAt, mapSize } from "./motion.js";
import type { Body, Terrain } from "./types.js";

/** Hue, saturation and lightness. */
export type Colour = readonly [number, number, number];

const [sin, cos] = [Math.sin(0.8), Math.cos(0.8)];
const eyeDistance = 24;

export class Painter {
  private readonly pen: CanvasRenderingContext2D;
  private eye: Point = { x: 0, y: 0, z: 0 };

  constructor(private readonly canvas: HTMLCanvasElement) {
    this.pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  }

  begin({ x, y, z }: Point): void {
    const { canvas } = this;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [innerWidth, innerHeight].map((side) => Math.round(side * density));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    this.pen.setTransform(density, 0, 0, density, 0, 0);
    this.pen.clearRect(0, 0, innerWidth, innerHeight);
    // The height trails, so that a step does not jolt the picture.
    this.eye = {
      x,
      y: this.eye.y + (y + eyeDistance * sin - this.eye.y) * (this.eye.y ? 0.1 : 1),
      z: z - eyeDistance * cos,
    };
  }

  /** The point at that height which a pixel shows. */
  pointAt(left: number, top: number, y: number): Point {
    const { eye } = this;
    const [right, up] = [(left - innerWidth / 2) / this.zoom, (innerHeight / 2 - top) / this.zoom];
    const depth = (y - eye.y) / (up * cos - sin);
    return { x: eye.x + right * depth, y, z: eye.z + (up * sin + cos) * depth };
  }

  terrain(terrain: Terrain): void {
    const [far, near] = [this.pointAt(0, 0, 0), this.pointAt(0, innerHeight, this.eye.y - 10)];
    for (let z = Math.min(Math.floor(far.z), mapSize - 1); z >= Math.max(near.z, 0); --z) {
      const depth = (z + 1 - this.eye.z) * cos + this.eye.y * sin;
      // From the edges inwards, so that nearer cells cover further ones.
      for (let out = Math.ceil((depth * innerWidth) / 2 / this.zoom); out >= 0; --out) {
        this.cell(terrain, Math.floor(this.eye.x) - out, z, 1);
        if (out > 0) this.cell(terrain, Math.floor(this.eye.x) + out, z, -1);
      }
    }
  }

  /** It stands on `lift` above the body, and is `ahead` of it. */
  box({ at, yaw }: Body, [width, height, length]: number[], colour: Colour, lift = 0, ahead = 0): void {
    const corner = (index: number, y: number): number[] => {
      const [x, z] = [
        (index % 4 < 2 ? -width : width) / 2,
        ahead + ((index + 1) % 4 < 2 ? -length : length) / 2,
      ];
      return [
        at.x + x * Math.cos(yaw) + z * Math.sin(yaw),
        at.y + lift + y,
        at.z + z * Math.cos(yaw) - x * Math.sin(yaw),
      ];
    };
    const sides = [0, 1, 2, 3].map((side) => [
      corner(side, 0),
      corner(side + 1, 0),
      corner(side + 1, height),
      corner(side, height),
    ]);
    const away = ([from, to]: number[][]): number =>
      Math.hypot((from[0] + to[0]) / 2 - this.eye.x, (from[2] + to[2]) / 2 - this.eye.z);
    for (const side of [...sides].sort((one, other) => away(other) - away(one)))
      this.face(side, colour, sides.indexOf(side) % 2 ? -10 : -17);
    this.face(
      [0, 1, 2, 3].map((index) => corner(index, height)),
      colour,
    );
  }

  tracer(from: Point, aim: number): void {
    const { pen } = this;
    pen.beginPath();
    for (const length of [1, 14])
      pen.lineTo(
        ...this.project([from.x + Math.sin(aim) * length, from.y + 1, from.z + Math.cos(aim) * length]),
      );
    Object.assign(pen, { strokeStyle: "#fff3b0", lineWidth: 2 }).stroke();
  }

  label({ x, y, z }: Point, lift: number, text: string): void {
    const { pen } = this;
    const place = this.project([x, y + lift, z]);
    Object.assign(pen, {
      font: "12px system-ui, sans-serif",
      textAlign: "center",
      lineWidth: 3,
      lineJoin: "round",
    });
    Object.assign(pen, { strokeStyle: "#101a22", fillStyle: "#fff" });
    pen.strokeText(text, ...place);
    pen.fillText(text, ...place);
  }

  private get zoom(): number {
    return Math.min(innerHeight, 1.6 * innerWidth) * 1.3;
  }

  private cell(terrain: Terrain, x: number, z: number, inwards: number): void {
    if (x < 0 || x >= mapSize) return;
    const y = groundAt(terrain, x, z);
    const colour: Colour = y === 0 ? [203, 55, 42] : y === 0.5 ? [45, 40, 62] : [108 - 9 * y, 32, 33 + 4 * y];
    const [south, beside, edge] = [
      groundAt(terrain, x, z - 1),
      groundAt(terrain, x + inwards, z),
      x + Math.max(inwards, 0),
    ];
    if (beside < y)
      this.face(
        [
          [edge, y, z],
          [edge, y, z + 1],
          [edge, beside, z + 1],
          [edge, beside, z],
        ],
        colour,
        -17,
      );
    if (south < y)
      this.face(
        [
          [x, y, z],
          [x + 1, y, z],
          [x + 1, south, z],
          [x, south, z],
        ],
        colour,
        -10,
      );
    // A little too large, which leaves no seams.
    const [west, east] = [x - 0.02, x + 1.02];
    this.face(
      [
        [west, y, z],
        [east, y, z],
        [east, y, z + 1.04],
        [west, y, z + 1.04],
      ],
      colour,
      ((x + z) % 2) * 1.5,
    );
  }

  private face(corners: number[][], [hue, saturation, lightness]: Colour, shade = 0): void {
    const { pen } = this;
    pen.beginPath();
    for (const corner of corners) pen.lineTo(...this.project(corner));
    pen.fillStyle = `hsl(${hue} ${saturation}% ${lightness + shade}%)`;
    pen.fill();
  }

  private project([x, y, z]: number[]): [number, number] {
    const { eye } = this;
    const scale = this.zoom / Math.max((z - eye.z) * cos - (y - eye.y) * sin, 0.1);
    return [
      innerWidth / 2 + (x - eye.x) * scale,
      innerHeight / 2 - ((y - eye.y) * cos + (z - eye.z) * sin) * scale,
    ];
  }
}
