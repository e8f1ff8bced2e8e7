// The real outpost program: its page in a browser, and its world and items across a restart.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { assertApart, assertEndingsAreInWords, drawRarely, fingersOn, sideways } from "../browser/player.js";
import {
  launch,
  newPage,
  phone,
  program,
  screenshot,
  startBrowser,
  startServer,
  temporaryFolder,
  until,
} from "../browser/rig.js";

const browser = await startBrowser();
after(() => browser.close());

const ownState = (page, component) =>
  page.evaluate((name) => [...window.client.replica.each("backpack")][0][0].get(name), component);

test("a guest digs, stores the stone, writes a plan and drives the truck", async (t) => {
  const server = await startServer("outpost");
  const page = await newPage(browser);
  t.after(() => page.close().then(server.stop));
  await drawRarely(page);
  await page.goto(server.url);
  await page.fill("#name", "Ann");
  await page.click("#join");
  await page.waitForSelector("#backpack button");

  await page.mouse.move(640, 385);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  await page.keyboard.press("KeyQ");
  await page.keyboard.press("KeyF");
  await page.waitForSelector("#chest button");
  await page.click("#backpack .stone");
  await page.waitForSelector("#chest .stone");
  await page.fill("#text", "я".repeat(41));
  assert.match(await page.$eval("#text", (field) => field.validationMessage), /too long/);
  await page.fill("#text", "<i>Hold</i> the camp");
  await page.click("#propose");
  await page.locator("#plan", { hasText: "<i>Hold</i> the camp" }).waitFor();

  // Back and forth, since a slow machine may walk past the truck.
  await until("Ann has the wheel", async () => {
    const east = (await ownState(page, "body")).at.x - 94;
    await page.keyboard.press(Math.abs(east) < 3 ? "Digit1" : east > 0 ? "KeyA" : "KeyD", { delay: 200 });
    return (await ownState(page, "walker")).seat === 1;
  });
  await screenshot(page, "outpost");
  await page.keyboard.down("KeyW");
  await until("the truck has carried her off", async () => (await ownState(page, "body")).at.z > 134);
  assert.deepEqual(page.errors, []);
});

test("on a phone a guest fires, digs, opens a chest and walks, and nothing covers a control", async (t) => {
  const server = await startServer("outpost");
  const page = await newPage(browser, sideways);
  t.after(() => page.close().then(server.stop));
  await drawRarely(page);
  await page.goto(server.url);
  await page.tap("#join");
  await page.waitForSelector("#stick");

  await page.touchscreen.tap(422, 210);
  await until("a shot is fired", async () => (await ownState(page, "survivor")).shots > 0);
  await page.tap("#pad :text('Dig')");
  await page.tap("#pad :text('Chest')");
  await page.waitForSelector("#chest button");
  await page.tap("#backpack .stone");
  await page.waitForSelector("#chest .stone");
  for (const { viewport } of [sideways, phone]) {
    await page.setViewportSize(viewport);
    await assertApart(page, "#status, #items, #stick, #pad");
  }

  const { x, y, width, height } = await page.locator("#stick").boundingBox();
  const from = (await ownState(page, "body")).at;
  await (await fingersOn(page)).down(1, x + width / 2, y + height - 5);
  await until("she has walked south", async () => (await ownState(page, "body")).at.z < from.z - 1);
  assert.deepEqual(page.errors, []);
});

test("a kick, a crash, a drain and a server that is down are told in a player's words", (t) =>
  assertEndingsAreInWords(t, browser, "outpost", {
    join: (page) => page.click("#join"),
    playing: "#status",
    notice: "#ending",
  }));

test("the server makes its world once, keeps items beside it, and refuses a world that cannot be", async () => {
  const state = temporaryFolder();
  const homes = [];
  for (let start = 0; start < 2; ++start) {
    const server = await startServer("outpost", ["--state", state]);
    const joined = await fetch(`${server.url}/v1/join`, { method: "POST", body: '{"match": "outpost"}' });
    const { id, key } = await server.admin("GET", `/v1/matches/${(await joined.json()).match_id}`);
    homes.push(`${key} ${id}`);
    await server.stop();
  }
  assert.match(homes[0], /^home /);
  assert.equal(homes[1], homes[0]);
  assert.ok(existsSync(join(state, "game", "items.db")));

  for (const world of ["outpost", "outpost:", "castle:home"]) {
    const refused = launch(program("outpost"), ["--worlds", world, "--state", "off"]);
    assert.equal(await refused.exited, 2);
    assert.match(refused.output(), /must be TYPE:KEY/);
  }
});
