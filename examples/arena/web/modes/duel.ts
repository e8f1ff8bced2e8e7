import { Prediction } from "@matchwood/client";
import type { Intent } from "../controls.js";
import { type Painter, type Point, type Ship, along, colourOf, ownColour } from "../painter.js";
import type { Mode, Play, Status } from "../play.js";
import type { ArenaGame, Duel as DuelInput, Round } from "../types.js";
import { bodyRadius, boltSpeed, fieldSize, step, wallAt, walls } from "./duel_step.js";

const fullHealth = 100;

/** One of the player's own bolts, which flies on the player's clock from its launch. */
interface Launch {
  from: Point;
  aim: number;
  time: number;
  entity?: number;
}

/** How far a shot goes before a wall or the field's edge, near enough to draw it. */
function clearRange(from: Point, aim: number): number {
  const isClear = (at: Point): boolean =>
    Math.min(at.x, at.y) > 0 && Math.max(at.x, at.y) < fieldSize && !wallAt(at, 0);
  let range = 0;
  while (isClear(along(from, aim, range))) range += 0.1;
  return range;
}

export class Duel implements Mode {
  readonly title = "Duel";
  readonly hint = {
    mouse: "WASD to run, click for the beam, right click or Space for a bolt.",
    touch: "Drag on the left to run, tap anywhere to fire.",
  };
  readonly size = fieldSize;
  readonly span = 40;
  readonly own: Prediction<ArenaGame, "body" | "motion", DuelInput>;

  /** By serial. */
  private readonly launches = new Map<number, Launch>();

  constructor(private readonly play: Play) {
    const { client } = play;
    this.own = new Prediction(
      client,
      ["body", "motion"],
      ({ body, motion }, input: DuelInput, { delta, replaying, spawn }) => {
        const { fired, launched } = step(body, motion, input, delta);
        if (fired && !replaying)
          this.showBeam({ ...body }, along(body, input.aim, clearRange(body, input.aim)), ownColour);
        if (launched && spawn(motion.bolts))
          this.launches.set(motion.bolts, { from: { ...body }, aim: input.aim, time: client.now() });
      },
      { matches: ["duel"], teleports: ["motion.life"], spawnKey: "bolt.serial" },
    );
    this.own.on("spawnSettled", (serial, entity) => {
      const launch = this.launches.get(serial);
      if (launch && entity !== undefined) launch.entity = entity;
      else this.launches.delete(serial);
    });
    client.replica.on("despawn", ({ id }) => {
      for (const [serial, { entity }] of this.launches) if (entity === id) this.launches.delete(serial);
    });
    client.onMessage("beam", ({ shooter, from, to, hit }) => {
      if (shooter !== client.session?.player) this.showBeam(from, to, colourOf(shooter));
      if (hit) play.effects.burst(to, 1, "#ffffff");
    });
  }

  steer({ move, aim, fire, launch }: Intent): void {
    this.play.client.setInput({ move_x: move.x, move_y: move.y, aim, fire, launch });
  }

  ships(): Ship[] {
    const { play } = this;
    return [...play.scene.each("body", "fighter")].map(([entity, seen, fighter]) => {
      const at = play.prefer(entity, () => this.own.shown("body"), seen);
      const healed = play.change(entity, "health", fighter.health);
      if (healed < 0) play.showHit(entity, at, fighter.health > 0 ? 1.6 : 5, String(healed));
      const aim = play.prefer(entity, () => play.client.heldInput?.aim, fighter.aim);
      return { ...play.identify(entity), at, aim, health: fighter.health / fullHealth };
    });
  }

  draw(painter: Painter, ships: Ship[]): void {
    const { play } = this;
    for (const { left, top, right, bottom } of walls)
      painter.box({ x: left, y: top }, { x: right, y: bottom }, "#1b2742", "#5b74b0");
    for (const [entity, at] of play.scene.each("bolt")) {
      if (!play.isOwn(entity)) painter.glow(at, 0.25, colourOf(entity.owner ?? 0));
    }
    for (const { from, aim, time } of this.launches.values()) {
      const flown = (boltSpeed * (play.client.now() - time)) / 1000;
      if (flown < clearRange(from, aim)) painter.glow(along(from, aim, flown), 0.25, ownColour);
    }
    for (const ship of ships) painter.ship(ship, bodyRadius * 1.2);
    play.effects.draw(painter);
    painter.minimap(this.size, ships);
  }

  status(): Status {
    const { play } = this;
    const fighters = [...play.client.replica.each("fighter")];
    const round = play.scene.state.get("round");
    return {
      standings: fighters.map(([entity, { wins }]) => ({ ...play.identify(entity), score: wins })),
      health: fighters.find(([entity]) => play.isOwn(entity))?.[1].health,
      summary: round?.phase === "fight" ? `Round ${round.number} · ${round.seconds_left} s` : undefined,
      banner: round && this.announce(round),
    };
  }

  private announce({ phase, number, seconds_left: seconds, winner }: Round): string | undefined {
    const name = (): string => this.play.nameOf(winner);
    if (phase === "warm_up") return "Waiting for a rival";
    if (phase === "countdown") return `Round ${number} starts in ${seconds}`;
    if (phase === "round_over") return winner === 0 ? "A draw" : `${name()} takes the round`;
    return phase === "game_over" ? `${name()} wins the duel` : undefined;
  }

  private showBeam(from: Point, to: Point, colour: string): void {
    this.play.effects.add(220, (painter, age) => {
      painter.line(from, to, 0.22 * (1 - age), colour);
      painter.line(from, to, 0.06 * (1 - age), "#ffffff");
    });
  }
}
