// What the arena and the frontier share: how a pilot flies, as in the server's motion.hpp, and how drones look.
import type { Intent } from "../controls.js";
import { type Painter, type Point, along } from "../painter.js";
import type { Input } from "../types.js";

const pilotSpeed = 10;

export function fly(at: Point, { heading, stop }: Input, seconds: number, size: number): void {
  if (stop) return;
  const { x, y } = along(at, heading, pilotSpeed * seconds);
  at.x = Math.min(Math.max(x, 0), size);
  at.y = Math.min(Math.max(y, 0), size);
}

export function flightInput({ move, aim }: Intent): Input {
  return { heading: Math.atan2(move.y, move.x), stop: Math.hypot(move.x, move.y) < 0.2, aim };
}

export function drawDrone(painter: Painter, id: number, at: Point, colour: string): void {
  painter.polygon(at, 0.7, 6, performance.now() / 900 + id, colour);
}
