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
/** A thumb that slides less has tapped. */
const tapReach = 10;

export class Controls {
  /** Where the ship is on screen, which is what the pointer aims from. */
  ship: Point = { x: 0, y: 0 };
  private readonly held = new Set<string>();
  private pointer?: Point;
  private aim = 0;
  /** The first thumb on the left half. It steers once it has slid, and any other touch aims. */
  private stick?: { id: number; from: Point; to?: Point };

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
      const from = { x: event.clientX, y: event.clientY };
      if (event.pointerType === "touch" && from.x < innerWidth / 2)
        this.stick ??= { id: event.pointerId, from };
    });
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const) {
      canvas.addEventListener(type, (event) => this.point(event));
    }
    byId("launch").addEventListener("pointerdown", () => this.press("Space"));
  }

  read(): Intent {
    const any = (codes: string[]): number => Number(codes.some((code) => this.held.has(code)));
    const { stick, pointer, ship } = this;
    const x = stick?.to
      ? (stick.to.x - stick.from.x) / stickReach
      : any(directions.right) - any(directions.left);
    const y = stick?.to
      ? (stick.to.y - stick.from.y) / stickReach
      : any(directions.down) - any(directions.up);
    const length = Math.max(1, Math.hypot(x, y));
    if (pointer) this.aim = Math.atan2(pointer.y - ship.y, pointer.x - ship.x);
    else if (x !== 0 || y !== 0) this.aim = Math.atan2(y, x);
    return {
      move: { x: x / length, y: y / length },
      aim: this.aim,
      fire: any(["primary", "tap"]) > 0,
      launch: any(["secondary", "Space"]) > 0,
    };
  }

  private hold(code: string, down: boolean): void {
    if (down) this.held.add(code);
    else this.held.delete(code);
    this.changed();
  }

  private press(code: string): void {
    for (const down of [true, false]) this.hold(code, down);
  }

  private releaseAll(): void {
    this.held.clear();
    this.stick = undefined;
    this.changed();
  }

  private slide(stick: NonNullable<Controls["stick"]>, at: Point, type: string): void {
    if (stick.to ?? Math.hypot(at.x - stick.from.x, at.y - stick.from.y) > tapReach) stick.to = at;
    if (type === "pointerup" && !stick.to) {
      this.pointer = at;
      this.press("tap");
    }
    if (type === "pointerup" || type === "pointercancel") this.stick = undefined;
    this.changed();
  }

  private point({ type, pointerId, clientX: x, clientY: y, buttons }: PointerEvent): void {
    if (pointerId === this.stick?.id) return this.slide(this.stick, { x, y }, type);
    this.pointer = { x, y };
    this.hold("primary", (buttons & 1) !== 0);
    this.hold("secondary", (buttons & 2) !== 0);
  }
}
