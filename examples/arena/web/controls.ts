// What the player wants, from keys and the mouse, or from two thumbs.
import { byId } from "./dom.js";
import type { Point } from "./painter.js";

export interface Intent {
  /** No longer than 1. */
  move: Point;
  aim: number;
  fire: boolean;
  launch: boolean;
}

/** By position on the keyboard, so that any layout works. */
const directions = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};
/** How far a thumb slides for full speed, in pixels. */
const stickReach = 40;

export class Controls {
  /** Where the ship is on screen, which is what the pointer aims from. */
  ship: Point = { x: 0, y: 0 };
  private readonly held = new Set<string>();
  private pointer?: Point;
  private aim = 0;
  private stick?: { id: number; from: Point; to: Point };

  constructor(
    canvas: HTMLElement,
    private readonly changed: () => void,
  ) {
    addEventListener("keydown", (event) => {
      const typing = event.target instanceof HTMLInputElement && event.target.type === "text";
      if (!typing && !event.ctrlKey && !event.metaKey) this.hold(event.code, true);
    });
    addEventListener("keyup", ({ code }) => this.hold(code, false));
    // A key that is let go in another window is never reported.
    addEventListener("blur", () => this.releaseAll());
    document.addEventListener("visibilitychange", () => this.releaseAll());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      const at = { x: event.clientX, y: event.clientY };
      if (event.pointerType === "touch" && at.x < innerWidth / 2)
        this.stick = { id: event.pointerId, from: at, to: at };
    });
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
      canvas.addEventListener(type, (event) => this.point(event));
    }
    byId("launch").addEventListener("pointerdown", () =>
      [true, false].forEach((down) => this.hold("Space", down)),
    );
  }

  read(): Intent {
    const any = (codes: string[]): number => Number(codes.some((code) => this.held.has(code)));
    const { stick, pointer, ship } = this;
    const x = stick ? (stick.to.x - stick.from.x) / stickReach : any(directions.right) - any(directions.left);
    const y = stick ? (stick.to.y - stick.from.y) / stickReach : any(directions.down) - any(directions.up);
    const length = Math.max(1, Math.hypot(x, y));
    if (pointer) this.aim = Math.atan2(pointer.y - ship.y, pointer.x - ship.x);
    else if (x !== 0 || y !== 0) this.aim = Math.atan2(y, x);
    return {
      move: { x: x / length, y: y / length },
      aim: this.aim,
      fire: this.held.has("primary"),
      launch: any(["secondary", "Space"]) > 0,
    };
  }

  private hold(code: string, down: boolean): void {
    if (down) this.held.add(code);
    else this.held.delete(code);
    this.changed();
  }

  private releaseAll(): void {
    this.held.clear();
    this.stick = undefined;
    this.changed();
  }

  private point({ pointerId, clientX: x, clientY: y, buttons }: PointerEvent): void {
    if (pointerId === this.stick?.id) {
      this.stick = buttons === 0 ? undefined : { ...this.stick, to: { x, y } };
      return this.changed();
    }
    this.pointer = { x, y };
    this.hold("primary", (buttons & 1) !== 0);
    this.hold("secondary", (buttons & 2) !== 0);
  }
}
