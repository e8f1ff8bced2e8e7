// The types of one game, which `matchwood-types` writes from a running server.

export interface Game {
  /** By name, as are the rest. */
  components: object;
  /** Match-wide state. */
  state: object;
  input: object;
  clientMessages: object;
  serverMessages: object;
  /** Each is `{ request, answer }`. */
  requests: object;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- such a game is checked as it runs
type Untyped = Record<string, any>;

/** For a client that learns the game from its schema alone. */
export type AnyGame = Record<keyof Game, Untyped>;

export type Name<Types> = keyof Types & string;
