// What the dashboard shows when it does not know: the server is down or stalled, its calls fail, the tab is away.
// These mostly wait, so they run side by side, each with a server of its own.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeCertificate } from "../fleet/serving.js";
import { joinAs, linkTo, openPage, pixelsOf, rows, shows, wasDrawn } from "./dashboard_rig.js";
import { launch, portsOf, program, startBrowser, startServer, temporaryFolder, until } from "./rig.js";

const browser = await startBrowser();
after(() => browser.close());

/** The charts and a match's head. To draw more would only take CPU. */
const strip = { viewport: { width: 1280, height: 290 } };

async function serve(t, ...flags) {
  const server = await startServer("arena", ["--state", "off", ...flags]);
  t.after(() => server.child.kill("SIGKILL"));
  return server;
}

/** A server with one player, and a page whose charts have begun. */
async function watch(t, itsBrowser = browser) {
  const server = await serve(t);
  await joinAs(t, server, "Ann");
  const page = await openPage(t, itsBrowser, linkTo(server), strip);
  await shows(page, "#bandwidth-chart", /B\/ssent/);
  return { server, page };
}

/** Waits until each chart has drawn something on both sides of a stretch with nothing. */
async function assertGaps(page) {
  for (const chart of ["tick", "player", "bandwidth"]) {
    await until(`the ${chart} chart goes on after a gap`, async () => {
      const colour = chart === "tick" ? "#5ec8ff" : "#ffb454"; // the p99 may cover the median
      const columns = (await pixelsOf(page, `#${chart}-chart canvas`, colour))
        .map(({ x }) => x)
        .sort((a, b) => a - b);
      return columns.some((x, at) => x - columns[at - 1] > 8);
    });
  }
}

/** Notes in `window.spans` each number of seconds that the rates are a mean of. */
function noteSpans() {
  const note = document.getElementById("span-note");
  window.spans = [Number(/\d+/.exec(note.textContent))];
  const take = () => window.spans.push(Number(/\d+/.exec(note.textContent)));
  new MutationObserver(take).observe(note, { childList: true });
}

const hasRestartMark = (page) => page.evaluate(() => window.drawnTexts.has("restart"));
/** The browser itself logs each request that fails. */
const ownErrors = (page) => page.errors.filter((error) => !/Failed to load resource/.test(error));

/** Headless Chromium hides no tab, so the page is told that it is hidden. */
function hiding() {
  const tell = (value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  return { awayMs: 4500, setAway: (page, isAway) => page.evaluate(tell, isAway) };
}

/** Stops the renderer of a browser of its own. The page gets no warning, and has answers under way. */
async function freezing(t) {
  const itsBrowser = await startBrowser();
  const session = await itsBrowser.newBrowserCDPSession();
  async function setAway(_page, isAway) {
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    for (const { id, type } of processInfo)
      if (type === "renderer") process.kill(id, isAway ? "SIGSTOP" : "SIGCONT");
  }
  t.after(() => setAway(undefined, false).then(() => itsBrowser.close()));
  return { itsBrowser, setAway, awayMs: 5500 }; // longer than a line may span
}

describe("the dashboard", { concurrency: true }, () => {
  test("leaves a gap while the server is down, and marks its restart", async (t) => {
    const { server, page } = await watch(t);
    server.child.kill("SIGKILL");
    await shows(page, "#status", "The server does not answer");
    await shows(page, "#match-state", "stale");
    await shows(page, "#player-chart", "–playing");
    await shows(page, "#bandwidth-chart", "–sent");
    await wasDrawn(page, "no data");
    assert.ok(!(await hasRestartMark(page)));

    await serve(t, ...portsOf(server));
    await shows(page, "#status", "live");
    await shows(page, "#no-match", "has ended");
    await wasDrawn(page, "restart");
    await shows(page, "#bandwidth-chart", "0 B/ssent");
    assert.deepEqual(ownErrors(page), []);
  });

  for (const [how, setUp] of Object.entries({ hidden: hiding, frozen: freezing })) {
    test(`asks nothing while its tab is ${how}, and leaves a gap there`, async (t) => {
      const { itsBrowser, setAway, awayMs } = await setUp(t);
      const { server, page } = await watch(t, itsBrowser);
      await shows(page, "#span-note", /mean of [2-9] s/);
      await page.evaluate(noteSpans);
      await setAway(page, true);
      let asked = 0;
      page.on("request", () => asked++);
      await joinAs(t, server, "Bo");
      await sleep(awayMs);
      assert.ok(asked <= 6, "each of six polls may have had one request under way");
      await setAway(page, false);

      await shows(page, "#players", "Bo");
      await until("the means start anew", () =>
        page.evaluate(() => window.spans.some((span, at, all) => span < all[at - 1])),
      );
      await assertGaps(page);
      await shows(page, "#status", "live");
      await shows(page, "#match-state", "running");
      assert.ok(!(await hasRestartMark(page)));
      assert.deepEqual(page.errors, []);
    });
  }

  test("tells the true outcome of a pause that the server was too stalled to answer", async (t) => {
    const { server, page } = await watch(t);
    // The page's ten seconds of patience, in short.
    await page.evaluate(() => {
      const { timeout } = AbortSignal;
      AbortSignal.timeout = () => timeout.call(AbortSignal, 2500);
    });
    // A browser has six connections to a server, and the pause must get one.
    const world = /\/(map|entities)\?/;
    await page.route(world, (route) => route.abort());
    server.child.kill("SIGSTOP");
    await page.click("#pause");
    await shows(page, "#outcome", "may still pause the match");
    await shows(page, "#match-state", "stale");
    await shows(page, "#status[data-state=lost]", "server");
    await page.evaluate(() => void (AbortSignal.timeout = () => undefined));
    server.child.kill("SIGCONT");
    await page.unroute(world);

    await shows(page, "#match-state", "paused");
    assert.equal(await page.textContent("#outcome"), "");
    await shows(page, "#pause", "Resume");

    await page.route("**/resume", (route) => route.abort());
    await page.click("#pause");
    await shows(page, "#outcome", "so far it did not resume the match");
    assert.deepEqual(ownErrors(page), []);
  });

  test("marks the panels as stale whose own calls fail or hang, while the server is live", async (t) => {
    const { page } = await watch(t);
    const staleCards = () => page.$$eval("section.stale", (cards) => cards.map(({ id }) => id).join());
    const json = { error: "overloaded", message: "Too many requests are waiting." };
    await page.route(/\/matches\/\w+\?/, (route) => route.fulfill({ status: 503, json }));
    await page.route("**/map?*", () => {});
    await shows(page, "#match-trouble", json.message);
    await shows(page, "#match-state", "stale");
    await until("just those are stale", async () => (await staleCards()) === "map-card,player-card");
    await shows(page, "#status", "live");

    await page.unroute(/\/matches\/\w+\?/);
    await until("the players are fresh", async () => (await staleCards()) === "map-card");
    await shows(page, "#match-trouble", "Waiting for the server");
    assert.deepEqual(ownErrors(page), []);
  });

  test("works under TLS", async (t) => {
    const { certFile, keyFile } = makeCertificate(temporaryFolder(), "dashboard");
    const server = await serve(t, "--tls-cert", certFile, "--tls-key", keyFile, "--admin-bind", "0.0.0.0");
    assert.match(server.adminUrl, /^https:/);
    server.adminUrl = server.adminUrl.replace("0.0.0.0", "127.0.0.1");
    const load = ["--url", server.url, "--ca-file", certFile, "--match", "arena", "--clients", "2"];
    t.after(launch(program("matchwood-load"), [...load, "--duration", "3m"]).stop);
    const page = await openPage(t, browser, linkTo(server), { ...strip, ignoreHTTPSErrors: true });
    await until("the bots are listed", async () => (await rows(page, "players").count()) === 2);
    await shows(page, "#map-legend", "drone48");
    await shows(page, "#bytes", /position[\d.]+ k?B\/s/);
    await shows(page, "#bandwidth-chart", /\d kB\/ssent/);
    await page.click("#pause");
    await shows(page, "#match-state", "paused");
    assert.deepEqual(page.errors, []);
  });
});
