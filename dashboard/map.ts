// The live map: every entity that has a position, coloured by its set of components.
import type { Api, Axis, MapGroup, MapPage } from "./api.js";
import { byId, make, setText } from "./dom.js";
import { count, fieldText } from "./format.js";

const maxPages = 8;
const maxLabels = 24;
const margin = 10;
const palette = ["#ffb454", "#5ec8ff", "#7ee2a8", "#ff7a90", "#c49bff", "#f2e56b", "#5fe0d8", "#d9a48a"];

interface Point {
  id: number;
  owner: number;
  x: number;
  y: number;
}

/** The least and the most along an axis. */
type Extent = [number, number];

export class LiveMap {
  names = new Map<number, string>();
  chosen: number | undefined;
  private readonly canvas = byId("map") as HTMLCanvasElement;
  private readonly colours = new Map<string, string>();
  private kinds = new Map<string, Point[]>();
  private readonly seen: Record<"x" | "y" | "z", Extent> = {
    x: [Infinity, -Infinity],
    y: [Infinity, -Infinity],
    z: [Infinity, -Infinity],
  };
  private field: [Extent, Extent] | undefined;
  private toScreen = (point: Pick<Point, "x" | "y">): [number, number] => [point.x, point.y];

  constructor(onPick: (id: number) => void) {
    this.canvas.onclick = ({ offsetX, offsetY }) => {
      let nearest = { id: -1, distance: 16 };
      for (const point of [...this.kinds.values()].flat()) {
        const [x, y] = this.toScreen(point);
        const distance = Math.hypot(x - offsetX, y - offsetY) - (point.owner ? 5 : 0);
        if (distance < nearest.distance) nearest = { id: point.id, distance };
      }
      if (nearest.id >= 0) onPick(nearest.id);
    };
    this.show({ total: 0, groups: [] });
  }

  /** Reads the map in pages, each of which is a short task between two ticks. */
  static async read(api: Api, path: string): Promise<MapPage & { pages: number }> {
    const map = { total: Infinity, groups: [] as MapGroup[], pages: 0 };
    for (let offset = 0; offset < map.total && map.pages < maxPages; map.pages++) {
      const { total, groups } = await api.get<MapPage>(`${path}/map`, { offset });
      map.total = total;
      map.groups.push(...groups);
      for (const group of groups) offset += group.ids.length;
    }
    return map;
  }

  show({ total, groups }: MapPage): void {
    for (const name of ["x", "y", "z"] as const)
      for (const group of groups) widen(this.seen[name], group[name]);
    // In three dimensions, the ground is the plane over which things spread.
    const down = size(this.seen.z) > size(this.seen.y) ? "z" : "y";
    this.kinds = new Map();
    for (const group of groups) {
      const kind = kindOf(group);
      if (!this.colours.has(kind)) this.colours.set(kind, palette[this.colours.size % palette.length]);
      this.kinds.set(kind, (this.kinds.get(kind) ?? []).concat(pointsOf(group, group[down] ?? group.y)));
    }
    const shown = [...this.kinds.values()].reduce((sum, points) => sum + points.length, 0);
    if (shown > 0) this.field = [frame(this.seen.x, groups[0].x), frame(this.seen[down], groups[0][down])];
    const extent = this.field?.map(
      (ends, at) => `${at ? down : "x"} ${ends.map((end) => fieldText(end)).join(" to ")}`,
    );
    setText(
      byId("map-note"),
      shown < total ? `${count(shown)} of ${count(total)}` : (extent?.join(", ") ?? ""),
    );
    byId("map-empty").hidden = shown > 0;
    this.showLegend();
    this.draw();
  }

  private showLegend(): void {
    const keys = [...this.colours].map(([kind, colour]) => {
      const key = make("span", "", kind, make("b", "", count(this.kinds.get(kind)?.length ?? 0)));
      key.style.setProperty("--colour", colour);
      return key;
    });
    byId("map-legend").replaceChildren(...keys);
  }

  private draw(): void {
    const side = this.canvas.clientWidth;
    const pen = this.canvas.getContext("2d");
    this.canvas.width = this.canvas.height = Math.round(side * devicePixelRatio);
    if (!pen || !this.field) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const [across, down] = this.field;
    const scale = (side - 2 * margin) / Math.max(size(across), size(down));
    const place = (value: number, [least, most]: Extent): number =>
      side / 2 + (value - (least + most) / 2) * scale;
    this.toScreen = ({ x, y }) => [place(x, across), place(y, down)];

    drawGrid(pen, this.toScreen({ x: across[0], y: down[0] }), size(across) * scale, size(down) * scale);
    for (const [kind, points] of [...this.kinds].reverse()) {
      pen.fillStyle = this.colours.get(kind) ?? "white";
      this.drawPoints(pen, points);
    }
    this.drawMarks(pen, side);
  }

  private drawPoints(pen: CanvasRenderingContext2D, points: Point[]): void {
    const crowded = points.length > 1000;
    pen.globalAlpha = crowded ? 0.55 : 1;
    for (const point of points) {
      const [x, y] = this.toScreen(point);
      if (crowded) {
        pen.fillRect(x - 0.75, y - 0.75, 1.5, 1.5);
      } else {
        pen.beginPath();
        pen.arc(x, y, this.names.has(point.owner) || points.length <= 8 ? 4 : 2.5, 0, 2 * Math.PI);
        pen.fill();
      }
    }
    pen.globalAlpha = 1;
  }

  /** A ring around the chosen entity, and each player's name over the first of its entities, if there is room. */
  private drawMarks(pen: CanvasRenderingContext2D, side: number): void {
    const unlabelled = new Map(this.names.size <= maxLabels ? this.names : []);
    const labels: DOMRect[] = [];
    pen.font = "11px system-ui, sans-serif";
    pen.strokeStyle = "#e8eef8";
    for (const point of [...this.kinds.values()].flat()) {
      const name = unlabelled.get(point.owner);
      if (name === undefined && point.id !== this.chosen) continue;
      const [x, y] = this.toScreen(point);
      if (point.id === this.chosen) {
        pen.beginPath();
        pen.arc(x, y, 8, 0, 2 * Math.PI);
        pen.stroke();
      }
      if (name === undefined) continue;
      unlabelled.delete(point.owner);
      const { width } = pen.measureText(name);
      const box = new DOMRect(
        Math.max(3, Math.min(x - width / 2, side - width - 3)),
        y < 24 ? y + 10 : y - 22,
        width,
        13,
      );
      if (labels.some((other) => overlap(other, box))) continue;
      labels.push(box);
      pen.fillStyle = "#070b14b3";
      pen.fillRect(box.x - 2, box.y, box.width + 4, box.height);
      pen.fillStyle = pen.strokeStyle;
      pen.fillText(name, box.x, box.bottom - 3);
    }
  }
}

const size = ([least, most]: Extent): number => most - least;

function overlap(a: DOMRect, b: DOMRect): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

function widen(extent: Extent, axis?: Axis): void {
  for (const value of axis?.values ?? []) {
    if (value === null) continue;
    extent[0] = Math.min(extent[0], value);
    extent[1] = Math.max(extent[1], value);
  }
}

/** The field's declared range, unless the entities have kept to a speck of it. */
function frame(seen: Extent, axis?: Axis): Extent {
  const range = axis?.range;
  const holds = range && range[0] <= seen[0] && seen[1] <= range[1];
  if (holds && (size(range) <= 1000 || size(seen) >= size(range) / 4)) return range;
  const step = 10 ** Math.floor(Math.log10(size(seen) || 1));
  return [(Math.ceil(seen[0] / step) - 1) * step, (Math.floor(seen[1] / step) + 1) * step];
}

function kindOf({ components, position }: MapGroup): string {
  return components.filter((name) => name !== position && name !== "owner").join(" + ") || position;
}

function pointsOf(group: MapGroup, down: Axis): Point[] {
  return group.ids.flatMap((id, at) => {
    const [x, y] = [group.x.values[at], down.values[at]];
    return x === null || y === null ? [] : { id, owner: group.owners.at(at) ?? 0, x, y };
  });
}

function drawGrid(pen: CanvasRenderingContext2D, [left, top]: number[], width: number, height: number): void {
  const cells = 4;
  pen.strokeStyle = "#1c2740";
  for (let cell = 0; cell < cells; cell++) {
    pen.strokeRect(left + (width * cell) / cells, top, width / cells, height);
    pen.strokeRect(left, top + (height * cell) / cells, width, height / cells);
  }
}
