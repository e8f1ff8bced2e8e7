// The arena as a careful Colyseus user would write it. Plain objects are simulated at 60 Hz, the schema is
// touched only when a patch is due, and a shot is sent once, for the client to extrapolate.
import { Room } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";

const Place = schema({ x: t.uint16(), y: t.uint16() }, "Place");
const Shot = schema({ x: t.uint16(), y: t.uint16(), aim: t.uint8() }, "Shot");
const Pilot = schema(
  { x: t.uint16(), y: t.uint16(), aim: t.uint8(), health: t.uint8(), score: t.uint16() },
  "Pilot",
);
const State = schema(
  { pilots: t.map(Pilot), drones: t.array(Place), shots: t.map(Shot), pickups: t.array(Place) },
  "State",
);

const ticksPerSecond = 60;
const delta = 1 / ticksPerSecond;
const fieldSize = 200;
const reloadTicks = 30;
const shotTicks = 60;
/** Colyseus runs this many ticks in a row to catch up, and then drops the rest. */
const longestCatchUp = 5;

const anywhere = () => Math.random() * fieldSize;
const quantize = (coordinate) => (coordinate * 100 + 0.5) | 0;

function advance(body) {
  body.x = Math.min(Math.max(body.x + body.vx * delta, 0), fieldSize);
  body.y = Math.min(Math.max(body.y + body.vy * delta, 0), fieldSize);
}

function publishPlace(body) {
  body.shown.x = quantize(body.x);
  body.shown.y = quantize(body.y);
}

function steer(drone) {
  const dx = drone.targetX - drone.x;
  const dy = drone.targetY - drone.y;
  const distance = Math.sqrt(dx * dx + dy * dy);
  if (distance < 3) {
    drone.targetX = anywhere();
    drone.targetY = anywhere();
    return;
  }
  drone.vx += ((dx / distance) * 6 - drone.vx) * 2 * delta;
  drone.vy += ((dy / distance) * 6 - drone.vy) * 2 * delta;
  advance(drone);
}

export class Arena extends Room {
  /** Told how many milliseconds late each tick of each room starts. */
  static onTick = () => {};

  maxClients = 16;
  state = new State();
  pilots = [];
  drones = [];
  shots = [];
  freeKeys = [];
  nextKey = 0;

  onCreate() {
    for (let made = 0; made < 48; made++) {
      const [x, y, targetX, targetY] = [anywhere(), anywhere(), anywhere(), anywhere()];
      const drone = { x, y, vx: 0.1, vy: 0.1, targetX, targetY, shown: new Place() };
      publishPlace(drone);
      this.drones.push(drone);
      this.state.drones.push(drone.shown);
    }
    for (let made = 0; made < 32; made++) {
      this.state.pickups.push(new Place({ x: quantize(anywhere()), y: quantize(anywhere()) }));
    }
    this.onMessageBytes(0, ({ userData: pilot }, bytes) => {
      pilot.vx = (((bytes[0] << 24) >> 24) / 127) * 10;
      pilot.vy = (((bytes[1] << 24) >> 24) / 127) * 10;
      pilot.aim = bytes[2];
    });
    this.startTicking();
  }

  startTicking() {
    let due = performance.now();
    let frame = 0;
    let ticksInFrame = 0;
    this.setFixedTimestep(({ tick }) => {
      const now = performance.now();
      due += 1000 * delta;
      Arena.onTick(now - due);
      ticksInFrame = frame === this.clock.currentTime ? ticksInFrame + 1 : 1;
      frame = this.clock.currentTime;
      if (ticksInFrame === longestCatchUp) due = now;

      this.simulate();
      if (tick % 2 === 1) this.publish();
    }, ticksPerSecond);
    this.patchRate = null; // after setFixedTimestep, or the simulation nearly stops
  }

  onJoin(client) {
    const reload = 1 + Math.floor(Math.random() * reloadTicks);
    const [x, y] = [anywhere(), anywhere()];
    client.userData = { x, y, vx: 0.1, vy: 0.1, aim: 0, health: 100, score: 0, reload, shown: new Pilot() };
    this.pilots.push(client.userData);
    this.state.pilots.set(client.sessionId, client.userData.shown);
  }

  onLeave(client) {
    this.pilots.splice(this.pilots.indexOf(client.userData), 1);
    this.state.pilots.delete(client.sessionId);
  }

  simulate() {
    for (const pilot of this.pilots) {
      advance(pilot);
      if (--pilot.reload <= 0) this.fire(pilot);
    }
    for (const drone of this.drones) steer(drone);
    for (let index = this.shots.length - 1; index >= 0; index--) {
      const shot = this.shots[index];
      advance(shot);
      if (!this.hits(shot) && --shot.ticksLeft > 0) continue;
      this.state.shots.delete(shot.key);
      this.freeKeys.push(shot.key);
      this.shots[index] = this.shots.at(-1);
      this.shots.pop();
    }
  }

  fire(shooter) {
    shooter.reload = reloadTicks;
    const { x, y, aim } = shooter;
    const angle = (aim / 256) * 2 * Math.PI;
    // Keys are reused, to keep them short.
    const key = this.freeKeys.length > 16 ? this.freeKeys.shift() : (this.nextKey++).toString(36);
    const [vx, vy] = [Math.cos(angle) * 30, Math.sin(angle) * 30];
    this.shots.push({ x, y, vx, vy, ticksLeft: shotTicks, shooter, key });
    const shown = new Shot();
    shown.x = quantize(x);
    shown.y = quantize(y);
    shown.aim = aim;
    this.state.shots.set(key, shown);
  }

  hits(shot) {
    for (const pilot of this.pilots) {
      if (pilot === shot.shooter || (pilot.x - shot.x) ** 2 + (pilot.y - shot.y) ** 2 >= 1) continue;
      shot.shooter.score++;
      pilot.health = pilot.health > 10 ? pilot.health - 10 : 100;
      return true;
    }
    return false;
  }

  publish() {
    for (const pilot of this.pilots) {
      publishPlace(pilot);
      pilot.shown.aim = pilot.aim;
      pilot.shown.health = pilot.health;
      pilot.shown.score = pilot.score;
    }
    for (const drone of this.drones) publishPlace(drone);
    this.broadcastPatch();
  }
}
