// The card game's page, as two friends use it, against a real server.
import assert from "node:assert/strict";
import { test } from "node:test";
import { desktop, newPage, phone, screenshot, startBrowser, startServer, until } from "../browser/rig.js";

const cardsIn = (page, selector) => page.$$eval(selector, (cards) => cards.map((card) => card.value));

/** A full trick lies on the table for only a moment. */
function notePlayedCards() {
  window.played = new Set();
  const note = () =>
    document.querySelectorAll(".played .card").forEach(({ value }) => window.played.add(value));
  new MutationObserver(note).observe(document, { childList: true, subtree: true });
}

test("two friends and two bots play a trick, and a reloaded page keeps its hand", async (t) => {
  const server = await startServer("cards");
  const browser = await startBrowser();
  t.after(() => browser.close().then(server.stop));
  const pages = [await newPage(browser, desktop), await newPage(browser, phone)];
  const [ann, bob] = pages;
  for (const page of pages) await page.addInitScript(notePlayedCards).then(() => page.goto(server.url));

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

  const waiting = new Set(pages);
  while (waiting.size > 0) {
    const page = await until("it is a player's turn", async () => {
      for (const page of waiting) if (await page.locator("#hand :enabled").count()) return page;
    });
    waiting.delete(page);
    if (waiting.size === 0) await Promise.all([screenshot(ann, "desktop"), screenshot(bob, "phone")]);
    const [card] = await cardsIn(page, "#hand :enabled");
    await page.click(`#hand [value="${card}"]`, { position: { x: 8, y: 20 } });
    for (const viewer of pages) await viewer.waitForFunction((value) => window.played.has(value), card);
  }

  await bob.click("#leave");
  await bob.waitForSelector("#menu");
  await ann.locator(".plate", { hasText: "Birch (bot)" }).waitFor();
  for (const page of pages) assert.deepEqual(page.errors, []);
});
