// Written by matchwood-types. Run it again when the game's declarations change.

export interface Owner {
  /** 0 to 4294967295. */
  player: number;
}

export type ChairSitter = "bot" | "here" | "away";

export interface Chair {
  /** 0 to 3. */
  number: number;
  sitter: ChairSitter;
  /** Up to 64 bytes of UTF-8. */
  name: string;
  /** 0 to 13. */
  held: number;
  /** 0 to 26. */
  points: number;
  /** 0 to 255. */
  score: number;
}

export interface Hand {
  /** Up to 13 items. */
  cards: number[];
  /** Up to 13 items. */
  playable: number[];
}

export type TablePhase = "seating" | "playing" | "scoring" | "over";

export type TableWinnersItemSitter = "bot" | "here" | "away";

export interface TableWinnersItem {
  /** 0 to 3. */
  number: number;
  sitter: TableWinnersItemSitter;
  /** Up to 64 bytes of UTF-8. */
  name: string;
  /** 0 to 13. */
  held: number;
  /** 0 to 26. */
  points: number;
  /** 0 to 255. */
  score: number;
}

export interface Table {
  phase: TablePhase;
  /** 0 to 3. */
  turn: number;
  /** 0 to 3. */
  leader: number;
  /** 0 to 60. */
  secondsLeft: number;
  /** Up to 4 items. */
  trick: number[];
  /** Up to 4 items. */
  winners: TableWinnersItem[];
}

export type Start = Record<string, never>;

export type StartReply = Record<string, never>;

export interface Play {
  /** 0 to 255. */
  card: number;
}

export type PlayReply = Record<string, never>;

/** For `new Client<CardsGame>(...)`. */
export interface CardsGame {
  components: {
    owner: Owner;
    chair: Chair;
    hand: Hand;
  };
  state: {
    table: Table;
  };
  input: Record<string, never>;
  clientMessages: object;
  serverMessages: object;
  requests: {
    start: { request: Start; answer: StartReply };
    play: { request: Play; answer: PlayReply };
  };
}
