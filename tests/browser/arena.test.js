// The arena's web client, as a player uses it, against a real server.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startProxy } from "./proxy.js";
import {
  desktop,
  launch,
  newPage,
  phone,
  program,
  screenshot,
  startBrowser,
  startServer,
  until,
} from "./rig.js";

const server = await startServer("arena", ["--connection-timeout", "3s"]);
const browser = await startBrowser();
after(() => browser.close().then(server.stop));

const small = { viewport: { width: 720, height: 480 } };
const hostile = "<img src=x onerror=alert(1)>";

/** A page at the menu. When the test ends it must have logged no error, and its matches are closed. */
async function open(t, { url = server.url, options = small, prepare } = {}) {
  const page = await newPage(browser, options);
  page.on("dialog", (dialog) => page.errors.push(`a dialog opened: ${dialog.message()}`));
  t.after(async () => {
    await page.close();
    await server.closeMatches();
    assert.deepEqual(page.errors, []);
  });
  // Without a GPU, sixty frames a second would take a core for each page.
  await page.addInitScript(() => (window.requestAnimationFrame = (run) => setTimeout(run, 150)));
  if (prepare) await page.addInitScript(prepare);
  await page.goto(url);
  return page;
}

async function join(page, name, match = "Arena") {
  await page.fill("#name", name);
  await page.locator("fieldset b", { hasText: match }).click();
  await page.click("#play");
  await playing(page);
  return page;
}

function startBots(t, match, count) {
  const bots = launch(program("matchwood-load"), [
    "--url",
    server.url,
    "--match",
    match,
    "--clients",
    count,
    "--duration",
    "2m",
  ]);
  // A bot that is still joining would otherwise leave a match to the next test.
  t.after(() => bots.stop().then(server.closeMatches));
  return bots;
}

const ships = (page) =>
  page.evaluate(() => {
    const { modes, play } = window.arena;
    return modes[play.client.session?.match]?.ships() ?? [];
  });
const shipOf = async (page, name) => (await ships(page)).find((ship) => ship.name === name);
const session = (page) =>
  page.evaluate(() => ({ ...window.arena.play.client.session, ...window.arena.play.client.stats }));
const shows = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor();

async function playing(page) {
  await page.locator("#notice").waitFor({ state: "hidden" });
  await until("its own ship is drawn", async () => (await ships(page)).some((ship) => ship.own));
}

/** `pilot` is the page that flies that ship, unless it is a bot. */
async function seesMove(page, name, pilot) {
  const { at: from } = await until(`${name} is seen`, () => shipOf(page, name));
  const watch = () =>
    until(`${name} is seen to move`, async () => {
      const { at } = await shipOf(page, name);
      return Math.hypot(at.x - from.x, at.y - from.y) > 2;
    });
  await (pilot ? whileFlying(pilot, watch) : watch());
}

/** Holds the key that leads away from the nearer edge while `watch` runs. */
async function whileFlying(page, watch) {
  const key = (await ships(page)).find((ship) => ship.own).at.x < 20 ? "d" : "ArrowLeft";
  await page.keyboard.down(key);
  await watch();
  await page.keyboard.up(key);
}

test("two pages and a UDP bot see each other move, and a leaver disappears", async (t) => {
  const ann = await join(await open(t), "Ann");
  const bo = await join(await open(t), "Bo");
  const bot = startBots(t, "arena", 1);
  await seesMove(bo, "Ann", ann);
  await seesMove(ann, "Bo", bo);
  for (const page of [ann, bo]) await seesMove(page, "bot 1");

  await bo.click("#leave");
  await bo.locator("#menu").waitFor();
  await until("Bo is gone", async () => (await ships(ann)).length === 2);
  await until("Bo is off the scoreboard", async () => !(await ann.innerText("#standings")).includes("Bo"));
  // The bot checks its replica of the same match against the server's checksums.
  bot.child.kill("SIGINT");
  await bot.exited;
  assert.match(bot.output(), /desyncs 0/);
});

async function assertGoesOnAs(page, before) {
  await playing(page);
  const { matchId, player } = await session(page);
  assert.deepEqual([matchId, player], [before.matchId, before.player]);
  await seesMove(page, "Ann", page);
  assert.equal((await ships(page)).length, 1);
}

test("a page that is cut off, or reloaded, goes on as the same player", async (t) => {
  const proxy = await startProxy(server.url);
  const page = await join(await open(t, { url: proxy.url }), "Ann");
  const before = await session(page);
  proxy.cut(true);
  await shows(page, "#notice", "Reconnecting");
  await screenshot(page, "resuming");
  proxy.cut(false);
  await assertGoesOnAs(page, before);
  await page.reload();
  await assertGoesOnAs(page, before);
});

test("a hidden page whose timers never fire keeps its connection", async (t) => {
  // Playwright turns Chromium's own throttling off.
  const prepare = () => {
    const { setInterval, requestAnimationFrame } = window;
    Object.defineProperty(document, "hidden", { get: () => window.throttled });
    window.setInterval = (run, ms) => setInterval(() => window.throttled || run(), ms);
    window.requestAnimationFrame = function later(run) {
      return requestAnimationFrame((time) => (window.throttled ? later(run) : run(time)));
    };
  };
  const page = await join(await open(t, { prepare }), "Ann");
  const before = await session(page);
  await page.evaluate(() => (window.throttled = true));
  await sleep(4500);
  await page.evaluate(() => (window.throttled = false));
  await assertGoesOnAs(page, before);
  assert.equal((await session(page)).resumes, 0);
});

test("the page shows a pause, and the reason when its match is closed", async (t) => {
  const page = await join(await open(t), "Ann");
  const { matchId } = await session(page);
  await server.admin("POST", `/v1/matches/${matchId}/pause`);
  await shows(page, "#banner", "Paused");
  await server.admin("DELETE", `/v1/matches/${matchId}`, { reason: `Back soon ${hostile}` });
  await shows(page, "#notice", `Back soon ${hostile}`);
  assert.equal(await page.innerText("#notice-title"), "Match closed");
  await screenshot(page, "closed");
  await page.click("#again");
  await playing(page);
  assert.notEqual((await session(page)).matchId, matchId);
});

test("a name or a chat line that is markup appears as text", async (t) => {
  const [villain, other] = [await join(await open(t), hostile), await join(await open(t), "Bo")];
  for (const page of [villain, other]) {
    await shows(page, "#standings", hostile);
    await until("its ship is drawn", () => shipOf(page, hostile));
    assert.equal(await page.locator("img").count(), 0);
  }
  for (const page of [villain, other]) {
    await page.click("#leave");
    await join(page, await page.inputValue("#name"), "Frontier");
  }
  await villain.keyboard.press("Enter");
  await villain.keyboard.type("<b>hi</b>\n");
  await shows(other, "#chat-lines", `${hostile} <b>hi</b>`);
  assert.equal(await other.locator("img, #chat b").count(), 0);
});

test("the overlay adds delay, and switches prediction off", async (t) => {
  const page = await join(await open(t), "Ann");
  await page.locator("#delay").fill("400");
  await until("the round trip shows it", async () => parseInt(await page.innerText("#round-trip")) >= 380);
  /** How far the ship is drawn from where the server last had it. */
  const lead = () =>
    page.evaluate(() => {
      const { modes, play } = window.arena;
      return Math.abs(
        modes.arena.ships()[0].at.x - [...play.client.replica.each("position", "pilot")][0][1].x,
      );
    });
  await whileFlying(page, async () => {
    await until("the ship is drawn ahead of the server", async () => (await lead()) > 2);
    for (const name of ["#prediction", "#interpolation"]) await page.uncheck(name);
    await until("it is drawn where the server has it", async () => (await lead()) === 0);
  });
});

for (const [width, options] of Object.entries({ desktop, phone })) {
  test(`every screen fits a ${width}`, async (t) => {
    const page = await open(t, { options });
    await page.locator("#menu").waitFor();
    await screenshot(page, `menu-${width}`);
    for (const [match, bots] of Object.entries({ Arena: 15, Duel: 1, Frontier: 3 })) {
      const load = startBots(t, match.toLowerCase(), bots);
      await join(page, "Ann", match);
      await seesMove(page, "Ann", page);
      await screenshot(page, `${match.toLowerCase()}-${width}`);
      const boxes = await page
        .locator("#hud > :visible")
        .evaluateAll((all) => all.map((part) => part.getBoundingClientRect()));
      for (const box of boxes)
        assert.ok(
          box.left >= 0 && box.right <= options.viewport.width && box.bottom <= options.viewport.height,
        );
      await page.click("#leave");
      await load.stop();
    }
  });
}

test("a page goes on at the server to which its match has moved, under that one's default settings", async (t) => {
  const next = await startServer("arena", [], { MATCHWOOD_API_KEY: "the-api-key-of-both-servers" });
  const body = JSON.stringify({ match: "arena", transport: "ws" });
  const { resume } = await (await fetch(`${next.url}/v1/join`, { method: "POST", body })).json();
  const page = await open(t);
  t.after(next.stop);
  const key = `matchwood.resume:${server.url.replace("http", "ws")}/v1/socket`;
  await page.evaluate(`sessionStorage.setItem("${key}", "${resume} ${next.url}")`);
  await page.reload();
  await playing(page);
  assert.equal((await next.admin("GET", "/v1/matches")).matches[0].players, 1);
});
