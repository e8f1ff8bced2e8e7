// Predicts any entities that the client sees, and rolls them back as one, with a copy of the server's step.
//
//   const view = new Interpolation(client);
//   new GroupPrediction(view, ["body"], step, { choose: (entity, own) => own || entity.has("crate") });
//   for (const [entity, body] of view.each("body")) draw(entity.id, body);
//
// The view shows those entities as predicted. They are some ticks ahead of it, and fade between the two in twice that
// time. So what moves steadily goes half as fast again on its way in, and half as fast on its way out.
import type { Client } from "../client.js";
import { callAlone } from "../events.js";
import type { AnyGame, Game, Name } from "../game.js";
import { clamp } from "../protocol/values.js";
import type { EntityOf } from "../replica/replica.js";
import type { Actor, StateLayout } from "./cast.js";
import type { Interpolation } from "./interpolation.js";
import { type PredictionOptions, Reconciler, type Verdict } from "./reconciler.js";
import { type Stage, byOwner } from "./stage.js";
import type { Track } from "./track.js";

export interface GroupOptions<G extends Game = AnyGame> extends PredictionOptions<Stage<G>> {
  /** Asked at each snapshot about each entity that has one of the components. By default, it gives `own`. */
  choose?: (entity: EntityOf<G>, own: boolean) => boolean;
}

const fadesPerLead = 2;
const claimsName = "(predicted)";
const [claimsAtMostEveryMs, claimsAtLeastEveryMs, mostClaims, wholeShare] = [50, 250, 160, 255];

export class GroupPrediction<G extends Game = AnyGame> extends Reconciler<G, Stage<G>> {
  private readonly chooses: NonNullable<GroupOptions<G>["choose"]>;
  private claimed = "[]";
  private claimedAt = -Infinity;

  /** Make it before joining. `names` are the components that the step changes, and "attachment" is implied. */
  constructor(
    private readonly view: Interpolation<G>,
    names: readonly Name<G["components"]>[],
    private readonly stepAll: (stage: Stage<G>) => void,
    options: GroupOptions<G> = {},
  ) {
    super(view.client, names, stepAll, options, true);
    this.chooses = options.choose ?? ((_entity, own) => own);
    view.overlays.push((now, elapsed) => this.overlay(now, elapsed));
  }

  /** One that is no longer chosen stays until it has been handed back. */
  get entities(): number[] {
    return this.cast.map(({ id }) => id);
  }

  predicts(id: number): boolean {
    return (this.actors.get(id)?.role ?? "gone") !== "gone";
  }

  /** After the newest input, without smoothing. Nothing unless both entity and component are predicted. */
  predicted<Component extends Name<G["components"]>>(
    id: number,
    name: Component,
  ): G["components"][Component] | undefined {
    const part = this.setting?.layout.parts.findIndex(({ root }) => root.name === name) ?? -1;
    return this.predictedOf(this.actors.get(id))?.[part] as G["components"][Component] | undefined;
  }

  protected choose(layout: StateLayout, verdict: Verdict): void {
    this.release(({ id }) => {
      const entity = this.seen.get(id);
      return !entity || !layout.canPredict(entity);
    }, true);
    for (const entity of this.seen.values()) {
      if (!layout.canPredict(entity)) continue;
      const actor = this.predicts(entity.id) ? this.actors.get(entity.id) : undefined;
      let isChosen = actor?.role === "chosen";
      callAlone(() => (isChosen = this.chooses(entity as EntityOf<G>, layout.isOwn(entity))), []);
      if (actor) actor.role = isChosen ? "chosen" : "leaving";
      if (actor ?? isChosen) this.hear(entity, verdict);
    }
  }

  protected step(stage: Stage<G>): void {
    this.stepAll(stage);
  }

  protected given(stage: Stage<G>): Stage<G> {
    return stage;
  }

  private overlay(now: number, elapsed: number): void {
    const { view, setting } = this;
    this.lastPoll = this.client.matchTime(now);
    if (!setting) return;
    for (const actor of this.cast) actor.shown = this.shownOf(actor) ?? actor.shown;
    if (this.cast.length > 0)
      view.handOverTicks = fadesPerLead * Math.max(1, this.newest + setting.tickOffset + 1 - view.tick);
    for (const actor of this.actors.values()) {
      const track = view.entities.get(actor.id) as Track | undefined;
      if (track) this.show(setting.layout, actor, track, elapsed / view.handOverTicks);
      else actor.share = Number(actor.role === "chosen");
    }
    const isBack = ({ role, share }: Actor): boolean => role !== "chosen" && share === 0;
    if ([...this.actors.values()].some(isBack)) this.release(isBack, false);
    if (setting.layout.position >= 0) this.claim(now);
  }

  private show(layout: StateLayout, actor: Actor, track: Track, stride: number): void {
    const goal = Number(actor.role === "chosen");
    let state = actor.shown ?? [];
    if (actor.share < 1 || goal < 1) {
      const past = layout.rounded(
        layout.parts.map(({ component }, part) => track.getAt(component) ?? state[part]),
      );
      // What is at rest needs no fading, and what has teleported must have none.
      const isAtOnce = layout.difference(past, state) === 0 || layout.teleports(past, state);
      actor.share = isAtOnce ? goal : clamp(goal, actor.share - stride, actor.share + stride);
      if (actor.share === 0) return;
      if (actor.share < 1) state = layout.blend(undefined, state, past, 1 - actor.share);
    }
    layout.parts.forEach(({ component }, part) => {
      const value = state[part];
      if (value && track.hasAt(component)) track.overwrite(component, value);
    });
  }

  /** Tells the server what is on screen as predicted, for lag compensation. */
  private claim(now: number): void {
    const { client } = this;
    if (client.state !== "playing" || client.session?.state === "paused") return;
    if (now < this.claimedAt + claimsAtMostEveryMs) return;
    if (!client.schema?.messages.some(({ name }) => name === claimsName)) return;
    const entities = [...this.actors.values()]
      .sort((one, other) => Number(other.own) - Number(one.own) || byOwner(one, other))
      .slice(0, mostClaims)
      .map(({ id, share }) => ({ entity: id, share: Math.round(share * wholeShare) }));
    const claims = JSON.stringify(entities);
    if (claims === this.claimed && (entities.length === 0 || now < this.claimedAt + claimsAtLeastEveryMs))
      return;
    this.claimed = claims;
    this.claimedAt = now;
    (client as unknown as Client).send(claimsName, { entities });
  }
}
