// deploy/kubernetes and the gateway, against a real kube-apiserver. scripts/check-kubernetes.sh runs this.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { program, until } from "../browser/rig.js";
import { startFleet } from "./fleet.js";
import { checkKeys } from "./keys.js";
import { startRealKubernetes } from "./real_kubernetes.js";

test("on a real kube-apiserver with Agones' CRDs, the manifests apply without a warning", async (t) => {
  const fleet = await startFleet(t, { startApi: startRealKubernetes });
  const { kubectl, base } = fleet.kubernetes;
  const get = (...what) => JSON.parse(kubectl(["get", ...what, "-o", "json"]));
  const tryOut = (text) =>
    kubectl(["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"], text);
  const serverPod = fleet.kubernetes.fleet.spec.template.spec.template;

  await t.test("a misspelt field or a bad port would not", () => {
    const text = kubectl(["kustomize", base]);
    assert.throws(() => tryOut(text.replace("allocationOverflow", "allocationOverflw")), /allocationOverflw/);
    assert.throws(() => tryOut(text.replace("containerPort: 7777", "containerPort: 77777")), /77777/);
  });

  await t.test("the Fleet's pod is a valid one", () => {
    kubectl(["create", "serviceaccount", "default"]);
    tryOut(
      JSON.stringify({
        apiVersion: "v1",
        kind: "Pod",
        metadata: { ...serverPod.metadata, name: "game" },
        spec: serverPod.spec,
      }),
    );
  });

  await t.test("the manual's overlay sets the image of the servers and the gateways", () => {
    const manual = readFileSync(`${process.env.MATCHWOOD_TEST_SOURCE}/docs/deploy.md`, "utf8");
    const overlay = join(fleet.folder, "production");
    cpSync(base, join(fleet.folder, "matchwood/deploy/kubernetes"), { recursive: true });
    mkdirSync(overlay);
    writeFileSync(
      join(overlay, "kustomization.yaml"),
      /```yaml\n(# production\/kustomization.yaml.*?)```/s.exec(manual)[1],
    );
    const text = kubectl(["kustomize", overlay]);
    tryOut(text);
    assert.equal(text.match(/image: registry.example.com\/my-game:/g).length, 2);
  });

  await t.test("the programs read every variable that their pods are given", () => {
    const gatewayPod = get("deployment", "matchwood-gateway").spec.template;
    for (const [name, { spec }] of [
      ["arena", serverPod],
      ["matchwood-gateway", gatewayPod],
    ]) {
      const [{ envFrom, env: own }] = spec.containers;
      const env = get("configmap", envFrom[0].configMapRef.name).data;
      for (const variable of own) env[variable.name] = variable.value ?? `a-secret-for-${variable.name}`;
      const settings = execFileSync(program(name), ["--print-config"], { env, encoding: "utf8" });
      for (const variable of Object.keys(env))
        assert.match(
          settings,
          new RegExp(`^(# )?${variable.replace("MATCHWOOD_", "").toLowerCase()} (=|is set)`, "m"),
        );
    }
  });

  await t.test("with only its Role, a gateway follows the servers and keeps match keys", async () => {
    await checkKeys(fleet);
    const gateway = await fleet.addGateway();
    const server = await fleet.addServer();
    await until("it finds a new server", () => gateway.output().includes(`Found ${server.name}`));
    server.supersede(fleet.kubernetes.fleet.spec.allocationOverflow.labels);
    assert.equal(await server.process.exited, 0);
    fleet.remove(server);
    await until("it forgets one that is deleted", () => gateway.output().includes(`${server.name} is gone`));
    assert.doesNotMatch(gateway.output(), /Kubernetes' API fail/);
  });
});
