// A stand-in for Agones' allocator, which takes only the given client certificate.
import { setTimeout as sleep } from "node:timers/promises";
import { checkCall } from "./descriptions.js";
import { serveJson } from "./serving.js";

const batchTime = 500;

const fits = (selector, server) =>
  server.state.toUpperCase() === (selector.gameServerState ?? "READY") &&
  Object.entries(selector.matchLabels).every(([key, value]) => server.labels[key] === value) &&
  server.capacity - server.count >= Number(selector.counters?.rooms?.minAvailable ?? 0);

/**
 * `granted` counts allocations. The next `contention` requests are aborted, and the next `conflicts` fail as a
 * write conflict does after its last try. With `scatter`, it picks at random.
 */
export async function startAllocator(servers, namespace, own, client) {
  const allocator = { granted: 0, contention: 0, conflicts: 0, scatter: false };
  let batch;

  /** Waits for the next batch, and gives the servers that have been granted in it. */
  const nextBatch = () =>
    (batch ??= sleep(batchTime - (performance.now() % batchTime)).then(
      () => ((batch = undefined), new Set()),
    ));

  function allocate(request, taken) {
    if (allocator.contention > 0)
      return (allocator.contention--, [409, { code: 10, message: "too many concurrent requests" }]);
    if (allocator.conflicts > 0)
      return (allocator.conflicts--, [500, { code: 2, message: "the object has been modified" }]);
    const sign = request.priorities?.[0].order === "Ascending" ? 1 : -1;
    const order = (a, b) =>
      allocator.scatter ? Math.random() - 0.5 : sign * (a.capacity - a.count - b.capacity + b.count);
    const ranked = request.namespace === namespace ? [...servers].sort(order) : [];
    const server = request.gameServerSelectors
      .map((selector) => ranked.find((each) => !taken.has(each) && fits(selector, each)))
      .find(Boolean);
    if (!server) return [429, { code: 8, message: "there is no available GameServer to allocate" }];
    taken.add(server);
    const { action, amount } = request.counters?.rooms ?? {};
    server.allocate(action === "Increment" ? Number(amount) : 0);
    allocator.granted++;
    const { name, address, addresses, ports, counters } = server;
    return [
      200,
      { gameServerName: name, address, addresses, ports, counters, nodeName: "node", source: "local" },
    ];
  }

  const port = await serveJson(
    async ({ method, url, body }) => {
      const answer = allocate(body, await nextBatch());
      if (answer[0] === 200) await sleep(20); // a grant is written to Kubernetes
      checkCall(method, url.pathname, body, answer[0] === 200 && answer[1]);
      return answer;
    },
    { cert: own.cert, key: own.key, ca: client.cert, requestCert: true, rejectUnauthorized: true },
  );
  return Object.assign(allocator, port);
}
