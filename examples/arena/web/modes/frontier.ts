import { Prediction } from "@matchwood/client";
import type { Intent } from "../controls.js";
import { type Painter, type Ship, along, colourOf, ownColour } from "../painter.js";
import type { Mode, Play, Status } from "../play.js";
import type { ArenaGame, Input } from "../types.js";
import { drawDrone, flightInput, fly } from "./flight.js";

const teamNames = ["Blue", "Rose", "Violet", "Green"];
const baseReach = 10;
const salvageReach = 3;

export class Frontier implements Mode {
  readonly title = "Frontier";
  readonly hint = {
    mouse: "WASD to fly, Enter to chat. Catch drones, then follow the arrow to your base.",
    touch: "Drag on the left to fly. Catch drones, then follow the arrow home.",
  };
  readonly size = 1000;
  readonly span = 76;
  readonly own: Prediction<ArenaGame, "place", Input>;

  constructor(private readonly play: Play) {
    this.own = new Prediction(
      play.client,
      ["place"],
      ({ place }, input: Input, { delta }) => fly(place, input, delta, this.size),
      {
        matches: ["frontier"],
      },
    );
    play.view.on("despawn", (entity, reason) => {
      const at = entity.get("place");
      if (at && reason === "destroyed" && entity.has("drone")) play.effects.burst(at, 2, "#7dd3d0");
    });
  }

  steer(intent: Intent): void {
    this.play.client.setInput(flightInput(intent));
  }

  ships(): Ship[] {
    const { play } = this;
    return [...play.scene.each("place", "pilot", "settler")].map(([entity, seen, pilot, { name, team }]) => {
      const at = play.prefer(entity, () => this.own.shown("place"), seen);
      const delivered = play.change(entity, "score", pilot.score);
      if (delivered > 0) play.effects.number(at, `+${delivered}`, ownColour);
      const aim = play.prefer(entity, () => play.client.heldInput?.aim, pilot.aim);
      return { at, aim, name, colour: colourOf(team - 1), own: play.isOwn(entity) };
    });
  }

  draw(painter: Painter, ships: Ship[]): void {
    const { scene, effects } = this.play;
    const own = ships.find((ship) => ship.own)?.at;
    const bases = [...scene.each("place", "base")].map(([, at, { team }]) => ({
      at,
      colour: colourOf(team - 1),
      own: false,
    }));
    for (const { at, colour } of bases) {
      painter.disc(at, baseReach, `${colour}1a`, colour);
      painter.label(at, -5, "BASE", colour, 16);
      if (!own || Math.hypot(at.x - own.x, at.y - own.y) < 2 * baseReach) continue;
      const home = Math.atan2(at.y - own.y, at.x - own.x);
      painter.polygon(along(own, home, 9), 0.7, 3, home, colour);
      painter.line(along(own, home, 7.4), along(own, home, 8.6), 0.15, colour);
    }
    for (const [{ id }, at] of scene.each("place", "drone")) drawDrone(painter, id, at, "#4d8f9c");
    if (own) painter.faded(0.3, () => painter.disc(own, salvageReach, undefined, "#7dd3d0"));
    for (const ship of ships) painter.ship(ship, 1);
    effects.draw(painter);
    painter.minimap(this.size, [...bases, ...ships]);
  }

  status(): Status {
    const { replica } = this.play.client;
    // Only its owner is sent an inventory.
    const own = [...replica.each("inventory", "settler")].at(0);
    const cargo = own?.[1].items.map(({ kind, count }) => `${count} ${kind}`).join(" · ");
    const standings = (replica.state.get("standings")?.scores ?? []).map((score, index) => ({
      score,
      name: `${teamNames[index]} team`,
      colour: colourOf(index),
      own: index + 1 === own?.[2].team,
    }));
    return { standings, summary: cargo || "Your hold is empty" };
  }
}
