// A running server follows its certificate, API key and admin token, however their files are replaced.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { WebSocket } from "ws";
import { launch, program, startServer, until } from "../browser/rig.js";
import { callJson, certificateAt, fingerprintOf, makeCertificate } from "../fleet/serving.js";

const times = (server, text) => server.output().split(text).length - 1;

/** Gives a function from a name to its path in a new folder. */
function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "matchwood-renewal-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return (name = "") => join(folder, name);
}

function relink(target, path) {
  symlinkSync(target, `${path}.new`);
  renameSync(`${path}.new`, path);
}

async function serveTls(t, path) {
  const server = await startServer("minimal", ["--tls-cert", path("tls.crt"), "--tls-key", path("tls.key")]);
  t.after(server.stop);
  const shows = (pair) =>
    until("it shows the new one", async () => (await certificateAt(server.url)) === fingerprintOf(pair));
  return { ...server, shows };
}

/** Each puts version `number` of tls.crt and tls.key in place, and gives it. */
const renewers = {
  overwritten: (path) => makeCertificate(path(), "tls"),
  "relinked one by one, as by certbot": (path, number) => {
    const pair = makeCertificate(path(), `archive${number}`);
    relink(pair.certFile, path("tls.crt"));
    relink(pair.keyFile, path("tls.key"));
    return pair;
  },
  "swapped as a folder, as by Kubernetes": (path, number) => {
    mkdirSync(path(`..${number}`));
    const pair = makeCertificate(path(`..${number}`), "tls");
    relink(`..${number}`, path("..data"));
    if (number === 1) for (const name of ["tls.crt", "tls.key"]) symlinkSync(`..data/${name}`, path(name));
    else rmSync(path(`..${number - 1}`), { recursive: true });
    return pair;
  },
};

describe("a server", { concurrency: true }, () => {
  for (const [how, renew] of Object.entries(renewers)) {
    test(`takes a certificate that is ${how}`, async (t) => {
      const path = scratch(t);
      renew(path, 1);
      const server = await serveTls(t, path);
      for (const number of [2, 3]) await server.shows(renew(path, number));
    });
  }

  test("keeps its certificate, and says why, until the files are a whole pair again", async (t) => {
    const path = scratch(t);
    const [old, next] = ["tls", "next"].map((name) => makeCertificate(path(), name));
    const server = await serveTls(t, path);
    const faults = [
      [() => copyFileSync(next.certFile, old.certFile), /do not match/],
      [() => writeFileSync(old.keyFile, next.key.subarray(0, 100)), /are not a PEM/],
      [() => rmSync(old.keyFile), /cannot read .*tls.key/],
      [
        () => (copyFileSync(next.keyFile, old.keyFile), writeFileSync(old.certFile, `${next.cert}-----BEG`)),
        /cut short/,
      ],
      [() => writeFileSync(old.certFile, ""), /are not a PEM/],
    ];
    for (const [index, [damage, cause]] of faults.entries()) {
      damage();
      await until(`it logs ${cause}`, () => times(server, "Could not renew") === index + 1);
      assert.match(server.output().split("Could not renew").at(-1), cause);
      assert.equal(await certificateAt(server.url), fingerprintOf(old));
    }
    copyFileSync(next.certFile, old.certFile);
    await server.shows(next);
  });

  test("keeps its WebSockets through a renewal, and is not held up by a pipe in a file's place", async (t) => {
    const path = scratch(t);
    const { cert: ca, keyFile } = makeCertificate(path(), "tls");
    const server = await serveTls(t, path);
    const { ticket } = await callJson(`${server.url}/v1/join`, {
      body: { match: "minimal", transport: "ws" },
      ca,
    });
    const socket = new WebSocket(
      `${server.url.replace("http", "ws")}/v1/socket`,
      ["matchwood", `ticket.${ticket}`],
      { ca },
    );
    await once(socket, "open");
    await server.shows(makeCertificate(path(), "tls"));
    socket.ping();
    await once(socket, "pong");

    // Opening a pipe would wait for its writer.
    execFileSync("mkfifo", [path("pipe")]);
    relink(path("pipe"), keyFile);
    const tick = async () => (await server.admin("GET", "/v1/matches")).matches[0].tick;
    const before = await tick();
    await until("ticks pass", async () => (await tick()) > before + 60);
    socket.terminate();
    await until("it logs the fault", () => /Could not renew.*not a regular file/.test(server.output()));
  });

  test("takes each API key and admin token in their files, and none that has been removed", async (t) => {
    const path = scratch(t);
    const secret = (name) => `the-secret-called-${name}`;
    const put = (file, ...names) =>
      writeFileSync(path(file), names.map((name) => `${secret(name)}\n`).join(""));
    put("keys", "key1");
    put("tokens", "token1");
    const flags = ["--api-key-file", path("keys"), "--admin-token-file", path("tokens")];
    const server = await startServer("minimal", flags, { MATCHWOOD_ADMIN_TOKEN: "" });
    t.after(server.stop);
    async function opening(url) {
      const names = [];
      for (const name of ["key1", "key2", "token1", "token2"]) {
        const { http } = await callJson(url, { headers: { Authorization: `Bearer ${secret(name)}` } });
        if (http === 200) names.push(name);
      }
      return names.join();
    }
    const state = async () =>
      `${await opening(`${server.url}/v1/report`)} ${await opening(`${server.adminUrl}/v1/matches`)}`;
    const becomes = (wanted) => until(`it takes ${wanted}`, async () => (await state()) === wanted);
    assert.equal(await state(), "key1 token1");
    put("keys", "key2", "key1");
    await becomes("key1,key2 token1");
    put("keys", "key2");
    put("tokens", "token2", "key2");
    await becomes("key2 token2");

    put("keys");
    writeFileSync(path("tokens"), "the-secret");
    await until("it refuses both", () => times(server, "Could not renew") === 2);
    assert.equal(await state(), "key2 token2");
    assert.doesNotMatch(server.output(), /the-secret/);
  });

  test("does not start with a key file that is missing, or that is the admin token's too", async (t) => {
    const path = scratch(t);
    writeFileSync(path("key"), "one-secret-for-both-ports");
    for (const [tokens, cause] of [
      ["none", /the admin token: cannot read .*none/],
      ["key", /must differ/],
    ]) {
      const ports = ["--udp-port=0", "--http-port=0", "--admin-port=0"];
      const server = launch(program("minimal"), [
        ...ports,
        "--api-key-file",
        path("key"),
        "--admin-token-file",
        path(tokens),
      ]);
      assert.equal(await server.exited, 2);
      assert.match(server.output(), cause);
    }
  });
});
