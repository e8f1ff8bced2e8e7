// The arena's web client, as a player uses it, against a real server.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { assertApart, assertEndingsAreInWords, drawRarely, fingersOn, shows, sideways } from "./player.js";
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

const small = { viewport: { width: 720, height: 540 } };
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
  await drawRarely(page);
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

/** Those of `./dev run`. */
function startBots(t, match, count) {
  const scenario = `${process.env.MATCHWOOD_TEST_SOURCE}/examples/bot/company/${match}.toml`;
  const bots = launch(program("arena-load"), [scenario, "--url", server.url, "--clients", count]);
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

async function assertGoesOnAs(page, before, name = "Ann") {
  await playing(page);
  const { matchId, player } = await session(page);
  assert.deepEqual([matchId, player], [before.matchId, before.player]);
  await seesMove(page, name, page);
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

test("a hidden page whose timers never fire keeps its connection, and a frozen one gets its seat back", async (t) => {
  // Playwright turns Chromium's own throttling off.
  const prepare = () => {
    const { setInterval, requestAnimationFrame } = window;
    Object.defineProperty(document, "hidden", { get: () => window.throttled });
    window.setInterval = (run, ms) => setInterval(() => window.throttled || run(), ms);
    window.requestAnimationFrame = function later(run) {
      return requestAnimationFrame((time) => (window.throttled ? later(run) : run(time)));
    };
  };
  const hidden = await join(await open(t, { prepare }), "Ann");
  const cdp = await browser.newBrowserCDPSession();
  const renderers = async () =>
    (await cdp.send("SystemInfo.getProcessInfo")).processInfo.flatMap(({ type, id }) =>
      type === "renderer" ? id : [],
    );
  const others = await renderers();
  const frozen = await join(await open(t), "Bo", "Duel");
  const own = (await renderers()).filter((id) => !others.includes(id));
  const before = await Promise.all([hidden, frozen].map(session));
  const seatOf = async ({ matchId }) =>
    (await server.admin("GET", `/v1/matches/${matchId}/players`)).players[0];

  await hidden.evaluate(() => (window.throttled = true));
  // Playwright keeps a page in the foreground, where Chromium will not freeze it. So its process is stopped.
  for (const id of own) process.kill(id, "SIGSTOP");
  // By then the hidden page has gone without timers for longer than the server's patience.
  await until(
    "the server has dropped the frozen page",
    async () => (await seatOf(before[1])).state === "dropped",
  ).finally(() => own.forEach((id) => process.kill(id, "SIGCONT")));
  await until("it has resumed", async () => (await session(frozen)).resumes === 1);
  await hidden.evaluate(() => (window.throttled = false));

  await assertGoesOnAs(hidden, before[0]);
  await assertGoesOnAs(frozen, before[1], "Bo");
  assert.equal((await session(hidden)).resumes, 0);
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

test("a kick, a crash, a drain and a server that is down are told in a player's words", (t) =>
  assertEndingsAreInWords(t, browser, "arena", {
    join: (page) => page.click(":is(#play, #again):visible"),
    playing: "#standings .own",
    notice: "#notice",
    whileDraining: (page) => shows(page, "#news", "The server is shutting down"),
  }));

test("a duellist hears that its rival has closed the tab or left, and that its own seat is gone", async (t) => {
  const ann = await join(await open(t), "Ann", "Duel");
  const bo = await join(await open(t), "Bo", "Duel");
  const { matchId, player } = await session(bo);
  await bo.close();
  await shows(ann, "#news", "Bo lost the connection");
  await ann.reload();
  await shows(ann, "#news", "Bo lost the connection");
  await server.admin("DELETE", `/v1/matches/${matchId}/players/${player}`);
  await shows(ann, "#news", "Bo has left the duel");
  await shows(ann, "#banner", "Waiting for a rival");

  // The server forgets a seat that was left, as it does one that has expired.
  await ann.evaluate(() => {
    const kept = Object.entries(sessionStorage);
    window.arena.play.client.leave();
    for (const entry of kept) sessionStorage.setItem(...entry);
  });
  await until(
    "the seat is gone",
    async () => (await server.admin("GET", "/v1/matches")).matches.length === 0,
  );
  await ann.reload();
  await shows(ann, "#notice", "You were away for too long");
  assert.match(ann.errors.pop(), /404/);
});

test("a touch aims anywhere, also to the left and while a thumb steers", async (t) => {
  const page = await join(await open(t, { options: sideways }), "Ann");
  const { down, up } = await fingersOn(page);
  const input = () => page.evaluate(() => window.arena.play.client.heldInput);
  // The camera keeps the ship away from the screen's sides.
  const aims = (side) => until(`it aims to ${side}`, async () => side * Math.cos((await input()).aim) > 0.5);
  const tap = (x) => down(2, x, 195).then(() => up(2));

  await tap(800).then(() => aims(1));
  await tap(20).then(() => aims(-1));
  await down(1, 150, 300);
  await down(1, 200, 300);
  await tap(800).then(() => aims(1));
  await tap(20).then(() => aims(-1));
  const { stop, heading } = await input();
  assert.deepEqual([stop, heading], [false, 0]);
  await up(1);
  await until("the ship stops", async () => (await input()).stop);
});

test("a name or a chat line appears as text, and whole", async (t) => {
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

  await villain.keyboard.press("Enter");
  await villain.keyboard.insertText("конец");
  await villain.keyboard.press("Home");
  await villain.keyboard.insertText("я".repeat(125));
  const line = `${"я".repeat(95)}конец`;
  assert.equal(await villain.inputValue("#chat-text"), line);
  await villain.keyboard.press("Enter");
  await shows(other, "#chat-lines", line);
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

test("every screen fits a desktop, and a phone held either way", async (t) => {
  const pages = await Promise.all([desktop, phone].map((options) => open(t, { options })));
  const screens = [
    ["desktop", pages[0], desktop],
    ["phone", pages[1], phone],
    ["sideways", pages[1], sideways],
  ];
  const parts = "#tools nav, #network, #scoreboard, #chat, footer, #launch";
  async function onEachScreen(look) {
    for (const [name, page, { viewport }] of screens)
      await page.setViewportSize(viewport).then(() => look(page, name));
  }
  await onEachScreen((page) => assertApart(page, "#join > *"));
  for (const match of ["Arena", "Duel", "Frontier"]) {
    const load = match === "Duel" ? undefined : startBots(t, match.toLowerCase(), 12);
    await Promise.all(pages.map((page, index) => join(page, `Ann ${index}`, match)));
    await until(
      "the scoreboard is full",
      async () =>
        (await pages[0].locator("#standings li").count()) >= { Arena: 10, Duel: 2, Frontier: 4 }[match],
    );
    await onEachScreen(async (page, name) => {
      assert.equal(await page.isVisible("#network"), name === "desktop");
      const rows = page.locator("#standings li");
      await until(
        "the scoreboard has been drawn again",
        async () => name === "desktop" || (await rows.count()) <= 5,
      );
      await assertApart(page, parts);
      if (name === "desktop") return;
      await page.click("#toggle-network");
      if (name === "sideways") await assertApart(page, parts);
      await page.click("#toggle-network");
    });
    for (const page of pages) await page.click("#leave");
    await load?.stop();
  }
});

test("the bots of ./dev run make for the open field", async (t) => {
  startBots(t, "arena", 15);
  const page = await join(await open(t), "Ann");
  const bots = async () => (await ships(page)).filter(({ own }) => !own).map(({ at }) => at);
  const first = await until("all have joined", () => bots().then((all) => all.length === 15 && all));
  await until("all have moved, and none is near a wall", async () =>
    (await bots()).every(({ x, y }, index) => {
      const moved = Math.hypot(x - first[index].x, y - first[index].y) > 2;
      return moved && Math.min(x, y, 200 - x, 200 - y) > 6;
    }),
  );
});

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
