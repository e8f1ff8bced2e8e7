// Under the map: each kind of entity with its colour, and why the viewer lacks what it lacks.
import { byId, make, setText } from "../dom.js";
import { count } from "../format.js";
import { isWaiting, reasonText } from "../world/reasons.js";
import { tally } from "./dots.js";
import type { Point, Survey } from "./survey.js";

const palette = ["#ffb454", "#5ec8ff", "#7ee2a8", "#ff7a90", "#c49bff", "#f2e56b", "#5fe0d8", "#d9a48a"];

interface Key {
  colour: string;
  name: HTMLElement;
  figure: HTMLElement;
  shown: boolean;
}

export class Legend {
  private readonly keys = new Map<string, Key>();
  private readonly title = make("span");

  /** A click on a kind takes it off the map, or puts it back. */
  constructor(private readonly onToggle: () => void) {
    byId("map-legend").replaceChildren(this.title);
  }

  colourOf({ kind }: Point): string {
    return this.keys.get(kind)?.colour ?? "white";
  }

  shows({ kind }: Point): boolean {
    return this.keys.get(kind)?.shown ?? true;
  }

  show({ points, viewer }: Survey): void {
    const all = tally(points, ({ kind }) => kind);
    const seen = tally(
      points.filter((point) => point.seen),
      ({ kind }) => kind,
    );
    // A kind is named for what the server has, of which a player may be sent only part.
    setText(this.title, viewer ? "Entities in view, whole or in part:" : "");
    this.title.hidden = !viewer;
    for (const kind of all.keys()) if (!this.keys.has(kind)) this.add(kind);
    for (const [kind, { figure }] of this.keys) {
      const [part, whole] = [seen, all].map((counts) => count(counts.get(kind) ?? 0));
      setText(figure, viewer ? `${part} of ${whole}` : whole);
    }
    const lacking = points.filter((point) => !point.seen || isWaiting(point.reason));
    const reasons = [...tally(lacking, ({ reason }) => reason ?? "")].sort(([a], [b]) => a.localeCompare(b));
    const text = reasons.map(([reason, entities]) => `${count(entities)} ${reasonText(reason)}`).join(" · ");
    setText(byId("map-reasons"), viewer ? text || "The player has all of them." : "");
  }

  private add(kind: string): void {
    const colour = palette[this.keys.size % palette.length];
    const key = { colour, name: make("span"), figure: make("b"), shown: true };
    const button = make("button", "", key.name, key.figure);
    button.title = kind;
    button.style.setProperty("--colour", key.colour);
    button.setAttribute("aria-pressed", "true");
    button.onclick = () => {
      key.shown = !key.shown;
      button.setAttribute("aria-pressed", String(key.shown));
      this.onToggle();
    };
    this.keys.set(kind, key);
    byId("map-legend").append(button);
    for (const [each, { name }] of this.keys) setText(name, this.shortNameOf(each));
  }

  /** The first two components that no other kind has. */
  private shortNameOf(kind: string): string {
    const others = [...this.keys.keys()]
      .filter((other) => other !== kind)
      .flatMap((other) => other.split(" + "));
    // Matchwood's own components have names in brackets.
    const own = kind.split(" + ").filter((name) => !others.includes(name) && !name.startsWith("("));
    return own.slice(0, 2).join(" + ") || kind;
  }
}
