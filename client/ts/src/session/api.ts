// The server's public HTTP API.
import {
  type JoinClaim,
  type JoinOptions,
  type JoinReply,
  type JoinRequest,
  type OpenMatch,
  readAnswer,
  readJoinReply,
  unavailable,
  writeJoin,
} from "../protocol/join.js";

const postJson = { method: "POST", headers: { "Content-Type": "application/json" } };

/** Without a query, a fragment, a user, or anything but printable ASCII. */
const isPlain = (url: string): boolean => /^https?:\/\/[!-~]+$/i.test(url) && !/[?#@\\]/.test(url);
const isSecure = (url: string): boolean => /^https:/i.test(url);
const withoutLastSlashes = (url: string): string => url.replace(/\/+$/, "");

export class Api {
  /** Of the options. */
  private readonly home: string;
  private current: string;

  constructor(
    url: string,
    private readonly request: typeof fetch = (...args) => fetch(...args),
  ) {
    if (!/^https?:\/\//i.test(url))
      throw new TypeError(`the url "${url}" must start with http:// or https://`);
    this.current = this.home = withoutLastSlashes(url);
  }

  /** Of the server that has the seat. */
  get url(): string {
    return this.current;
  }

  /** The same, unless it is that of the options. */
  get movedTo(): string | undefined {
    return this.current === this.home ? undefined : this.current;
  }

  get socketUrl(): string {
    return `ws${this.url.slice("http".length)}/v1/socket`;
  }

  /** Asks the server to which a match has moved from now on. False if that is no URL to go to. */
  follow(url = ""): boolean {
    const next = withoutLastSlashes(url);
    if (!isPlain(next) || (isSecure(this.current) && !isSecure(next))) return false;
    this.current = next;
    return true;
  }

  goHome(): void {
    this.current = this.home;
  }

  async join(request: JoinRequest, timeoutMs: number, canceller?: AbortController): Promise<JoinReply> {
    const init = { ...postJson, body: writeJoin(request) };
    return readJoinReply(await this.call(this.url, "/v1/join", timeoutMs, init, canceller));
  }

  /** It goes through even if the page is closed meanwhile. */
  async leave(url: string, leaves: JoinClaim[], timeoutMs: number): Promise<void> {
    await this.call(url, "/v1/leave", timeoutMs, {
      ...postJson,
      body: JSON.stringify({ leaves }),
      keepalive: true,
    });
  }

  async openMatches(
    { match, options = {} }: Pick<JoinOptions, "match" | "options">,
    timeoutMs: number,
  ): Promise<OpenMatch[]> {
    const query = new URLSearchParams(match === undefined ? {} : { match });
    for (const [key, value] of Object.entries(options)) query.set(`options.${key}`, String(value));
    const { matches } = await this.call(this.home, `/v1/matches?${query.toString()}`, timeoutMs);
    if (!Array.isArray(matches))
      throw unavailable("the answer lists no matches: is this a Matchwood server?");
    return matches as OpenMatch[];
  }

  private async call(
    url: string,
    path: string,
    timeoutMs: number,
    init?: RequestInit,
    canceller = new AbortController(),
  ): Promise<Record<string, unknown>> {
    const timeout = AbortSignal.timeout(timeoutMs);
    const giveUp = (): void => canceller.abort(timeout.reason);
    timeout.addEventListener("abort", giveUp);
    const [status, text] = await this.request(url + path, { ...init, signal: canceller.signal })
      .then(async (response) => [response.status, await response.text()] as const)
      .catch((error: unknown) => {
        // Node's fetch keeps the telling part, such as a refused connection, in the cause.
        const { cause, message } = error as Error;
        throw unavailable(`no answer from ${url}: ${cause instanceof Error ? cause.message : message}`);
      })
      .finally(() => timeout.removeEventListener("abort", giveUp));
    return readAnswer(status, text);
  }
}
