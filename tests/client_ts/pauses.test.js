// A page that is frozen for a while, against a real arena. The client's clock moves only when a test moves it.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { WebSocket } from "ws";
import { Client } from "../../client/ts/src/node/index.ts";
import { startServer, until } from "../browser/rig.js";

const timeoutMs = 20_000;
const server = await startServer("arena", ["--connection-timeout", `${timeoutMs}ms`]);
after(server.stop);

class Page {
  time = 0;
  /** What the open socket has received and the page has not been given, while it is an array. */
  backlog;
  /** The bodies of its joins. */
  joins = [];

  constructor(t, alter = (answer) => answer) {
    const holdBack = (deliver) => (this.backlog ? this.backlog.push(deliver) : deliver());
    class HeldSocket extends WebSocket {
      emit(name, ...args) {
        return name === "message" ? holdBack(() => super.emit(name, ...args)) : super.emit(name, ...args);
      }
    }
    const counted = (url, init) => {
      if (!url.endsWith("/v1/join")) return fetch(url, init);
      this.joins.push(JSON.parse(init.body));
      return alter(fetch(url, init), this.joins.length);
    };
    this.client = new Client({
      url: server.url,
      clock: () => this.time,
      WebSocket: HeldSocket,
      fetch: counted,
    });
    t.after(() => this.client.disconnect());
  }

  poll(afterMs) {
    this.time += afterMs;
    this.client.poll();
    return this.client.state;
  }

  reaches(state) {
    return until(`it is ${state}`, () => this.poll(10) === state);
  }

  async play() {
    const joined = this.client.join({ match: "arena", private: true });
    await this.reaches("playing");
    await until("its replica is whole", () => this.poll(10) && this.client.replica.synced);
    return joined;
  }

  /** Snapshots pile up, and the server's close never comes. */
  async freeze(forMs) {
    this.backlog = [];
    await until("something waits", () => this.backlog.length > 0);
    this.time += forMs;
  }

  thaw() {
    const backlog = this.backlog;
    this.backlog = undefined;
    for (const deliver of backlog) deliver();
  }
}

test("the client's timeout is the server's", async (t) => {
  const page = new Page(t);
  await page.play();
  page.backlog = [];
  for (let waited = 500; waited < timeoutMs; waited += 500) assert.equal(page.poll(500), "playing");
  assert.equal(page.poll(500), "resuming");
});

test("a page that was frozen past the timeout resumes at once, whether messages or timers come first", async (t) => {
  const page = new Page(t);
  const { player } = await page.play();
  for (const timerFirst of [false, true]) {
    await page.freeze(timeoutMs + 3000);
    if (timerFirst) page.poll(0);
    page.thaw();
    assert.equal(page.poll(0), "resuming");
    await page.reaches("playing");
  }
  assert.deepEqual([page.client.session.player, page.client.stats.resumes], [player, 2]);
});

test("a shorter freeze costs no resume", async (t) => {
  const page = new Page(t);
  await page.play();
  await page.freeze(timeoutMs - 3000);
  page.thaw();
  const thawed = page.time;
  await until("a second has passed", () => page.poll(50) && page.time > thawed + 1000);
  const { snapshots } = page.client.stats;
  await until("more snapshots come", () => page.poll(0) && page.client.stats.snapshots > snapshots);
  assert.deepEqual([page.poll(4000), page.joins.length], ["playing", 1]);
});

const lapses = {
  call: (answer) => answer.then(() => Promise.reject(new Error("timed out"))),
  seat: async (answer) => Response.json({ ...(await (await answer).json()), ticket: "AAAA", resume: "gone" }),
};

for (const [what, lapse] of Object.entries(lapses)) {
  test(`a join whose ${what} lapsed starts over, but only after a freeze`, async (t) => {
    for (const frozen of [true, false]) {
      const page = new Page(t, (answer, number) => (number === 1 ? lapse(answer) : answer));
      const outcome = page.client.join({ match: "arena", private: true }).catch((error) => error);
      if (frozen) page.time += 31_000;
      await page.reaches(frozen ? "playing" : "ended");
      assert.equal((await outcome).match ?? (await outcome).code, frozen ? "arena" : "unavailable");
      assert.equal(page.joins.filter(({ match }) => match === "arena").length, frozen ? 2 : 1);
    }
  });
}

test("a freeze uses up none of a resume's patience", async (t) => {
  const page = new Page(t, (answer, number) => (number === 2 ? lapses.call(answer) : answer));
  await page.play();
  await page.freeze(timeoutMs);
  page.thaw();
  await until("it has asked", () => page.poll(0) && page.joins.length === 2);
  page.time += 600_000;
  await page.reaches("playing");
});
