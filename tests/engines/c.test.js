// The C library against real servers. With MATCHWOOD_TEST_WINDOWS, a folder, it is the Windows build under Wine.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launch, program, until } from "../browser/rig.js";
import { serveBehindRouter } from "./relay.js";
import { serve } from "./serve.js";

const windows = process.env.MATCHWOOD_TEST_WINDOWS;
const forWindows = { skip: !windows && "only `./dev windows test` has that build" };
const wine = windows && { WINEPREFIX: join(windows, "wine"), WINEDEBUG: "-all" };
if (windows) execFileSync("wineboot", { env: { ...process.env, ...wine }, stdio: "ignore" });

function start(target, ...args) {
  return windows
    ? launch("wine", [join(windows, "bin", `${target}.exe`), ...args], wine)
    : launch(program(target), args);
}

async function run(...command) {
  const child = start(...command);
  return { code: await child.exited, output: child.output().replaceAll("\r", "") };
}

async function serveTls(t, name) {
  const [cert, key] = ["cert", "key"].map((part) =>
    join(process.env.MATCHWOOD_TEST_OUTPUT, `${name}.${part}`),
  );
  const request =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const byAddress = await serve(t, "kinds-server", "--tls-cert", cert, "--tls-key", key);
  return { cert, byAddress, secure: byAddress.replace("127.0.0.1", "localhost") };
}

function exported() {
  const list = (tool, ...args) => execFileSync(tool, args, { encoding: "utf8", maxBuffer: 2 ** 26 });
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

test("the Windows library has no thread_local that MinGW would destroy after freeing it", forWindows, () => {
  const map = readFileSync(join(windows, "matchwood_c.map"), "utf8");
  assert.match(map, /emutls_get_address/);
  assert.doesNotMatch(map, /\(__cxa_thread_atexit\)/);
});

test("programs in C", { concurrency: 3 }, async (t) => {
  const arena = await serve(t, "arena");
  const kinds = await serve(t, "kinds-server");
  const passes = async (...args) =>
    assert.deepEqual(await run("c-test", kinds, ...args), { code: 0, output: "" });
  const cases = {
    mistakes: "a null or stale handle, or a wrong argument, is an error with a message",
    columns: "entities are read by name and in columns, and a short press counts once",
    messages: "every kind of field goes to the server and back, over a WebSocket",
    named_entities: "a message brings the entity that it names, at once and again on the timeline",
    collections: "maps, sets, optionals, variants and blobs are written, read and searched",
    item_events: "each item that is added, removed or changed is an event",
    unwatched_changes: "change events can be turned off, and on again",
    families: "an entity has its parent and children in every layer",
    resets: "an entity's record goes stale at a reset and at a move",
    prediction: "the step callback runs ahead of the server, and predicts spawns",
    unknown_prediction: "an exception inside a poll becomes an error, and play goes on",
    resume: "a new client takes the seat back with its secret",
    cancels: "a join that is cancelled at any moment leaves its seat to the next",
    host_leave: "a leave goes through the host's HTTP",
    destroy_in_callback: "a callback can destroy its client, and is the last",
    destroy_at_exit: "a client can send and be destroyed while the process exits",
  };
  const routers = {
    "UDP is blocked": { maxBytes: 0 },
    "the path's MTU is 1,200": { maxBytes: 1172 },
    "the source port keeps changing": { portLifetime: 45 },
  };
  await Promise.all([
    t.test("c-client plays in the arena, and counts the entities", async (t) => {
      const { code, output } = await run("c-client", arena);
      t.diagnostic(output.trim());
      assert.equal(code, 0, output);
      // 48 drones, 32 pickups, its pilot, and the shots in flight.
      assert.match(output, /^8[1-4] entities\n$/);
    }),
    t.test("c-client says why it could not join", async () => {
      const { code, output } = await run("c-client", kinds);
      assert.equal(code, 1);
      assert.match(output, /^c-client: join_failed: .*arena/);
    }),
    t.test("a group's step reads the tick and inputs, and moves and attaches entities", async (t) => {
      assert.deepEqual(await run("c-test", await serve(t, "harbour-server"), "group"), {
        code: 0,
        output: "",
      });
    }),
    t.test("the host supplies the HTTP", async () => {
      const request = {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: '{"match":"kinds"}',
      };
      const { child, exited, output } = start("c-test", kinds, "host_http");
      await until("it is ready", output, 120_000);
      child.stdin.end(await (await fetch(`${kinds}/v1/join`, request)).text());
      assert.equal(await exited, 0, output());
    }),
    t.test("TLS refuses an unknown certificate, and takes one from ca_file", async (t) => {
      const { secure, cert } = await serveTls(t, "unknown");
      assert.deepEqual(await run("c-test", secure, "tls", cert), { code: 0, output: "" });
    }),
    t.test("a client that was not polled for the timeout resumes at its next poll", async (t) => {
      const url = await serve(t, "kinds-server", "--connection-timeout", "2s");
      assert.deepEqual(await run("c-test", url, "paused"), { code: 0, output: "" });
    }),
    ...Object.entries(routers).map(([title, router]) =>
      t.test(`play goes on when ${title}`, async (t) => {
        const url = await serveBehindRouter(t, "kinds-server", router);
        assert.deepEqual(await run("c-test", url, "stays"), { code: 0, output: "" });
      }),
    ),
    ...Object.entries(cases).map(([name, title]) => t.test(title, () => passes(name))),
  ]);
});

test(
  "on Windows, a certificate that the system trusts is good for its own host only",
  forWindows,
  async (t) => {
    const { secure, byAddress, cert } = await serveTls(t, "trusted");
    // Into the root store of the test's own Wine prefix.
    const { raw, fingerprint } = new X509Certificate(readFileSync(cert));
    const key = `HKCU/Software/Microsoft/SystemCertificates/Root/Certificates/${fingerprint.replaceAll(":", "")}`;
    const blob = Buffer.concat([Buffer.from(Uint32Array.of(32, 1, raw.length).buffer), raw]).toString("hex");
    const reg = (verb, ...args) =>
      launch("wine", ["reg", verb, key.replaceAll("/", "\\"), "/f", ...args], wine).exited;
    assert.equal(await reg("add", "/v", "Blob", "/t", "REG_BINARY", "/d", blob), 0);
    t.after(() => reg("delete"));

    // The server's own answer is that it has no such match type.
    assert.match((await run("c-client", secure)).output, /"arena"/);
    assert.match((await run("c-client", byAddress)).output, /certificate is not trusted/);
  },
);
