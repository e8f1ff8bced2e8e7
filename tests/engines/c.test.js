// The C library against real servers. With MATCHWOOD_TEST_WINDOWS, a folder, it is the Windows build under Wine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launch, program, startServer } from "../browser/rig.js";

const windows = process.env.MATCHWOOD_TEST_WINDOWS;
const wine = windows && { WINEPREFIX: join(windows, "wine"), WINEDEBUG: "-all" };
if (windows) execFileSync("wineboot", { env: { ...process.env, ...wine }, stdio: "ignore" });

async function run(target, ...args) {
  const child = windows
    ? launch("wine", [join(windows, "bin", `${target}.exe`), ...args], wine)
    : launch(program(target), args);
  return { code: await child.exited, output: child.output().replaceAll("\r", "") };
}

function exported() {
  const list = (tool, ...args) => execFileSync(tool, args, { encoding: "utf8" });
  if (!windows) return list("nm", "-D", "--defined-only", program("matchwood_c")).match(/\S+$/gm);
  const headers = list("x86_64-w64-mingw32-objdump", "-p", join(windows, "bin/matchwood_c.dll"));
  return headers.match(/(?<=^\t\[ *\d+\] )[^+\s]\S*$/gm);
}

test("the library exports the header's functions, and nothing else", () => {
  const header = readFileSync(
    join(process.env.MATCHWOOD_TEST_SOURCE, "client/c/include/matchwood/client.h"),
    "utf8",
  );
  assert.deepEqual(exported().sort(), header.match(/(?<=^MW_API .* )mw_\w+(?=\()/gm).sort());
});

test("programs in C", { concurrency: 3 }, async (t) => {
  const arena = await startServer("arena");
  t.after(arena.stop);
  const kinds = await startServer("kinds-server");
  t.after(kinds.stop);
  const passes = async (...args) =>
    assert.deepEqual(await run("c-test", kinds.url, ...args), { code: 0, output: "" });
  const cases = {
    mistakes: "a null or stale handle, or a wrong argument, is an error with a message",
    columns: "entities are read by name and in columns, and a short press counts once",
    messages: "every kind of field goes to the server and back, over a WebSocket",
    resets: "an entity's record goes stale at a reset and at a move",
    prediction: "the step callback runs ahead of the server, and predicts spawns",
    unknown_prediction: "an exception inside a poll becomes an error, and play goes on",
    resume: "a new client takes the seat back with its secret",
    destroy_in_callback: "a callback can destroy its client, and is the last",
    destroy_at_exit: "a client can send and be destroyed while the process exits",
  };
  await Promise.all([
    t.test("c-client plays in the arena, and counts the entities", async (t) => {
      const { code, output } = await run("c-client", arena.url);
      t.diagnostic(output.trim());
      assert.equal(code, 0, output);
      // 48 drones, 32 pickups, its pilot, and the shots in flight.
      assert.match(output, /^8[1-4] entities\n$/);
    }),
    t.test("c-client says why it could not join", async () => {
      const { code, output } = await run("c-client", kinds.url);
      assert.equal(code, 1);
      assert.match(output, /^c-client: join_failed: .*arena/);
    }),
    t.test("the host supplies the HTTP", async () => {
      const request = {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: '{"match":"kinds"}',
      };
      await passes("host_http", await (await fetch(`${kinds.url}/v1/join`, request)).text());
    }),
    ...Object.entries(cases).map(([name, title]) => t.test(title, () => passes(name))),
  ]);
});
