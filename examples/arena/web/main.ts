// The arena's web client: one frame loop over three match types.
import { Controls } from "./controls.js";
import { byId } from "./dom.js";
import { Hud } from "./hud.js";
import { Arena } from "./modes/arena.js";
import { Duel } from "./modes/duel.js";
import { Frontier } from "./modes/frontier.js";
import { Painter, type Point } from "./painter.js";
import { type Mode, Play } from "./play.js";
import { setUpScreens } from "./screens.js";

const play = new Play();
const { client } = play;
const modes: Partial<Record<string, Mode>> = {
  arena: new Arena(play),
  duel: new Duel(play),
  frontier: new Frontier(play),
};
const canvas = byId("field") as HTMLCanvasElement;
const painter = new Painter(canvas);
const hud = new Hud(play);
const controls = new Controls(canvas, steer);
let camera: Point = { x: 100, y: 100 };

function currentMode(): Mode | undefined {
  return client.state === "playing" || client.state === "resuming"
    ? modes[client.session?.match ?? ""]
    : undefined;
}

function steer(): void {
  currentMode()?.steer(controls.read());
}

function frame(): void {
  requestAnimationFrame(frame);
  steer();
  client.poll();
  const mode = currentMode();
  if (!mode) return painter.begin({ x: 100, y: 100 }, 68, 200);
  const ships = mode.ships();
  camera = ships.find((ship) => ship.own)?.at ?? camera;
  painter.begin(play.effects.shaken(camera), mode.span, mode.size);
  controls.ship = painter.toScreen(camera);
  mode.draw(painter, ships);
  hud.update(mode);
}

client.on("joined", steer);
setUpScreens(client);
frame();

// For a look around from the browser's console.
Object.assign(window, { arena: { play, modes } });
