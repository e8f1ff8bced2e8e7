// What a frame costs the TypeScript client, with a real server's snapshots over a WebSocket.
//
//   node frames.mjs CROWD_SERVER [ENTITIES KIND]
//
// The time is the whole process's CPU, so it has the socket, the client's own polls, decoding and the collector.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Interpolation } from "../../../client/ts/src/node/index.js";

const frameMs = 1000 / 60;
const [warmUpFrames, timedFrames] = [180, 240];

/** Gives how many entities it read. */
function readAll(view: Interpolation, components: string[]): number {
  let read = 0;
  for (const [, at] of view.each(...components)) if ((at as { x: number }).x >= 0) read++;
  return read;
}

/** A late frame is made up for, so that there are as many for each snapshot on a busy machine. */
async function play(frames: number, draw: () => void): Promise<void> {
  const start = performance.now();
  for (let drawn = 0; drawn < frames;) {
    await sleep(Math.max(0, start + (drawn + 1) * frameMs - performance.now()));
    const due = Math.min(frames, Math.max(drawn + 1, Math.floor((performance.now() - start) / frameMs)));
    for (; drawn < due; drawn++) draw();
  }
}

async function measure(url: string, entities: number, kind: string): Promise<void> {
  const components = kind === "detailed" ? ["position", "health", "detail"] : ["position", "health"];
  const client = new Client({ url });
  const view = new Interpolation(client);
  let [snapshots, read] = [0, 0];
  client.on("snapshot", () => snapshots++);
  await client.join({ match: "crowd", options: { entities: String(entities), kind } });
  const draw = (): void => {
    client.poll();
    read += readAll(view, components);
  };
  await play(warmUpFrames, draw);
  [snapshots, read] = [0, 0];
  const before = process.cpuUsage();
  await play(timedFrames, draw);
  const { user, system } = process.cpuUsage(before);
  client.leave();

  if (read !== entities * timedFrames)
    throw new Error(`a frame had ${read / timedFrames} of ${entities} entities`);
  const ms = (user + system) / 1000 / timedFrames;
  console.log(
    `${String(entities).padStart(6)} ${kind.padEnd(8)} ${(snapshots / timedFrames).toFixed(2)} snapshots ` +
      `and ${ms.toFixed(2)} ms of CPU a frame`,
  );
}

async function urlIn(log: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(log)) {
    const url = /http=(\S+) /.exec(line)?.[1];
    if (url) return url;
  }
  throw new Error("the server ended before it listened");
}

const [program, ...chosen] = process.argv.slice(2);
const everyCase = ["3000 walking", "100 walking", "10000 walking", "3000 resting", "3000 detailed"];
const flags = ["--udp-port=0", "--http-port=0", "--admin-port=0", "--state=off", "--workers=1"];
const server = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe"] });
try {
  const url = await urlIn(server.stderr);
  server.stderr.resume();
  for (const [entities, kind] of chosen.length > 0 ? [chosen] : everyCase.map((each) => each.split(" ")))
    await measure(url, Number(entities), kind);
} finally {
  server.kill("SIGKILL");
}
