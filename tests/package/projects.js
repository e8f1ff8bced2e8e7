// Projects that depend on Matchwood, in a folder outside the checkout, and what is asked of them either way.
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { program, startServer } from "../browser/rig.js";
import { run as runWith } from "../support/run.js";

export const source = process.env.MATCHWOOD_TEST_SOURCE;
export const built = join(process.env.MATCHWOOD_TEST_OUTPUT, "../..");
export const scratch = mkdtempSync(join(tmpdir(), "matchwood-package-"));
after(() => rmSync(scratch, { recursive: true }));

export const run = (command, ...args) => runWith(command, args);

export async function get(url) {
  const response = await fetch(url);
  assert.equal(response.status, 200, url);
  return response.text();
}

/** Flags that repeat these settings of the build that runs the test. */
export function sameAsThisBuild(...names) {
  const cache = readFileSync(join(built, "CMakeCache.txt"), "utf8").split("\n");
  return cache.filter((line) => names.includes(line.split(":")[0])).map((line) => `-D${line}`);
}

/** Copies a project of the checkout, configures it, and gives its build folder. */
export async function configure(project, ...flags) {
  const folder = mkdtempSync(join(scratch, `${basename(project)}-`));
  cpSync(join(source, project), folder, { recursive: true });
  const tools = [...sameAsThisBuild("CMAKE_CXX_COMPILER", "CMAKE_PREFIX_PATH"), "-GNinja"];
  await run("cmake", "-S", folder, "-B", join(folder, "build"), ...tools, ...flags);
  return join(folder, "build");
}

export const compile = (folder) => run("cmake", "--build", folder, "--parallel", "1");

export const withoutLibraries = [
  `-DCMAKE_FIND_ROOT_PATH=${join(scratch, "nothing")}`,
  ...["PACKAGE", "INCLUDE", "LIBRARY"].map((kind) => `-DCMAKE_FIND_ROOT_PATH_MODE_${kind}=ONLY`),
  "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON",
];
const withoutServerLibraries = ["spdlog", "fmt", "prometheus-cpp", "tomlplusplus", "CLI11"].map(
  (name) => `-DCMAKE_DISABLE_FIND_PACKAGE_${name}=ON`,
);

/** Every library that a program's link line names, besides Matchwood's. */
async function linkedLibraries(folder) {
  const link = (await run("ninja", "-C", folder, "-t", "commands", "-s", "game")).trim();
  return [...new Set(Array.from(link.matchAll(/(?:\/lib| -l)(\w[\w-]*)(?=\.so|\.a| )/g), ([, name]) => name))]
    .filter((name) => !name.startsWith("matchwood_"))
    .sort();
}

export const playAt = (url, match) => ["--url", url, "--match", match, "--clients", "2", "--duration", "1s"];

/** `make(project, ...flags)` builds a project, and gives the folder of its program. */
export function testDependents(make) {
  test("examples/minimal builds on its own, carries players and has a dashboard", async (t) => {
    const server = await startServer(join(await make("examples/minimal"), "minimal"));
    t.after(server.stop);
    await run(program("matchwood-load"), ...playAt(server.url, "minimal"));
    assert.match(await get(server.adminUrl), /main\.js/);
    assert.match(await get(`${server.adminUrl}/main.js`), /uplot/);
  });

  test("the ECS needs no other library", async () => {
    const folder = await make("tests/package/game", "-DPART=ecs", ...withoutLibraries);
    assert.equal(await run(join(folder, "game")), "42 litres\n");
    assert.deepEqual(await linkedLibraries(folder), []);
  });

  test("the client needs none of the server's libraries", async (t) => {
    const folder = await make("tests/package/game", "-DPART=client", ...withoutServerLibraries);
    const server = await startServer("minimal");
    t.after(server.stop);
    assert.equal(await run(join(folder, "game"), server.url), "playing\n");
    const linked = (await linkedLibraries(folder)).filter((name) => name !== "flatbuffers"); // if built here
    assert.deepEqual(linked, ["curl", "sodium", "wslay"]);
  });

  test("linking the server without its libraries names their packages", async () => {
    await assert.rejects(
      make("tests/package/game", "-DPART=server", ...withoutServerLibraries),
      /NotInstalled::libspdlog-dev prometheus-cpp-dev/,
    );
  });
}
