// A game client, for browsers and Node. It decodes any game from the schema that the server sends at join.
//
//   const client = new Client({ url: "http://127.0.0.1:7780" });
//   await client.join({ match: "dots" });
//   client.setInput({ dx: 1 });
//   for (const [entity, at] of client.replica.each("position")) draw(entity.id, at);
//
// session/seat.ts has joining, resuming and moving. This file adds input and messages.
import type { AnyGame, Game, Name } from "./game.js";
import { widen } from "./protocol/bits.js";
import { unavailable } from "./protocol/join.js";
import { type Struct, fromWords, toWords } from "./protocol/values.js";
import type { SnapshotInfo } from "./session/connection.js";
import type { InputClock } from "./session/input_clock.js";
import type { Letter, Refusal } from "./session/mail.js";
import type { Message } from "./session/options.js";
import { Seat } from "./session/seat.js";
import type { LinkStats } from "./transport/channel.js";

type Part<Pair, Key extends string> = Pair extends Record<Key, infer Value> ? Value : never;

type Fields = Record<string, unknown>;

const isStruct = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What `changes` leaves out stays, at any depth. */
function merged(before: Fields, changes: Fields): Fields {
  const after = { ...before };
  for (const [name, value] of Object.entries(changes)) {
    const old = before[name];
    if (value !== undefined) after[name] = isStruct(value) ? merged(isStruct(old) ? old : {}, value) : value;
  }
  return after;
}

export class Client<G extends Game = AnyGame> extends Seat<G> {
  /** All that `setInput` was given, so that it holds through a resume or a move. */
  private wanted: Fields = {};

  get linkStats(): LinkStats {
    return this.connection?.wire.channel.stats ?? { roundTrip: 0, jitter: 0, loss: 0 };
  }

  get lastSnapshot(): SnapshotInfo | undefined {
    return this.connection?.snapshot;
  }

  /** How far the last poll was from the newest input to the next, from 0 to 1. */
  get tickPhase(): number {
    return this.connection?.stay?.clock.phase(this.polledAt) ?? 0;
  }

  /** What `setInput` has set, as the server will see it. Nothing unless it plays a match that takes input. */
  get heldInput(): G["input"] | undefined {
    const clock = this.connection?.stay?.clock;
    return clock?.type && fromWords(clock.type.root, clock.held);
  }

  /** Sets these fields until the next call. A button that is down for less than a tick still counts for one. */
  setInput(input: Partial<G["input"]>): void {
    const clock = this.connection?.stay?.clock;
    if (clock?.type) clock.hold(toWords(clock.type, input, clock.held));
    this.wanted = merged(this.wanted, input);
  }

  /** False when the client is not playing, or too much is waiting to be sent. */
  send<Type extends Name<G["clientMessages"]>>(
    name: Type,
    value: Partial<G["clientMessages"][Type]> = {},
  ): boolean {
    return this.connection?.stay?.mail.send(name, value, this.connection.header) ?? false;
  }

  /** Rejects with a `MatchwoodError` on the server's refusal, a timeout or a lost connection. */
  async ask<Type extends Name<G["requests"]>>(
    name: Type,
    request: Partial<Part<G["requests"][Type], "request">> = {},
  ): Promise<Part<G["requests"][Type], "answer">> {
    const answer = await new Promise<Struct>((resolve, reject) => {
      const { connection } = this;
      if (!connection?.stay) throw unavailable("the client is not in a match");
      const asker = {
        resolve: (letter: Letter) => resolve(this.read(letter)),
        reject,
        expires: this.now() + this.timeoutMs,
      };
      if (!connection.stay.mail.send(name, request, connection.header, asker)) {
        throw unavailable("too much is waiting to be sent");
      }
    });
    return answer as Part<G["requests"][Type], "answer">;
  }

  /** `tick` is the one in which it was sent. Returns a function that unsubscribes. */
  onMessage<Type extends Name<G["serverMessages"]>>(
    name: Type,
    listener: (value: G["serverMessages"][Type], tick: number) => void,
  ): () => void {
    return this.on("message", (message) => {
      if (message.name === name) listener(message.value as G["serverMessages"][Type], message.tick);
    });
  }

  protected override entered(clock: InputClock): void {
    // Another match type may take other input, so what does not fit is left behind.
    for (const [name, value] of Object.entries(this.wanted)) {
      try {
        if (clock.type) clock.hold(toWords(clock.type, { [name]: value }, clock.held));
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
      }
    }
  }

  protected override inputTaken({ type, number, taken }: InputClock): void {
    if (type) this.emit("input", number, fromWords(type.root, taken));
  }

  protected override takeMail(received: Letter | Refusal): void {
    const name = this.schema?.messages[received.type].name ?? "";
    if ("reason" in received) return this.emit("refused", name, received.reason);
    const tick = widen(received.tick, 32, this.lastSnapshot?.tick ?? 0);
    this.emit("message", { name, value: this.read(received), tick } as Message<G>);
  }

  private read({ type, epoch, words }: Letter): Struct {
    const { schema, replica } = this;
    const sameEpoch = epoch === (replica.epoch & 0xffff);
    return schema
      ? fromWords(schema.messages[type].root, words, (id) => sameEpoch && replica.entities.has(id))
      : {};
  }
}
