// A fleet on loopback: real game servers, gateways and nginx, around the stand-ins.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync, chmodSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { WebSocket } from "ws";
import { launch, program, startServer, until } from "../browser/rig.js";
import { findTool } from "../support/missing.js";
import { startAllocator } from "./allocator.js";
import { GameServer } from "./game_server.js";
import { startKubernetes } from "./kubernetes.js";
import { callJson, freePort, makeCertificate } from "./serving.js";

process.setMaxListeners(0); // one for each program

export const apiKey = "the-api-key-of-a-test";
export const backend = { Authorization: `Bearer ${apiKey}` };

/** Everything that it starts ends with the test `t`. */
export async function startFleet(t, { game = "arena", startApi = startKubernetes } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "matchwood-fleet-"));
  const endings = [];
  t.after(async () => {
    const faults = [];
    for (const end of endings.reverse())
      await Promise.resolve()
        .then(end)
        .catch((fault) => faults.push(fault));
    rmSync(folder, { recursive: true });
    if (faults.length > 0) throw faults[0];
  });
  /** Stops a program that the test has not stopped, and fails unless it exits cleanly. */
  const tidy = ({ child, exited, output }) =>
    endings.push(async () => {
      if (child.killed) return void child.kill("SIGKILL");
      child.kill("SIGINT");
      const lastResort = setTimeout(() => child.kill("SIGKILL"), 60_000);
      assert.equal(await exited.finally(() => clearTimeout(lastResort)), 0, output());
    });

  const [allocatorTls, clientTls] = ["allocator", "client"].map((name) => makeCertificate(folder, name));
  const servers = new Set();
  const kubernetes = await startApi(folder);
  const allocator = await startAllocator(servers, kubernetes.namespace, allocatorTls, clientTls);
  endings.push(kubernetes.close, allocator.close);
  let numbered = 0;

  /** A GameServer whose pod has yet to start. */
  function declareServer(capacity) {
    const server = new GameServer(`matchwood-x7k2p-${numbered++}`, { capacity, labels: kubernetes.labels });
    server.on("change", () => servers.has(server) && kubernetes.put(server.resource));
    servers.add(server);
    kubernetes.put(server.resource);
    return server;
  }

  /** Gives its GameServer, with the program as `process`. Without a `fault`, it waits until that is Ready. */
  async function addServer({
    capacity = 4,
    flags = [],
    environment = {},
    fault,
    place = {},
    server = declareServer(capacity),
  } = {}) {
    server.fault = fault;
    await server.startSidecar();
    endings.push(() => (servers.delete(server), server.stopSidecar()));
    const variables = {
      AGONES_SDK_HTTP_PORT: server.sidecar.port,
      MATCHWOOD_API_KEY: apiKey,
      ...environment,
    };
    const usual = ["--workers", "1", "--trusted-proxies", "127.0.0.1"];
    variables.MATCHWOOD_STATE ??= join(folder, server.name);
    server.process = await startServer(game, [...usual, ...flags], variables);
    tidy(server.process);
    server.matches = async () => (await server.process.admin("GET", "/v1/matches")).matches;
    const [httpPort, gamePort] = /http=\S+:(\d+) udp=\S+:(\d+)/
      .exec(server.process.output())
      .slice(1)
      .map(Number);
    server.schedule({ address: "127.0.0.1", gamePort, httpPort, ...place });
    if (!fault) await until(`${server.name} is Ready`, () => ["Ready", "Allocated"].includes(server.state));
    return server;
  }

  /** What Agones does with a server that has exited. */
  function remove(server) {
    servers.delete(server);
    kubernetes.remove(server.resource);
  }

  const gatewayEnvironment = {
    MATCHWOOD_API_KEY: apiKey,
    MATCHWOOD_FLEET: "matchwood",
    MATCHWOOD_KUBERNETES_URL: kubernetes.url,
    MATCHWOOD_SERVICE_ACCOUNT: kubernetes.account,
    MATCHWOOD_ALLOCATOR_URL: allocator.url,
    MATCHWOOD_ALLOCATOR_CERT: clientTls.certFile,
    MATCHWOOD_ALLOCATOR_KEY: clientTls.keyFile,
    MATCHWOOD_ALLOCATOR_CA: allocatorTls.certFile,
    MATCHWOOD_SCALING_TIME: "3s",
    MATCHWOOD_HTTP_PORT: "0",
    MATCHWOOD_ADMIN_PORT: "0",
    MATCHWOOD_TRUSTED_PROXIES: "127.0.0.1",
  };

  async function addGateway(flags = [], { ready = true, environment = {} } = {}) {
    const gateway = launch(program("matchwood-gateway"), flags, { ...gatewayEnvironment, ...environment });
    tidy(gateway);
    const [, url, adminUrl] = await until("the gateway listens", () => {
      assert.equal(gateway.child.exitCode, null, gateway.output());
      return /http=(\S+) admin=(\S+) /.exec(gateway.output());
    });
    const call = (path, body, headers = backend) => callJson(url + path, { body, headers });
    const probe = async (path) => (await callJson(adminUrl + path)).http;
    const metric = async (name) => {
      const lines = (await (await fetch(`${adminUrl}/metrics`)).text()).split("\n");
      return Number(lines.find((line) => line.startsWith(`matchwood_${name} `)).split(" ")[1]);
    };
    const sees = (count, state = "open") =>
      until(
        `it sees ${count} ${state} servers`,
        async () => (await metric(`gateway_servers{state="${state}"}`)) === count,
      );
    if (ready) await until("the gateway is ready", async () => (await probe("/readyz")) === 200);
    return {
      ...gateway,
      url,
      adminUrl,
      call,
      probe,
      metric,
      sees,
      join: (body, headers) => call("/v1/join", body, headers),
    };
  }

  /** Runs the shipped script and nginx.conf as they are. Only the two files of addresses that it includes are the test's. */
  async function addProxy(gateways) {
    const home = join(folder, "proxy");
    mkdirSync(home);
    chmodSync(folder, 0o755); // started as root, its workers are another user
    const tls = makeCertificate(home, "tls");
    for (const name of ["nginx.conf", "run.sh"])
      copyFileSync(`${process.env.MATCHWOOD_TEST_SOURCE}/deploy/kubernetes/proxy/${name}`, join(home, name));
    const upstream = (name, key) =>
      `upstream ${name} { ${gateways.map((each) => `server ${new URL(each[key]).host} max_fails=0;`).join(" ")} keepalive 32; keepalive_timeout 5s; }\n`;
    writeFileSync(join(home, "gateways.conf"), upstream("gateways", "url") + upstream("routes", "adminUrl"));
    const port = await freePort();
    writeFileSync(join(home, "listen.conf"), `listen 127.0.0.1:${port} ssl backlog=4096;\n`);
    const proxy = launch("sh", [join(home, "run.sh"), home], {
      PATH: `${dirname(findTool("nginx"))}:${process.env.PATH}`,
    });
    tidy(proxy);
    const url = `https://127.0.0.1:${port}`;
    const call = (path, body, headers = backend) => callJson(url + path, { body, headers, ca: tls.cert });
    await until(
      "the proxy listens",
      () => (assert.equal(proxy.child.exitCode, null, proxy.output()), call("/v1/status").catch(() => false)),
    );
    return { url, call, tls, output: proxy.output };
  }

  /** The server that has the match now, or nothing. */
  async function holderOf(matchId) {
    for (const server of servers) {
      const matches = await server.matches?.().catch(() => []);
      if (matches?.some(({ id }) => id === matchId)) return server;
    }
    return undefined;
  }

  /** The server that opened it. */
  const ownerOf = (matchId) =>
    [...servers].find((server) => matchId.startsWith(server.labels["agones.dev/sdk-tag"]));
  /** For a client without the proxy: it takes each ticket to its server, as the proxy would. */
  class RoutedSocket extends WebSocket {
    constructor(url, protocols) {
      const server = ownerOf(protocols[1].replace("ticket.", ""));
      super(server ? `${server.process.url.replace("http", "ws")}/v1/socket` : url, protocols);
    }
  }
  const addServers = (count, options) => Promise.all(Array.from({ length: count }, () => addServer(options)));
  return {
    folder,
    servers,
    kubernetes,
    allocator,
    gatewayEnvironment,
    declareServer,
    addServer,
    addServers,
    remove,
    addGateway,
    addProxy,
    ownerOf,
    holderOf,
    RoutedSocket,
  };
}
