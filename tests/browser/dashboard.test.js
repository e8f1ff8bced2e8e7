// The dashboard, as an operator uses it, against a real server.
import assert from "node:assert/strict";
import {
  alterAnswers,
  fitsItsWidth,
  laptop,
  pixelsOf,
  rows,
  sharedServer,
  shows,
  wasDrawn,
} from "./dashboard_rig.js";
import { phone, screenshot, until } from "./rig.js";

const { server, link, matches, scenario } = await sharedServer();
const hostile = "<img src=x onerror=alert(1)>";

async function confirm(page, reason) {
  await page.fill("#reason", reason);
  await page.click("#confirmed");
}

const kickButton = (page, label) => rows(page, "players").filter({ hasText: label }).getByText("Kick");

scenario("charts, tables and the map fill, at desktop and phone width", async ({ open, bots }) => {
  await bots("arena", 18);
  const [page, small] = await Promise.all([open(), open(link, phone)]);
  await until("16 players are listed", async () => (await rows(page, "players").count()) === 16);
  assert.ok(!page.url().includes(server.token));
  await until("both matches are listed", async () => (await rows(page, "matches").count()) === 2);
  await shows(page, "#map-legend", "drone48");
  const drawn = JSON.stringify(await pixelsOf(page, "#map"));
  await until("the map moves", async () => JSON.stringify(await pixelsOf(page, "#map")) !== drawn);

  await page.selectOption("#component", "pickup");
  await shows(page, "#entity-pages", "1–10 of 32");
  await page.click("#entity-pages [aria-label='Next page']");
  await shows(page, "#entity-pages", "11–20 of 32");
  await page.selectOption("#component", "pilot");
  await rows(page, "entities").filter({ hasText: "pilot(" }).first().click();
  await shows(page, "#entity", /health: \d+/);

  await shows(page, "#player-chart", "18playing");
  await shows(page, "#tick-chart", /\d (µs|ms)median/);
  await shows(page, "#bandwidth-chart", /\d kB\/ssent/);
  for (const chart of ["tick", "player", "bandwidth"])
    await until(
      `the ${chart} chart has a line`,
      async () => (await pixelsOf(page, `#${chart}-chart canvas`)).length > 10,
    );
  await shows(small, "#map-legend", "drone48");
  await shows(small, "#bytes", "kB/s");
  assert.ok(await fitsItsWidth(small));
  await screenshot(small, "dashboard-phone");
  await screenshot(page, "dashboard");

  const [, second] = await matches();
  await rows(page, "matches").nth(1).click();
  await shows(page, "#match-id", second.id);
  await page.reload();
  await shows(page, "#match-id", second.id);
  await until("its two players are listed", async () => (await rows(page, "players").count()) === 2);
});

scenario(
  "skipped ticks, matches in trouble and a stuck loop show at the top, while they last",
  async ({ open }) => {
    const stats = await server.admin("GET", "/v1/stats");
    let changes = {
      skipped_ticks: 1234,
      degraded_matches: 3,
      slowed_matches: 2,
      hung_matches: 1,
      stuck: true,
    };
    const page = await open(link, phone, (page) =>
      page.route("**/v1/stats*", (route) => route.fulfill({ json: { ...stats, ...changes } })),
    );
    await shows(page, "#trouble", "3 matches degraded · 2 matches slowed · 1 match hung");
    await shows(page, "#facts", "1,234 skipped ticks");
    await shows(page, "#status", "The tick loop is stuck");
    await shows(page, "#player-chart", "–playing");
    assert.ok(await fitsItsWidth(page));
    changes = { degraded_matches: 0, slowed_matches: 0, hung_matches: 0, stuck: false };
    await page.locator("#trouble").waitFor({ state: "hidden" });
    await shows(page, "#status", "live");
  },
);

scenario(
  "pause, kick and close act on the match once, and players get the reasons",
  async ({ open, join }) => {
    const [ann, bo] = [await join("Ann"), await join("Bo")];
    const page = await open();
    const changes = [];
    page.on(
      "request",
      (request) => request.method() === "GET" || changes.push(request.url().split("/").at(-1)),
    );

    // The second click of a slow double click comes when the button already says "Resume".
    await page.click("#pause");
    await shows(page, "#pause[aria-disabled=false]", "Resume");
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await shows(page, "#match-state", "paused");
    await page.$eval("#pause", (button) => [button.click(), button.click()]);
    await shows(page, "#match-state", "running");
    assert.equal((await matches())[0].state, "running");
    assert.deepEqual(changes, ["pause", "resume"]);

    await page.click("#close");
    await page.click("#cancel");
    await kickButton(page, "Bo").click();
    await shows(page, "#question", "Kick #2 Bo?");
    await confirm(page, "Be nice");
    assert.equal((await bo.ended).message, "Be nice");
    await until("one player is left", async () => (await rows(page, "players").count()) === 1);

    await page.click("#close");
    await confirm(page, `Back soon ${hostile}`);
    assert.equal((await ann.ended).message, `Back soon ${hostile}`);
    await shows(page, "#no-match", "is closed");
    await shows(page, "#matches", "No matches yet");
    assert.deepEqual(await matches(), []);
  },
);

scenario("a match or a player that goes while it is shown is no error", async ({ open, join }) => {
  await join("Ann");
  await join("Bo");
  const [{ id }] = await matches();
  const page = await open(`${link}&match=${id}&as=1`);
  await shows(page, "#map-reasons", "has all of them");
  await kickButton(page, "Ann").click();
  await server.admin("DELETE", `/v1/matches/${id}/players/1`);
  await shows(page, "#viewer-note", "#1 Ann has no view now");
  await confirm(page, "");
  await shows(page, "#outcome", "Could not kick #1 Ann");

  await page.click("#close");
  await server.admin("DELETE", `/v1/matches/${id}`);
  await shows(page, "#no-match", `Match ${id} has ended.`);
  assert.ok(await page.isHidden("#confirm"));
  await page.goto(`${server.adminUrl}/#match=${id}-0`);
  await shows(page, "#no-match", `This server has no match ${id}-0 now.`);
});

scenario("a ping is the network's round trip, over UDP and WebSocket", async ({ open, join, bots }) => {
  await join("Near");
  await bots("arena", 1);
  await bots("arena", 1, "--rtt", "200ms");
  const page = await open();
  // A busy machine only ever adds to a ping, so each must come down to its bound at some time.
  const bounds = [/(<1|\b[1-9]) ms/, /(<1|\b[1-9]) ms/, /\b20\d ms/];
  await Promise.all(
    bounds.map((ping, at) => rows(page, "players").nth(at).locator("td", { hasText: ping }).waitFor()),
  );
});

scenario("two players of one name are told apart, and lead to their entities", async ({ open, join }) => {
  const sams = [await join("Sam"), await join("Sam")];
  const page = await open();
  for (const [at, { client }] of sams.entries()) {
    const own = [...client.replica.entities.values()].find(({ owner }) => owner === at + 1);
    await page
      .locator("#players")
      .getByText(`#${at + 1} Sam`)
      .click();
    await shows(page, "#net-id", new RegExp(`client id ${own.id}$`));
    await shows(page, "#entity", `player: ${at + 1}`);
    await shows(page, "#owner", `Owned by #${at + 1} Sam`);
    await until("only its own are listed", async () => {
      const owners = (await rows(page, "entities").allInnerTexts()).map(
        (row) => /owner\(player: (\d+)/.exec(row)?.[1],
      );
      return [...new Set(owners)].join() === `${at + 1}`;
    });
    await wasDrawn(page, `#${at + 1} Sam`);
    await kickButton(page, `#${at + 1} Sam`).click();
    await shows(page, "#question", `Kick #${at + 1} Sam?`);
    await shows(page, "#question-detail", /at 127\.0\.0\.1/);
    await page.click("#cancel");
  }
});

scenario(
  "a name that is markup appears as that text, in a match of 10,000 entities",
  async ({ open, join }) => {
    await join(hostile, "frontier");
    const page = await open();
    await shows(page, "#map-legend", /drone(10,0\d\d|9,9\d\d)/);
    await shows(page, "#state", "scores: [");
    await page.fill("#find-player", hostile);
    await rows(page, "found-players").filter({ hasText: hostile }).click();
    await shows(page, "#entity", `name: ${hostile}`);
    await wasDrawn(page, hostile);
    await page.selectOption("#viewer", { label: `#1 ${hostile}` });
    await shows(page, "#sight", `#1 ${hostile} sees it`);
    await kickButton(page, hostile).click();
    await shows(page, "#question", `Kick #1 ${hostile}?`);
    assert.equal(await page.locator("img").count(), 0);
  },
);

scenario("a bot is listed by its name, and can be neither kicked nor viewed as", async ({ open, join }) => {
  await join("Ann");
  const bot_players = [{ id: 2_000_000_001, name: "Rover", team: 2, entity: null }];
  const page = await open(link, laptop, (page) =>
    alterAnswers(page, /\/matches\/\w+\?/, (match) => Object.assign(match, { bot_players })),
  );
  await shows(page, "#players tr", /^Roverbot2–+$/);
  assert.deepEqual(await page.locator("#viewer option").allTextContents(), ["The server", "#1 Ann"]);
  await page.getByText("Rover").click();
  await shows(page, "#entity-note", "#2000000001 Rover has no entity");
});

scenario("a long value is folded, and says how much of it the server left out", async ({ open, join }) => {
  await join("Ann");
  const cells = [1, 1, 1, 1, ...Array(1000).fill(7), ...Array(200).keys()];
  const cut = [{ path: "land.cells", shown: 1204, size: 65_536, unit: "items" }];
  const page = await open(link, laptop, (page) =>
    alterAnswers(page, "**/entities?*", (answer) =>
      Object.assign(answer, { state: { land: { cells } }, cut }),
    ),
  );
  await shows(page, "#state", /cells: \[1, 1, 1, 1, 7 × 1,000, 0, 1, [^\]]*…More/);
  await shows(page, "#state", "Cut short: 1,204 of 65,536 items are shown");
  await page.getByText("More").click();
  await shows(page, "#state", "198, 199]Less");
});

scenario("without its token it shows and changes nothing", async ({ open, join }) => {
  await join("Ann");
  const [{ id }] = await matches();
  const isBlank = async (page) => !(await page.isVisible("main")) && !(await page.content()).includes(id);

  const page = await open(server.adminUrl);
  await page.locator("#sign-in").waitFor();
  assert.ok(await isBlank(page));
  assert.deepEqual(page.errors, []);
  const calls = [
    ...[
      "stats",
      "matches",
      `matches/${id}`,
      `matches/${id}/entities`,
      `matches/${id}/map`,
      `matches/${id}/profile`,
      "players",
      "recordings",
    ].map((path) => ["GET", path]),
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

scenario("entities and the map come in bounded pages that add up to the match", async ({ join }) => {
  await join("Ann", "frontier");
  const path = `/v1/matches/${(await matches())[0].id}`;
  const get = (rest) => server.admin("GET", path + rest);
  await server.admin("POST", `${path}/pause`);
  await server.settle();
  const { entities } = await get("");
  assert.equal(entities, 10_005); // the drones, four bases and Ann's settler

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
