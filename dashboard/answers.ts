// What the admin API answers, as far as the dashboard uses it. docs/openapi/admin.json has the whole.

export interface Durations {
  count: number;
  sum_ms: number;
  buckets: [upToMs: number, count: number][];
}

export interface Stats {
  game: string;
  ticks_per_second: number;
  started_at: number;
  uptime_seconds: number;
  draining: boolean;
  stuck: boolean;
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

export interface Person {
  id: number;
  name: string;
  team: number;
  entity: number | null;
}

export interface Player extends Person {
  user_id: string;
  spectator: boolean;
  state: "reserved" | "connected" | "dropped";
  address: string;
  round_trip_ms: number;
  loss: number;
  bytes_sent: number;
}

export interface FoundPlayer extends Pick<Player, "id" | "name" | "user_id" | "spectator" | "state"> {
  match_id: string;
  match: string;
}

export interface MatchDetail extends Match {
  entities: number;
  participants: Player[];
  bot_players: Person[];
  systems: { name: string; runs: number; longest_ms: number }[];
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

/** The player as whom a match is looked at. */
export interface Viewer {
  player: number;
  focus: number | null;
  radius: number | null;
  reach: number | null;
  send_rate?: number;
}

/** Why that player does or does not have an entity. */
export interface Sight {
  seen: boolean;
  reason: string;
  text: string;
  parent?: number;
  withheld?: string[];
  delivery?: string;
  has_copy?: boolean;
  age_ticks?: number;
  age_ms?: number;
  streaming?: string[];
}

export interface Entity {
  id: number;
  generation: number;
  net_id: number | null;
  parent: number | null;
  components: Values;
  cut?: Cut[];
  sight?: Sight;
}

export interface EntityPage {
  total: number;
  counts: Record<string, number>;
  entities: Entity[];
  state: Values;
  cut?: Cut[];
  viewer?: Viewer;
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
  seen?: boolean[];
  reasons?: string[];
}

export interface MapPage {
  total: number;
  groups: MapGroup[];
  viewer?: Viewer;
}

interface Flow {
  count: number;
  bytes: number;
}

/** Bytes and counts are for each second. */
export interface Profile {
  seconds: number;
  sent: Record<"total" | "components" | "pages" | "messages" | "other", number>;
  received: Record<"total" | "inputs" | "messages" | "other", number>;
  components: { name: string; bytes: number; fields: { name: string; bytes: number }[] }[];
  messages: { name: string; sent: Flow; received: Flow }[];
  players: { id: number; sent: number; received: number; send_rate: number; over_budget: number }[];
  stages: { name: string; ms: number }[];
  systems: { name: string; ms: number }[];
  rules: { id: number; where: string; calls: number; ms: number }[];
}

export interface RecordingFile {
  name: string;
  bytes: number;
  written: number;
  crashed: boolean;
}

export interface RecordingList {
  recording: boolean;
  total: number;
  recordings: RecordingFile[];
}

export interface MatchEvent {
  event: string;
  player?: number;
  name?: string;
  text?: string;
  value?: Value;
}

export interface Mark extends MatchEvent {
  tick: number;
}

export interface Recording {
  match_id: string;
  match: string;
  options: Record<string, string>;
  ticks_per_second: number;
  first_tick: number;
  last_tick: number;
  complete: boolean;
  uncompared: string[];
  marks: Mark[];
  total_marks: number;
}

export interface RecordedPlayer extends Person {
  spectator: boolean;
  bot: boolean;
  connected: boolean;
  input: Value;
}

export interface RecordedTick {
  tick: number;
  state: string;
  entities: number;
  players: RecordedPlayer[];
  events: MatchEvent[];
  total_events: number;
  differs: { tick: number; in: string[] } | null;
  error: string | null;
}
