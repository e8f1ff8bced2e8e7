// What every match type draws from: the client, its view of the past, names and effects.
import { Client, type EntityOf, Interpolation, type Prediction, type Replica } from "@matchwood/client";
import type { Intent } from "./controls.js";
import { inputById } from "./dom.js";
import { Effects } from "./effects.js";
import { type Painter, type Point, type Ship, colourOf, ownColour } from "./painter.js";
import type { ArenaGame } from "./types.js";

export interface Standing {
  name: string;
  colour: string;
  score: number;
  own: boolean;
}

export interface Status {
  /** In any order. */
  standings: Standing[];
  summary?: string;
  banner?: string;
  health?: number;
}

/** One match type. */
export interface Mode {
  readonly title: string;
  readonly hint: { mouse: string; touch: string };
  /** The field's side, and about how much of it to show. */
  readonly size: number;
  readonly span: number;
  readonly own: Pick<Prediction, "stats">;
  steer(intent: Intent): void;
  /** This frame's ships. */
  ships(): Ship[];
  draw(painter: Painter, ships: Ship[]): void;
  status(): Status;
}

export class Play {
  readonly client = new Client<ArenaGame>({ url: new URL(".", location.href).href, storage: sessionStorage });
  readonly view = new Interpolation(this.client, { teleports: ["motion.life"] });
  readonly effects = new Effects();

  private readonly names = new Map<number, string>();
  private askedAt = -Infinity;
  private readonly watched = new WeakMap<object, Record<string, number | undefined>>();

  constructor() {
    this.client.on("joined", () => {
      this.names.clear();
      this.askedAt = -Infinity;
    });
    // Shots are judged at the tick on screen, which is the newest when nothing is interpolated.
    this.client.on("poll", () => {
      if (this.scene !== this.view) this.client.viewTick = undefined;
    });
  }

  get scene(): Replica<ArenaGame> | Interpolation<ArenaGame> {
    return inputById("interpolation").checked ? this.view : this.client.replica;
  }

  isOwn({ owner }: EntityOf<ArenaGame>): boolean {
    return owner !== undefined && owner === this.client.session?.player;
  }

  /** The predicted value for the player's own entity, unless prediction is switched off. */
  prefer<T>(entity: EntityOf<ArenaGame>, predicted: () => T | undefined, seen: T): T {
    return (this.isOwn(entity) && inputById("prediction").checked ? predicted() : undefined) ?? seen;
  }

  /** Names are asked for, so that clients which show none are not sent them. */
  nameOf(player = 0): string {
    if (
      !this.names.has(player) &&
      this.client.state === "playing" &&
      performance.now() - this.askedAt > 500
    ) {
      this.askedAt = performance.now();
      this.client.ask("names").then(
        ({ players }) => players.forEach((entry) => this.names.set(entry.player, entry.name)),
        () => undefined, // asked again on the next need
      );
    }
    return this.names.get(player) || `Pilot ${player}`;
  }

  identify(entity: EntityOf<ArenaGame>): Omit<Standing, "score"> {
    const own = this.isOwn(entity);
    return { own, name: this.nameOf(entity.owner), colour: own ? ownColour : colourOf(entity.owner ?? 0) };
  }

  /** How much a number of an entity has changed since the last frame. */
  change(entity: EntityOf<ArenaGame>, what: string, value: number): number {
    const last = this.watched.get(entity) ?? {};
    this.watched.set(entity, { ...last, [what]: value });
    return value - (last[what] ?? value);
  }

  showHit(entity: EntityOf<ArenaGame>, at: Point, reach: number, text: string): void {
    this.effects.burst(at, reach, "#ff8f7a");
    this.effects.number(at, text, "#ff8f7a");
    if (this.isOwn(entity)) this.effects.hurt();
  }
}
