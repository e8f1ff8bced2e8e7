// The server's schema, and the input that the game has set, which is matched to it by name.
import { Malformed } from "../protocol/bits.js";
import type { Welcome } from "../protocol/control.js";
import { type Schema, decodeSchema, describeVersions, protocolVersion } from "../protocol/schema.js";
import { toWords } from "../protocol/values.js";
import type { Replica } from "../replica/replica.js";
import type { InputClock } from "./input_clock.js";
import type { Ending } from "./options.js";

type Fields = Record<string, unknown>;

const maxTicksPerSecond = 1000;

const isStruct = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !(Symbol.iterator in value);

/** What `changes` leaves out stays, at any depth. */
function merged(before: Fields, changes: Fields): Fields {
  // A variant keeps nothing of another alternative.
  const isOtherKind = "value" in changes && typeof changes.kind === "string" && changes.kind !== before.kind;
  const after: Fields = { ...before };
  if (isOtherKind && changes.value !== undefined) delete after.value;
  for (const [name, value] of Object.entries(changes)) {
    const old = after[name];
    if (value !== undefined) after[name] = isStruct(value) ? merged(isStruct(old) ? old : {}, value) : value;
  }
  return after;
}

export class Declarations {
  private accepted?: Schema;
  private rate = 0;
  private acceptedDigest = 0;
  /** All that `setInput` was given, so that it holds through a resume or a move. */
  private input: Fields = {};

  constructor(private readonly replica: Pick<Replica, "setSchema">) {}

  get schema(): Schema | undefined {
    return this.accepted;
  }

  get ticksPerSecond(): number {
    return this.rate;
  }

  get digest(): number {
    return this.acceptedDigest;
  }

  /** Whether the client has a schema, and that welcome is for another. */
  isReplacedBy({ schemaDigest }: Welcome): boolean {
    return this.accepted !== undefined && schemaDigest !== this.acceptedDigest;
  }

  /** Takes up the server's schema, or says why the client cannot play there. */
  accept(welcome: Welcome): Ending | undefined {
    const { protocol, ticksPerSecond, schema } = welcome;
    if (protocol !== protocolVersion) return { reason: "incompatible", message: describeVersions(protocol) };
    if (ticksPerSecond < 1 || ticksPerSecond > maxTicksPerSecond)
      return { reason: "bad_data", message: "the server's welcome is not valid" };
    try {
      this.rate = ticksPerSecond;
      if (this.accepted && !this.isReplacedBy(welcome)) return undefined;
      const given = decodeSchema(schema);
      this.replica.setSchema(given);
      this.accepted = given;
      this.acceptedDigest = welcome.schemaDigest;
      return undefined;
    } catch (error) {
      if (error instanceof TypeError) return { reason: "incompatible", message: error.message };
      if (!(error instanceof Malformed)) throw error;
      return { reason: "bad_data", message: `the server's schema is not valid: ${error.message}` };
    }
  }

  /** Before a join, which may lead to another server. */
  forgetSchema(): void {
    this.accepted = undefined;
    this.acceptedDigest = 0;
  }

  /** Empties the replica, for a server whose epochs need not follow those that it has seen. */
  restartReplica(): void {
    if (this.accepted) this.replica.setSchema(this.accepted);
  }

  /** Throws, and keeps nothing, if the fields do not fit the input that `clock` takes. */
  setInput(fields: Fields, clock?: InputClock): void {
    if (clock?.type) clock.hold(toWords(clock.type, fields, clock.held));
    this.input = merged(this.input, fields);
  }

  /** Another match type may take other input, so what does not fit is left behind. */
  restoreInput(clock: InputClock): void {
    for (const [name, value] of Object.entries(this.input)) {
      try {
        if (clock.type) clock.hold(toWords(clock.type, { [name]: value }, clock.held));
      } catch (error) {
        if (!(error instanceof TypeError)) throw error;
      }
    }
  }
}
