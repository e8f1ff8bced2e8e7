// The whole server: its status, its charts and its matches, one of which is open.
import { type Api, type Match, messageOf, type Stats } from "./api.js";
import { Charts } from "./charts.js";
import { byId, Pager, setText, Table } from "./dom.js";
import { count, duration, milliseconds, percent } from "./format.js";
import { MatchView } from "./match_view.js";
import { Poll } from "./poll.js";

function showStatus(text: string, state: string): void {
  setText(byId("status"), text);
  byId("status").dataset.state = state;
  document.body.classList.toggle("stale", state === "lost");
}

const counted = (number: number, one: string, many: string): string =>
  `${count(number)} ${number === 1 ? one : many}`;

function showTrouble(stats: Stats): void {
  const kinds = { degraded: stats.degraded_matches, slowed: stats.slowed_matches, hung: stats.hung_matches };
  const troubles = Object.entries(kinds)
    .filter(([, matches]) => matches > 0)
    .map(([kind, matches]) => `${counted(matches, "match", "matches")} ${kind}`);
  setText(byId("trouble"), troubles.join(" · "));
  byId("trouble").hidden = troubles.length === 0;
}

function openMatch(id: string): void {
  location.hash = new URLSearchParams({ match: id }).toString();
}

export class ServerView {
  private charts: Charts | undefined;
  private open: MatchView | undefined;
  private mayOpenFirst = true;
  private listed: Match[] = [];
  private readonly pager = new Pager("match-pages", 20, () => this.listing.refresh());
  private readonly stats = new Poll(
    1000,
    () => this.readStats(),
    (error) => showStatus(messageOf(error), "lost"),
  );
  private readonly listing = new Poll(
    1000,
    () => this.readMatches(),
    (error) => showStatus(messageOf(error), "lost"),
  );

  private readonly matches = new Table<Match>("matches", "No matches yet.", (match) => match.id, [
    {
      title: "Id",
      className: "pick code clip",
      text: (match) => match.id,
      click: (match) => openMatch(match.id),
    },
    { title: "Type", text: (match) => match.match },
    { title: "Players", className: "number", text: (match) => `${match.players}/${match.seats}` },
    { title: "State", text: (match) => match.state, state: (match) => match.state },
  ]);

  constructor(private readonly api: Api) {
    this.stats.start();
  }

  /** Opens a match, or none. */
  select(id: string | null, note = "Pick a match to look inside it."): void {
    void this.open?.stop();
    byId("match").hidden = true;
    byId("no-match").hidden = false;
    setText(byId("no-match"), id === null ? note : "Loading…");
    const onEnd = (why: string): void => {
      history.replaceState(null, "", location.pathname);
      this.select(null, why);
    };
    this.open = id === null ? undefined : new MatchView(this.api, id, () => this.listing.refresh(), onEnd);
    if (id !== null) this.mayOpenFirst = false;
    this.matches.show(this.listed, this.open?.id);
  }

  private async readStats(): Promise<void> {
    const stats = await this.api.get<Stats>("stats");
    byId("server").hidden = false;
    if (!this.charts) this.listing.start();
    (this.charts ??= new Charts()).add(stats);
    document.title = `${stats.game} · Matchwood`;
    showStatus(stats.draining ? "draining" : "live", stats.draining ? "draining" : "running");
    setText(byId("game"), stats.game);
    showTrouble(stats);
    const facts = [
      `up ${duration(stats.uptime_seconds)}`,
      `load ${percent(stats.load)}`,
      counted(stats.overruns, "overrun", "overruns"),
      counted(stats.skipped_ticks, "skipped tick", "skipped ticks"),
    ];
    setText(byId("facts"), facts.join(" · "));
    setText(byId("budget"), `${milliseconds(1000 / stats.ticks_per_second)} available`);
    setText(byId("match-count"), `in ${counted(stats.matches, "match", "matches")}`);
    this.pager.show(stats.matches);
  }

  private async readMatches(): Promise<void> {
    const { offset, limit } = this.pager;
    this.listed = (await this.api.get<{ matches: Match[] }>("matches", { offset, limit })).matches;
    if (this.mayOpenFirst && this.listed.length > 0) this.select(this.listed[0].id);
    this.matches.show(this.listed, this.open?.id);
  }
}
