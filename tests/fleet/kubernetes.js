// A stand-in for the part of Kubernetes' API that a gateway uses. real_kubernetes.js has the same interface.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeCertificate, serveJson } from "./serving.js";

const failure = (code, name) => [code, { kind: "Status", status: "Failure", code, details: { name } }];

/** `put` and `remove` keep its GameServers. `account` is the folder that a pod would have. */
export async function startKubernetes(folder) {
  const namespace = "games";
  const tls = makeCertificate(folder, "kubernetes");
  const account = join(folder, "account");
  mkdirSync(account);
  writeFileSync(join(account, "ca.crt"), tls.cert);
  writeFileSync(join(account, "namespace"), namespace);
  let token;
  const rotateToken = () => writeFileSync(join(account, "token"), (token = `token-${Math.random()}`));
  rotateToken();

  const gameServers = new Map();
  const leases = new Map();
  const kinds = {
    [`/apis/agones.dev/v1/namespaces/${namespace}/gameservers`]: gameServers,
    [`/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`]: leases,
  };
  const history = [];
  const watchers = new Set();

  function record(objects, type, given) {
    const object = structuredClone(given);
    object.metadata.resourceVersion = String(history.length + 1);
    if (type === "DELETED") objects.delete(object.metadata.name);
    else objects.set(object.metadata.name, object);
    history.push({ objects, type, object });
    for (const tell of watchers) tell(history.at(-1));
    return object;
  }

  function list(objects, query, response) {
    const [key, value] = query.get("labelSelector").split("=");
    const selected = (object) => object.metadata.labels[key] === value;
    if (!query.has("watch"))
      return [
        200,
        {
          metadata: { resourceVersion: String(history.length) },
          items: [...objects.values()].filter(selected),
        },
      ];
    const tell = ({ objects: kind, ...event }) =>
      kind === objects && selected(event.object) && response.write(`${JSON.stringify(event)}\n`);
    response.flushHeaders();
    history.slice(Number(query.get("resourceVersion"))).forEach(tell);
    watchers.add(tell);
    response.on("close", () => watchers.delete(tell));
    return undefined;
  }

  const api = await serveJson(
    ({ method, url, body, request, response }) => {
      if (api.away) return failure(503);
      if (request.headers.authorization !== `Bearer ${token}`) return failure(401);
      const [, kind, name] = /^(.*?\/namespaces\/[^/]+\/[^/]+)\/?(.*)$/.exec(url.pathname);
      const objects = kinds[kind];
      if (!objects) return failure(403);
      if (method === "POST")
        return objects.has(body.metadata.name)
          ? failure(409, body.metadata.name)
          : [201, record(objects, "ADDED", body)];
      if (!name) return list(objects, url.searchParams, response);
      const object = objects.get(name);
      if (!object) return failure(404, name);
      if (method === "GET") return [200, object];
      const version = (body?.metadata ?? body?.preconditions)?.resourceVersion;
      if (version && version !== object.metadata.resourceVersion) return failure(409, name);
      return [200, method === "PUT" ? record(objects, "MODIFIED", body) : record(objects, "DELETED", object)];
    },
    { cert: tls.cert, key: tls.key },
  );

  return Object.assign(api, {
    namespace,
    account,
    rotateToken,
    labels: { "agones.dev/fleet": "matchwood", "matchwood/superseded": "false" },
    put: (resource) =>
      record(gameServers, gameServers.has(resource.metadata.name) ? "MODIFIED" : "ADDED", resource),
    remove: (resource) => record(gameServers, "DELETED", resource),
    countLeases: () => leases.size,
  });
}
