// Holds the client to the transcripts that the C++ client is held to. The server's side is played from the bytes
// that were recorded with each. See tests/client/transcripts/README.md.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Client, GroupPrediction, Interpolation, Prediction } from "../../client/ts/src/node/index.ts";
import { BitReader } from "../../client/ts/src/protocol/bits.ts";
import { readEnvelope } from "../../client/ts/src/protocol/envelope.ts";
import { Table } from "../../client/ts/src/protocol/table.ts";
import { ReliableReceiver } from "../../client/ts/src/transport/reliable.ts";

const folder = join(process.env.MATCHWOOD_TEST_SOURCE, "tests/client/transcripts");
const frameMs = 10;
const linesOf = (file) => readFileSync(join(folder, file), "utf8").trimEnd().split("\n");

/** To two decimals, and so that both languages break ties alike. */
const rounded = (value) => Math.floor(value * 100 + 0.51) / 100;

function describeJoin(json) {
  const { match, resume, leaves = [] } = JSON.parse(json);
  return (resume ? `with ${resume}` : match) + (leaves.length > 0 ? `, leaving ${leaves.length}` : "");
}

/** Nothing for the server of the client's options. */
function describePlace(url) {
  const server = url.replace(/^ws/, "http").replace(/\/v1\/.*/, "");
  return server === "http://scripted" ? "" : ` at ${server}`;
}

function describeMessage(bytes, messages) {
  if (bytes[0] === 0) {
    const root = Table.root(bytes.subarray(1));
    const body = root.table(1);
    if (root.u8(0) !== 1) return `move ${describeJoin(body.text(0))}`;
    const having = body.u64(3) > 0 ? `, having ${body.u64(3)} messages and ${body.u32(4)} bytes` : "";
    const schema = body.u64(5) > 0 ? `, and schema ${body.u64(5)}` : "";
    return `hello${body.bool(1) ? ", predicting" : ""}${having}${schema}`;
  }
  const bits = new BitReader(bytes);
  const [kind, type, , tick] = [8, 16, 16, 32].map((size) => bits.read(size));
  const request = kind === 0x41 ? "" : ` as request ${bits.read(16)}`;
  const sentMs = bits.read(32);
  return `${messages[type]} ${bits.read(8)} at tick ${tick} and ${sentMs} ms${request}`;
}

/** Delivers a recording on time, and puts into words what the client sends. */
class RecordedServer {
  heard = [];
  /** The names of its first messages, by number. */
  messages = ["say", "news", "blip", "buy"];

  constructor(recording) {
    this.recording = recording.map((line) => /^(\d+) (\w+) ?(\S*) ?(.*)$/.exec(line).slice(1));
    const server = this;
    this.WebSocket = class {
      readyState = (this.OPEN = 1);
      bufferedAmount = 0;
      reliable = new ReliableReceiver();
      constructor(url) {
        server.socket = this;
        server.heard.push(`connect${describePlace(url)}`);
      }
      send = (bytes) => bytes.length > 0 && !this.deaf && server.hear(readEnvelope(bytes), this.reliable);
      close = (code) => server.heard.push(code === 1000 ? "goodbye" : "hang up");
    };
  }

  fetch = (url, { body }) => {
    if (url.endsWith("/v1/leave")) {
      this.heard.push(`leave of ${JSON.parse(body).leaves.length}${describePlace(url)}`);
      return Promise.resolve(new Response("{}"));
    }
    this.heard.push(`join ${describeJoin(body)}${describePlace(url)}`);
    return new Promise((resolve) => (this.reply = resolve));
  };

  hear({ header, body, reliable }, receiver) {
    const inputs = body.length > 0 ? `, inputs up to ${header.input}` : "";
    this.heard.push(`packet ${header.sequence}: ack ${header.ack}, showing tick ${header.tick}${inputs}`);
    this.heard.push(...receiver.read(reliable).map((bytes) => describeMessage(bytes, this.messages)));
  }

  deliver(now) {
    while (Number(this.recording[0]?.[0]) <= now) {
      const [, kind, first, rest] = this.recording.shift();
      if (kind === "reply") this.reply({ status: Number(first), text: async () => rest });
      if (kind === "packet") this.socket.onmessage({ data: Buffer.from(first, "base64") });
      if (kind !== "drop") continue;
      this.socket.readyState = 3;
      this.socket.onclose({ code: 1006 });
    }
  }
}

class Replay {
  now = 0;
  played = [];
  outcomes = [];
  hidden = new Set();
  actions = new Map();

  constructor(server) {
    const { fetch, WebSocket } = (this.server = server);
    const options = { url: "http://scripted", clock: () => this.now, requestTimeoutMs: 300 };
    const client = (this.client = new Client({ ...options, fetch, WebSocket }));
    const { log } = this;
    client.on("state", (state) => this.changed(state));
    client.on("joined", ({ match, state, missedMessages }) => {
      log("joined", match, state);
      if (missedMessages) log("missed", "messages");
    });
    client.on("matchState", (state) => log("matchState", state));
    client.on("snapshot", ({ tick, input, inputLead }) =>
      log("snapshot", tick, "input", input, "lead", inputLead),
    );
    client.on("tick", (number) => log("tick", number));
    client.on("input", (number, { dx, fire }) => log("input", number, "dx", dx, "fire", Number(fire)));
    client.on("message", (message) => this.hear("message", message));
    client.on("refused", (name, why) => log("refused", `${name}:`, why));
    client.on("poll", () => log("poll"));
    client.replica.on("spawn", ({ id }) => log("spawn", id));
    client.replica.on("change", ({ id }, component) => log("change", id, component));
    client.replica.on("despawn", ({ id }, reason) => log("despawn", id, reason));
    client.replica.on("synced", () => log("synced"));
  }

  log = (kind, ...pieces) => {
    if (!this.hidden.has(kind)) this.played.push(["   ", this.now, kind, ...pieces].join(" "));
    const action = this.actions.get(kind);
    if (this.actions.delete(kind)) this.actAsGame(...action);
  };

  hear(kind, { name, value, tick }) {
    this.log(kind, name, value.n, "of tick", tick);
    if (name === "level") this.log("reads", value.tiles.length, "tiles");
    if (name !== "boom") return;
    const pellet = this.client.replica.entities.get(value.n);
    this.log("reads", "pellet", pellet.get("pellet").serial, "of tick", pellet.tick);
  }

  changed(state) {
    const { reason, error, message } = (state === "ended" && this.client.ending) || {};
    if (error || message) this.log("state", "ended:", reason, error?.code ?? message);
    else this.log("state", state);
  }

  /** Gives the script, with what happened after each of its lines. */
  async play(transcript) {
    for (const line of transcript.filter((each) => !each.startsWith(" "))) {
      this.played.push(line);
      const [subject, ...words] = line.split(" ");
      if (subject === "hide") this.hidden = new Set(words);
      if (subject === "game") this.actAsGame(...words);
      if (line === "server rebuild") this.server.messages.unshift("wave");
      if (line === "server go-deaf") this.server.socket.deaf = true;
      for (let left = subject === "run" ? words[0] / frameMs : 0; left > 0; left--) {
        this.server.deliver((this.now += frameMs));
        await this.poll();
        await this.logResults();
      }
      await this.logResults();
    }
    return this.played;
  }

  /** A poll stops at a greeting that settles a promise, and the next one does the rest. */
  async poll() {
    let finished = false;
    const unsubscribe = this.client.on("poll", () => (finished = true));
    while (!finished) {
      await setImmediate();
      this.client.poll();
    }
    unsubscribe();
  }

  async logResults() {
    await setImmediate();
    for (const outcome of this.outcomes.splice(0)) this.log("outcome", outcome);
    for (const heard of this.server.heard.splice(0))
      if (!heard.startsWith("packet") || !this.hidden.has("packet")) this.log("sent", heard);
  }

  actAsGame(verb, first, ...rest) {
    const { client, log } = this;
    const watch = (what, promise, describe) =>
      promise.then(
        (value) => this.outcomes.push(`of ${what}: ${describe(value)}`),
        ({ message }) => this.outcomes.push(`of ${what}: ${message}`),
      );
    const actions = {
      // The state event tells how these three went.
      join: () => client.join({ match: first }).catch(() => undefined),
      rejoin: () => client.join({ resume: first ?? client.session.resume }).catch(() => undefined),
      connect: () => client.connect("AAAA").catch(() => undefined),
      leave: () => client.leave(),
      disconnect: () => client.disconnect(),
      predict: () => this.predict(first ? [first, ...rest] : []),
      group: () => this.predictGroup(),
      choose: () => (this.choosesAll = first === "all"),
      look: () => (this.group ? this.lookAtStage() : this.look()),
      recall: () => log("knows", client.session.resume, "and", client.session.code),
      move: () => watch("move", client.move({ match: first }), () => "done"),
      ask: () => watch(`buy ${first}`, client.ask("buy", { n: Number(first) }), ({ n }) => n),
      say: () => client.send("say", { n: Number(first) }) || log("unsent"),
      input: () => client.setInput({ dx: Number(first), fire: rest.length > 0 }),
      interpolate: () => {
        this.view = new Interpolation(client);
        this.view.on("message", (message) => this.hear("timed", message));
        this.view.on("spawn", ({ id }) => log("show", id));
        this.view.on("despawn", ({ id }) => log("unshow", id));
      },
      on: () => this.actions.set(first, rest),
    };
    actions[verb]();
  }

  predict(matches) {
    const { log } = this;
    const step = ({ cart }, { dx, fire }, { number, replaying, spawn }) => {
      log("step", number, replaying ? "again to" : "to", rounded((cart.x += dx)));
      if (fire && spawn(++cart.shots)) log("standIn", cart.shots);
    };
    const outside = {
      save: () => (log("save"), true),
      restore: (saved, { cart }) =>
        log("restore", saved ? "what was saved, at" : "nothing, at", rounded(cart.x)),
    };
    this.own = new Prediction(this.client, ["cart"], step, { spawnKey: "pellet.serial", matches, outside });
    this.own.on("correction", ({ distance, replayed }) =>
      log("correction", "by", rounded(distance), "replaying", replayed),
    );
    this.own.on("spawnSettled", (key, entity = 0) => log("spawnSettled", key, "as", entity));
  }

  predictGroup() {
    const step = (stage) => {
      for (const [id, spot] of stage.each("spot", "raft")) {
        spot.x += stage.tick % 2 === 0 ? 0.125 : 0.25;
        spot.heading += stage.input(id).dx / 64;
      }
      stage.carry();
      for (const [id, spot] of stage.each("spot", "attachment")) {
        const { dx, fire } = stage.input(id);
        spot.y += dx / 16;
        if (dx < 0) stage.detach(id);
        if (fire) for (const [raft] of stage.seen("raft")) stage.attach(id, raft);
      }
    };
    this.group = new GroupPrediction(this.view, ["spot"], step, {
      choose: (_, own) => own || this.choosesAll,
    });
    this.group.on("correction", ({ entity, distance, replayed }) =>
      this.log("correction", "of", entity, "by", rounded(distance), "replaying", replayed),
    );
  }

  lookAtStage() {
    for (const [entity, { x, y, heading }] of this.view.each("spot")) {
      const how = this.group.predicts(entity.id) ? "predicted" : "interpolated";
      const base = entity.get("attachment")?.base ?? 0;
      this.log(
        "sees",
        entity.id,
        how,
        "at",
        rounded(x),
        rounded(y),
        "sine",
        rounded(Math.sin(heading)),
        "on",
        base,
      );
    }
  }

  look() {
    const { client, view, own, log } = this;
    log(
      "sees",
      "pace",
      rounded(client.pace),
      "interval",
      client.snapshotInterval,
      "malformed",
      client.stats.malformed,
    );
    if (view)
      log("sees", "tick", rounded(view.tick), "delay", rounded(view.delayMs), "starved", view.stats.starved);
    const shown = own?.shown("cart");
    if (shown) log("sees", "predicted", rounded(own.predicted("cart").x), "shown", rounded(shown.x));
  }
}

const scripts = readdirSync(folder).filter((file) => file.endsWith(".txt"));
assert.ok(scripts.length > 0);

for (const script of scripts) {
  test(`${script} is played as recorded`, async () => {
    const replay = new Replay(new RecordedServer(linesOf(script.replace(/txt$/, "wire"))));
    assert.deepEqual(await replay.play(linesOf(script)), linesOf(script));
  });
}

test("options that are negative, no number or incomplete are refused", () => {
  const client = new Client({ url: "http://scripted" });
  const step = () => undefined;
  for (const options of [{ smoothingMs: -1 }, { snapDistance: -1 }, { tolerance: -1 }, { tolerance: NaN }])
    assert.throws(() => new Prediction(client, ["cart"], step, options), /must be 0 or more/);
  assert.throws(() => new Prediction(client, [], step), /needs a component/);
  assert.throws(
    () => new Prediction(client, ["cart"], step, { outside: { save: step } }),
    /both save and restore/,
  );
  assert.throws(
    () => new Prediction(client, ["cart"], step).shown("pellet"),
    /no predicted component "pellet"/,
  );
  assert.throws(() => new Interpolation(client, { extraDelayMs: -1 }), /cannot be negative/);
  assert.throws(() => (client.viewTick = NaN), /a number from 0/);
});
