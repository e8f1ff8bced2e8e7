// Runs in the page: real clients on a virtual clock, against lockstep-arena, whose lines come over a WebSocket.
import { Client, Interpolation, Prediction } from "../../client/ts/src/index.ts";
import { step } from "../../examples/arena/web/modes/duel_step.ts";
import { fly } from "../../examples/arena/web/modes/flight.ts";
import { seeded } from "../client_ts/random.js";

const tickMs = 1000 / 60;

const bridge = new WebSocket(location.origin.replace("http", "ws"));
const opened = new Promise((resolve) => (bridge.onopen = resolve));
const waiting = [];
bridge.onmessage = ({ data }) => waiting.shift()(data);
const host = (line) =>
  opened.then(() => new Promise((resolve) => (waiting.push(resolve), bridge.send(line))));

/** A poll stops at a greeting that settles a promise, and the next one does the rest. */
async function pollToTheEnd(client) {
  let finished = false;
  const unsubscribe = client.on("poll", () => (finished = true));
  for (client.poll(); !finished; client.poll()) await Promise.resolve();
  unsubscribe();
}

class World {
  now = 0;
  sockets = [];
  sent = [];
  clients = [];

  constructor(link) {
    this.link = link;
    this.pick = seeded(1);
    Math.random = () => this.pick(2 ** 30) / 2 ** 30;
  }

  client() {
    const { sockets, sent } = this;
    class LineSocket {
      readyState = (this.OPEN = 1);
      bufferedAmount = 0;
      constructor(_url, [, offer]) {
        this.id = sockets.push(this) - 1;
        host(`open ${this.id} ${offer.slice("ticket.".length)}`);
      }
      send = (bytes) => bytes.length > 0 && sent.push(this.id, btoa(String.fromCharCode(...bytes)));
      close() {}
    }
    const fetch = async (_url, { body }) => {
      const answer = await host(`join ${body}`);
      return { status: Number(answer.slice(0, 3)), text: async () => answer.slice(4) };
    };
    const client = new Client({
      url: "http://lockstep",
      clock: () => this.now,
      link: this.link,
      WebSocket: LineSocket,
      fetch,
    });
    this.clients.push(client);
    return client;
  }

  /** Polls twice a tick, and calls `frame` after each poll. */
  async run(seconds, frame = () => {}) {
    for (let tick = 0; tick < 60 * seconds; tick++) {
      const words = (await host(`tick ${this.sent.splice(0).join(" ")}`)).split(" ");
      for (let at = 0; at + 1 < words.length; at += 2) {
        this.sockets[words[at]].onmessage({
          data: Uint8Array.from(atob(words[at + 1]), (char) => char.charCodeAt(0)).buffer,
        });
      }
      for (const part of [0.3, 0.7]) {
        this.now += part * tickMs;
        for (const client of this.clients) await pollToTheEnd(client);
        frame();
      }
    }
  }

  /** Joins one by one, and lets the clocks settle. */
  async join(match) {
    for (const client of this.clients) {
      const joined = client.join({ match });
      await this.run(1.5);
      await joined;
    }
  }

  duellist() {
    const client = this.client();
    const view = new Interpolation(client, { teleports: ["motion.life"] });
    const launches = new Set();
    const move = ({ body, motion }, input, { delta, spawn }) => {
      if (step(body, motion, input, delta).launched && spawn(motion.bolts)) launches.add(motion.bolts);
    };
    const own = new Prediction(client, ["body", "motion"], move, {
      teleports: ["motion.life"],
      spawnKey: "bolt.serial",
    });
    return { client, view, own, launches };
  }
}

/** How `stats` grow during `act`. */
async function growth(stats, act) {
  const before = { ...stats };
  await act();
  return Object.fromEntries(Object.entries(stats).map(([name, count]) => [name, count - before[name]]));
}

/** A pilot that flies at random, and watches the drones. */
window.flyInArena = async (link, seconds) => {
  const world = new World(link);
  const client = world.client();
  const view = new Interpolation(client);
  const own = new Prediction(client, ["position"], ({ position }, input, { delta }) =>
    fly(position, input, delta, 200),
  );
  client.setInput({ stop: true });
  await world.join("arena");

  // In a frame that falls on the very start of a tick, no time has passed for anything to show in.
  if (client.tickFraction === 0) {
    world.now += 0.1 * tickMs;
    await pollToTheEnd(client);
  }
  const before = own.shown("position");
  client.setInput({ stop: false, heading: 0 });
  const answersAtOnce = own.shown("position").x > before.x;

  const [drone] = [...view.each("drone")][0];
  let last = { at: drone.get("position"), time: world.now };
  let fastestDrone = 0;
  let predicted;
  const frame = () => {
    if (world.pick(40) === 0) client.setInput({ heading: world.pick(628) / 100, stop: world.pick(5) === 0 });
    const at = drone.get("position");
    fastestDrone = Math.max(
      fastestDrone,
      (1000 * Math.hypot(at.x - last.at.x, at.y - last.at.y)) / (world.now - last.time),
    );
    last = { at, time: world.now };
  };
  const shown = await growth(
    view.stats,
    async () => (predicted = await growth(own.stats, () => world.run(seconds, frame))),
  );
  return { answersAtOnce, fastestDrone, ...shown, ...predicted };
};

/** One fighter that runs into walls and launches bolts. */
window.runAmongWalls = async (link, seconds) => {
  const world = new World(link);
  const { client, own, launches } = world.duellist();
  await world.join("duel");
  let framesAtWalls = 0;
  const frame = () => {
    const { x, y } = own.predicted("body");
    framesAtWalls += Number(x === 9.5 || x === 12.5 || y === 16.5 || y === 23.5);
    const towardsWall = { move_x: Math.sign(11 - x), move_y: Math.sign(20 - y) };
    const anywhere = { move_x: world.pick(201) / 100 - 1, move_y: world.pick(201) / 100 - 1 };
    if (world.pick(50) === 0)
      client.setInput({ ...(world.pick(2) ? towardsWall : anywhere), aim: Math.PI, launch: x > 3 });
  };
  const counts = await growth(own.stats, async () => {
    await world.run(seconds, frame);
    client.setInput({ launch: false });
    await world.run(1);
  });
  return { ...counts, framesAtWalls, launches: launches.size };
};

/** One fighter shoots at another that dodges along the open top of the field, aiming at what it sees. */
window.shootAtDodger = async (link, seconds) => {
  const world = new World(link);
  const [shooter, target] = [world.duellist(), world.duellist()];
  await world.join("duel");
  const result = { shots: 0, hits: 0, knockbacks: [] };
  shooter.client.onMessage("beam", ({ hit }) => (result.shots++, (result.hits += Number(hit))));
  target.own.on("correction", ({ distance, teleported }) => teleported || result.knockbacks.push(distance));
  let dodge = -1;
  await world.run(seconds, () => {
    const [from, dodger] = [shooter, target].map(({ own }) => own.predicted("body"));
    dodge = dodger.y < 1.5 ? 1 : dodger.y > 6.5 ? -1 : dodge;
    target.client.setInput({ move_y: dodge });
    const [, seen] = [...shooter.view.each("body")].find(([entity]) => entity.id !== shooter.own.entity);
    const fire =
      from.y < 5 &&
      seen.y < 7 &&
      ["countdown", "fight"].includes(shooter.client.replica.state.get("round").phase);
    shooter.client.setInput({
      move_y: from.y > 4 ? -1 : 0,
      aim: Math.atan2(seen.y - from.y, seen.x - from.x),
      fire,
    });
  });
  return result;
};
