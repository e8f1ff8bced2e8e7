// The library of `./dev plugin`: what it asks of a player's machine, and the C tests with it in matchwood_c's place.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { program, temporaryFolder } from "../browser/rig.js";
import { run } from "../support/run.js";
import { serve } from "./serve.js";

const plugin = program("matchwood_plugin");
const read = (tool, ...args) => execFileSync(tool, args, { encoding: "utf8" });
const named = (tag, file) => read("objdump", "-p", file).match(new RegExp(`(?<=^ +${tag} +)\\S+`, "gm"));

test("it needs only glibc and libcurl, and looks in no folder of this machine", () => {
  const ofGlibc = /^(libc|libm|ld-linux.*)\.so/;
  assert.deepEqual(
    named("NEEDED", plugin).filter((name) => !ofGlibc.test(name)),
    ["libcurl.so.4"],
  );
  // Code of libstdc++ that it never runs calls this, which glibc 2.35 lacks.
  assert.doesNotMatch(read("nm", "--dynamic", "--undefined-only", plugin), /arc4random/);
  assert.equal(named("R(?:UN)?PATH", plugin), null);
});

test("it exports what matchwood_c does, so nothing inside meets an engine's own copy", () => {
  const exported = (file) => read("nm", "--dynamic", "--defined-only", "--just-symbols", file);
  assert.match(exported(plugin), /^(mw_\w+\n)+$/);
  assert.equal(exported(plugin), exported(program("matchwood_c")));
});

test("programs play with it", { concurrency: 3 }, async (t) => {
  const env = { LD_LIBRARY_PATH: temporaryFolder() };
  const copy = join(env.LD_LIBRARY_PATH, named("SONAME", program("matchwood_c"))[0]);
  copyFileSync(plugin, copy);
  const loaded = await run("ldd", [program("c-test")], env);
  assert.ok(loaded.includes(copy), loaded);
  assert.doesNotMatch(loaded, /wslay|sodium/);

  const kinds = await serve(t, "kinds-server");
  const cases = {
    prediction: "over UDP",
    messages: "over a WebSocket",
    mistakes: "with exceptions inside it",
  };
  await Promise.all(
    Object.entries(cases).map(([name, title]) =>
      t.test(title, () => run(program("c-test"), [kinds, name], env)),
    ),
  );
});
