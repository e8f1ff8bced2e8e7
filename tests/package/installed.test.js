// Matchwood through find_package, and as a Debian package.
import assert from "node:assert/strict";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launch, startServer } from "../browser/rig.js";
import { needs } from "../support/missing.js";
import { built, compile, configure, get, playAt, run, scratch, source, testDependents } from "./projects.js";

// Under a folder with a space, and not where it was installed.
const prefix = join(scratch, "moved here");
await run("cmake", "--install", built, "--prefix", join(scratch, "prefix"));
renameSync(join(scratch, "prefix"), prefix);
const npmPackage = `matchwood-client-${JSON.parse(readFileSync(join(source, "client/ts/package.json"))).version}.tgz`;

async function make(project, ...flags) {
  // A staging prefix is searched even when a test hides the system's libraries.
  const found = [`-Dmatchwood_ROOT=${prefix}`, `-DCMAKE_STAGING_PREFIX=${prefix}`];
  const esbuild = `-DMATCHWOOD_ESBUILD=${source}/node_modules/.bin/esbuild`;
  const folder = await configure(project, ...found, esbuild, "-DCMAKE_BUILD_TYPE=None", ...flags);
  await compile(folder);
  return folder;
}

testDependents(make);

test("no installed CMake file names the checkout", async () => {
  // With what follows a folder, since a checkout at /matchwood is also the end of share/matchwood.
  const patterns = [source, built].flatMap((folder) => ["-e", `${folder}/`, "-e", `"${folder}"`]);
  const grep = launch("grep", ["-rF", "--include=*.cmake", ...patterns, prefix]);
  assert.equal(await grep.exited, 1, grep.output());
});

test("a game embeds its own page, and links the test server and the bots", async (t) => {
  const game = join(await make("tests/package/game", "-DPART=server"), "game");
  assert.equal(await run(game, "test"), "playing\n");
  assert.match(await run(game, "load", "--help"), /--clients/);

  const server = await startServer(game);
  t.after(server.stop);
  assert.match(await get(server.url), /<title>Lobby/);
  assert.match(await get(`${server.url}/main.js`), /v1\/join.*In the lobby/s);
  assert.equal(await get(`${server.url}/levels/the dunes.txt`), 'Sand, 砂 and "quotes"\n');
  assert.equal((await fetch(`${server.url}/.notes`)).status, 404);
});

test("the installed client plays in Node with no flag, as a package and as one file", async (t) => {
  const data = join(prefix, "share/matchwood");
  const app = mkdtempSync(join(scratch, "app-"));
  const script = readFileSync(join(data, "examples/minimal/client.js"), "utf8");
  const server = await startServer("minimal");
  t.after(server.stop);
  async function plays(text) {
    writeFileSync(join(app, "client.js"), text);
    assert.match(
      await run(process.execPath, join(app, "client.js"), server.url),
      /is here\n.*\{ x: .*left\n$/s,
    );
  }

  writeFileSync(join(app, "package.json"), '{"type": "module"}');
  copyFileSync(join(data, "matchwood-client.js"), join(app, "matchwood-client.js"));
  await plays(script.replace("@matchwood/client", "./matchwood-client.js"));

  const noRegistry = ["--offline", "--cache", join(app, "empty"), "--no-audit"];
  await run("npm", "install", "--prefix", app, ...noRegistry, join(data, npmPackage));
  await plays(script);
  const types = await run(join(app, "node_modules/.bin/matchwood-types"), server.url, "--match", "minimal");
  assert.match(types, /export interface Position/);
});

test("a required component that lacks a library says what to install", async () => {
  await assert.rejects(
    make("examples/minimal", "-DCMAKE_DISABLE_FIND_PACKAGE_spdlog=ON"),
    /apt install libspdlog-dev\n/,
  );
});

test("the .deb depends on what it uses, and its arena and bots play", needs("dpkg-shlibdeps"), async (t) => {
  const folder = join(scratch, "deb");
  const quickly = "CPACK_DEBIAN_COMPRESSION_TYPE=zstd";
  await run("cpack", "--config", join(built, "CPackConfig.cmake"), "-B", folder, "-D", quickly);
  const deb = join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(".deb")),
  );
  const depends = await run("dpkg-deb", "--field", deb, "Depends");
  for (const name of ["libsqlite3-0", "libmicrohttpd12", "libwslay-dev", "libgnutls28-dev", "pkgconf"])
    assert.ok(depends.includes(name), `${name} is not among ${depends}`);
  await run("dpkg-checkbuilddeps", "-I", "-d", depends.trim(), "/dev/null");

  await run("dpkg-deb", "--extract", deb, folder);
  assert.ok(existsSync(join(folder, "usr/lib/systemd/system/matchwood@.service")));
  assert.ok(existsSync(join(folder, "usr/share/matchwood", npmPackage)));
  const server = await startServer(join(folder, "usr/bin/arena"));
  t.after(server.stop);
  assert.match(await get(`${server.url}/main.js`), /v1\/join/);
  await run(join(folder, "usr/bin/matchwood-load"), ...playAt(server.url, "arena"));
});
