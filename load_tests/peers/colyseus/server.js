// node server.js PORT: serves the arena on loopback. It answers each line of its input with a line of JSON
// about the ticks since the last one.
import { createHistogram } from "node:perf_hooks";
import { createInterface } from "node:readline";
import { Server, matchMaker } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { Arena } from "./arena.js";

const lateness = createHistogram();
Arena.onTick = (milliseconds) => lateness.record(Math.max(1, Math.round(milliseconds * 1000)));

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("arena", Arena);
await server.listen(Number(process.argv[2]), "127.0.0.1");

createInterface({ input: process.stdin })
  .on("line", () => {
    const ticks = lateness.count / Math.max(1, matchMaker.stats.local.roomCount);
    console.log(JSON.stringify({ ticks, lateness_p99_ms: lateness.percentile(99) / 1000 }));
    lateness.reset();
  })
  .on("close", () => process.exit(0));
