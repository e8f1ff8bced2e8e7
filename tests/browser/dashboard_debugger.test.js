// The dashboard as a network debugger: the map, a player's view, costs, finding things, and recordings.
import assert from "node:assert/strict";
import {
  alterAnswers,
  fitsItsWidth,
  isInView,
  laptop,
  pixelsOf,
  rows,
  sharedServer,
  shows,
} from "./dashboard_rig.js";
import { phone, screenshot, temporaryFolder, until } from "./rig.js";

const { server, link, matches, scenario } = await sharedServer(["--record", temporaryFolder()]);

const showsTick = (page, tick) => shows(page, "#match-facts", `tick ${Number(tick).toLocaleString("en")} ·`);

async function findEntity(page, id, by = "id") {
  if (await page.isVisible("#find-by")) await page.selectOption("#find-by", by);
  await page.fill("#find-entity", String(id));
  await page.keyboard.press("Enter");
}

/** The part of the field that the map says it shows. */
async function shownArea(page) {
  const [left, right, top, bottom] = (await page.textContent("#map-note")).match(/[\d.]+/g).map(Number);
  return { left, top, width: right - left, x: (left + right) / 2, y: (top + bottom) / 2 };
}

/** Where a place is on the map of a whole frontier. */
async function spotOf(page, { x, y }) {
  const { width, height } = await page.locator("#map").boundingBox();
  const scale = (Math.min(width, height) - 20) / 1000;
  return { x: width / 2 + (x - 500) * scale, y: height / 2 + (y - 500) * scale };
}

/** A frontier that stands still, with Ann in team 1. */
async function pausedFrontier(join) {
  const { client } = await join("Ann", "frontier");
  const path = `/v1/matches/${(await matches())[0].id}`;
  await server.admin("POST", `${path}/pause`);
  await server.settle();
  const list = async (query) => (await server.admin("GET", `${path}/entities?${query}`)).entities;
  return { client, bases: await list("component=base"), settler: (await list("component=settler"))[0], list };
}

scenario(
  "a click among drones picks the base, in view, and the map zooms and pans",
  async ({ open, join }) => {
    const { bases, settler } = await pausedFrontier(join);
    const [page, small] = await Promise.all([open(), open(link, phone)]);
    await shows(page, "#map-legend", "base4");
    const large = [...bases, settler].map(({ components }) => components.place);
    const isAlone = ({ components: { place } }) =>
      large.every((other) => other === place || Math.hypot(other.x - place.x, other.y - place.y) > 40);
    const base = bases.find(isAlone);
    const at = await spotOf(page, base.components.place);
    await page.click("#map", { position: { x: at.x + 3, y: at.y - 3 } });
    await shows(page, "#entity-title", new RegExp(`Entity ${base.id}$`));
    assert.ok((await isInView(page, "#entity")) && (await isInView(page, "#map")));

    await shows(small, "#map-legend", "base4");
    await small.tap("#map", { position: await spotOf(small, base.components.place) });
    await shows(small, "#entity-title", new RegExp(`Entity ${base.id}$`));
    assert.ok(await isInView(small, "#entity"));

    // What is under the wheel stays there.
    await page.hover("#map", { position: at });
    for (let turns = 0; turns < 3; turns++) await page.mouse.wheel(0, -240);
    await until("it is eight times as close", async () => (await shownArea(page)).width < 200);
    const blue = await page
      .locator("#map-legend button", { hasText: "base" })
      .evaluate((key) => key.style.getPropertyValue("--colour"));
    const near = ({ x, y }) => Math.hypot(x - at.x, y - at.y) < 12;
    assert.ok((await pixelsOf(page, "#map", blue)).some(near));

    await page.click("#zoom-all");
    assert.equal((await shownArea(page)).width, 1000);
    await findEntity(page, 4_000_000);
    await shows(page, "#entity-note", "No entity has the id 4000000");
    await page.click("#zoom-in");
    await page.press("#map", "+");
    const middle = await shownArea(page);
    assert.ok(middle.width < 400 && Math.abs(middle.x - 500) < 2 && Math.abs(middle.y - 500) < 2);
    await page.press("#map", "ArrowRight");
    const right = await shownArea(page);
    assert.ok(right.x > middle.x + 20 && right.y === middle.y);
    const box = await page.locator("#map").boundingBox();
    await page.mouse.move(box.x + 200, box.y + 100);
    await page.mouse.down();
    await page.mouse.move(box.x + 200, box.y + 200, { steps: 2 });
    await page.mouse.up();
    assert.ok((await shownArea(page)).y < right.y - 40);
    assert.ok(await page.isHidden("#entity-body"), "a drag picks nothing");

    // An entity that is looked up comes into the picture.
    for (let steps = 0; steps < 4; steps++) await page.press("#map", "+");
    await findEntity(page, base.id);
    await until("the base is drawn", async () => (await pixelsOf(page, "#map", blue)).length > 20);

    await small.locator("#map").scrollIntoViewIfNeeded();
    const { x, y, width } = await small.locator("#map").boundingBox();
    const touch = await small.context().newCDPSession(small);
    const fingers = (apart) =>
      [-1, 1].map((side) => ({ id: side + 1, x: x + width / 2 + side * apart, y: y + width / 2 }));
    await touch.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: fingers(25) });
    for (const apart of [50, 75, 100])
      await touch.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: fingers(apart) });
    await touch.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    await until(
      "the pinch makes it four times as close",
      async () => Math.abs((await shownArea(small)).width - 265) < 15,
    );
  },
);

scenario("as a player, each entity says why it is or is not there", async ({ open, join }) => {
  const { client, bases, settler, list } = await pausedFrontier(join);
  const page = await open();
  await rows(page, "players").getByText("View").click();
  await shows(page, "#map-legend", /Entities in view.*base1 of 4/);
  await shows(page, "#map-reasons", /3 for others · 9,\d{3} too far/);
  await page.selectOption("#seen", "true");
  await until("the list has what the client has", async () =>
    (await page.textContent("#entity-pages")).includes(`of ${client.replica.entities.size}‹`),
  );
  await shows(page, "#entities tr", /its own\s*current/);

  await findEntity(
    page,
    bases.find(({ components }) => components.base.team !== settler.components.settler.team).id,
  );
  await shows(page, "#sight", /#1 Ann does not see it.*only for its team/s);
  await findEntity(page, (await list("component=drone&player=1&seen=false"))[0].id);
  await shows(page, "#sight", /too far.*outside the radius of 80/s);

  const drone = [...client.replica.entities.values()].find((entity) => entity.get("drone"));
  await findEntity(page, drone.id, "net_id");
  await shows(page, "#sight", "#1 Ann sees it");
  await shows(page, "#entity-ids", new RegExp(`client id ${drone.id}\\s+copy is current`));
  const [x, y] = /x: ([\d.]+), y: ([\d.]+)/.exec(await page.innerText("#entity")).slice(1);
  assert.ok(Math.hypot(x - drone.get("place").x, y - drone.get("place").y) < 0.01);
  await screenshot(page, "dashboard-viewer");

  // The address has all this, and on a phone it fits.
  await until("the address names the entity", () => /as=1&entity=\d+/.test(page.url()));
  const small = await open(`${link}&${new URL(page.url()).hash.slice(1)}`, phone);
  await shows(small, "#sight", "#1 Ann sees it");
  assert.ok(await fitsItsWidth(small));
});

scenario(
  "a hidden parent is a link, and what is withheld or waits for the budget is marked",
  async ({ open, join }) => {
    await join("Ann");
    const [{ id }] = await matches();
    const { entities } = await server.admin("GET", `/v1/matches/${id}/entities?component=pickup`);
    const [child, parent] = entities.map((entity) => entity.id);
    // The arena has none of these, so the answers are given them.
    const sights = {
      [child]: { seen: false, reason: "parent", parent, text: "Its parent is hidden." },
      [parent]: {
        seen: true,
        reason: "near",
        delivery: "budget",
        has_copy: true,
        age_ticks: 30,
        age_ms: 500,
        withheld: ["position"],
        text: "It waits.",
      },
    };
    const page = await open(`${link}&match=${id}&as=1&entity=${child}`, laptop, async (page) => {
      await alterAnswers(
        page,
        /entities\?id=.*player=1/,
        ({ entities: [entity] }) => (entity.sight = sights[entity.id]),
      );
      await alterAnswers(page, /map\?player=1/, ({ groups }) => groups[0].reasons.fill("budget", 0, 1));
    });
    await page.click("#sight-parent");
    await shows(page, "#entity-title", new RegExp(`Entity ${parent}$`));
    await shows(page, "#sight-reason", "over budget");
    await shows(page, "#copy-age", "copy is 500 ms old (30 ticks)");
    await shows(page, "#entity tr", /position.*not sent/);
    await shows(page, "#map-reasons", "1 over budget");
  },
);

scenario(
  "bytes are shown by field, message and player, and time by stage and system",
  async ({ open, join }) => {
    const { client } = await join("Ann", "frontier");
    await join("Bo", "frontier");
    const page = await open();
    await shows(page, "#bytes", /place[\d.]+ k?B\/s[\d.]+%[xy][\d.]+ k?B\/s/);
    const stages = ["receive", "simulate", "steer drones", "capture", "views", "rules", "encode", "send"];
    await shows(page, "#times", new RegExp(stages.map((stage) => `${stage}[\\d.]+ (µs|ms)`).join(".*")));
    // Again and again, since one could fall between two measurements.
    const talking = setInterval(() => client.send("say", { text: "hello", team_only: false }), 1100).unref();
    await page.locator("#byte-tabs").getByText("Messages").click();
    await shows(page, "#bytes", /chat[\d.]+ B\/s/);
    await shows(page, "#bytes", /say––[\d.]+ B\/s/);
    clearInterval(talking);
    await page.locator("#byte-tabs").getByText("Players").click();
    await shows(page, "#bytes", /#2 Bo[\d.]+ k?B\/s/);
    await page.selectOption("#viewer", "2");
    await shows(page, "#byte-title", "Bytes of #2 Bo");
  },
);

scenario("rates are the means of the span that is chosen", async ({ open, join }) => {
  await join("Ann");
  const flow = (bytes) => ({ count: 1, bytes });
  const profiles = [[3000, 600], [1000], [2000]].map(([x, chat]) => ({
    seconds: 1,
    sent: { total: 10_000, components: x + 500, pages: 0, messages: chat ?? 0, other: 0 },
    received: { total: 999, inputs: 999, messages: 0, other: 0 },
    components: [{ name: "door", bytes: x + 500, fields: [{ name: "angle", bytes: x }] }],
    messages: chat ? [{ name: "chat", sent: flow(chat), received: flow(0) }] : [],
    players: [],
    stages: [
      { name: "simulate", ms: 3 },
      { name: "rules", ms: x / 1000 },
    ],
    systems: chat ? [{ name: "rare", ms: 1.5 }] : [],
    rules: [{ id: 1, where: "doors.cpp:41", calls: 4800, ms: x / 1000 }],
  }));
  const page = await open(link, laptop, (page) =>
    page.route("**/profile?*", (route) => profiles.length > 0 && route.fulfill({ json: profiles.shift() })),
  );
  await shows(page, "#span-note", "mean of 3 s");
  await shows(page, "#bytes", /door2.5 kB\/s25%angle2 kB\/s20%\(which.*\)500 B\/s5%/);
  await shows(page, "#times", /simulate3 msrare1.5 msrules2 msdoors.cpp:412 ms4,800 calls\/s/);
  await shows(page, "#tick-total", "5 ms in all");
  await page.locator("#byte-tabs").getByText("Messages").click();
  await shows(page, "#bytes", "chat200 B/s");
  await page.selectOption("#span", "1");
  await shows(page, "#bytes", "No message was sent");
});

scenario("a player is found in any match, by a part of its name", async ({ open, join }) => {
  await join("Samira");
  await join("Kim", "arena", { private: true });
  await join("Old Sam", "arena", { private: true });
  const page = await open(link, phone);
  await page.fill("#find-player", "sAm");
  await until("both are listed", async () => (await rows(page, "found-players").count()) === 2);
  assert.ok(await fitsItsWidth(page));
  await page.fill("#find-player", "100% &nobody#");
  await shows(page, "#found-note", "No player has that name");
  await page.fill("#find-player", "old s");
  await page.keyboard.press("Enter");
  await shows(page, "#match-id", (await matches())[2].id);
  await shows(page, "#players .chosen", "Old Sam");
  await shows(page, "#entity", "health");
});

scenario(
  "a recording opens, steps, seeks and plays, and shows each tick as it was",
  async ({ open, join }) => {
    const { client } = await join("Ann");
    const [{ id }] = await matches();
    const reach = (ticks) => until("the match goes on", async () => (await matches())[0].tick >= ticks);
    client.setInput({ heading: 1, stop: false });
    await reach(20);
    const ask = () => server.admin("GET", `/v1/matches/${id}/entities?component=drone&limit=1`);
    const {
      tick,
      entities: [drone],
    } = await ask();
    await reach(tick + 5);
    await join("Bo");
    await reach(tick + 40);
    await server.closeMatches();

    const page = await open();
    await page.click("#shelf summary");
    await page.fill("#find-recording", id);
    await rows(page, "recordings").filter({ hasText: id }).click();
    await shows(page, "#events", "#1 join Ann");
    await shows(page, "#marks", "close");
    assert.deepEqual([await page.textContent("#mark-note"), await page.textContent("#event-note")], ["", ""]);

    await page.fill("#tick", String(tick));
    await page.keyboard.press("Enter");
    await findEntity(page, drone.id);
    const { x, y } = drone.components.position;
    const place = `x: ${Number(x.toPrecision(7))}, y: ${Number(y.toPrecision(7))}`;
    await shows(page, "#entity", place);
    await shows(page, "#players", /#1 Ann.*heading/);
    await page.click("#step");
    await showsTick(page, tick + 1);
    assert.ok(!(await page.innerText("#entity")).includes(place));
    await page.click("#step-back");
    await shows(page, "#entity", place);

    await rows(page, "marks").filter({ hasText: "join Bo" }).click();
    await shows(page, "#events", "#2 join Bo");
    await page.selectOption("#viewer", "2");
    await shows(page, "#sight", "#2 Bo sees it");
    await screenshot(page, "dashboard-recording");
    await page.press("#seek", "Home");
    await shows(page, "#viewer-note", "#2 Bo has no view now");
    await shows(page, "#players", "Nobody is here at this tick");

    await page.selectOption("#speed", "4");
    await page.click("#play");
    const last = await page.getAttribute("#seek", "max");
    await showsTick(page, last);
    await shows(page, "#play", "Play");
    await until("the address names the tick", () =>
      page.url().includes(`tick=${last}&as=2&entity=${drone.id}`),
    );
    const small = await open(`${link}&${new URL(page.url()).hash.slice(1)}`, phone);
    await showsTick(small, last);
    assert.ok(await fitsItsWidth(small));

    // A tick that cannot be replayed says why, is not asked for again, and leaves the earlier ones open.
    let asked = 0;
    const json = { error: "replay_failed", message: "It crashed:\n  in <steer>" };
    await page.route("**/ticks/9?*", (route) => (asked++, route.fulfill({ json })));
    await alterAnswers(page, "**/ticks/8?*", (answer) =>
      Object.assign(answer, { differs: { tick: 3, in: ["position"] }, events: [], total_events: 1200 }),
    );
    await page.fill("#tick", "9");
    await page.keyboard.press("Enter");
    await shows(page, "#replay-error", "in <steer>");
    await shows(page, "#match-trouble", "Tick 9 cannot be shown");
    await page.click("#step-back");
    await shows(page, "#event-note", "the first 0 of 1,200");
    await page.getByText("departs from the recording at tick 3, in position").click();
    await showsTick(page, 3);
    assert.deepEqual([asked, await page.textContent("#replay-error")], [1, ""]);

    await page.goto(`${server.adminUrl}/#recording=none.mwrec`);
    await shows(page, "#no-match", "none.mwrec cannot be opened");
  },
);
