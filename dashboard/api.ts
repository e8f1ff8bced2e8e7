// The admin API, as far as the dashboard uses it. docs/openapi/admin.json has the whole.

export interface Durations {
  count: number;
  sum_ms: number;
  buckets: [upToMs: number, count: number][];
}

export interface Stats {
  game: string;
  ticks_per_second: number;
  uptime_seconds: number;
  draining: boolean;
  matches: number;
  players: number;
  spectators: number;
  load: number;
  overruns: number;
  skipped_ticks: number;
  degraded_matches: number;
  slowed_matches: number;
  hung_matches: number;
  bytes_sent: number;
  bytes_received: number;
  tick_time: Durations;
}

export interface Match {
  id: string;
  match: string;
  options: Record<string, string>;
  state: "waiting" | "running" | "paused";
  seats: number;
  players: number;
  locked: boolean;
  private: boolean;
  tick: number;
}

export interface Player {
  id: number;
  name: string;
  spectator: boolean;
  team: number;
  state: string;
  address: string;
  round_trip_ms: number;
  loss: number;
  bytes_sent: number;
}

export interface MatchDetail extends Match {
  entities: number;
  participants: Player[];
  systems: { name: string; mean_ms: number; longest_ms: number }[];
  bytes_by_component: Record<string, number>;
}

export type Value = null | boolean | number | string | Value[] | Values;
export interface Values {
  [name: string]: Value;
}

/** A field that is shown only in part. */
export interface Cut {
  path: string;
  shown: number;
  size: number;
  unit: "items" | "bytes";
}

export interface Entity {
  id: number;
  generation: number;
  components: Values;
  cut?: Cut[];
}

export interface EntityPage {
  total: number;
  counts: Record<string, number>;
  entities: Entity[];
  state: Values;
  cut?: Cut[];
}

export interface Axis {
  values: (number | null)[];
  range?: [number, number];
}

export interface MapGroup {
  position: string;
  components: string[];
  ids: number[];
  owners: number[];
  x: Axis;
  y: Axis;
  z?: Axis;
}

export interface MapPage {
  total: number;
  groups: MapGroup[];
}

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

export const matchPath = (id: string): string => `matches/${encodeURIComponent(id)}`;

export class Api {
  constructor(
    private readonly token: string,
    private readonly onRefusedToken: () => void,
  ) {}

  get<T>(path: string, query: Record<string, string | number> = {}): Promise<T> {
    const search = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]));
    return this.call("GET", `${path}?${search.toString()}`);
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
      signal: AbortSignal.timeout(10_000),
    });
    if (response.status === 401) this.onRefusedToken();
    const answer = (await response.json()) as { error?: string; message?: string };
    if (!response.ok || answer.error)
      throw new Refusal(answer.error ?? "", answer.message ?? response.statusText);
    return answer as T;
  }
}
