// A stand-in for Agones' controllers, with the arithmetic of its counter autoscaler and its rolling update.
// It keeps no time, so that both real servers and a simulation can be driven by it.
//
// A server has `state`, `count`, `capacity`, `labels` and `supersede()`. The controller adds `build`.

const sum = (servers, key) => servers.reduce((total, server) => total + server[key], 0);
const inState = (servers, ...states) => servers.filter((server) => states.includes(server.state));
const notAllocated = (servers) => servers.filter((server) => server.state !== "Allocated");
export const isLabelled = (server) => server.labels["matchwood/superseded"] === "true";

/** Spare room is capacity minus count over every server, of whatever build, and started or not. */
function replicasFor({ bufferSize, minCapacity, maxCapacity, capacity }, servers) {
  let total = sum(servers, "capacity");
  let spare = total - sum(servers, "count");
  if (total < minCapacity) return servers.length + Math.ceil((minCapacity - total) / capacity);
  if (spare < bufferSize) {
    const most = Math.max(0, Math.floor((maxCapacity - total) / capacity));
    return servers.length + Math.min(Math.ceil((bufferSize - spare) / capacity), most);
  }
  let replicas = servers.length;
  for (const server of notAllocated(servers)) {
    total -= server.capacity;
    spare -= server.capacity - server.count;
    if (spare < bufferSize || total < minCapacity) break;
    replicas--;
  }
  return replicas;
}

export class Controller {
  build = 1;
  #replicas;
  /** What each of the two builds' GameServerSets is to have. */
  #wanted = { current: 0, old: 0 };

  /** `start()` adds a server to the Set `servers` at once and gives it, and `remove(server)` takes one out. */
  constructor(policy, { servers, start, remove }) {
    Object.assign(this, { policy, servers, start, remove });
    for (const server of servers) server.build = this.build;
    this.#replicas = servers.size;
  }

  autoscale() {
    this.#replicas = replicasFor(this.policy, [...this.servers]);
  }

  rollOut() {
    this.#wanted = { current: 0, old: this.servers.size };
    this.build++;
  }

  reconcile() {
    for (const server of inState([...this.servers], "Shutdown")) this.remove(server);
    const current = [...this.servers].filter((server) => server.build === this.build);
    const old = [...this.servers].filter((server) => server.build !== this.build);
    // The new build gets only the replicas that the old one's Allocated servers leave.
    let left = Math.max(0, this.#replicas - inState(old, "Allocated").length);
    if (this.#wanted.old > 0) {
      left = Math.min(left, this.#replicas + Math.ceil(this.#replicas / 4) - old.length);
      this.#scaleOldBuildDown(current, old);
    }
    this.#wanted.current = Math.max(0, left);
    this.#resize(current, this.#wanted.current, this.build);
    this.#resize(old, this.#wanted.old, this.build - 1);
  }

  /** A quarter of the Ready servers at a time, once new ones have started. With none Ready, all at once. */
  #scaleOldBuildDown(current, old) {
    const step = Math.max(1, Math.floor(inState([...this.servers], "Ready").length / 4));
    const starting = this.#wanted.current - inState(current, "Ready", "Allocated").length;
    if (step <= starting || old.length !== this.#wanted.old) return;
    this.#wanted.old = notAllocated(old).length === 0 ? 0 : Math.max(0, this.#wanted.old - step);
  }

  #resize(servers, wanted, build) {
    for (let count = servers.length; count < wanted; count++) this.start().build = build;
    const surplus = Math.max(0, servers.length - wanted);
    for (const server of notAllocated(servers).reverse().slice(0, surplus)) this.remove(server);
    // allocationOverflow
    const allocated = inState(servers, "Allocated");
    const overflow = allocated.length - wanted - allocated.filter(isLabelled).length;
    const unlabelled = allocated.filter((server) => !isLabelled(server));
    for (const server of unlabelled.slice(0, Math.max(0, overflow))) server.supersede();
  }
}
