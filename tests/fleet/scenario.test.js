// What happens to 500 bots and a browser, behind the shipped proxy, when parts of a fleet stop.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { desktop, launch, newPage, program, startBrowser, until } from "../browser/rig.js";
import { needs } from "../support/missing.js";
import { apiKey, startFleet } from "./fleet.js";
import { callJson } from "./serving.js";

const bots = 500;
const options = needs("nginx");
const serverOptions = { capacity: 14, flags: ["--connection-timeout", "3s"] };
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const playersOn = async (server) => sum((await server.matches()).map((match) => match.players));
const playersOnAll = async (servers) => sum(await Promise.all(servers.map(playersOn)));

async function start(t) {
  const fleet = await startFleet(t);
  const servers = await fleet.addServers(3, serverOptions);
  const gateways = [await fleet.addGateway(), await fleet.addGateway()];
  return { ...fleet, servers, gateways, proxy: await fleet.addProxy(gateways) };
}

/** A fifth of them use wss. `finish()` ends the run, and gives its report. */
function startBots(t, fleet, churn = "") {
  const [scenario, report] = ["bots.toml", "report.json"].map((name) => join(fleet.folder, name));
  const group = (weight, transport) =>
    `[[groups]]\nweight = ${weight}\ntransport = "${transport}"\nchurn = { ${churn} }\n`;
  writeFileSync(
    scenario,
    `format = 1\nclients = ${bots}\nduration = "4m"\nverify = "20%"\n${group(4, "udp")}${group(1, "ws")}`,
  );
  const flags = [scenario, "--url", fleet.proxy.url, "--ca-file", fleet.proxy.tls.certFile, "--json", report];
  const load = launch(program("matchwood-load"), flags, { MATCHWOOD_API_KEY: apiKey });
  t.after(load.stop);
  async function finish() {
    load.child.kill("SIGINT");
    await load.exited;
    const result = JSON.parse(readFileSync(report, "utf8"));
    t.diagnostic(JSON.stringify({ ...result.clients, join_ms_p99: result.join_ms.p99 }));
    assert.deepEqual(
      [result.clients.joined, result.clients.failed, result.desyncs],
      [bots, 0, 0],
      load.output(),
    );
    assert.ok(result.snapshots.verified > 0);
    return result;
  }
  const waitFor = (what, check) =>
    until(what, () => (assert.equal(load.child.exitCode, null), check())).catch(async (error) => {
      load.child.kill("SIGINT");
      await load.exited;
      assert.fail(`${error.message}\n${load.output()}`);
    });
  return { ...load, waitFor, finish };
}

async function total(servers, metric) {
  const pages = await Promise.all(
    servers.map(async ({ process }) => (await fetch(`${process.adminUrl}/metrics`)).text()),
  );
  return sum(pages.map((page) => Number(new RegExp(`^matchwood_${metric}_total (.*)`, "m").exec(page)[1])));
}

test("a killed gateway loses no player, and a killed server only its own", options, async (t) => {
  const fleet = await start(t);
  const load = startBots(t, fleet);
  await load.waitFor("all the bots play", async () => (await playersOnAll(fleet.servers)) === bots);
  const matches = await Promise.all(fleet.servers.map((server) => server.matches()));
  t.diagnostic(`matches on each server: ${matches.map((each) => each.length)}`);
  assert.ok(matches.every((each) => each.length > 0));
  await until("the counters are true", () =>
    fleet.servers.every((server, index) => server.count === matches[index].length),
  );

  fleet.gateways[0].child.kill("SIGKILL");
  // The one that the allocator would choose next. Agones has yet to notice that it is dead.
  const victim = fleet.servers.reduce((best, server) => (server.count < best.count ? server : best));
  const survivors = fleet.servers.filter((server) => server !== victim);
  const lost = await playersOn(victim);
  await fleet.addServer(serverOptions);
  victim.process.child.kill("SIGKILL");
  await victim.process.exited;
  const killed = performance.now();
  const joins = await Promise.all(
    Array.from({ length: 40 }, () => fleet.proxy.call("/v1/join", { match: "arena" })),
  );
  const took = performance.now() - killed;
  t.diagnostic(`40 joins after the kill took ${took.toFixed(0)} ms`);
  assert.deepEqual(
    joins.filter(({ http }) => http !== 200),
    [],
  );
  assert.ok(took < 2000);

  fleet.remove(victim);
  await until("its bots have given up", () => new RegExp(`\\b${lost} dropped`).test(load.output()));
  assert.equal(await playersOnAll(survivors), bots - lost);
  assert.equal((await load.finish()).clients.dropped, lost);
});

test("under churn, no player is lost to a killed gateway, a drain or a new build", options, async (t) => {
  const fleet = await start(t);
  const load = startBots(t, fleet, 'leave_after = "2s", drop_after = "3s", away = "200ms"');
  await load.waitFor("bots come and go", async () => (await total(fleet.servers, "connects")) > bots + 50);
  fleet.gateways[0].child.kill("SIGKILL");

  const next = await fleet.addServers(3, serverOptions);
  const playing = await Promise.all(fleet.servers.map(playersOn));
  const [drained, ...others] = fleet.servers
    .map((server, index) => [playing[index], server])
    .sort(([a], [b]) => b - a)
    .map(([, server]) => server);
  drained.process.child.kill("SIGTERM");
  await until("it drains", () => drained.process.output().includes("Draining"));
  for (const server of others) server.supersede();
  for (const server of fleet.servers) {
    assert.equal(await server.process.exited, 0, server.process.output());
    assert.equal(server.state, "Shutdown");
    fleet.remove(server);
  }
  await until("the new build has them", async () => (await total(next, "connects")) > bots);
  const page = await (await fetch(`${fleet.gateways[1].adminUrl}/metrics`)).text();
  const [cpu, requests] = [/^process_cpu_seconds_total (.*)/m, /^matchwood_http_requests_total (.*)/m].map(
    (line) => line.exec(page)[1],
  );
  t.diagnostic(
    `a gateway's CPU time: ${((1000 * cpu) / requests).toFixed(2)} ms for each of ${requests} requests`,
  );
  const { clients } = await load.finish();
  assert.equal(clients.dropped, 0, load.output());
  assert.ok(clients.resumes > 0 && clients.rejoins >= bots / 2);
});

test("the proxy limits one address's connections and a body's size, and says so", options, async (t) => {
  const { proxy } = await start(t);
  const from = (localAddress) => ({ localAddress, ca: proxy.tls.cert });
  const status = (address) => callJson(`${proxy.url}/v1/status`, from(address));
  const headers = { "Content-Length": 100, Expect: "100-continue" };
  const unfinished = Array.from({ length: 256 }, () =>
    request(`${proxy.url}/v1/join`, { method: "POST", headers, agent: false, ...from("127.0.0.2") }),
  );
  for (const each of unfinished) each.on("error", () => {}); // the proxy stops under them
  await Promise.all(unfinished.map((each) => once(each, "continue")));
  const refused = await status("127.0.0.2");
  assert.deepEqual([refused.http, refused.error], [429, "rate_limited"]);
  assert.equal((await status("127.0.0.3")).http, 200);

  const large = await proxy.call("/v1/join", { match: "a".repeat(140_000) });
  assert.deepEqual([large.http, large.error], [413, "too_large"]);
});

test("Chromium plays over wss, and goes on when every gateway is gone", options, async (t) => {
  const fleet = await start(t);
  // The page's match is then on another server than the first.
  for (let count = 0; count < serverOptions.capacity; count++)
    await fleet.proxy.call("/v1/matches", { match: "duel" });
  const browser = await startBrowser();
  t.after(() => browser.close());
  const page = await newPage(browser, { ...desktop, ignoreHTTPSErrors: true });
  await page.addInitScript(() => (window.requestAnimationFrame = (run) => setTimeout(run, 150)));
  const opened = page.waitForEvent("websocket");
  await page.goto(fleet.proxy.url);
  await page.fill("#name", "Ann");
  await page.click("#play");
  assert.equal((await opened).url(), `${fleet.proxy.url.replace("https", "wss")}/v1/socket`);
  const place = () => page.evaluate(() => window.arena.modes.arena.ships().find((ship) => ship.own)?.at);
  await page.locator("#notice").waitFor({ state: "hidden" });
  const from = await until("its ship is drawn", place);

  const stranger = await fleet.proxy.call("/v1/join", { match: "arena" }, {});
  assert.equal(stranger.match_id, await page.evaluate(() => window.arena.play.client.session.matchId));
  for (const gateway of fleet.gateways) await gateway.stop();
  await page.keyboard.down(from.x < 100 ? "KeyD" : "KeyA");
  await until("its ship moves", async () => Math.abs((await place()).x - from.x) > 5);
  assert.equal(await total(fleet.servers, "drops"), 0);
  assert.deepEqual(page.errors, []);
  const { http, headers } = await fleet.proxy.call("/v1/join", { match: "arena" });
  assert.deepEqual([http, headers["retry-after"]], [503, "1"]);
});
