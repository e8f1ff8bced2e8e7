// The load report's page, in a browser, of a run whose matches are closed under it.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  launch,
  newPage,
  phone,
  program,
  startBrowser,
  startServer,
  temporaryFolder,
  until,
} from "../browser/rig.js";

const folder = temporaryFolder();
const [scenario, html, json] = ["run.toml", "report.html", "report.json"].map((name) => join(folder, name));
writeFileSync(
  scenario,
  `format = 1
  clients = 4
  duration = "10m"
  thresholds = ["rtt_ms.p99<5", "resume_ms.max<1", "groups.far.input_ack_ms.p95<10"]
  [[groups]]
  name = "far"
  link = { rtt = "80ms", loss = "1%" }
  [[groups]]
  name = "flaky"
  churn = { drop_after = "300ms", away = "100ms" }`,
);
const server = await startServer("arena");
const bots = launch(program("matchwood-load"), [
  scenario,
  "--url",
  server.url,
  "--html",
  html,
  "--json",
  json,
]);
const browser = await startBrowser();
after(() => browser.close().then(server.stop));
await until("two seconds are played", () => /^ +([2-9]|\d\d)s {2}/m.test(bots.output()));
await server.closeMatches();
assert.equal(await bots.exited, 99, bots.output());
const page = await newPage(browser, phone);
await page.goto(pathToFileURL(html).href);

/** The heights in a chart, where a lower one is a higher value. */
const heightsIn = (figure) =>
  figure.evaluate((chart) => {
    const marks = [...chart.querySelectorAll(".s0 :is(path, circle)")].map((mark) => mark.getBBox());
    return {
      top: Math.min(...marks.map(({ y }) => y)),
      bottom: Math.max(...marks.map(({ y, height }) => y + height)),
      limit: chart.querySelector(".limit")?.getBBox().y,
    };
  });

test("it says that the run ended early, and the charts show the bots going", async () => {
  assert.match(
    await page.innerText(".remark >> nth=0"),
    /ended early, after [\d.]+ s of 600 s, because no bot/,
  );
  const { ended_early: endedEarly, timeline } = JSON.parse(readFileSync(json));
  assert.ok(endedEarly);
  assert.deepEqual([timeline.at(-1).clients.playing, timeline.at(-1).clients.dropped], [0, 4]);
  const clients = page.locator("figure", { has: page.getByLabel("Clients", { exact: true }) });
  const { top, bottom } = await heightsIn(clients);
  assert.ok(top < 100 && bottom >= 160);
  assert.match(await clients.textContent(), /ended early/);
});

test("each breach has a time, which leads to a chart that reaches the limit", async () => {
  for (const measure of ["clients.dropped", "rtt_ms.p99", "resume_ms.max", "groups.far.input_ack_ms.p95"]) {
    const link = page.locator("tr", { hasText: `${measure}<` }).getByRole("link");
    assert.match(await link.innerText(), /^(at|between) \d+ s/);
    await link.click();
    const figure = page.locator("figure:target", { hasText: measure });
    const { top, limit } = await heightsIn(figure);
    assert.ok(top <= limit, measure);
  }
});

test("it names its date, server, match type and link, and splits no word on a phone", async () => {
  const setting = await page.innerText("table >> nth=0");
  assert.ok(Math.abs(Date.now() - Date.parse(/\S+Z/.exec(setting)[0])) < 600_000);
  for (const fact of [server.url, "arena over UDP", "80 ms round trip, 1% loss"])
    assert.ok(setting.includes(fact), fact);
  const split = await page.$$eval("td, p, h1", (blocks) =>
    blocks.flatMap(({ firstChild: text }) =>
      [...(text?.nodeValue ?? "").matchAll(/\w+/g)].flatMap(({ 0: word, index }) => {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        return range.getClientRects().length > 1 ? [word] : [];
      }),
    ),
  );
  assert.deepEqual(split, []);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), phone.viewport.width);
  assert.deepEqual(page.errors, []);
});
