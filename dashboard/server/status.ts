// The top line and the charts: how the whole server is doing, and whether that is known.
import type { Stats } from "../answers.js";
import type { Api } from "../api.js";
import { byId, setBadge, setText } from "../dom.js";
import { counted, duration, milliseconds, percent } from "../format.js";
import { keepChecking, Poll } from "../poll.js";
import { Charts } from "./charts.js";

function showTrouble(stats: Stats): void {
  const kinds = { degraded: stats.degraded_matches, slowed: stats.slowed_matches, hung: stats.hung_matches };
  const troubles = Object.entries(kinds)
    .filter(([, matches]) => matches > 0)
    .map(([kind, matches]) => `${counted(matches, "match", "matches")} ${kind}`);
  setText(byId("trouble"), troubles.join(" · "));
  byId("trouble").hidden = troubles.length === 0;
}

export class Status {
  private charts: Charts | undefined;
  private stats: Stats | undefined;
  private readonly poll: Poll;

  constructor(
    private readonly api: Api,
    life: AbortSignal,
    private readonly onStats: (stats: Stats) => void,
  ) {
    this.poll = new Poll(life, 1000, () => this.read());
    keepChecking(life, () => this.showFreshness());
  }

  private async read(): Promise<void> {
    const asked = Date.now();
    const stats = (this.stats = await this.api.get<Stats>("stats"));
    byId("server").hidden = byId("finder").hidden = false;
    (this.charts ??= new Charts()).add(stats, asked);
    document.title = `${stats.game} · Matchwood`;
    setText(byId("game"), stats.game);
    showTrouble(stats);
    const facts = [
      `up ${duration(stats.uptime_seconds)}`,
      `load ${percent(stats.load)}`,
      counted(stats.overruns, "overrun"),
      counted(stats.skipped_ticks, "skipped tick"),
    ];
    setText(byId("facts"), facts.join(" · "));
    setText(byId("budget"), `${milliseconds(1000 / stats.ticks_per_second)} available`);
    setText(byId("match-count"), `in ${counted(stats.matches, "match", "matches")}`);
    this.onStats(stats);
  }

  private showFreshness(): void {
    const trouble = this.poll.trouble ?? (this.stats?.stuck ? "The tick loop is stuck." : undefined);
    const state = this.stats?.draining ? "draining" : "live";
    if (trouble ?? this.stats) setBadge(byId("status"), trouble ?? state, trouble ? "lost" : state);
    for (const id of ["facts", "trouble"]) byId(id).classList.toggle("stale", trouble !== undefined);
    if (document.hidden || this.poll.failure !== undefined) this.charts?.interrupt();
    if (!document.hidden) this.charts?.keepTime();
  }
}
