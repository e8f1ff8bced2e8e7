// Written by matchwood-types. Run it again when the game's declarations change.

export interface Owner {
  /** 0 to 4294967295. */
  player: number;
}

export interface Position {
  /** 0 to 200, in steps of 0.01. */
  x: number;
  /** 0 to 200, in steps of 0.01. */
  y: number;
}

export interface Pilot {
  /** Radians, in 256 steps to a turn. */
  aim: number;
  /** 0 to 100. */
  health: number;
  /** 0 to 1000000. */
  score: number;
}

export type Shot = Record<string, never>;

export type Drone = Record<string, never>;

export type Pickup = Record<string, never>;

export interface Place {
  /** 0 to 1000, in steps of 0.01. */
  x: number;
  /** 0 to 1000, in steps of 0.01. */
  y: number;
}

export interface Settler {
  /** Up to 64 bytes of UTF-8. */
  name: string;
  /** 1 to 4. */
  team: number;
}

export type InventoryItemsItemKind = "scrap" | "cell" | "chip";

export interface InventoryItemsItem {
  kind: InventoryItemsItemKind;
  /** 0 to 20. */
  count: number;
}

export interface Inventory {
  /** Up to 3 items. */
  items: InventoryItemsItem[];
}

export interface Base {
  /** 1 to 4. */
  team: number;
}

export interface Body {
  /** 0 to 40, in steps of 0.01. */
  x: number;
  /** 0 to 40, in steps of 0.01. */
  y: number;
}

export interface Motion {
  /** -30 to 30, in steps of 0.1. */
  push_x: number;
  /** -30 to 30, in steps of 0.1. */
  push_y: number;
  /** 0 to 20. */
  beam_reload: number;
  /** 0 to 60. */
  bolt_reload: number;
  /** 0 to 255. */
  bolts: number;
  /** 0 to 255. */
  life: number;
}

export interface Fighter {
  /** Radians, in 256 steps to a turn. */
  aim: number;
  /** 0 to 100. */
  health: number;
  /** 0 to 3. */
  wins: number;
}

export interface Bolt {
  /** 0 to 40, in steps of 0.01. */
  x: number;
  /** 0 to 40, in steps of 0.01. */
  y: number;
  /** 0 to 255. */
  serial: number;
}

export interface Standings {
  /** 4 items. */
  scores: number[];
}

export type RoundPhase = "warm_up" | "countdown" | "fight" | "round_over" | "game_over";

export interface Round {
  phase: RoundPhase;
  /** -2147483648 to 2147483647. */
  number: number;
  /** 0 to 255. */
  seconds_left: number;
  /** 0 to 4294967295. */
  winner: number;
}

export interface Input {
  /** Radians, in 65536 steps to a turn. */
  heading: number;
  /** Radians, in 256 steps to a turn. */
  aim: number;
  stop: boolean;
}

export interface Duel {
  /** -1 to 1, in steps of 0.015625. */
  move_x: number;
  /** -1 to 1, in steps of 0.015625. */
  move_y: number;
  /** Radians, in 65536 steps to a turn. */
  aim: number;
  fire: boolean;
  launch: boolean;
}

export type Names = Record<string, never>;

export interface NamesReplyPlayersItem {
  /** 0 to 4294967295. */
  player: number;
  /** Up to 64 bytes of UTF-8. */
  name: string;
}

export interface NamesReply {
  /** Up to 16 items. */
  players: NamesReplyPlayersItem[];
}

export interface Say {
  /** Up to 200 bytes of UTF-8. */
  text: string;
  team_only: boolean;
}

export interface Chat {
  /** 0 to 4294967295. */
  player: number;
  /** Up to 64 bytes of UTF-8. */
  name: string;
  /** Up to 200 bytes of UTF-8. */
  text: string;
  team_only: boolean;
}

export interface BeamFrom {
  /** 0 to 40, in steps of 0.01. */
  x: number;
  /** 0 to 40, in steps of 0.01. */
  y: number;
}

export interface BeamTo {
  /** 0 to 40, in steps of 0.01. */
  x: number;
  /** 0 to 40, in steps of 0.01. */
  y: number;
}

export interface Beam {
  /** 0 to 4294967295. */
  shooter: number;
  from: BeamFrom;
  to: BeamTo;
  hit: boolean;
}

export type NewsWhat = "closing" | "dropped" | "resumed" | "left";

export interface News {
  what: NewsWhat;
  /** 0 to 4294967295. */
  player: number;
  /** Up to 64 bytes of UTF-8. */
  name: string;
}

/** For `new Client<ArenaGame>(...)`. */
export interface ArenaGame {
  components: {
    owner: Owner;
    position: Position;
    pilot: Pilot;
    shot: Shot;
    drone: Drone;
    pickup: Pickup;
    place: Place;
    settler: Settler;
    inventory: Inventory;
    base: Base;
    body: Body;
    motion: Motion;
    fighter: Fighter;
    bolt: Bolt;
  };
  state: {
    standings: Standings;
    round: Round;
  };
  input: Input | Duel;
  clientMessages: {
    say: Say;
  };
  serverMessages: {
    chat: Chat;
    beam: Beam;
    news: News;
  };
  requests: {
    names: { request: Names; answer: NamesReply };
  };
}
