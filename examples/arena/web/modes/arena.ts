import { Prediction } from "@matchwood/client";
import type { Intent } from "../controls.js";
import { type Painter, type Ship, along, ownColour } from "../painter.js";
import type { Mode, Play, Status } from "../play.js";
import type { ArenaGame, Input } from "../types.js";
import { drawDrone, flightInput, fly } from "./flight.js";

const fullHealth = 100;

export class Arena implements Mode {
  readonly title = "Arena";
  readonly hint = {
    mouse: "WASD or arrows to fly, mouse to aim. Your gun fires by itself.",
    touch: "Drag on the left to fly, tap anywhere to aim.",
  };
  readonly size = 200;
  readonly span = 92;
  readonly own: Prediction<ArenaGame, "position", Input>;

  constructor(private readonly play: Play) {
    this.own = new Prediction(
      play.client,
      ["position"],
      ({ position }, input: Input, { delta }) => fly(position, input, delta, this.size),
      { matches: ["arena"] },
    );
  }

  steer(intent: Intent): void {
    this.play.client.setInput(flightInput(intent));
  }

  ships(): Ship[] {
    const { play } = this;
    return [...play.scene.each("position", "pilot")].map(([entity, seen, pilot]) => {
      const at = play.prefer(entity, () => this.own.shown("position"), seen);
      // Health starts over when it runs out.
      const healed = play.change(entity, "health", pilot.health);
      if (healed !== 0) play.showHit(entity, at, healed > 0 ? 7 : 3, healed > 0 ? "Down!" : String(healed));
      const scored = play.change(entity, "score", pilot.score);
      if (scored > 0 && play.isOwn(entity)) play.effects.number(at, `+${scored}`, ownColour);
      const aim = play.prefer(entity, () => play.client.heldInput?.aim, pilot.aim);
      return { ...play.identify(entity), at, aim, health: pilot.health / fullHealth };
    });
  }

  draw(painter: Painter, ships: Ship[]): void {
    const { scene, effects } = this.play;
    for (const [, at] of scene.each("position", "pickup")) painter.polygon(at, 0.6, 4, 0, "#38c2ad");
    for (const [{ id }, at] of scene.each("position", "drone")) drawDrone(painter, id, at, "#7186b8");
    for (const [shot, at] of scene.each("position", "shot")) {
      const [dx, dy] = [this.play.change(shot, "x", at.x), this.play.change(shot, "y", at.y)];
      const tail = along(at, Math.atan2(dy, dx), dx === 0 && dy === 0 ? 0 : -2.6);
      painter.faded(0.3, () => painter.line(tail, at, 0.3, "#ffd98a"));
      painter.glow(at, 0.26, "#fff1c9");
    }
    for (const ship of ships) painter.ship(ship, 1.15);
    effects.draw(painter);
    painter.minimap(this.size, ships);
  }

  status(): Status {
    const pilots = [...this.play.client.replica.each("pilot")];
    const own = pilots.find(([entity]) => this.play.isOwn(entity))?.[1];
    return {
      standings: pilots.map(([entity, { score }]) => ({ ...this.play.identify(entity), score })),
      health: own?.health,
      summary: own && `Health ${own.health} · Score ${own.score}`,
    };
  }
}
