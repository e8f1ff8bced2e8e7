// Calls of the admin API.

/** The server's own no. After any other failure, it is not known whether the server did what was asked. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string =>
  error instanceof Refusal ? error.message : "The server does not answer.";

export const isNotFound = (error: unknown): boolean => error instanceof Refusal && error.code === "not_found";

/** What is undefined is left out. */
export type Query = Record<string, string | number | boolean | undefined>;

export function queryText(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`).join("&");
}

export class Api {
  constructor(
    private readonly token: string,
    private readonly onRefusedToken: () => void,
    private readonly life = new AbortController().signal,
    private readonly patienceMs = 10_000,
  ) {}

  /** For a view: once its `life` has ended, calls that are under way fail, and so show nothing. */
  during(life: AbortSignal, patienceMs = this.patienceMs): Api {
    return new Api(this.token, this.onRefusedToken, life, patienceMs);
  }

  get<T>(path: string, query: Query = {}): Promise<T> {
    return this.call("GET", `${path}?${queryText(query)}`);
  }

  /** The URL is relative, so that a proxy can put the dashboard under a prefix. */
  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(`v1/${path}`, {
      method,
      // The browser would log a 404 as an error, although a match that ends is none.
      headers: {
        Authorization: `Bearer ${this.token}`,
        "Content-Type": "application/json",
        Prefer: "quiet-not-found",
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(this.patienceMs),
    });
    if (response.status === 401) this.onRefusedToken();
    const answer = (await response.json()) as { error?: string | null; message?: string };
    this.life.throwIfAborted();
    if (answer.error && answer.message !== undefined) throw new Refusal(answer.error, answer.message);
    if (!response.ok) throw new Error(`a proxy answered ${response.status}`);
    return answer as T;
  }
}
