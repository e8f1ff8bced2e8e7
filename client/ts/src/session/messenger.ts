// The game's messages, in both directions, and the requests that wait for answers.
import { BitReader, BitWriter, check, widen } from "../protocol/bits.js";
import { MatchwoodError, unavailable } from "../protocol/join.js";
import { pack, unpack } from "../protocol/packing.js";
import { type Struct, fromWords, toWords } from "../protocol/values.js";
import type { Replica } from "../replica/replica.js";
import type { ServerConnection } from "../transport/server_connection.js";
import type { Declarations } from "./declarations.js";
import type { Events } from "./options.js";
import type { Waiter } from "./phases.js";
import type { SnapshotReceiver } from "./snapshot_receiver.js";

const kinds = { plain: 1, request: 2, answer: 3, refusal: 4 };
const maxPendingRequests = 1024;

/** `expires` is when to stop waiting for the answer. */
type Request = Waiter<Struct> & { expires: number };

export class Messenger {
  private readonly requests = new Map<number, Request & { answerType?: number }>();
  private lastRequest = 0;

  constructor(
    private readonly declarations: Declarations,
    private readonly replica: Pick<Replica, "epoch"> & { entities: ReadonlyMap<number, unknown> },
    private readonly snapshots: SnapshotReceiver,
    private readonly events: Events,
  ) {}

  /** False when too much is waiting. A message that the schema does not allow throws. */
  send(connection: ServerConnection, name: string, value: unknown, done?: Request): boolean {
    const messages = this.declarations.schema?.messages ?? [];
    const type = messages.findIndex((message) => message.name === name && message.fromClient);
    if (type < 0) throw new TypeError(`the server takes no message "${name}"`);
    const info = messages[type];
    if (done && info.reply === undefined) throw new TypeError(`"${name}" is no request, so it has no answer`);
    if (done && this.requests.size >= maxPendingRequests)
      return this.fail(done, "too many requests wait for answers");

    const { epoch, tick } = this.snapshots.header;
    const out = new BitWriter();
    out.write(info.reply === undefined ? kinds.plain : kinds.request, 8);
    out.write(type, 16);
    out.write(epoch, 16);
    out.write(tick, 32);
    if (info.reply !== undefined) out.write(this.numberRequest(), 16);
    pack(info.root, toWords(info, value), out);
    // A request's sender hears of a lost connection through its promise.
    const queued = info.reliable
      ? connection.sendReliable(out.finish(), done ? undefined : name)
      : connection.sendUnreliable(out.finish());
    if (!queued) return this.fail(done, "too much is waiting to be sent");
    if (done) this.requests.set(this.lastRequest, { ...done, answerType: info.reply });
    return true;
  }

  /** Tells `done`, if there is one, that no answer will come. */
  fail(done: Waiter<Struct> | undefined, why: string): false {
    if (done) this.events.queue.add(() => done.reject(unavailable(why)));
    return false;
  }

  /** Answers a request, or tells the game's listeners. Throws `Malformed`. */
  receive(bytes: Uint8Array): void {
    const { replica, snapshots, requests } = this;
    const bits = new BitReader(bytes);
    const [kind, type, epoch, tick] = [8, 16, 16, 32].map((size) => bits.read(size));
    const info = this.declarations.schema?.messages.at(type);
    check(kind >= kinds.plain && kind <= kinds.refusal && info !== undefined, "not a message");
    const number = kind === kinds.plain ? 0 : bits.read(16);
    const asked = requests.get(number);
    if (kind === kinds.refusal) {
      const reason = new TextDecoder().decode(bits.rest());
      if (!asked) return this.events.emit("refused", info.name, reason);
      requests.delete(number);
      return asked.reject(new MatchwoodError("refused", reason));
    }
    if (snapshots.isOfEarlierMatch(epoch)) return;

    const sameEpoch = epoch === (replica.epoch & 0xffff);
    const value = fromWords(
      info.root,
      unpack(info.root, bits),
      (id) => sameEpoch && replica.entities.has(id),
    );
    if (kind !== kinds.answer) {
      this.events.emit("message", { name: info.name, value, tick: widen(tick, 32, snapshots.newest.tick) });
    } else if (asked?.answerType === type) {
      requests.delete(number);
      asked.resolve(value);
    }
  }

  /** Fails the requests that have waited too long. */
  expire(now: number): void {
    for (const [number, request] of this.requests) {
      if (now < request.expires) continue;
      this.requests.delete(number);
      this.fail(request, "no answer came in time");
    }
  }

  failAll(why: string): void {
    for (const request of this.requests.values()) this.fail(request, why);
    this.requests.clear();
  }

  private numberRequest(): number {
    do this.lastRequest = (this.lastRequest % 0xffff) + 1;
    while (this.requests.has(this.lastRequest));
    return this.lastRequest;
  }
}
