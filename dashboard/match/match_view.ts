// One live match: the requests that fill its panels, and whether those are fresh.
import type { MatchDetail } from "../answers.js";
import { type Api, isNotFound } from "../api.js";
import { count, counted, optionsText } from "../format.js";
import { notePlace, type Place } from "../place.js";
import { keepChecking, Poll } from "../poll.js";
import { showFreshness, showHead } from "../world/head.js";
import { WorldView } from "../world/world_view.js";
import { Controls } from "./controls.js";
import { Costs } from "./costs.js";
import { Roster } from "./roster.js";

const mapPausePerPage = 100;
/** While the map is out of sight, or nothing on it moves. */
const idleMapPause = 1000;

export class MatchView {
  private readonly api: Api;
  private readonly id: string;
  private readonly path: string;
  private readonly world: WorldView;
  private readonly costs: Costs;
  private readonly controls: Controls;
  private readonly roster: Roster;
  private readonly polls: Record<"detail" | "entities" | "map" | "costs", Poll>;
  private match: MatchDetail | undefined;

  /** It lasts as long as `life`. `onEnd` says why the match can be shown no more. */
  constructor(
    api: Api,
    life: AbortSignal,
    place: Place & { match: string },
    private readonly onEnd: (why: string) => void,
  ) {
    this.api = api.during(life);
    this.id = place.match;
    this.path = `matches/${encodeURIComponent(this.id)}`;
    this.world = new WorldView(life, place, "is gone", () => this.refreshWorld());
    this.costs = new Costs(this.world.viewer);
    this.controls = new Controls(this.api, life, this.path, () => this.polls.detail.refresh());
    this.roster = new Roster(this.world, (player) => void this.controls.kick(player));
    const poll = (pause: number, read: (progress: () => void) => Promise<unknown>): Poll =>
      new Poll(life, pause, (progress) => read(progress).catch((error: unknown) => this.checkWhoWent(error)));
    this.polls = {
      detail: new Poll(life, 1000, () => this.readDetail()),
      entities: poll(500, () => this.readEntities()),
      map: poll(mapPausePerPage, (progress) => this.readMap(progress)),
      costs: poll(0, () => this.costs.read(this.api, this.path)),
    };
    keepChecking(life, () => this.showFreshness());
  }

  private refreshWorld(): void {
    if (this.match) this.roster.show(this.match);
    this.polls.entities.refresh();
    this.polls.map.refresh();
    this.notePlace();
  }

  private notePlace(): void {
    notePlace({ match: this.id, ...this.world.place });
  }

  /** Something that is not found is the match or the viewer, and the match's detail says which. */
  private checkWhoWent(error: unknown): never {
    if (isNotFound(error)) this.polls.detail.refresh();
    throw error;
  }

  private async readDetail(): Promise<void> {
    const asked = Date.now();
    let match: MatchDetail;
    try {
      match = await this.api.get<MatchDetail>(this.path);
    } catch (error) {
      if (!isNotFound(error)) throw error;
      const fate = this.controls.closing ? "is closed" : "has ended";
      this.onEnd(this.match ? `Match ${this.id} ${fate}.` : `This server has no match ${this.id} now.`);
      return;
    }
    const facts = [`tick ${count(match.tick)}`, counted(match.entities, "entity", "entities")];
    if (match.private) facts.push("private");
    if (match.locked) facts.push("locked");
    showHead(match.match, match.id, [...facts, ...optionsText(match.options)]);
    const viewer = this.world.viewer.player;
    this.roster.show(match);
    this.match = match;
    this.controls.show(match, asked);
    this.costs.noteSystems(match);
    if (viewer !== this.world.viewer.player) this.refreshWorld();
    this.showFreshness();
  }

  private async readEntities(): Promise<void> {
    (await this.world.readEntities(this.api, this.path))();
    // One that was found by its client id has only now got its own.
    if (this.world.place.entity !== undefined) this.notePlace();
  }

  private async readMap(progress: () => void): Promise<number> {
    const { pages, show } = await this.world.readMap(this.api, this.path, progress);
    show();
    const isIdle = !this.world.map.inSight || this.match?.state === "paused";
    return Math.max(pages * mapPausePerPage, isIdle ? idleMapPause : 0);
  }

  private showFreshness(): void {
    const { detail, entities, map, costs } = this.polls;
    showFreshness(this.match?.state ?? "", {
      "match-facts": detail.trouble,
      "player-card": detail.trouble,
      "map-card": map.trouble,
      "entity-card": entities.trouble,
      "entity-list": entities.trouble,
      "state-card": entities.trouble,
      "time-card": costs.trouble,
      "byte-card": costs.trouble,
    });
  }
}
