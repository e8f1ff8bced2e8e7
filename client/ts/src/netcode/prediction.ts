// Moves the player's own entity at once, with a copy of the server's step function.
//
//   const own = new Prediction(client, ["position"], ({ position }, input, { delta }) => {
//     position.x += input.dx * 10 * delta;
//   });
//   client.poll(); // at the start of each frame
//   draw(own.shown("position"));
import type { Client } from "../client.js";
import type { AnyGame, Game, Name } from "../game.js";
import type { Session } from "../protocol/control.js";
import type { Struct } from "../protocol/values.js";
import type { DespawnReason, ShownEntity } from "../replica/shown.js";
import type { State, StateLayout } from "./cast.js";
import { type PredictionOptions, Reconciler, type Verdict, type Working } from "./reconciler.js";
import type { Stage } from "./stage.js";

export class Prediction<
  G extends Game = AnyGame,
  Names extends Name<G["components"]> = Name<G["components"]>,
  Input extends G["input"] = G["input"],
> extends Reconciler<G, Pick<G["components"], Names>> {
  /**
   * The entity to predict, until a reset or another match. By default, the player's first to arrive with all the
   * components. One that is not the player's is stepped with its shared input, or else the default.
   */
  follow?: number;

  /** Whether `entity` came from `follow`, and so may not be the default. */
  private followed = false;
  /** The entity from before a resume, until the next snapshot takes it up again. */
  private resumed?: number;

  /** Make it before joining. The server must declare each of the components with `Game::predict`. */
  constructor(
    client: Client<G>,
    names: readonly Names[],
    private readonly stepOne: (state: Pick<G["components"], Names>, input: Input, step: Stage<G>) => void,
    options: PredictionOptions<Pick<G["components"], Names>> = {},
  ) {
    super(client, names, stepOne, options, false);
    client.on("poll", (now) => {
      this.lastPoll = client.matchTime(now);
      this.lookAhead();
    });
  }

  /** The entity that is predicted. */
  get entity(): number | undefined {
    return this.cast.at(0)?.id;
  }

  /** A component after the newest input. Nothing while there is no entity. */
  predicted<Component extends Names>(name: Component): G["components"][Component] | undefined {
    return this.partIn(this.predictedOf(this.cast.at(0)), name);
  }

  /** The same for drawing: between ticks, and with corrections smoothed. */
  shown<Component extends Names>(name: Component): G["components"][Component] | undefined {
    return this.partIn(this.shownOf(this.cast.at(0)), name);
  }

  protected override joined(session: Session): void {
    this.resumed = session.reconcile ? (this.entity ?? this.resumed) : undefined;
    if (!session.resumed) this.follow = undefined;
    super.joined(session);
  }

  protected override despawned(id: number, reason: DespawnReason): void {
    // Ids start anew after a reset.
    if (reason === "reset") this.follow = this.resumed = undefined;
    super.despawned(id, reason);
  }

  protected choose(layout: StateLayout, verdict: Verdict): void {
    const chosen = this.candidate(layout);
    if (!chosen || chosen.id !== this.entity) this.release(() => true, false);
    if (chosen) this.hear(chosen, verdict);
    if (verdict.heard) this.resumed = undefined;
  }

  protected step(stage: Stage<G>, working: Working): void {
    for (const [id, state] of working) {
      const named = this.given(stage, working);
      this.stepOne(named, stage.input(id) as Input, stage);
      this.names.forEach((name, part) => (state[part] = named[name as Names] as Struct));
    }
  }

  protected given(_stage: Stage<G>, working: Working): Pick<G["components"], Names> {
    const [state = []] = working.values();
    return Object.fromEntries(this.names.map((name, part) => [name, state[part]])) as Pick<
      G["components"],
      Names
    >;
  }

  private partIn<Component extends Names>(
    state: State | undefined,
    name: Component,
  ): G["components"][Component] | undefined {
    const part = this.names.indexOf(name);
    if (part < 0) throw new TypeError(`there is no predicted component "${name}"`);
    return state?.[part] as G["components"][Component] | undefined;
  }

  private candidate({ parts }: StateLayout): ShownEntity | undefined {
    // Only its owner is sent an entity's full-precision copies.
    const fits = (entity: ShownEntity): boolean =>
      parts.every(
        ({ component, exactIndex }) =>
          entity.hasAt(exactIndex) || (this.follow !== undefined && entity.hasAt(component)),
      );
    if (this.followed) this.resumed = undefined;
    const current = this.seen.get(this.follow ?? (this.followed ? 0 : (this.entity ?? this.resumed ?? 0)));
    this.followed = this.follow !== undefined;
    if (current && fits(current)) return current;
    return this.followed ? undefined : [...this.seen.values()].find(fits);
  }
}
