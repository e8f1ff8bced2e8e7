// The game's messages, in both directions, and the requests that wait for answers.
import { BitReader, BitWriter, check, widen } from "../protocol/bits.js";
import type { Welcome } from "../protocol/control.js";
import { MatchwoodError, unavailable } from "../protocol/join.js";
import { pack, unpack } from "../protocol/packing.js";
import { type Schema, findAlike } from "../protocol/schema.js";
import { type Struct, fromWords, toWords } from "../protocol/values.js";
import type { Replica } from "../replica/replica.js";
import type { Copies } from "../replica/shown.js";
import { MessageStreams } from "../transport/message_stream.js";
import type { ServerConnection } from "../transport/server_connection.js";
import type { Declarations } from "./declarations.js";
import type { Events } from "./options.js";
import type { Waiter } from "./phases.js";
import type { SnapshotReceiver } from "./snapshot_receiver.js";

const kinds = { plain: 1, request: 2, answer: 3, refusal: 4 };
/** Added to the kind. */
const hasSentTime = 0x40;
const maxPendingRequests = 1024;
/** A longer gap between packets is an outage or a pause. */
const longestGapMs = 1000;
// Where a message has its type, and a request its number.
const typeOffset = 1;
const numberOffset = 9;
const outdated = "the server has changed, and no longer takes this message";

/** `expires` is the `timeHeard` at which to stop waiting for the answer. */
type Request = Waiter<Struct> & { expires: number; type: number };

export class Messenger {
  streams = new MessageStreams();

  private readonly requests = new Map<number, Request>();
  private lastRequest = 0;
  private lastHeard = -Infinity;
  private timeHeard = 0;

  constructor(
    private readonly declarations: Declarations,
    private readonly replica: Pick<Replica, "readCopies" | "copies"> & {
      entities: ReadonlyMap<number, unknown>;
    },
    private readonly snapshots: SnapshotReceiver,
    private readonly events: Events,
    private readonly timeoutMs: number,
  ) {}

  /** For another seat, or for one whose messages so far went to another client. */
  startAfresh(): void {
    this.streams = new MessageStreams();
  }

  /** Goes on from what the server has had. `written` is the schema of all that waits, if there was one. */
  takeWelcome({ received, lastRequest }: Welcome, written: Schema | undefined, now: number): void {
    const { streams } = this;
    const { schema } = this.declarations;
    streams.began ??= now;
    this.lastHeard = now; // so that not even a short outage counts against a request
    if (!streams.outgoing.rewind(received)) this.giveUp(streams, received);
    if (written && schema && written !== schema) this.readdress(written, schema);
    if (this.requests.size === 0 && streams.outgoing.isEmpty) this.lastRequest = lastRequest;
  }

  /** Tells the game which messages the server has not confirmed, and forgets them. */
  giveUp({ outgoing }: MessageStreams, serversCount?: number): void {
    const { events } = this;
    for (const name of outgoing.giveUp(serversCount))
      events.queue.add(() =>
        events.emit("refused", name, "the session ended before the server confirmed it"),
      );
  }

  /**
   * False when too much is waiting. A message that the schema does not allow throws. There is no `connection`
   * during a resume.
   */
  send(
    connection: ServerConnection | undefined,
    name: string,
    value: unknown,
    now: number,
    done?: Waiter<Struct>,
  ): boolean {
    const messages = this.declarations.schema?.messages ?? [];
    const type = messages.findIndex((message) => message.name === name && message.fromClient);
    if (type < 0) throw new TypeError(`the server takes no message "${name}"`);
    const info = messages[type];
    if (done && info.reply === undefined) throw new TypeError(`"${name}" is no request, so it has no answer`);
    if (done && this.requests.size >= maxPendingRequests)
      return this.fail(done, "too many requests wait for answers");

    const { epoch, tick } = this.snapshots.header;
    const out = new BitWriter();
    out.write(hasSentTime | (info.reply === undefined ? kinds.plain : kinds.request), 8);
    out.write(type, 16);
    out.write(epoch, 16);
    out.write(tick, 32);
    if (info.reply !== undefined) out.write(this.numberRequest(), 16);
    out.write(Math.floor(now - (this.streams.began ?? now)), 32);
    pack(info.root, toWords(info, value), out);
    // A request's sender hears of its fate through its promise.
    const queued = info.reliable
      ? this.streams.outgoing.push(out.finish(), done ? undefined : name)
      : connection?.sendUnreliable(out.finish());
    if (!queued) return this.fail(done, "too much is waiting to be sent");
    if (!done) return true;
    // The next packet counts the time since the last, of which this much was before the request.
    const expires = this.timeHeard + Math.min(now - this.lastHeard, longestGapMs) + this.timeoutMs;
    this.requests.set(this.lastRequest, { ...done, expires, type });
    return true;
  }

  /** Tells `done`, if there is one, that no answer will come. */
  fail(done: Waiter<Struct> | undefined, why: string): false {
    if (done) this.events.queue.add(() => done.reject(unavailable(why)));
    return false;
  }

  /** Answers a request, or tells the game's listeners. Throws `Malformed`. */
  receive(bytes: Uint8Array, reliable: boolean): void {
    const { replica, snapshots, requests } = this;
    const bits = new BitReader(bytes);
    const [first, type, epoch, wireTick] = [8, 16, 16, 32].map((size) => bits.read(size));
    const kind = first & ~hasSentTime;
    const info = this.declarations.schema?.messages.at(type);
    check(kind >= kinds.plain && kind <= kinds.refusal && info !== undefined, "not a message");
    const number = kind === kinds.plain ? 0 : bits.read(16);
    if (first !== kind) bits.read(32);
    const asked = requests.get(number);
    if (kind === kinds.refusal) {
      const reason = new TextDecoder().decode(bits.rest());
      if (!asked) return this.events.emit("refused", info.name, reason);
      requests.delete(number);
      return asked.reject(new MatchwoodError("refused", reason));
    }
    if (!reliable && snapshots.isOfEarlierMatch(epoch)) return;

    const tick = widen(wireTick, 32, snapshots.newest.tick);
    const words = unpack(info.root, bits);
    const copies = replica.readCopies(bits.rest(), tick);
    const unknown: number[] = [];
    const value = fromWords(info.root, words, (id) => {
      const known = copies.has(id) || replica.entities.has(id);
      if (!known) unknown.push(id);
      return known;
    });
    // An unreliable message may have had no room for a copy. It then counts as lost.
    if (!reliable && unknown.length > 0) return;
    if (kind !== kinds.answer) {
      replica.copies = copies;
      this.events.emit("message", { name: info.name, value, tick });
      replica.copies = undefined;
    } else if (asked && this.declarations.schema?.messages[asked.type].reply === type) {
      requests.delete(number);
      this.answer(asked, value, copies);
    }
  }

  /** A packet has come. A request's time runs only while they do, and no transfer may be ahead of its answer. */
  heardFromServer(now: number): void {
    const gap = now - this.lastHeard;
    this.lastHeard = now;
    const inTransfer = this.streams.incoming.partialBytes > 0 || this.streams.outgoing.isUploading;
    if (this.requests.size === 0 || gap > longestGapMs || inTransfer) return;
    this.timeHeard += gap;
    for (const [number, request] of this.requests) {
      if (this.timeHeard < request.expires) continue;
      this.requests.delete(number);
      this.fail(request, "no answer came in time");
    }
  }

  failAll(why: string): void {
    for (const request of this.requests.values()) this.fail(request, why);
    this.requests.clear();
  }

  /** Gives what waits the type numbers of `schema`, and refuses the rest. */
  private readdress(written: Schema, schema: Schema): void {
    const { events, requests } = this;
    const refuse = (number: number): void => {
      this.fail(requests.get(number), outdated);
      requests.delete(number);
    };
    this.streams.outgoing.filter((bytes, name) => {
      if (bytes[0] === 0) return true;
      const header = new DataView(bytes.buffer, bytes.byteOffset);
      const type = findAlike(schema, written.messages[header.getUint16(typeOffset, true)]);
      if (type >= 0) header.setUint16(typeOffset, type, true);
      else if (name === undefined) refuse(header.getUint16(numberOffset, true));
      else events.queue.add(() => events.emit("refused", name, outdated));
      return type >= 0;
    });
    // The server has had the other requests, and may answer them even if their fields have changed.
    for (const [number, request] of requests) {
      const { name } = written.messages[request.type];
      request.type = schema.messages.findIndex((each) => each.name === name && each.reply !== undefined);
      if (request.type < 0) refuse(number);
    }
  }

  /** Whatever awaits the promise runs as a microtask, so the copies are lent by one on each side of it. */
  private answer(asked: Request, value: Struct, copies: Copies): void {
    queueMicrotask(() => (this.replica.copies = copies));
    asked.resolve(value);
    queueMicrotask(() => (this.replica.copies = undefined));
  }

  private numberRequest(): number {
    do this.lastRequest = (this.lastRequest % 0xffff) + 1;
    while (this.requests.has(this.lastRequest));
    return this.lastRequest;
  }
}
