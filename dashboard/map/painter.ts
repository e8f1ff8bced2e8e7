// Draws one picture of the map.
import { type Camera, sizeOf, type Spot } from "./camera.js";
import type { Dot } from "./dots.js";

const ink = "#e8eef8";
const unseen = "#4a566e";

export class Painter {
  private readonly labels: DOMRect[] = [];

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly camera: Camera,
  ) {
    const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * devicePixelRatio));
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, camera.width + 1, camera.height + 1);
    pen.setLineDash([]);
    pen.font = "11px system-ui, sans-serif";
  }

  /** Lines at round coordinates, within the field's edge. */
  grid(): void {
    const { pen, camera } = this;
    const { x, y } = camera.shown;
    const [from, to] = [0, 1].map((end) => camera.toScreen({ x: x[end], y: y[end] }));
    const rough = Math.max(sizeOf(x), sizeOf(y)) / 4;
    const tens = 10 ** Math.floor(Math.log10(rough));
    const step = tens * ([5, 2].find((factor) => factor * tens <= rough) ?? 1);
    const linesIn = ([least, most]: number[]): number[] => {
      const first = Math.ceil(least / step);
      return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, at) => (first + at) * step);
    };
    pen.fillStyle = pen.strokeStyle = "#1c2740";
    for (const at of linesIn(x))
      pen.fillRect(camera.toScreen({ x: at, y: 0 }).x - 0.5, from.y, 1, to.y - from.y);
    for (const at of linesIn(y))
      pen.fillRect(from.x, camera.toScreen({ x: 0, y: at }).y - 0.5, to.x - from.x, 1);
    pen.strokeRect(from.x, from.y, to.x - from.x, to.y - from.y);
  }

  /** What the viewer lacks is grey. */
  dot({ x, y, radius, point }: Dot, colour: string): void {
    const { pen } = this;
    pen.fillStyle = point.seen ? colour : unseen;
    if (radius < 1) {
      pen.globalAlpha = 0.6;
      pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
      pen.globalAlpha = 1;
    } else {
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  ring({ x, y }: Spot, radius: number, colour = ink, dashes: number[] = []): void {
    const { pen } = this;
    pen.strokeStyle = colour;
    pen.setLineDash(radius < 5000 ? dashes : []);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  /** Left out where an earlier label is. */
  label({ x, y }: Spot, text: string): void {
    const { pen } = this;
    const { width } = pen.measureText(text);
    const left = Math.max(3, Math.min(x - width / 2, this.camera.width - width - 3));
    const box = new DOMRect(left, y < 24 ? y + 10 : y - 23, width, 13);
    if (this.labels.some((other) => overlap(other, box))) return;
    this.labels.push(box);
    pen.fillStyle = "#070b14b3";
    pen.fillRect(box.x - 2, box.y, box.width + 4, box.height);
    pen.fillStyle = ink;
    pen.fillText(text, box.x, box.bottom - 3);
  }
}

function overlap(a: DOMRect, b: DOMRect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
