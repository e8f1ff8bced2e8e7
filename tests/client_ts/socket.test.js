// The server's WebSocket and its web files, as a stock WebSocket library and matchwood-load find them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { request as httpsRequest } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { Client } from "../../client/ts/src/node/index.ts";
import { startProxy } from "../browser/proxy.js";
import { launch, program, startServer, until } from "../browser/rig.js";

const folder = mkdtempSync(join(tmpdir(), "matchwood-"));
const inFolder = (name) => join(folder, name);
mkdirSync(inFolder("web/levels"), { recursive: true });
for (const name of ["web/index.html", "web/levels/one two.json", "web/.env", "outside.txt"])
  writeFileSync(inFolder(name), name);
symlinkSync(inFolder("outside.txt"), inFolder("web/link.txt"));

const flags = [
  "--connection-timeout",
  "4s",
  "--origins",
  "https://friend.example",
  "--web-root",
  inFolder("web"),
];
const server = await startServer("arena", flags);
after(() => server.stop().finally(() => rmSync(folder, { recursive: true })));

async function seat(request) {
  const body = JSON.stringify({ match: "arena", private: true, transport: "ws", ...request });
  return (await fetch(`${server.url}/v1/join`, { method: "POST", body })).json();
}

const socketWith = (ticket, options) =>
  new WebSocket(`${server.url.replace("http", "ws")}/v1/socket`, ["matchwood", `ticket.${ticket}`], options);
const closeCode = async (socket) => (await once(socket, "close"))[0];

async function seated(options) {
  const socket = socketWith((await seat()).ticket, options);
  await once(socket, "message");
  return socket;
}

test("a ticket opens one socket, and only if it is for a WebSocket and the newest", async () => {
  const { ticket } = await seat();
  const altered = ticket.slice(0, -1) + (ticket.endsWith("A") ? "B" : "A");
  assert.equal(await closeCode(socketWith(altered)), 4001);
  const socket = socketWith(ticket);
  await once(socket, "message");
  assert.equal(await closeCode(socketWith(ticket)), 4001);
  socket.close(1000);

  const forUdp = Buffer.from((await seat({ transport: "udp" })).ticket, "base64").toString("base64url");
  assert.equal(await closeCode(socketWith(forUdp)), 4001);
  const older = await seat();
  await seat({ resume: older.resume, transport: "udp" });
  assert.equal(await closeCode(socketWith(older.ticket)), 4001);
});

test("a request that is no handshake, or comes from a page of another origin, is refused", async () => {
  const plain = await fetch(`${server.url}/v1/socket`);
  assert.deepEqual([plain.status, (await plain.json()).error], [426, "upgrade_required"]);
  await assert.rejects(once(new WebSocket(`${server.url.replace("http", "ws")}/v1/socket`), "open"), /400/);
  await assert.rejects(seated({ origin: "https://stranger.example" }), /403/);
  for (const origin of ["https://friend.example", server.url]) (await seated({ origin })).close(1000);
});

test("a message that is too large or is text closes the socket, and so does silence", async () => {
  const [large, text, silent] = [await seated(), await seated(), await seated()];
  large.send(new Uint8Array(1201));
  text.send("hello");
  assert.deepEqual(await Promise.all([large, text, silent].map(closeCode)), [1009, 1003, 1006]);
});

test("a reader that stalls is not sent the snapshots that it missed", async (t) => {
  let socket;
  class Watched extends WebSocket {
    constructor(...args) {
      socket = super(...args);
    }
  }
  let stalled = false;
  const client = new Client({ url: server.url, WebSocket: Watched, clock: () => performance.now() });
  const timer = setInterval(() => stalled || client.poll(), 5);
  t.after(() => (client.leave(), clearInterval(timer)));
  await client.join({ match: "arena", private: true });
  await until("its replica is whole", () => client.replica.synced);

  const [from, before] = [client.replica.tick, client.stats.snapshots];
  stalled = true;
  socket.pause();
  await sleep(2500);
  socket.resume();
  stalled = false;
  await until("it has caught up", () => client.replica.tick >= from + 150);
  const missed = (client.replica.tick - from) / 2 - (client.stats.snapshots - before);
  assert.ok(missed > 25, `${missed} snapshots were skipped`);
  assert.equal(client.stats.resumes + client.replica.stats.desync, 0);
});

test("the web root is served, without hidden files, links or anything outside it", async () => {
  const page = await fetch(`${server.url}/?any=query`);
  assert.deepEqual(
    [await page.text(), page.headers.get("content-type")],
    ["web/index.html", "text/html; charset=utf-8"],
  );
  assert.equal(await (await fetch(`${server.url}/levels/one%20two.json`)).text(), "web/levels/one two.json");
  for (const path of [".env", "link.txt", "..%2foutside.txt", "levels/", "main.js"]) {
    assert.equal((await fetch(`${server.url}/${path}`)).status, 404, path);
  }
});

async function assertBotsPlay(url, ...more) {
  const report = inFolder("report.json");
  const args = ["--url", url, "--transport", "ws", "--match", "arena", "--clients", "8", "--duration", "1s"];
  const load = launch(program("matchwood-load"), [...args, "--json", report, ...more]);
  assert.equal(await load.exited, 0, load.output());
  const { clients, snapshots, desyncs } = JSON.parse(readFileSync(report));
  assert.ok(clients.joined === 8 && snapshots.verified > 0 && desyncs === 0);
}

test("matchwood-load plays over WebSockets, on a simulated link too", async () => {
  await assertBotsPlay(server.url, "--rtt", "60ms", "--loss", "5%");
});

test("the C++ client resumes when its WebSocket breaks", async (t) => {
  const proxy = await startProxy(server.url);
  const bot = launch(program("matchwood-load"), [
    "--url",
    proxy.url,
    "--transport",
    "ws",
    "--clients",
    "1",
    "--duration",
    "1m",
  ]);
  t.after(bot.stop);
  const resumes = async () =>
    /^\w*resumes\w* (\d+)/m.exec(await (await fetch(`${server.adminUrl}/metrics`)).text())[1];
  await until("it plays", () => bot.output().includes("1 bots"));
  assert.equal(await resumes(), "0");
  proxy.sever();
  await until("it is back", async () => (await resumes()) === "1");
});

/** The server sends frames in whole TLS records, and reads those that come a byte to a record. */
async function assertWholeRecords(url, ca) {
  const asking = httpsRequest(`${url}/v1/join`, { method: "POST", ca, agent: false });
  const [answer] = await once(asking.end(JSON.stringify({ match: "arena", transport: "ws" })), "response");
  const { ticket } = await json(answer);
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/socket`, ["matchwood", `ticket.${ticket}`], {
    ca,
  });
  const records = [];
  const [{ socket: tls }] = await once(socket, "upgrade");
  tls.on("data", (record) => records.push(record.length));
  await until("several records have come", () => records.length >= 4);
  assert.ok(Math.max(...records) > 100, `records of ${records} bytes`);

  const ponged = once(socket, "pong");
  const ping = Buffer.concat([Buffer.from([0x89, 0x80 | 120, 0, 0, 0, 0]), Buffer.alloc(120, "p")]);
  for (const byte of ping) await new Promise((sent) => tls.write(Buffer.of(byte), sent));
  assert.equal(String((await ponged)[0]), "p".repeat(120));
  socket.close(1000);
}

test("WebSockets work under TLS, and a server stops cleanly with some open", async () => {
  const [cert, key] = [inFolder("cert.pem"), inFolder("key.pem")];
  const subject = [
    "-subj",
    "/CN=test",
    "-addext",
    "subjectAltName=IP:127.0.0.1",
    "-keyout",
    key,
    "-out",
    cert,
  ];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", ...subject], { stdio: "pipe" });
  const secure = await startServer("arena", ["--tls-cert", cert, "--tls-key", key]);
  await assertBotsPlay(secure.url, "--ca-file", cert);
  await assertWholeRecords(secure.url, readFileSync(cert));
  const bots = launch(program("matchwood-load"), [
    "--url",
    secure.url,
    "--transport",
    "ws",
    "--ca-file",
    cert,
    "--clients",
    "2",
  ]);
  await until("they play", () => bots.output().includes("2 bots"));
  bots.child.kill("SIGSTOP");
  await secure.stop().finally(bots.stop);
});
