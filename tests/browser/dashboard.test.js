// The dashboard, as an operator uses it, against a real server.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, newPage, phone, program, screenshot, startBrowser, startServer, until } from "./rig.js";

const server = await startServer("arena");
const browser = await startBrowser();
after(() => browser.close().then(server.stop));

const wide = { viewport: { width: 1360, height: 1240 } };
const hostile = "<img src=x onerror=alert(1)>";
const link = `${server.adminUrl}/#token=${server.token}`;
const matches = async () => (await server.admin("GET", "/v1/matches")).matches;
const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const rows = (page, id) => page.locator(`#${id} tbody tr`);

/** Runs `body` with a way to open pages. They must log no error, and the matches are closed after them. */
function scenario(name, body) {
  test(name, async (t) => {
    const pages = [];
    const loads = [];
    t.after(async () => {
      for (const page of pages) await page.close();
      for (const load of loads) await load.stop();
      await server.closeMatches();
    });
    async function open(url = link, options = wide) {
      const page = await newPage(browser, options);
      pages.push(page);
      page.on("dialog", (dialog) => page.errors.push(`a dialog opened: ${dialog.message()}`));
      page.on("request", (request) => {
        if (new URL(request.url()).origin !== new URL(url).origin) page.errors.push(`asked ${request.url()}`);
      });
      await page.goto(url);
      return page;
    }
    async function bots(match, count) {
      const load = ["--url", server.url, "--match", match, "--clients", `${count}`, "--duration", "3m"];
      loads.push(launch(program("matchwood-load"), load));
      const seated = async () =>
        (await matches()).filter((each) => each.match === match).reduce((sum, each) => sum + each.players, 0);
      await until("the bots play", async () => (await seated()) >= count);
      await server.settle();
    }
    await body({ open, bots });
    assert.deepEqual(
      pages.flatMap((page) => page.errors),
      [],
    );
  });
}

async function play(open, name, match = "Arena") {
  const page = await open(server.url, { viewport: { width: 480, height: 360 } });
  // Without a GPU, drawing the game at full rate would starve the dashboard.
  await page.evaluate(() => {
    window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 250);
  });
  await page.fill("#name", name);
  await page.locator("fieldset b", { hasText: match }).click();
  await page.click("#play");
  await shows(page, "#standings", /\w/);
  return page;
}

async function confirm(page, reason) {
  await page.fill("#reason", reason);
  await page.click("#confirmed");
}

/** Where a canvas has the colour of its first series, or of the first kind of entity. */
const orangeIn = (page, selector) =>
  page.$eval(selector, (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const found = [];
    for (let at = 0; at < data.length; at += 4) {
      if (data[at] > 200 && data[at + 1] > 150 && data[at + 2] < 130 && data[at + 3] > 120) {
        found.push({ x: (at / 4) % canvas.width, y: Math.floor(at / 4 / canvas.width) });
      }
    }
    return found;
  });

const fitsItsWidth = (page) => page.evaluate(() => document.documentElement.scrollWidth <= screen.width);

scenario("charts, tables and the map fill, at desktop and phone width", async ({ open, bots }) => {
  await bots("arena", 18);
  const page = await open();
  await until("16 players are listed", async () => (await rows(page, "players").count()) === 16);
  assert.ok(!page.url().includes(server.token));
  await until("both matches are listed", async () => (await rows(page, "matches").count()) === 2);
  await shows(page, "#player-chart", "18playing");
  await shows(page, "#tick-chart", /\d (µs|ms)median/);
  await shows(page, "#bandwidth-chart", /\d kB\/ssent/);
  for (const chart of ["tick", "player", "bandwidth"]) {
    await until(
      `the ${chart} chart has a line`,
      async () => (await orangeIn(page, `#${chart}-chart canvas`)).length > 10,
    );
  }
  await shows(page, "#systems", /steer drones[\d.]+ (µs|ms)/);
  await shows(page, "#bytes", /position[\d.]+ kB\/s/);
  await shows(page, "#map-legend", "drone48");
  const drawn = JSON.stringify(await orangeIn(page, "#map"));
  await until("the map moves", async () => JSON.stringify(await orangeIn(page, "#map")) !== drawn);

  await page.selectOption("#component", "pickup");
  await shows(page, "#entity-pages", "1–10 of 32");
  await page.click("#entity-pages [aria-label='Next page']");
  await shows(page, "#entity-pages", "11–20 of 32");
  await page.selectOption("#component", "pilot");
  await rows(page, "entities").filter({ hasText: "pilot(" }).first().click();
  await shows(page, "#entity", /health: \d+/);
  await screenshot(page, "dashboard");

  const [, second] = await matches();
  await rows(page, "matches").nth(1).click();
  await shows(page, "#match-id", second.id);
  await page.reload();
  await shows(page, "#match-id", second.id);
  await until("its two players are listed", async () => (await rows(page, "players").count()) === 2);

  const small = await open(link, phone);
  await shows(small, "#map-legend", "drone48");
  await shows(small, "#bytes", "kB/s");
  assert.ok(await fitsItsWidth(small));
  await small.setViewportSize({ width: 390, height: 2700 });
  await screenshot(small, "dashboard-phone");
});

scenario("skipped ticks and matches in trouble show at the top, while there are any", async ({ open }) => {
  const page = await open(link, phone);
  const healthy = { skipped_ticks: 0, degraded_matches: 0, slowed_matches: 0, hung_matches: 0 };
  let changes = { skipped_ticks: 1234, degraded_matches: 3, slowed_matches: 2, hung_matches: 1 };
  const stats = await server.admin("GET", "/v1/stats");
  await page.route("**/v1/stats*", (route) => route.fulfill({ json: { ...stats, ...changes } }));
  await shows(page, "#trouble", "3 matches degraded · 2 matches slowed · 1 match hung");
  await shows(page, "#facts", "1,234 skipped ticks");
  assert.ok(await fitsItsWidth(page));
  await screenshot(page, "dashboard-trouble");
  changes = healthy;
  await page.locator("#trouble").waitFor({ state: "hidden" });
});

scenario("pause, kick and close act on the match, and players see the reasons", async ({ open, bots }) => {
  const [ann, bo] = [await play(open, "Ann"), await play(open, "Bo")];
  const page = await open();
  await shows(page, "#bandwidth-chart", /\d kB\/ssent/); // over WebSockets alone
  await bots("arena", 1);

  await page.click("#pause");
  await shows(page, "#match-state", "paused");
  await shows(ann, "#banner", "Paused");
  await until("a click on the map picks a pilot", async () => {
    await page.click("#map", { position: (await orangeIn(page, "#map"))[0] });
    return (await page.innerText("#entity")).includes("health");
  });
  await page.getByRole("button", { name: "Resume" }).click();
  await shows(page, "#match-state", "running");
  assert.equal((await matches())[0].state, "running");

  await page.click("#close");
  await page.click("#cancel");
  await rows(page, "players").filter({ hasText: "Bo" }).first().getByRole("button").click();
  await shows(page, "#question", "Kick Bo?");
  await confirm(page, "Be nice");
  await shows(bo, "#notice", "Be nice");
  await until("two players are left", async () => (await rows(page, "players").count()) === 2);

  await page.click("#close");
  await confirm(page, `Back soon ${hostile}`);
  await shows(ann, "#notice", `Back soon ${hostile}`);
  await shows(page, "#no-match", "is closed");
  await shows(page, "#matches", "No matches yet");
  assert.deepEqual(await matches(), []);
});

scenario("a match or a player that goes while it is shown is no error", async ({ open, bots }) => {
  await bots("arena", 2);
  const [{ id }] = await matches();
  const page = await open();
  await page.getByRole("button", { name: "Kick" }).first().click();
  const [{ id: player }] = (await server.admin("GET", `/v1/matches/${id}/players`)).players;
  await server.admin("DELETE", `/v1/matches/${id}/players/${player}`);
  await server.settle();
  await confirm(page, "");
  await shows(page, "#action-error", "That did not work");

  await page.click("#close");
  await server.admin("DELETE", `/v1/matches/${id}`);
  await shows(page, "#no-match", `Match ${id} has ended.`);
  assert.ok(await page.isHidden("#confirm"));
  await shows(await open(`${link}&match=${id}`), "#no-match", "has ended");
});

scenario("a name that is markup appears as that text, in a match of 10,000 entities", async ({ open }) => {
  await play(open, hostile, "Frontier");
  const page = await open();
  await page.evaluate(() => {
    const { fillText } = CanvasRenderingContext2D.prototype;
    window.drawnTexts = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
      window.drawnTexts.add(text);
      fillText.call(this, text, ...rest);
    };
  });
  await shows(page, "#players", hostile);
  await shows(page, "#map-legend", /drone(10,0\d\d|9,9\d\d)/);
  await shows(page, "#state", "scores: [");
  await rows(page, "entities").filter({ hasText: hostile }).click();
  await shows(page, "#entity", `name: ${hostile}`);
  await page.waitForFunction((name) => window.drawnTexts.has(name), hostile);
  await screenshot(page, "dashboard-frontier");
  await page.getByRole("button", { name: "Kick" }).click();
  await shows(page, "#question", `Kick ${hostile}?`);
  assert.equal(await page.locator("img").count(), 0);
});

scenario("without its token it shows and changes nothing", async ({ open, bots }) => {
  await bots("arena", 1);
  const [{ id }] = await matches();
  const isBlank = async (page) => !(await page.isVisible("main")) && !(await page.content()).includes(id);

  const page = await open(server.adminUrl);
  await page.locator("#sign-in").waitFor();
  assert.ok(await isBlank(page));
  assert.deepEqual(page.errors, []);
  const calls = [
    ...["stats", "matches", `matches/${id}`, `matches/${id}/entities`, `matches/${id}/map`].map((path) => [
      "GET",
      path,
    ]),
    ["POST", `matches/${id}/pause`],
    ["DELETE", `matches/${id}/players/1`],
    ["DELETE", `matches/${id}`],
  ];
  for (const [method, path] of calls) {
    assert.equal((await fetch(`${server.adminUrl}/v1/${path}`, { method })).status, 401, path);
  }
  const [{ state, players }] = await matches();
  assert.deepEqual([state, players], ["running", 1]);

  await page.goto(`${server.adminUrl}/#token=wrong`);
  await shows(page, "#sign-in-error", "refused");
  assert.ok(await isBlank(page));
  // The browser itself logs the one refusal.
  assert.match(page.errors.splice(0).join("\n"), /^[^\n]*401[^\n]*$/);
  await screenshot(page, "dashboard-sign-in");

  await page.fill("#token", ` ${server.token} `);
  await page.keyboard.press("Enter");
  await shows(page, "#match-id", id);
  await page.click("#sign-out");
  await page.locator("#sign-in").waitFor();
  assert.ok(await isBlank(page));
});

scenario("its policy allows nothing from elsewhere, and no markup from a string", async ({ open }) => {
  const policy = (await fetch(server.adminUrl)).headers.get("content-security-policy");
  assert.match(policy, /^default-src 'none'; .*frame-ancestors 'none'/);
  assert.doesNotMatch(policy, /unsafe|\*|http/);
  const page = await open();
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b>")),
    /TrustedHTML/,
  );
  await until("the browser reports it", () => page.errors.splice(0).length > 0);
});

scenario("entities and the map come in bounded pages that add up to the match", async ({ bots }) => {
  await bots("frontier", 1);
  const path = `/v1/matches/${(await matches())[0].id}`;
  const get = (rest) => server.admin("GET", path + rest);
  await server.admin("POST", `${path}/pause`);
  await server.settle();
  const { entities } = await get("");
  assert.equal(entities, 10_005); // the drones, four bases and the bot's settler

  const ids = [];
  for (let page; (page = await get(`/map?offset=${ids.length}`)).groups.length > 0;) {
    const found = page.groups.flatMap((group) => group.ids);
    assert.ok(found.length <= 2048);
    ids.push(...found);
  }
  assert.deepEqual([ids.length, new Set(ids).size], [entities, entities]);

  const [{ x, y }] = (await get("/map?offset=7000&limit=1")).groups;
  const [{ components }] = (await get(`/entities?id=${ids[7000]}`)).entities;
  assert.ok(Math.hypot(components.place.x - x.values[0], components.place.y - y.values[0]) < 1e-3);
  assert.deepEqual(x.range, [0, 1000]);
  assert.equal((await get("/entities")).entities.length, 100);
  assert.equal((await get("/entities?component=drone&offset=9990")).entities.length, 10);
  assert.deepEqual((await get("/entities?id=4000000")).entities, []);
  assert.deepEqual((await server.admin("GET", "/v1/matches?offset=1&limit=5")).matches, []);
  await assert.rejects(get("/entities?limit=101"), /limit.* from 1 to 100/);
  await assert.rejects(get("/map?offset=-1"), /offset.* must be a whole number/);
  await assert.rejects(get("/entities?component=wings"), /must name a component/);
  await assert.rejects(server.admin("GET", "/v1/matches/none/map"), /not_found/);
});
