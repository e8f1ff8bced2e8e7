// Every server of a fleet is replaced under load, twice, and no match ends.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client } from "../../client/ts/src/node/index.ts";
import { launch, program, until } from "../browser/rig.js";
import { needs } from "../support/missing.js";
import { apiKey, startFleet } from "./fleet.js";

const bots = 160;
const flags = ["--scaling-time", "1s", "--sweep-interval", "500ms"];

test(
  "a fleet replaces every server under load, and keeps each match, seat, code and key",
  needs("nginx"),
  async (t) => {
    const fleet = await startFleet(t);
    let servers = await fleet.addServers(2, { capacity: 10 });
    const gateways = [await fleet.addGateway(flags), await fleet.addGateway(flags)];
    const proxy = await fleet.addProxy(gateways);

    const [scenario, report] = ["bots.toml", "report.json"].map((name) => join(fleet.folder, name));
    const groups = '[[groups]]\nweight = 4\n[[groups]]\nweight = 1\ntransport = "ws"\n';
    writeFileSync(scenario, `format = 1\nclients = ${bots}\nduration = "4m"\nverify = "100%"\n${groups}`);
    const options = [scenario, "--url", proxy.url, "--ca-file", proxy.tls.certFile, "--json", report];
    const load = launch(program("matchwood-load"), options, { MATCHWOOD_API_KEY: apiKey });
    t.after(load.stop);

    // One has checkpoints, and the other only its journal.
    const named = [];
    for (const match of ["arena", "duel"]) {
      const request = { match, key: `the ${match}`, private: true };
      const { match_id: id, code } = await proxy.call("/v1/matches", request);
      const client = new Client({ url: gateways[0].url, WebSocket: fleet.RoutedSocket });
      t.after(() => client.leave());
      await client.join({ code });
      named.push({ request, id, code });
    }
    const census = () =>
      until("everyone plays", async () => {
        const matches = (await Promise.all(servers.map((server) => server.matches()))).flat();
        const playing = matches.reduce((total, { players }) => total + players, 0);
        return (
          playing === bots + named.length && matches.map(({ id, players }) => `${id}: ${players}`).sort()
        );
      });
    const matches = await census();

    const pauses = [];
    for (const stop of [(server) => server.supersede(), (server) => server.process.child.kill("SIGTERM")]) {
      const old = servers;
      servers = await fleet.addServers(2, { capacity: 10 });
      old.forEach(stop);
      for (const server of old) {
        assert.equal(await server.process.exited, 0, server.process.output());
        fleet.remove(server);
        const moves = server.process.output().matchAll(/stood still for (\d+) ms/g);
        pauses.push(...Array.from(moves, ([, pause]) => Number(pause)));
      }
      assert.deepEqual(await census(), matches);
    }
    assert.ok(pauses.length >= 2 * matches.length);

    for (const gateway of [...gateways, await fleet.addGateway(flags)]) {
      for (const { request, id, code } of named) {
        const again = await gateway.call("/v1/matches", request);
        assert.deepEqual([again.match_id, again.code, again.created], [id, code, false]);
      }
      const [{ id, code }] = named;
      assert.equal((await gateway.join({ code })).match_id, id);
      assert.equal(
        (await gateway.call("/v1/tickets", { match_id: id, player: { user_id: "ann" } })).match_id,
        id,
      );
    }

    load.child.kill("SIGINT");
    await load.exited;
    const {
      clients,
      desyncs,
      snapshots,
      snapshot_gap_ms: gaps,
      resume_ms: resumes,
    } = JSON.parse(readFileSync(report, "utf8"));
    assert.deepEqual(
      [clients.joined, clients.failed, clients.dropped, desyncs],
      [bots, 0, 0, 0],
      load.output(),
    );
    assert.ok(snapshots.verified > 0 && clients.resumes >= 2 * bots);
    pauses.sort((a, b) => a - b);
    t.diagnostic(
      `${pauses.length} moves: a median pause of ${pauses[pauses.length >> 1]} ms, and at most ${pauses.at(-1)}`,
    );
    t.diagnostic(
      `a bot's resume took ${resumes.p50} ms at the median; its longest gap in snapshots, ${gaps.max} ms`,
    );
  },
);
