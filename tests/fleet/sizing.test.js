// Whether the autoscaler of deploy/kubernetes keeps enough room through a rollout of a large fleet.
// This is a simulation on a virtual clock. rollout.test.js shows that real servers and gateways act as it assumes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Controller, isLabelled } from "./controller.js";

const manifest = (name) =>
  readFileSync(`${process.env.MATCHWOOD_TEST_SOURCE}/deploy/kubernetes/${name}.yaml`, "utf8");
const numbersIn = (text, ...keys) =>
  Object.fromEntries(keys.map((key) => [key, Number(new RegExp(`^ +${key}: (\\d+)$`, "m").exec(text)[1])]));
const base = {
  ...numbersIn(manifest("autoscaler"), "bufferSize", "minCapacity", "maxCapacity", "seconds"),
  ...numbersIn(manifest("fleet"), "capacity"),
};

// In seconds.
const batchTime = 0.5;
const meanMatchTime = 600;
const rolloutAt = 1800;
const endAt = rolloutAt + 7200;
const scalingTime = 10;

class Server {
  state = "Starting";
  labels = {};
  count = 0;
  capacity = base.capacity;
  matches = 0;
  draining = false;

  constructor(createdAt, readyAt) {
    Object.assign(this, { createdAt, readyAt });
  }

  supersede() {
    this.labels["matchwood/superseded"] = "true";
  }

  get hasRoom() {
    return ["Ready", "Allocated"].includes(this.state) && !this.draining && this.matches < base.capacity;
  }

  /** What the sidecar's thread does. */
  report(now, { withdraws, needed }) {
    if (this.state === "Starting" && now >= this.readyAt) this.state = "Ready";
    if (isLabelled(this)) {
      this.labelledAt ??= now;
      if (withdraws) this.capacity = 0;
      this.draining ||= !needed(this);
    }
    this.count = Math.min(this.matches, this.capacity);
    if (this.state !== "Allocated" || this.matches > 0) return;
    if (this.draining) this.state = "Shutdown";
    else if (!isLabelled(this)) this.state = "Ready";
  }
}

/** The gateway's judgement. */
function isReplaced(old, servers, now) {
  const asked = old.labelledAt + scalingTime;
  return (
    now >= asked &&
    !servers.some((server) => server.state === "Starting" && server.createdAt <= asked) &&
    servers.some((server) => !isLabelled(server) && server.hasRoom)
  );
}

/** The allocator's choice, which is each server once in a batch, or else the gateway's own. */
function place(servers, granted) {
  const open = servers.filter((server) => server.hasRoom).sort((a, b) => b.matches - a.matches);
  const grant = open.find((server) => !isLabelled(server) && !granted.has(server));
  const inUse = open.filter((server) => server.state === "Allocated");
  const server = grant ?? inUse.findLast((each) => !isLabelled(each)) ?? inUse.at(-1);
  granted.add(server);
  return server;
}

/** Gives how many matches were refused from the rollout on. `load(now)` is the matches that demand would keep. */
function refusals(
  load,
  { policy = base, podStartTime = 30, withdraws = true, handsOver = true, seed = 1 } = {},
) {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const servers = new Set();
  let now = 0;
  const controller = new Controller(policy, {
    servers,
    start: () => [...servers.add(new Server(now, now + podStartTime))].at(-1),
    remove: (server) => servers.delete(server),
  });
  const endings = Array.from({ length: (endAt + 2 * meanMatchTime) / batchTime }, () => []);
  let refused = 0;
  for (let step = 0, arrival = podStartTime; now < endAt; now = ++step * batchTime) {
    if (now === rolloutAt) controller.rollOut();
    if (now % policy.seconds === 0) controller.autoscale();
    controller.reconcile();
    for (const server of endings[step]) server.matches--;
    const all = [...servers];
    if (now > rolloutAt && all.every((server) => server.build === 2)) return refused;
    const needed = (old) => handsOver && !isReplaced(old, all, now);
    for (const server of all) server.report(now, { withdraws, needed });

    for (
      const granted = new Set();
      arrival <= now;
      arrival -= (Math.log(random()) * meanMatchTime) / load(now)
    ) {
      const server = place(all, granted);
      if (server) {
        Object.assign(server, { state: "Allocated", matches: server.matches + 1 });
        endings[step + Math.round(((0.5 + random()) * meanMatchTime) / batchTime)].push(server);
      } else if (now >= rolloutAt) refused++;
    }
  }
  assert.fail("the rollout did not finish");
}

const steady = (matches) => () => matches;
/** Leaves all the spare room on servers that are in use, and none Ready. */
const halving = (matches) => (now) => (now < rolloutAt - 400 ? matches : matches / 2);

test("the base refuses no match in a rollout, at any size that it can grow to", () => {
  for (const matches of [20, 1000, 7800, base.maxCapacity - base.bufferSize - 300]) {
    for (const seed of [1, 2, 3]) {
      assert.equal(refusals(steady(matches), { seed }), 0, `${matches} matches, seed ${seed}`);
      assert.equal(refusals(halving(matches), { seed }), 0, `half of ${matches} matches, seed ${seed}`);
    }
  }
});

test("it would with a small buffer, or if old servers kept their capacity or stopped at once", (t) => {
  const counts = {
    smallBuffer: refusals(steady(7800), { policy: { ...base, bufferSize: 200 } }),
    capacityKept: refusals(steady(7800), { withdraws: false }),
    noHandover: refusals(halving(7800), { handsOver: false }),
  };
  t.diagnostic(JSON.stringify(counts));
  for (const [fault, count] of Object.entries(counts)) assert.ok(count > 0, fault);
});

test("the manual's rule gives a buffer that is enough, for a small fleet and for slow nodes", () => {
  for (const [matches, podStartTime] of [
    [1000, 30],
    [1000, 180],
    [6000, 180],
  ]) {
    const bufferSize = Math.ceil((matches / meanMatchTime) * (podStartTime + 10) + 2 * base.capacity);
    const policy = { ...base, bufferSize, minCapacity: bufferSize };
    assert.equal(
      refusals(steady(matches), { policy, podStartTime }),
      0,
      `${matches} matches, ${podStartTime} s`,
    );
  }
});
