// Keys and certificates are renewed in a running fleet, whose pods see them at different moments.
import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../browser/rig.js";
import { needs } from "../support/missing.js";
import { apiKey, startFleet } from "./fleet.js";
import { certificateAt, fingerprintOf, makeCertificate } from "./serving.js";

const newKey = "the-next-api-key-of-a-test";
const bearing = (key) => ({ Authorization: `Bearer ${key}` });

describe("a fleet", { concurrency: true }, () => {
  for (const order of [
    ["gateway", "server"],
    ["server", "gateway"],
  ]) {
    test(`refuses nobody while a new API key reaches the ${order.join(" and then the ")}`, async (t) => {
      const fleet = await startFleet(t, { game: "fragile-server" });
      const fileOf = (pod) => join(fleet.folder, `${pod}-key`);
      const environment = (pod) => {
        writeFileSync(fileOf(pod), apiKey);
        return { MATCHWOOD_API_KEY: "", MATCHWOOD_API_KEY_FILE: fileOf(pod) };
      };
      const pods = {
        server: (await fleet.addServer({ capacity: 50, environment: environment("server") })).process,
      };
      pods.gateway = await fleet.addGateway(["--poll-interval", "200ms"], {
        environment: environment("gateway"),
      });
      const create = async (key) =>
        (await pods.gateway.call("/v1/matches", { match: "arena" }, bearing(key))).http;

      let key = apiKey;
      for (const pod of order) {
        writeFileSync(fileOf(pod), newKey);
        await until(`the ${pod} has it`, () => pods[pod].output().includes("Renewed the API key"));
        if (pod === "gateway") key = newKey;
        await sleep(600);
        assert.equal(await create(key), 200);
        assert.equal(await create(key === newKey ? apiKey : newKey), 401);
      }
      assert.doesNotMatch(pods.gateway.output(), /left out/);
    });
  }

  test("has gateways that follow their own certificate, and the allocator's", async (t) => {
    const fleet = await startFleet(t, { game: "fragile-server" });
    await fleet.addServer();
    const gateway = await fleet.addGateway();
    const create = () => gateway.call("/v1/matches", { match: "arena" });
    await create();
    fleet.allocator.renew(makeCertificate(fleet.folder, "allocator"));
    fleet.allocator.hangUp();
    await create();
    assert.equal(fleet.allocator.granted, 2, gateway.output());

    const { certFile, keyFile } = makeCertificate(fleet.folder, "own");
    const secure = await fleet.addGateway(["--tls-cert", certFile, "--tls-key", keyFile]);
    const renewed = fingerprintOf(makeCertificate(fleet.folder, "own"));
    await until("it shows the new one", async () => (await certificateAt(secure.url)) === renewed);
  });

  const options = needs("nginx");
  test("has a proxy that takes a renewed certificate, but not with the wrong key", options, async (t) => {
    const fleet = await startFleet(t, { game: "fragile-server" });
    const proxy = await fleet.addProxy([await fleet.addGateway()]);
    const renewed = makeCertificate(fleet.folder, "renewed");
    copyFileSync(renewed.certFile, proxy.tls.certFile);
    await until("nginx refuses the pair", () => proxy.output().includes("mismatch"));
    assert.equal(await certificateAt(proxy.url), fingerprintOf(proxy.tls));
    copyFileSync(renewed.keyFile, proxy.tls.keyFile);
    await until(
      "it shows the new one",
      async () => (await certificateAt(proxy.url)) === fingerprintOf(renewed),
    );
  });
});
