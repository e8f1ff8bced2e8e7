// The whole server: its matches and recordings, one of which is open.
import type { Match } from "../answers.js";
import type { Api } from "../api.js";
import { byId, Pager, setText, Table } from "../dom.js";
import { MatchView } from "../match/match_view.js";
import { goTo, notePlace, type Place } from "../place.js";
import { keepChecking, Poll } from "../poll.js";
import { RecordingShelf } from "../recording/recording_shelf.js";
import { RecordingView } from "../recording/recording_view.js";
import { Finder } from "./finder.js";
import { Status } from "./status.js";

export class ServerView {
  private readonly life = new AbortController().signal;
  private place: Place = {};
  private opened = new AbortController();
  private mayOpenFirst = true;
  private listed: Match[] = [];
  private listing: Poll | undefined;
  private readonly shelf: RecordingShelf;
  private readonly pager = new Pager("match-pages", 20, () => this.listing?.refresh());

  private readonly matches = new Table<Match>("matches", "No matches yet.", (match) => match.id, [
    {
      title: "Id",
      className: "pick code clip",
      text: (match) => match.id,
      click: (match) => goTo({ match: match.id }),
    },
    { title: "Type", text: (match) => match.match },
    { title: "Players", className: "number", text: (match) => `${match.players}/${match.seats}` },
    { title: "State", text: (match) => match.state, state: (match) => match.state },
  ]);

  constructor(private readonly api: Api) {
    this.shelf = new RecordingShelf(api, this.life);
    new Finder(api, this.life);
    // Nothing else is asked until the token has proved good.
    new Status(api, this.life, (stats) => {
      this.listing ??= new Poll(this.life, 1000, () => this.readMatches());
      this.pager.show(stats.matches);
    });
    keepChecking(this.life, () => byId("matches").classList.toggle("stale", !!this.listing?.trouble));
  }

  /** Opens a match, a recording, or neither. */
  open(place: Place, note = "Pick a match to look inside it."): void {
    this.opened.abort();
    this.opened = new AbortController();
    const { signal } = this.opened;
    const { match, recording } = (this.place = place);
    const opens = (match ?? recording) !== undefined;
    if (opens) this.mayOpenFirst = false;
    byId("match").hidden = true;
    byId("no-match").hidden = false;
    byId("server").dataset.shows = recording === undefined ? "match" : "recording";
    setText(byId("no-match"), opens ? "Loading…" : note);
    const onEnd = (why: string): void => {
      notePlace({});
      this.open({}, why);
      this.listing?.refresh();
    };
    if (recording !== undefined) new RecordingView(this.api, signal, { ...place, recording }, onEnd);
    else if (match !== undefined) new MatchView(this.api, signal, { ...place, match }, onEnd);
    this.matches.show(this.listed, match);
    this.shelf.choose(recording);
  }

  private async readMatches(): Promise<void> {
    const { offset, limit } = this.pager;
    this.listed = (await this.api.get<{ matches: Match[] }>("matches", { offset, limit })).matches;
    if (this.mayOpenFirst && this.listed.length > 0) this.open({ match: this.listed[0].id });
    this.matches.show(this.listed, this.place.match);
  }
}
