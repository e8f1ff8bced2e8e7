// The JSON of `POST /v1/join`, `POST /v1/leave` and `GET /v1/matches`, and their errors.
import { describeVersions, protocolVersion } from "./schema.js";

type Properties = Record<string, string | number | boolean>;

/** What a player asks for. `resume`, `party`, `code`, `matchId` or `match` says where: the first that is set. */
export interface JoinOptions {
  /** The match type. */
  match?: string;
  mode?: "join_or_create" | "join" | "create";
  /** The match's. Players meet only when theirs are the same. */
  options?: Properties;
  /** Creates a match that is unlisted, and entered by its code. */
  private?: boolean;
  matchId?: string;
  code?: string;
  /** Holds this many seats; the others join with the reply's `party`. */
  partySize?: number;
  party?: string;
  resume?: string;
  spectate?: boolean;
  /** The player's, for display. */
  name?: string;
  /** The player's own choices, such as a skin. */
  profile?: Properties;
  /** For the game's authentication hook. */
  credentials?: string;
}

/** Names an earlier join, to give up whatever it got or may still get. */
export interface JoinClaim {
  claim: string;
  /** If it is known, so that a gateway need not ask every server. */
  match_id?: string;
}

/** What the client adds to a game's options. */
export interface JoinRequest extends JoinOptions {
  /** A random secret that names this join, and the resumes that follow it. */
  claim?: string;
  leaves?: JoinClaim[];
}

export const maxLeaves = 16;
const ticketClaimLength = 24;

/** The claim of a join that named none, such as a backend's: the end of its ticket, which is part of a key. */
export function claimOfTicket(ticket: string): string | undefined {
  const end = ticket.replace(/[A=]+$/, "").slice(-ticketClaimLength);
  return end.length === ticketClaimLength ? end : undefined;
}

/** A reserved seat. */
export interface JoinReply {
  matchId: string;
  match: string;
  ticket: string;
  player: number;
  userId: string;
  resume: string;
  /** Of a private match. */
  code?: string;
  /** When seats are held for others. */
  party?: string;
  created: boolean;
}

/** A public match with a free seat. */
export interface OpenMatch {
  id: string;
  match: string;
  players: number;
  seats: number;
  options: Record<string, string>;
}

/** `code` is the server's `error`, such as "match_full", or "unavailable" when no answer came. */
export class MatchwoodError extends Error {
  override readonly name = "MatchwoodError";

  constructor(
    readonly code: string,
    message: string,
    /** In seconds. Zero when the server gave no advice. */
    readonly retryAfter = 0,
    /** With "moved": the server that has the match now. */
    readonly url?: string,
  ) {
    super(message);
  }

  /** Whether asking again later may help. */
  get passing(): boolean {
    return ["rate_limited", "internal", "server_full", "overloaded", "draining", "unavailable"].includes(
      this.code,
    );
  }
}

export const unavailable = (why: string): MatchwoodError => new MatchwoodError("unavailable", why);

export function writeJoin({ matchId, partySize, ...rest }: JoinRequest): string {
  return JSON.stringify({
    ...rest,
    match_id: matchId,
    party_size: partySize,
    protocol: protocolVersion,
    transport: "ws",
  });
}

/** The JSON of an answer with status 200. Any other throws its error. */
export function readAnswer(status: number, text: string): Record<string, unknown> {
  let body: Record<string, unknown> = {};
  try {
    body = { ...(JSON.parse(text) as object) };
  } catch {
    // A proxy's error page, for which the status speaks.
  }
  if (status === 200) return body;
  const code =
    status === 429 ? "rate_limited" : status >= 400 && status < 500 ? "bad_request" : "unavailable";
  throw new MatchwoodError(
    typeof body.error === "string" ? body.error : code,
    typeof body.message === "string" ? body.message : `the server answered with HTTP status ${status}`,
    Number(body.retry_after) || 0,
    typeof body.url === "string" ? body.url : undefined,
  );
}

export function readJoinReply(body: Record<string, unknown>): JoinReply {
  const { match_id: matchId, user_id: userId, protocol = protocolVersion, ...rest } = body;
  if (protocol !== protocolVersion)
    throw new MatchwoodError("wrong_version", describeVersions(Number(protocol)));
  if (typeof matchId !== "string")
    throw unavailable("the answer is not a join reply: is this a Matchwood server?");
  return { ...rest, matchId, userId } as JoinReply;
}
