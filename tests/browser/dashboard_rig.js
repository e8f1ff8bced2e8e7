// What the dashboard's tests share: one browser, pages that must log no error, players, and looks at canvases.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Client } from "../../client/ts/src/node/index.ts";
import { launch, newPage, program, startBrowser, startServer, until } from "./rig.js";

export const laptop = { viewport: { width: 1280, height: 800 } };
export const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
export const rows = (page, id) => page.locator(`#${id} tbody tr`);
export const fitsItsWidth = (page) =>
  page.evaluate(() => document.documentElement.scrollWidth <= screen.width);
export const wasDrawn = (page, text) => page.waitForFunction((text) => window.drawnTexts.has(text), text);
export const linkTo = (server) => `${server.adminUrl}/#token=${server.token}`;

export const isInView = (page, selector) =>
  page.$eval(selector, (element) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return height > 0 && top >= 0 && bottom <= innerHeight;
  });

/** Where a canvas has a colour, in CSS pixels. By default it is that of the first series or kind of entity. */
export const pixelsOf = (page, selector, colour = "#ffb454") =>
  page.$eval(
    selector,
    (canvas, colour) => {
      const wanted = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const unit = canvas.clientWidth / canvas.width;
      const found = [];
      for (let at = 0; at < data.length; at += 4) {
        if (data[at + 3] > 120 && wanted.every((value, channel) => Math.abs(data[at + channel] - value) < 24))
          found.push({ x: ((at / 4) % canvas.width) * unit, y: Math.floor(at / 4 / canvas.width) * unit });
      }
      return found;
    },
    colour,
  );

function noteDrawnTexts() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  window.drawnTexts = new Set();
  CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
    window.drawnTexts.add(text);
    fillText.call(this, text, ...rest);
  };
}

/** A page that lasts as long as the test `t`. `prepare(page)` runs before it loads. */
export async function openPage(t, browser, url, options = laptop, prepare = () => {}) {
  const page = await newPage(browser, options);
  t.after(() => page.close());
  page.on("dialog", (dialog) => page.errors.push(`a dialog opened: ${dialog.message()}`));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) page.errors.push(`asked ${request.url()}`);
  });
  await page.addInitScript(noteDrawnTexts);
  await prepare(page);
  await page.goto(url);
  return page;
}

/** A player over WebSocket, once it has its view. `ended` settles with what it is told at the end. */
export async function joinAs(t, server, name, match = "arena", request = {}) {
  const client = new Client({ url: server.url });
  t.after(() => client.leave());
  const ended = new Promise((resolve) => client.on("ended", resolve));
  await client.join({ match, name, ...request });
  await until("it has an entity", () =>
    [...client.replica.entities.values()].some(({ owner }) => owner === client.session.player),
  );
  return { client, ended };
}

/** Changes the server's answers to the page's requests that match `pattern`. */
export function alterAnswers(page, pattern, alter) {
  return page.route(pattern, async (route) => {
    // It fails when the page closes meanwhile.
    const json = await route
      .fetch()
      .then((response) => response.json())
      .catch(() => undefined);
    if (json) await route.fulfill({ json: (alter(json), json) });
  });
}

/**
 * One arena and one browser for a file's tests. `scenario(name, body)` is a test whose pages must log no error,
 * and whose matches are closed after it.
 */
export async function sharedServer(flags = []) {
  const [server, browser] = await Promise.all([
    startServer("arena", ["--state", "off", ...flags]),
    startBrowser(),
  ]);
  after(() => browser.close().then(server.stop));
  const link = linkTo(server);
  const matches = async () => (await server.admin("GET", "/v1/matches")).matches;
  const seated = async () => (await matches()).reduce((sum, { players }) => sum + players, 0);

  async function addBots(t, match, count, ...flags) {
    const before = await seated();
    const load = [
      "--url",
      server.url,
      "--match",
      match,
      "--clients",
      `${count}`,
      "--duration",
      "3m",
      ...flags,
    ];
    t.after(launch(program("matchwood-load"), load).stop);
    await until("the bots play", async () => (await seated()) >= before + count);
  }

  function scenario(name, body) {
    test(name, async (t) => {
      await server.closeMatches();
      const pages = [];
      async function open(url = link, options, prepare) {
        const page = await openPage(t, browser, url, options, prepare);
        pages.push(page);
        return page;
      }
      await body({ open, join: joinAs.bind(null, t, server), bots: addBots.bind(null, t) });
      assert.deepEqual(
        pages.flatMap((page) => page.errors),
        [],
      );
    });
  }
  return { server, link, matches, scenario };
}
