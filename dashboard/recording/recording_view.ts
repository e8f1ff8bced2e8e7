// One recording: the server replays it to the wanted tick, and all panels then show that tick together.
import type { MatchEvent, RecordedPlayer, RecordedTick, Recording } from "../answers.js";
import { type Api, isNotFound, Refusal } from "../api.js";
import { byId, setText, Table } from "../dom.js";
import { count, counted, fieldText, optionsText } from "../format.js";
import { notePlace, type Place } from "../place.js";
import { keepChecking, Poll } from "../poll.js";
import { showFreshness, showHead } from "../world/head.js";
import { nameColumn, teamColumn, viewColumn } from "../world/player_columns.js";
import { WorldView } from "../world/world_view.js";
import { eventText, firstOf } from "./events.js";
import { Timeline } from "./timeline.js";

/** A seek replays all that lies before its tick. */
const seekPatienceMs = 600_000;
const frameMs = 30;
const growthPauseMs = 3000;
/** A step that is quicker than this does not grey the panels. */
const blinkMs = 400;
const panels = [
  "match-facts",
  "player-card",
  "map-card",
  "entity-card",
  "entity-list",
  "state-card",
  "event-card",
];

const stateOf = ({ bot, connected }: RecordedPlayer): string => (bot ? "bot" : connected ? "" : "dropped");
const hasView = ({ bot }: RecordedPlayer): boolean => !bot;

export class RecordingView {
  private readonly api: Api;
  private readonly name: string;
  private readonly path: string;
  private readonly world: WorldView;
  private readonly timeline: Timeline;
  private readonly players: Table<RecordedPlayer>;
  private readonly polls: Record<"file" | "tick", Poll>;
  private recording: Recording | undefined;
  private seekingSince: number | undefined;
  private failed = false;

  private readonly events = new Table<MatchEvent>("events", "Nothing but inputs.", (_, index) => index, [
    { title: "Event", className: "code wrap", text: eventText },
  ]);

  /** It lasts as long as `life`. `onEnd` says why the recording cannot be shown. */
  constructor(
    api: Api,
    life: AbortSignal,
    place: Place & { recording: string },
    private readonly onEnd: (why: string) => void,
  ) {
    this.api = api.during(life, seekPatienceMs);
    this.name = place.recording;
    this.path = `recordings/${encodeURIComponent(this.name)}`;
    const refresh = (): void => this.polls.tick.refresh();
    this.world = new WorldView(life, place, "does not exist at this tick", refresh);
    this.timeline = new Timeline(place.tick, refresh);
    this.players = new Table<RecordedPlayer>("players", "Nobody is here at this tick.", ({ id }) => id, [
      { ...nameColumn<RecordedPlayer>(this.world, ({ bot }) => bot), className: "link clip narrow" },
      { title: "", className: "action", text: stateOf, state: stateOf },
      teamColumn,
      { title: "Input", className: "code wrap", text: inputOf },
      viewColumn(this.world, hasView),
    ]);
    this.players.show([]);
    this.events.show([]);
    for (const id of ["outcome", "seats", "replay-error", "event-note", "mark-note"]) setText(byId(id), "");
    byId("differs").hidden = true;
    this.polls = {
      file: new Poll(life, Infinity, () => this.readFile()),
      tick: new Poll(life, Infinity, () => this.seek()),
    };
    keepChecking(life, () => this.showFreshness());
  }

  /** The file of a match that still runs keeps growing. */
  private async readFile(): Promise<number> {
    const isFirst = !this.recording;
    try {
      this.recording = await this.api.get<Recording>(this.path);
    } catch (error) {
      if (!isNotFound(error) && !(error instanceof Refusal && error.code === "bad_recording")) throw error;
      this.onEnd(`${this.name} cannot be opened: ${(error as Refusal).message}`);
      return Infinity;
    }
    this.timeline.show(this.recording);
    if (isFirst) {
      showHead(this.recording.match, this.recording.match_id, []);
      this.polls.tick.refresh();
    }
    return this.recording.complete ? Infinity : growthPauseMs;
  }

  private async seek(): Promise<number> {
    if (!this.recording) return Infinity;
    this.timeline.advance();
    const { tick } = this.timeline;
    this.seekingSince ??= Date.now();
    try {
      await this.readTick(this.recording, tick);
      this.failed = false;
    } catch (error) {
      // Asking again would only run into the same crash.
      if (!(error instanceof Refusal) || error.code === "overloaded") throw error;
      this.failed = true;
      this.timeline.setPlaying(false);
      setText(byId("replay-error"), error.message);
    }
    this.seekingSince = undefined;
    this.showFreshness();
    if (this.timeline.playing) return frameMs;
    if (tick === this.timeline.tick) notePlace({ recording: this.name, tick, ...this.world.place });
    return Infinity;
  }

  private async readTick(recording: Recording, tick: number): Promise<void> {
    const { api, world } = this;
    const path = `${this.path}/ticks/${tick}`;
    const state = await api.get<RecordedTick>(path);
    world.showPeople(state.players, state.players.filter(hasView));
    const showEntities = await world.readEntities(api, path);
    const map = await world.readMap(api, path, () => undefined);
    showEntities();
    map.show();
    this.players.show(state.players, world.playerInQuestion);
    this.events.show(state.events);
    setText(byId("event-note"), firstOf(state.events, state.total_events));
    this.showFacts(recording, state);
  }

  private showFacts(recording: Recording, { tick, state, entities, differs, error }: RecordedTick): void {
    const facts = [`tick ${count(tick)}`, state, counted(entities, "entity", "entities")];
    if (!recording.complete) facts.push("unfinished");
    if (recording.uncompared.length > 0) facts.push(`not compared: ${recording.uncompared.join(", ")}`);
    showHead(recording.match, recording.match_id, [...facts, ...optionsText(recording.options)]);
    setText(byId("replay-error"), error ? `The game threw in this tick: ${error}` : "");
    const warning = byId("differs");
    warning.hidden = !differs;
    if (!differs) return;
    setText(
      warning,
      `This build departs from the recording at tick ${count(differs.tick)}, in ${differs.in.join(", ")}.`,
    );
    warning.onclick = () => this.timeline.jumpTo(differs.tick);
  }

  private showFreshness(): void {
    const isSlow = Date.now() - (this.seekingSince ?? Infinity) > blinkMs;
    const seeking = isSlow ? `Replaying to tick ${count(this.timeline.tick)}…` : undefined;
    const failed = this.failed ? `Tick ${count(this.timeline.tick)} cannot be shown.` : undefined;
    const trouble = this.polls.file.failure ?? this.polls.tick.failure ?? seeking ?? failed;
    showFreshness("recording", Object.fromEntries(panels.map((id) => [id, trouble])));
  }
}

function inputOf({ input }: RecordedPlayer): string {
  return input === null ? "–" : fieldText(input);
}
