// The game's messages on one connection, and the requests that wait for answers.
import { BitReader, BitWriter, check } from "../protocol/bits.js";
import { MatchwoodError, unavailable } from "../protocol/join.js";
import { pack, unpack } from "../protocol/packing.js";
import type { Schema } from "../protocol/schema.js";
import { toWords } from "../protocol/values.js";
import type { SessionHeader, Wire } from "../transport/wire.js";

const kinds = { plain: 1, request: 2, answer: 3, refusal: 4 };
const maxPendingRequests = 1024;

/** A message as it came: its counters are still cut, and its references unchecked. */
export interface Letter {
  type: number;
  epoch: number;
  tick: number;
  words: Uint32Array;
}

export interface Refusal {
  type: number;
  reason: string;
}

export interface Asker {
  resolve: (answer: Letter) => void;
  reject: (error: MatchwoodError) => void;
  expires: number;
}

export class Mail {
  private readonly requests = new Map<number, Asker & { answerType: number }>();
  private lastRequest = 0;

  constructor(
    private readonly schema: Schema,
    private readonly wire: Wire,
  ) {}

  /** False when too much is waiting. A message that the schema does not allow throws. */
  send(name: string, value: unknown, { epoch, tick }: SessionHeader, asker?: Asker): boolean {
    const type = this.schema.messages.findIndex((message) => message.name === name && message.fromClient);
    if (type < 0) throw new TypeError(`the server takes no message "${name}"`);
    const info = this.schema.messages[type];
    if (asker && info.reply === undefined)
      throw new TypeError(`"${name}" is no request, so it has no answer`);
    if (asker && this.requests.size >= maxPendingRequests) return false;

    const out = new BitWriter();
    out.write(info.reply === undefined ? kinds.plain : kinds.request, 8);
    out.write(type, 16);
    out.write(epoch, 16);
    out.write(tick, 32);
    if (info.reply !== undefined) out.write(this.numberRequest(), 16);
    pack(info.root, toWords(info, value), out);
    // An asker hears of a lost connection through its promise.
    const queued = info.reliable
      ? this.wire.outgoing.queue(out.finish(), asker ? undefined : name)
      : this.wire.queueUnreliable(out.finish());
    if (queued && asker) this.requests.set(this.lastRequest, { ...asker, answerType: info.reply ?? 0 });
    return queued;
  }

  /** Settles a request, or else gives what is for the game's listeners. Throws `Malformed`. */
  receive(bytes: Uint8Array): Letter | Refusal | undefined {
    const bits = new BitReader(bytes);
    const [kind, type, epoch, tick] = [8, 16, 16, 32].map((size) => bits.read(size));
    check(
      kind >= kinds.plain && kind <= kinds.refusal && type < this.schema.messages.length,
      "not a message",
    );
    const request = kind === kinds.plain ? 0 : bits.read(16);
    const asker = this.requests.get(request);
    if (kind === kinds.refusal) {
      const reason = new TextDecoder().decode(bits.rest());
      if (!asker) return { type, reason };
      asker.reject(new MatchwoodError("refused", reason));
    } else {
      const letter = { type, epoch, tick, words: unpack(this.schema.messages[type].root, bits) };
      if (kind !== kinds.answer) return letter;
      if (asker?.answerType !== type) return undefined;
      asker.resolve(letter);
    }
    this.requests.delete(request);
    return undefined;
  }

  /** Fails the requests that expire by `now`. */
  expire(now: number, why: string): void {
    for (const [number, { expires, reject }] of this.requests) {
      if (expires > now) continue;
      this.requests.delete(number);
      reject(unavailable(why));
    }
  }

  private numberRequest(): number {
    do this.lastRequest = (this.lastRequest % 0xffff) + 1;
    while (this.requests.has(this.lastRequest));
    return this.lastRequest;
  }
}
