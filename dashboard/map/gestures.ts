// Moves the map's camera by wheel, drag, pinch, buttons and keys.
import { byId } from "../dom.js";
import type { Camera, Spot } from "./camera.js";

/** A pointer that moves less than this, in pixels, has clicked. */
const tremor = 5;
const keyStep = 60;

interface Listener {
  onMove: () => void;
  /** Before `onMove`, after a zoom that had no pointer to aim it. */
  onZoomStep: () => void;
  onClick: (at: Spot) => void;
}

const distance = (a: Spot, b: Spot): number => Math.hypot(a.x - b.x, a.y - b.y);

export class Gestures {
  private readonly pointers = new Map<number, Spot>();
  private dragged = false;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly camera: Camera,
    private readonly listener: Listener,
  ) {
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.drag(event);
    canvas.onpointerup = canvas.onpointercancel = ({ pointerId }) => this.pointers.delete(pointerId);
    canvas.onclick = (event) => {
      if (!this.dragged) listener.onClick(this.spotOf(event));
    };
    canvas.onwheel = (event) => this.turnWheel(event);
    canvas.onkeydown = (event) => {
      if (!event.ctrlKey && !event.metaKey && !event.altKey && this.obey(event.key)) event.preventDefault();
    };
    for (const [id, key] of Object.entries({ "zoom-in": "+", "zoom-out": "-", "zoom-all": "0" }))
      byId(id).onclick = () => this.obey(key);
  }

  private spotOf({ clientX, clientY }: MouseEvent): Spot {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  private press(event: PointerEvent): void {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, this.spotOf(event));
    this.dragged = this.pointers.size > 1;
  }

  private drag(event: PointerEvent): void {
    const [from, to] = [this.pointers.get(event.pointerId), this.spotOf(event)];
    if (!from || (!this.dragged && distance(from, to) < tremor)) return;
    this.dragged = true;
    const other = [...this.pointers.values()].find((spot) => spot !== from);
    this.pointers.set(event.pointerId, to);
    if (other) {
      const between = { x: (from.x + other.x) / 2, y: (from.y + other.y) / 2 };
      this.camera.zoomBy(Math.max(distance(to, other), 1) / Math.max(distance(from, other), 1), between);
    }
    this.camera.panBy((to.x - from.x) / this.pointers.size, (to.y - from.y) / this.pointers.size);
    this.listener.onMove();
  }

  /** With all of the field in the picture, turning further out scrolls the page. */
  private turnWheel(event: WheelEvent): void {
    if (this.camera.zoom === 1 && event.deltaY >= 0 && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 40;
    // A pinch on a touchpad comes as small turns with Control held.
    const doublings = Math.max(-1, Math.min(-pixels / (event.ctrlKey ? 60 : 240), 1));
    this.camera.zoomBy(2 ** doublings, this.spotOf(event));
    this.listener.onMove();
  }

  private obey(key: string): boolean {
    const { camera } = this;
    const zooms: Partial<Record<string, number>> = { "+": 2, "=": 2, "-": 0.5, "0": 0 };
    const pans: Partial<Record<string, [number, number]>> = {
      ArrowLeft: [keyStep, 0],
      ArrowRight: [-keyStep, 0],
      ArrowUp: [0, keyStep],
      ArrowDown: [0, -keyStep],
    };
    const [zoom, pan] = [zooms[key], pans[key]];
    if (zoom !== undefined) {
      camera.zoomBy(zoom);
      this.listener.onZoomStep();
    } else if (pan && camera.zoom > 1) {
      camera.panBy(...pan);
    } else {
      return false;
    }
    this.listener.onMove();
    return true;
  }
}
