// A stand-in for a GameServer and its sidecar, which answers as Agones' does.
import { EventEmitter } from "node:events";
import { checkCall } from "./descriptions.js";
import { serveJson } from "./serving.js";

const refusal = (message) => [500, { code: 2, message }];

/** Emits "change". `calls` lists what the game server has asked of the sidecar. */
export class GameServer extends EventEmitter {
  state = "Starting";
  created = new Date().toISOString();
  annotations = {};
  address = "";
  addresses = [];
  ports = [];
  count = 0;
  calls = [];
  /** "away" hangs up on every call, and "silent" never answers. */
  fault = undefined;
  #unwritten = 0;
  #unwrittenCapacity;

  constructor(name, { capacity, labels }) {
    super();
    Object.assign(this, { name, capacity, labels: { ...labels } });
  }

  async startSidecar() {
    this.sidecar = await serveJson((call) => {
      if (this.fault === "away") call.response.destroy();
      if (this.fault) return undefined;
      const answer = this.#answer(call);
      if (answer?.[0] !== 400)
        checkCall(call.method, call.url.pathname, call.body, answer?.[0] === 200 && answer[1]);
      return answer;
    });
    this.writer = setInterval(() => {
      const { count, capacity } = this.#counter;
      [this.#unwritten, this.#unwrittenCapacity] = [0, undefined];
      if (count !== this.count || capacity !== this.capacity) this.update({ count, capacity });
    }, 1000);
  }

  stopSidecar() {
    clearInterval(this.writer);
    this.sidecar.close();
  }

  update(changes) {
    Object.assign(this, changes);
    if (this.state === "RequestReady" && this.address) this.state = "Ready";
    this.emit("change");
  }

  /** The pod has a node and an address. */
  schedule({ address, gamePort, httpPort, nodeAddresses = [] }) {
    this.update({
      state: this.state === "Starting" ? "Scheduled" : this.state,
      address,
      addresses: [...nodeAddresses, { type: "PodIP", address: "127.0.0.1" }],
      ports: [
        { name: "http", port: httpPort },
        { name: "game", port: gamePort },
      ],
    });
  }

  allocate(rooms) {
    const annotations = { "agones.dev/last-allocated": `${new Date().toISOString()} ${performance.now()}` };
    this.update({ state: "Allocated", count: this.count + rooms, annotations });
  }

  /** What a Fleet's allocationOverflow does. */
  supersede(labels = { "matchwood/superseded": "true" }) {
    this.update({ labels: { ...this.labels, ...labels } });
  }

  timesCalled(what) {
    return this.calls.filter((call) => call === what).length;
  }

  /** As the sidecar and the allocator write it. */
  get counters() {
    return { rooms: { count: String(this.count), capacity: String(this.capacity) } };
  }

  /** As Kubernetes has it. */
  get resource() {
    const { name, labels, annotations, state, address, addresses, ports, count, capacity } = this;
    return {
      metadata: { name, labels, annotations, creationTimestamp: this.created },
      status: { state, address, addresses, ports, counters: { rooms: { count, capacity } } },
    };
  }

  /** With what the sidecar has yet to write. A lower capacity cuts the count. */
  get #counter() {
    const capacity = this.#unwrittenCapacity ?? this.capacity;
    return { count: Math.min(Math.max(this.count + this.#unwritten, 0), capacity), capacity };
  }

  get #view() {
    const { name, labels, annotations } = this;
    const { status } = this.resource;
    return {
      object_meta: { name, labels, annotations },
      spec: null,
      status: { ...status, players: null, counters: this.counters },
    };
  }

  #answer({ method, url, body, response }) {
    const call = `${method} ${url.pathname}`;
    if (method !== "GET" && !body) return [400, { code: 3, message: "EOF" }];
    this.calls.push(call);
    const change = (changes) => (this.update(changes), [200, {}]);
    const counter = () => ({
      name: "rooms",
      count: String(this.#counter.count),
      capacity: String(this.#counter.capacity),
    });
    switch (call) {
      case "POST /health":
        return [200, {}];
      case "POST /ready":
        return change({ state: "RequestReady" });
      case "POST /shutdown":
        return change({ state: "Shutdown" });
      case "POST /allocate":
        return (this.allocate(0), [200, {}]);
      case "PUT /metadata/label":
        return change({ labels: { ...this.labels, [`agones.dev/sdk-${body.key}`]: body.value } });
      case "GET /gameserver":
        return [200, this.#view];
      case "GET /watch/gameserver": {
        const send = () => response.write(`${JSON.stringify({ result: this.#view })}\n`);
        this.on("change", send);
        response.on("close", () => this.off("change", send));
        return void send();
      }
      case "GET /v1beta1/counters/rooms":
        return [200, counter()];
      case "PATCH /v1beta1/counters/rooms": {
        const [change, capacity] = [body.countDiff ?? 0, body.capacity ?? this.#counter.capacity].map(Number);
        const count = this.count + this.#unwritten + change;
        if (!(capacity >= 0) || (change !== 0 && !(count >= 0 && count <= capacity)))
          return refusal("out of range");
        this.#unwritten += change;
        if (body.capacity) this.#unwrittenCapacity = capacity;
        return [200, counter()];
      }
      default:
        return refusal("not found");
    }
  }
}
