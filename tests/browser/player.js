// What the tests of the games' pages share: screen sizes, fingers, and the ways in which a match can be lost.
import assert from "node:assert/strict";
import { newPage, phone, portsOf, startServer } from "./rig.js";

export const sideways = { ...phone, viewport: { width: 844, height: 390 } };
export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor();

/** Without a GPU, sixty frames a second would take a core for each page. */
export function drawRarely(page) {
  return page.addInitScript(() => (window.requestAnimationFrame = (run) => setTimeout(run, 150)));
}

/** Fails unless all that `selector` shows is on the screen, and no two of them overlap. */
export async function assertApart(page, selector) {
  const { width, height } = page.viewportSize();
  const boxes = await page
    .locator(`:is(${selector}):visible`)
    .evaluateAll((all) =>
      all.map((part) => ({ name: part.id || part.className, ...part.getBoundingClientRect().toJSON() })),
    );
  assert.ok(boxes.length > 1);
  for (const [index, one] of boxes.entries()) {
    const where = `${one.name} at ${width} x ${height}`;
    assert.ok(
      one.left >= 0 && one.top >= 0 && one.right <= width && one.bottom <= height,
      `${where} sticks out`,
    );
    for (const other of boxes.slice(index + 1)) {
      const across = Math.min(one.right, other.right) - Math.max(one.left, other.left);
      const down = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
      assert.ok(across < 1 || down < 1, `${where} overlaps ${other.name}`);
    }
  }
}

/** `down(id, x, y)` puts a finger on the screen or slides it, and `up(id)` lifts it. */
export async function fingersOn(page) {
  const cdp = await page.context().newCDPSession(page);
  const fingers = new Map();
  return {
    down(id, x, y) {
      const type = fingers.has(id) ? "touchMove" : "touchStart";
      fingers.set(id, { id, x, y });
      return cdp.send("Input.dispatchTouchEvent", { type, touchPoints: [...fingers.values()] });
    },
    up(id) {
      const touchPoints = [fingers.get(id)];
      fingers.delete(id);
      return cdp.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints });
    },
  };
}

/**
 * Takes a game's page through a kick, a crash, a drain and a server that is down, and checks the words in `notice`.
 * `join` starts a join from wherever the page is, and `playing` shows while it is in a match.
 */
export async function assertEndingsAreInWords(t, browser, game, { join, playing, notice, whileDraining }) {
  const flags = ["--state", "off", "--drain-timeout", whileDraining ? "1m" : "100ms"];
  let server = await startServer(game, flags);
  const page = await newPage(browser, { viewport: { width: 640, height: 480 } });
  t.after(() => page.close().then(() => server.child.kill("SIGKILL")));
  await drawRarely(page);
  await page.goto(server.url);
  const play = () => join(page).then(() => page.locator(playing).waitFor());

  await play();
  const [{ id }] = (await server.admin("GET", "/v1/matches")).matches.filter(({ players }) => players > 0);
  await server.admin("DELETE", `/v1/matches/${id}/players/1`, { reason: "no <b>spam</b>, please" });
  await shows(page, notice, /You were removed.*No <b>spam<\/b>, please/s);
  assert.ok(await page.isHidden(playing), "the match's panels are put away");

  await play();
  server.child.kill("SIGKILL");
  await server.exited;
  await page.getByText("Reconnecting").waitFor();
  server = await startServer(game, [...flags, ...portsOf(server)]);
  await shows(page, notice, "the server has restarted");

  await play();
  server.child.kill("SIGTERM");
  await whileDraining?.(page).then(() => server.child.kill("SIGTERM"));
  await shows(page, notice, /Server stopped.*It was shut down/s);
  await server.exited;

  await join(page);
  await shows(page, notice, "The server cannot be reached. It may be down");
  assert.deepEqual(
    page.errors.filter((error) => !/ERR_CONNECTION|40[34]|503|WebSocket/.test(error)),
    [],
  );
}
