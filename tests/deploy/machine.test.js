// The files in deploy/ for one machine, against the tools that read them and the metrics of a real server.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startServer } from "../browser/rig.js";
import { needs } from "../support/missing.js";

const source = process.env.MATCHWOOD_TEST_SOURCE;
const path = (name) => join(source, "deploy", name);
const alerts = readFileSync(path("monitoring/alerts.yml"), "utf8");
const dashboard = JSON.parse(readFileSync(path("monitoring/grafana/dashboards/matchwood.json"), "utf8"));
const queries = dashboard.panels.flatMap((panel) => panel.targets.map((target) => target.expr));

/** Gives all that a command printed, and fails unless it succeeds. */
function check(tool, ...args) {
  const { status, stdout, stderr } = spawnSync(tool, args, { encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout + stderr;
}

/** The metrics, labels and label values in PromQL that no line of `samples` has. */
function unknownNames(promql, samples) {
  const selectors = Array.from(promql.matchAll(/\b((?:matchwood|process)_\w+)(\{.*?\})?/g));
  assert.ok(selectors.length > 0, `no metric in ${promql}`);
  const groups = Array.from(promql.matchAll(/by \((\w+)\)/g), ([, label]) => `${label}="`);
  return selectors.flatMap(([, name, filter = ""]) => {
    const lines = samples.filter((line) => line.split(/[{ ]/)[0] === name);
    if (lines.length === 0) return [name];
    const values = Array.from(filter.matchAll(/(\w+)(?:=~?|![=~])"(.*?)"/g))
      .filter(([, label]) => label !== "instance")
      .flatMap(([, label, choices]) => choices.split("|").map((value) => `${label}="${value}"`));
    return [...groups, ...values].filter((text) => !lines.some((line) => line.includes(text)));
  });
}

test("a server has every metric, label and value that the alerts and the dashboard name", async (t) => {
  const server = await startServer("minimal");
  t.after(server.stop);
  const samples = (await (await fetch(`${server.adminUrl}/metrics`)).text()).split("\n");
  const variables = dashboard.templating.list
    .filter(({ type }) => type === "query")
    .map(({ query }) => query);
  for (const promql of [alerts, ...queries, ...variables])
    assert.deepEqual(unknownNames(promql, samples), []);

  assert.deepEqual(unknownNames("matchwood_player", samples), ["matchwood_player"]);
  const wrong = 'sum by (kind) (matchwood_held_seats{state=~"dropped|lost"})';
  assert.deepEqual(unknownNames(wrong, samples), ['kind="', 'state="lost"']);
});

test("Prometheus takes its settings, and each alert fires on its fault alone", needs("promtool"), () => {
  check("promtool", "check", "config", path("monitoring/prometheus.yml"));
  const cases = join(source, "tests/deploy/alerts.yml");
  check("promtool", "test", "rules", cases);
  for (const [, name] of alerts.matchAll(/alert: (\w+)/g))
    assert.match(readFileSync(cases, "utf8"), new RegExp(`alertname="${name}"`));
});

test("the dashboard's queries are valid PromQL", needs("promtool"), () => {
  const rules = queries.map((query, index) => ({
    record: `panel:${index}`,
    expr: query.replaceAll("$__rate_interval", "1m"),
  }));
  const file = join(process.env.MATCHWOOD_TEST_OUTPUT, "dashboard_rules.json");
  writeFileSync(file, JSON.stringify({ groups: [{ name: "dashboard", rules }] }));
  check("promtool", "check", "rules", file);
});

test("systemd has no complaint about the unit, and rates it as hardened", needs("systemd-analyze"), () => {
  const unit = path("systemd/matchwood@.service");
  assert.doesNotMatch(check("systemd-analyze", "verify", unit), /matchwood/);
  check("systemd-analyze", "security", "--offline=true", "--threshold=15", unit);
});

test("systemd and Compose restart a server that exits with 1, as after a hung match", () => {
  const unit = readFileSync(path("systemd/matchwood@.service"), "utf8");
  assert.match(unit, /^Restart=(on-failure|always)$/m);
  assert.doesNotMatch(unit, /^(RestartPreventExitStatus|SuccessExitStatus)=.*\b(1|FAILURE)\b/m);
  const restarts = readFileSync(path("compose.yaml"), "utf8").match(/(?<=restart: ).*/g);
  assert.deepEqual(restarts, ["unless-stopped"]);
});

test("systemd and Compose wait out a drain that has been raised to a long match's 45 minutes", () => {
  for (const file of ["systemd/matchwood@.service", "compose.yaml"]) {
    const wait = /(?:TimeoutStopSec=|stop_grace_period: )(\d+)/.exec(readFileSync(path(file), "utf8"))[1];
    assert.ok(Number(wait) > 45 * 60, file);
  }
});
