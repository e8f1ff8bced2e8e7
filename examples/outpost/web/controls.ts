// What the player holds and points at: with keys and a mouse, or with a stick and buttons on the screen.
import { element } from "./hud.js";

/** How far a thumb slides for full speed, in pixels. */
const stickReach = 36;

export class Controls {
  /** In pixels. Until it has been anywhere, it is just ahead of the player. */
  pointer = { x: innerWidth / 2, y: innerHeight * 0.45 };
  private readonly held = new Set<string>();
  private stick = { x: 0, z: 0 };

  /** `pressed` gets the code of a key that goes down, "Mouse" for the picture, or the code on a button. */
  constructor(private readonly pressed: (code: string) => void) {
    addEventListener("keydown", ({ code, repeat, target }) => {
      if (!repeat && !(target instanceof HTMLInputElement && target.id === "text")) this.press(code);
    });
    addEventListener("keyup", ({ code }) => this.held.delete(code));
    addEventListener("blur", () => this.held.clear());

    const scene = element("#scene", HTMLElement);
    for (const type of ["pointerdown", "pointermove"] as const)
      scene.addEventListener(type, ({ clientX: x, clientY: y }) => (this.pointer = { x, y }));
    this.bind(scene, "Mouse");
    for (const button of document.querySelectorAll<HTMLButtonElement>("#pad button"))
      this.bind(button, button.value);
    this.setUpStick(element("#stick", HTMLElement));
  }

  /** Each from -1 to 1. */
  get move(): { x: number; z: number } {
    const axis = (more: string, less: string): number => Number(this.has(more)) - Number(this.has(less));
    return { x: this.stick.x || axis("KeyD", "KeyA"), z: this.stick.z || axis("KeyW", "KeyS") };
  }

  has(code: string): boolean {
    return this.held.has(code);
  }

  private press(code: string): void {
    this.held.add(code);
    this.pressed(code);
  }

  private bind(target: HTMLElement, code: string): void {
    target.addEventListener("pointerdown", ({ pointerId }) => {
      target.setPointerCapture(pointerId);
      this.press(code);
    });
    for (const type of ["pointerup", "pointercancel"])
      target.addEventListener(type, () => this.held.delete(code));
    target.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  private setUpStick(base: HTMLElement): void {
    const follow = ({ clientX, clientY, buttons }: PointerEvent): void => {
      const { left, top, width, height } = base.getBoundingClientRect();
      const [x, z] = buttons ? [clientX - left - width / 2, top + height / 2 - clientY] : [0, 0];
      const length = Math.max(Math.hypot(x, z), stickReach);
      this.stick = { x: x / length, z: z / length };
      base.style.setProperty("--knob", `${this.stick.x * stickReach}px ${-this.stick.z * stickReach}px`);
    };
    for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const)
      base.addEventListener(type, follow);
  }
}
