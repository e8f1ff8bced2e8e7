// A real etcd and kube-apiserver on loopback, with Agones' CRDs and deploy/kubernetes applied. No controller
// runs there, so the stand-ins' GameServers are copied in. The interface is that of kubernetes.js.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launch, until } from "../browser/rig.js";
import { callJson, freePort, makeCertificate } from "./serving.js";

const namespace = "games";

async function startApiServer(folder, tls, adminToken) {
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const [store, peers] = [client, peer].map((number) => `http://127.0.0.1:${number}`);
  const etcd = launch("etcd", [
    `--data-dir=${join(folder, "etcd")}`,
    `--listen-client-urls=${store}`,
    `--advertise-client-urls=${store}`,
    `--listen-peer-urls=${peers}`,
    `--initial-advertise-peer-urls=${peers}`,
    `--initial-cluster=default=${peers}`,
  ]);
  writeFileSync(join(folder, "tokens.csv"), `${adminToken},admin,admin,system:masters\n`);
  const server = launch("kube-apiserver", [
    `--etcd-servers=${store}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    `--secure-port=${port}`,
    `--tls-cert-file=${tls.certFile}`,
    `--tls-private-key-file=${tls.keyFile}`,
    `--token-auth-file=${join(folder, "tokens.csv")}`,
    "--authorization-mode=RBAC",
    `--service-account-issuer=https://127.0.0.1:${port}`,
    `--service-account-key-file=${tls.certFile}`,
    `--service-account-signing-key-file=${tls.keyFile}`,
    "--service-cluster-ip-range=10.96.0.0/24",
  ]);
  return { server, url: `https://127.0.0.1:${port}`, close: () => Promise.all([server.stop(), etcd.stop()]) };
}

export async function startRealKubernetes(folder) {
  const tls = makeCertificate(folder, "kubernetes");
  const adminToken = randomUUID();
  const { server, url, close } = await startApiServer(folder, tls, adminToken);
  const call = (path, { headers, ...options } = {}) =>
    callJson(url + path, {
      ca: tls.cert,
      headers: { Authorization: `Bearer ${adminToken}`, ...headers },
      ...options,
    });
  await until(
    "kube-apiserver serves",
    async () => {
      assert.equal(server.child.exitCode, null, server.output());
      return (await call("/api/v1/namespaces/default").catch(() => ({}))).http === 200;
    },
    120_000,
  );

  // A configuration of its own, so that kubectl can reach no other cluster.
  const config = join(folder, "kubeconfig");
  writeFileSync(
    config,
    JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "check", cluster: { server: url, "certificate-authority": tls.certFile } }],
      users: [{ name: "check", user: { token: adminToken } }],
      contexts: [{ name: "check", context: { cluster: "check", user: "check", namespace } }],
      "current-context": "check",
    }),
  );
  const kubectl = (args, input) =>
    execFileSync("kubectl", [`--kubeconfig=${config}`, `--cache-dir=${join(folder, "cache")}`, ...args], {
      input,
      encoding: "utf8",
      stdio: "pipe",
    });
  const base = `${process.env.MATCHWOOD_TEST_SOURCE}/deploy/kubernetes`;
  const account = join(folder, "account");
  let fleet;
  try {
    kubectl(["apply", "--server-side", "-f", process.env.AGONES_CRDS]);
    kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
    kubectl(["create", "namespace", namespace]);
    kubectl(["label", "namespace", namespace, "pod-security.kubernetes.io/warn=restricted"]);
    kubectl(["apply", "--validate=strict", "--warnings-as-errors", "-k", base]);
    fleet = JSON.parse(kubectl(["get", "fleet", "matchwood", "-o", "json"]));
    mkdirSync(account);
    writeFileSync(join(account, "ca.crt"), tls.cert);
    writeFileSync(join(account, "namespace"), namespace);
    writeFileSync(join(account, "token"), kubectl(["create", "token", "matchwood-gateway"]));
  } catch (fault) {
    await close();
    throw fault;
  }

  let writes = Promise.resolve();
  const write = ({ metadata }, options, query = "") =>
    (writes = writes.then(async () => {
      const answer = await call(
        `/apis/agones.dev/v1/namespaces/${namespace}/gameservers/${metadata.name}${query}`,
        options,
      );
      assert.ok(answer.http < 300, answer.message);
    }));
  const put = (resource) => {
    const body = structuredClone({
      apiVersion: "agones.dev/v1",
      kind: "GameServer",
      spec: fleet.spec.template.spec,
      ...resource,
    });
    write(
      resource,
      { method: "PATCH", headers: { "Content-Type": "application/apply-patch+yaml" }, body },
      "?fieldManager=check",
    );
  };
  return {
    url,
    namespace,
    account,
    base,
    kubectl,
    fleet,
    labels: { "agones.dev/fleet": fleet.metadata.name, ...fleet.spec.template.metadata.labels },
    put,
    remove: (resource) => write(resource, { method: "DELETE" }),
    countLeases: async () =>
      (await call(`/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`)).items.length,
    close: () => writes.finally(close),
  };
}
