// The server's public HTTP API.
import {
  type JoinOptions,
  type JoinReply,
  type OpenMatch,
  readAnswer,
  readJoinReply,
  unavailable,
  writeJoin,
} from "../protocol/join.js";

export class Api {
  private readonly url: string;

  constructor(
    url: string,
    private readonly request: typeof fetch = (...args) => fetch(...args),
  ) {
    if (!/^https?:\/\//i.test(url))
      throw new TypeError(`the url "${url}" must start with http:// or https://`);
    this.url = url.replace(/\/+$/, "");
  }

  get socketUrl(): string {
    return `ws${this.url.slice("http".length)}/v1/socket`;
  }

  async join(options: JoinOptions, timeoutMs: number): Promise<JoinReply> {
    const headers = { "Content-Type": "application/json" };
    return readJoinReply(
      await this.call("/v1/join", timeoutMs, { method: "POST", headers, body: writeJoin(options) }),
    );
  }

  async openMatches(
    { match, options = {} }: Pick<JoinOptions, "match" | "options">,
    timeoutMs: number,
  ): Promise<OpenMatch[]> {
    const query = new URLSearchParams(match === undefined ? {} : { match });
    for (const [key, value] of Object.entries(options)) query.set(`options.${key}`, String(value));
    const { matches } = await this.call(`/v1/matches?${query.toString()}`, timeoutMs);
    if (!Array.isArray(matches))
      throw unavailable("the answer lists no matches: is this a Matchwood server?");
    return matches as OpenMatch[];
  }

  private async call(path: string, timeoutMs: number, init?: RequestInit): Promise<Record<string, unknown>> {
    const [status, text] = await this.request(this.url + path, {
      ...init,
      signal: AbortSignal.timeout(timeoutMs),
    })
      .then(async (response) => [response.status, await response.text()] as const)
      .catch((error: unknown) => {
        // Node's fetch keeps the telling part, such as a refused connection, in the cause.
        const { cause, message } = error as Error;
        throw unavailable(`no answer from ${this.url}: ${cause instanceof Error ? cause.message : message}`);
      });
    return readAnswer(status, text);
  }
}
