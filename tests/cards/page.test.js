// The card game's page, as two friends use it, against a real server.
import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { buildSync } from "esbuild";
import { assertApart, assertEndingsAreInWords, shows } from "../browser/player.js";
import {
  desktop,
  newPage,
  phone,
  portsOf,
  screenshot,
  startBrowser,
  startServer,
  temporaryFolder,
  until,
} from "../browser/rig.js";

const shared = await startServer("cards");
const browser = await startBrowser();
after(() => browser.close().then(shared.stop));

const cardsIn = (page, selector) => page.$$eval(selector, (cards) => cards.map((card) => card.value));

/** A full trick lies on the table for only a moment. */
function notePlayedCards() {
  window.played = new Set();
  const note = () =>
    document.querySelectorAll(".played .card").forEach(({ value }) => window.played.add(value));
  new MutationObserver(note).observe(document, { childList: true, subtree: true });
}

/** All that a page shows of the game, but the seconds that are left. */
const tableOn = (page) =>
  page.evaluate(() => ({
    code: document.querySelector("#invite").textContent,
    status: document.querySelector("#status").textContent.replace(/\d+ s$/, ""),
    hand: Array.from(document.querySelectorAll("#hand .card"), (card) => [card.value, !card.disabled]),
    chairs: Array.from(document.querySelectorAll(".chair"), (chair) => ({
      plate: chair.querySelector(".plate").textContent,
      held: Number(chair.style.getPropertyValue("--held")),
      played: chair.querySelector(".played .card")?.value,
      active: chair.classList.contains("active"),
    })),
  }));

// The first two mostly wait for bots, so they run side by side.
describe("Hearts", { concurrency: 2 }, () => {
  test("two friends and two bots play a trick, and a reloaded or closed tab keeps its hand", async (t) => {
    const bobsBrowser = await browser.newContext(phone);
    const newTab = () => newPage(bobsBrowser);
    const pages = [await newPage(browser, desktop), await newTab()];
    t.after(() => Promise.all(pages.map((page) => page.close())));
    let [ann, bob] = pages;
    const load = (page) => page.addInitScript(notePlayedCards).then(() => page.goto(shared.url));
    for (const page of pages) await load(page);

    await ann.fill("#name", "Ann");
    await ann.click("#host");
    const invitation = await ann.locator("#invite", { hasText: "Code" }).textContent();
    await bob.fill("#name", "<i>Bob</i>");
    await bob.fill("#code", "NOSUCH00");
    await bob.click("#join");
    await bob.locator("#notice", { hasText: "code" }).waitFor();
    assert.match(bob.errors.pop(), /404/);
    await bob.fill("#code", invitation.replace("Code", ""));
    await bob.click("#join");
    await ann.getByText("<i>Bob</i>").waitFor();

    await ann.click("#start");
    for (const page of pages) await page.locator("#hand .card").nth(12).waitFor();
    const hands = await Promise.all(pages.map((page) => cardsIn(page, "#hand .card")));
    assert.equal(new Set(hands.flat()).size, 26);

    await bob.reload();
    await bob.locator("#hand .card").nth(12).waitFor();
    assert.deepEqual(await cardsIn(bob, "#hand .card"), hands[1]);

    await bob.close();
    await shows(ann, ".plate", "away");
    await load((bob = pages[1] = await newTab()));
    await bob.fill("#code", invitation.replace("Code", ""));
    await bob.fill("#name", "Eve");
    await bob.click("#join");
    await shows(bob, "#notice", "come back with the same name");
    assert.match(bob.errors.pop(), /403/);
    await bob.fill("#name", "<i>Bob</i>");
    await bob.click("#join");
    await bob.locator("#hand .card").nth(12).waitFor();
    assert.deepEqual(await cardsIn(bob, "#hand .card"), hands[1]);

    const waiting = new Set(pages);
    while (waiting.size > 0) {
      const page = await until("it is a player's turn", async () => {
        for (const page of waiting) if (await page.locator("#hand :enabled").count()) return page;
      });
      waiting.delete(page);
      if (waiting.size === 0) await Promise.all([screenshot(ann, "desktop"), screenshot(bob, "phone")]);
      const [card] = await cardsIn(page, "#hand :enabled");
      await page.dblclick(`#hand [value="${card}"]`, { position: { x: 8, y: 20 } });
      for (const viewer of pages) await viewer.waitForFunction((value) => window.played.has(value), card);
      assert.equal(await page.textContent("#notice"), "");
    }

    await bob.click("#leave");
    await bob.waitForSelector("#menu");
    await ann.locator(".plate", { hasText: "Birch (bot)" }).waitFor();
    for (const page of pages) assert.deepEqual(page.errors, []);
  });

  test("a table survives kill -9 in mid-trick unchanged, and play goes on", async (t) => {
    const state = ["--state", temporaryFolder()];
    let server = await startServer("cards", state);
    const pages = [await newPage(browser), await newPage(browser)];
    t.after(() => Promise.all(pages.map((page) => page.close())).then(server.stop));
    const [ann, bob] = pages;
    for (const page of pages) await page.goto(server.url);
    await ann.fill("#name", "Ann");
    await ann.click("#host");
    await bob.fill("#name", "Bob");
    await bob.fill(
      "#code",
      (await ann.locator("#invite", { hasText: "Code" }).textContent()).replace("Code", ""),
    );
    await bob.click("#join");
    await ann.getByText("Bob").waitFor();
    await ann.click("#start");

    /** Plays the players' cards until it is the turn of one of them, and all see a table that is `enough`. */
    async function playUntil(enough) {
      for (;;) {
        const { tables, turn } = await until("both see that it is a player's turn", async () => {
          const tables = await Promise.all(pages.map(tableOn));
          const turn = tables.findIndex(({ hand }) => hand.some(([, playable]) => playable));
          const [one, other] = tables.map(({ chairs }) =>
            chairs
              .map((chair) => JSON.stringify(chair))
              .sort()
              .join(),
          );
          const allHere = !/Reconnecting|away/.test(JSON.stringify(tables));
          return turn >= 0 && allHere && one === other && { tables, turn };
        });
        if (enough(tables[turn])) return tables;
        const [card] = tables[turn].hand.find(([, playable]) => playable);
        await pages[turn].click(`#hand [value="${card}"]`, { position: { x: 8, y: 20 } });
        await pages[turn].locator(`#hand [value="${card}"]`).waitFor({ state: "detached" });
      }
    }
    const before = await playUntil(
      ({ hand, chairs }) => hand.length === 12 && chairs.some(({ played }) => played),
    );

    server.child.kill("SIGKILL");
    await server.exited;
    for (const page of pages) await page.getByText("Reconnecting").waitFor();
    server = await startServer("cards", [...state, ...portsOf(server)]);
    assert.deepEqual(await playUntil(() => true), before);
    // Now nothing on the pages is left from the first process.
    for (const page of pages) await page.reload().then(() => page.locator("#hand .card").first().waitFor());
    assert.deepEqual(await playUntil(() => true), before);

    // Only the dealer's own memory has the bots' hands, and what may follow.
    const later = await playUntil(({ hand }) => hand.length === 11);
    for (const [index, { hand }] of later.entries())
      assert.ok(hand.every(([card]) => before[index].hand.some(([held]) => held === card)));
    for (const page of pages)
      assert.deepEqual(
        page.errors.filter((error) => !/ERR_CONNECTION|503|WebSocket/.test(error)),
        [],
      );
  });

  test("a kick, a crash, a drain and a server that is down are told in a player's words", (t) =>
    assertEndingsAreInWords(t, browser, "cards", {
      join: (page) => page.fill("#name", "Ann").then(() => page.click("#join")),
      playing: "#table",
      notice: "#notice",
    }));

  test("a full trick fits any screen, no plate is blank, and a result names who won", async (t) => {
    // A game takes minutes, so the view is given its states. game_test.cpp has the server's half.
    const view = `${process.env.MATCHWOOD_TEST_SOURCE}/examples/cards/web/view.ts`;
    const [script] = buildSync({
      entryPoints: [view],
      bundle: true,
      write: false,
      globalName: "view",
    }).outputFiles;
    const page = await newPage(browser);
    t.after(() => page.close());
    await page.route("**/main.js", (route) => route.fulfill({ contentType: "text/javascript", body: "" }));
    await page.emulateMedia({ reducedMotion: "reduce" });
    await page.goto(shared.url);
    await page.addScriptTag({ content: script.text });

    const chairs = ["Ann", "   ", "\u3164\u200b", "W".repeat(16)].map((name, number) => ({
      ...{ name, number, sitter: "here" },
      ...{ held: 13, points: 13, score: 40 },
    }));
    const show = (table) =>
      page.evaluate(
        ([table, chairs]) => {
          const hand = { cards: [...Array(13).keys()], playable: [] };
          const each = (...names) => chairs.map((chair) => [{}, chair, hand]).slice(0, names[1] ? 1 : 4);
          const replica = { each, state: new Map([["table", table]]) };
          window.view.draw({ state: "playing", session: { code: "ABCD1234" }, replica });
        },
        [{ turn: 0, leader: 0, trick: [], ...table }, chairs],
      );
    async function assertFits() {
      for (const [width, height] of [
        [1280, 800],
        [390, 844],
        [360, 640],
        [844, 390],
        [844, 340],
        [667, 320],
        [1024, 530],
      ]) {
        await page.setViewportSize({ width, height });
        await assertApart(page, "header > *, .plate, .backs, .played, #status, #start, #hand");
      }
    }
    await show({ phase: "playing", trick: [20, 21, 22, 23] });
    assert.deepEqual((await page.locator(".plate b").allTextContents()).slice(0, 3), [
      "Ann",
      "Guest",
      "Guest",
    ]);
    await assertFits();

    const winners = [{ ...chairs[3], name: "Di", score: 7 }];
    for (const chair of chairs)
      Object.assign(chair, { held: 0, sitter: chair.number === 3 ? "bot" : "here" });
    await show({ phase: "over", winners });
    assert.equal(await page.textContent("#status"), "Di won, with 7.");
    await assertFits();
  });
});
