// Which part of the field the map shows.

export interface Spot {
  x: number;
  y: number;
}

/** The least and the most along an axis. */
export type Extent = [number, number];
export type Area = Record<keyof Spot, Extent>;

export const sizeOf = ([least, most]: Extent): number => most - least;
const middleOf = ([least, most]: Extent): number => (least + most) / 2;
const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

const margin = 10;
export const mostZoom = 4096;

export class Camera {
  /** At 1 the whole field fits. */
  zoom = 1;
  field: Area = { x: [0, 1], y: [0, 1] };
  width = 1;
  height = 1;
  private centre: Spot = { x: 0, y: 0 };

  /** Pixels for each unit of the field. */
  get scale(): number {
    const fit = (pixels: number, extent: Extent): number => Math.max(pixels - 2 * margin, 1) / sizeOf(extent);
    return this.zoom * Math.min(fit(this.width, this.field.x), fit(this.height, this.field.y));
  }

  /** The part of the field that is in the picture. */
  get shown(): Area {
    const [from, to] = [this.toField({ x: 0, y: 0 }), this.toField({ x: this.width, y: this.height })];
    const within = (axis: keyof Spot): Extent => [
      Math.max(from[axis], this.field[axis][0]),
      Math.min(to[axis], this.field[axis][1]),
    ];
    return { x: within("x"), y: within("y") };
  }

  frame(field: Area, width: number, height: number): void {
    Object.assign(this, { field, width, height });
    this.centreOn(this.centre);
  }

  toScreen({ x, y }: Spot, scale = this.scale): Spot {
    return {
      x: this.width / 2 + (x - this.centre.x) * scale,
      y: this.height / 2 + (y - this.centre.y) * scale,
    };
  }

  toField({ x, y }: Spot): Spot {
    const { scale, centre } = this;
    return { x: centre.x + (x - this.width / 2) / scale, y: centre.y + (y - this.height / 2) / scale };
  }

  /** Whether a place on the screen is at least `inset` pixels within the picture. */
  holds({ x, y }: Spot, inset: number): boolean {
    return x >= inset && y >= inset && x <= this.width - inset && y <= this.height - inset;
  }

  /** What is at `pivot` on the screen stays there. */
  zoomBy(factor: number, pivot: Spot = { x: this.width / 2, y: this.height / 2 }): void {
    const held = this.toField(pivot);
    this.zoom = clamp(this.zoom * factor, 1, mostZoom);
    const now = this.toField(pivot);
    this.centreOn({ x: this.centre.x + held.x - now.x, y: this.centre.y + held.y - now.y });
  }

  /** Drags the picture by so many pixels. */
  panBy(x: number, y: number): void {
    this.centreOn({ x: this.centre.x - x / this.scale, y: this.centre.y - y / this.scale });
  }

  /** As near as the field's edges allow. */
  centreOn(spot: Spot): void {
    const allowed = (axis: keyof Spot): number => {
      const middle = middleOf(this.field[axis]);
      const play = (sizeOf(this.field[axis]) / 2) * (1 - 1 / this.zoom);
      return clamp(spot[axis], middle - play, middle + play);
    };
    this.centre = { x: allowed("x"), y: allowed("y") };
  }
}
