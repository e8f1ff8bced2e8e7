// What browser tests share: a server process on free ports, Chromium, and pages that must log no error.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const desktop = { viewport: { width: 1280, height: 720 } };
export const phone = { viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true };

/** The path of a CMake target that matchwood_node_test lists under PROGRAMS. */
export function program(target) {
  const path = process.env[`MATCHWOOD_TEST_${target.replaceAll("-", "_").toUpperCase()}`];
  assert.ok(path, `${target} is not among this test's PROGRAMS`);
  return path;
}

/** Asks `check` until it gives something truthy, and returns that. */
export async function until(what, check, timeout = 30_000) {
  for (const deadline = Date.now() + timeout; Date.now() < deadline; await sleep(25)) {
    const found = await check();
    if (found) return found;
  }
  assert.fail(`timed out waiting until ${what}`);
}

/** Starts a program. `output()` is all that it has printed, and `stop()` ends it. */
export function launch(path, args, env = {}) {
  const child = spawn(path, args, { env: { ...process.env, ...env } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const exited = once(child, "close").then(([code]) => (process.off("exit", kill), code));
  return { child, exited, output: () => output, stop: () => (kill(), exited) };
}

/**
 * Starts a server, by target or path, and `under` another program if one is given. Its ports are free ones unless
 * `args` name them. `admin(method, path, body)` calls its admin API and gives the JSON.
 */
export async function startServer(target, args = [], env = {}, { under } = {}) {
  const token = "the-admin-token-of-a-test";
  const ports = ["--udp-port", "--http-port", "--admin-port"].flatMap((flag) =>
    args.includes(flag) ? [] : [flag, "0"],
  );
  const path = isAbsolute(target) ? target : program(target);
  // A busy machine must not pass for an overloaded server.
  const patient = { MATCHWOOD_MAX_LOAD: "1000", MATCHWOOD_SLOW_MATCH_TIMEOUT: "1m" };
  const [first, ...rest] = [...(under ? [under] : []), path, ...ports, ...args];
  const server = launch(first, rest, { MATCHWOOD_ADMIN_TOKEN: token, ...patient, ...env });
  const [, url, adminUrl] = await until("the server listens", () => {
    assert.equal(server.child.exitCode, null, server.output());
    return /http=(\S+) .*admin=(\S+) /.exec(server.output());
  });
  async function admin(method, path, body) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const response = await fetch(adminUrl + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }
  /**
   * Waits until each match has run a whole tick. The admin API shows a connection, a kick or a pause at once,
   * but the match's world learns of it in its next tick.
   */
  async function settle() {
    const list = async () => (await admin("GET", "/v1/matches")).matches;
    const before = new Map((await list()).map(({ id, tick }) => [id, tick]));
    // Two on, since one may be under way.
    const ticked = ({ id, tick }) => !before.has(id) || tick >= before.get(id) + 2;
    await until("every match has ticked", async () => (await list()).every(ticked));
  }
  /** Closes every match, and waits until they are gone. One may end by itself meanwhile. */
  function closeMatches() {
    const unlessGone = (error) => assert.match(error.message, /not_found/);
    return until("no match is left", async () => {
      const { matches } = await admin("GET", "/v1/matches");
      for (const { id } of matches) await admin("DELETE", `/v1/matches/${id}`).catch(unlessGone);
      return matches.length === 0;
    });
  }
  /** Stops it as an operator would, and fails unless it exits cleanly. */
  async function stop() {
    server.child.kill("SIGINT");
    assert.equal(await server.exited, 0, server.output());
  }
  return { ...server, url, adminUrl, token, admin, settle, closeMatches, stop };
}

/** A new folder, which is deleted when the tests end. */
export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "matchwood-test-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The flags with which another process takes a server's place. */
export function portsOf(server) {
  const [, http, udp, admin] = /http=\S+:(\d+) udp=\S+:(\d+) admin=\S+:(\d+)/.exec(server.output());
  return ["--http-port", http, "--udp-port", udp, "--admin-port", admin];
}

/** Starts the Chromium that is on PATH, or the one that the variable CHROMIUM names. */
export async function startBrowser() {
  const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  assert.ok(executablePath, "chromium is not on PATH");
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A page with storage of its own. `page.errors` collects console errors and uncaught exceptions. */
export async function newPage(browser, options = desktop) {
  const page = await browser.newPage(options);
  page.errors = [];
  page.on("pageerror", (error) => page.errors.push(String(error)));
  page.on("console", (message) => message.type() === "error" && page.errors.push(message.text()));
  return page;
}

/** Saves a picture of the page in the test's build folder. */
export function screenshot(page, name) {
  return page.screenshot({ path: join(process.env.MATCHWOOD_TEST_OUTPUT, `${name}.png`) });
}
