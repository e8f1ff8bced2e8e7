// Finds a player in any match, by a part of its name or user id.
import type { FoundPlayer } from "../answers.js";
import { type Api, messageOf } from "../api.js";
import { byId, setText, Table } from "../dom.js";
import { count, labelOf } from "../format.js";
import { goTo } from "../place.js";
import { Poll } from "../poll.js";

export class Finder {
  private readonly input = byId("find-player") as HTMLInputElement;
  private readonly results = byId("found");
  private opensFirst = false;

  private readonly table = new Table<FoundPlayer>(
    "found-players",
    "",
    (each) => `${each.match_id} ${each.id}`,
    [
      { title: "Player", className: "pick name", text: labelOf, click: (player) => this.open(player) },
      { title: "User", className: "code wrap", text: (player) => player.user_id },
      { title: "Match", className: "wrap", text: (player) => `${player.match} ${player.match_id}` },
      { title: "State", text: (player) => player.state, state: (player) => player.state },
    ],
  );

  constructor(
    private readonly api: Api,
    life: AbortSignal,
  ) {
    const poll = new Poll(life, Infinity, () => this.read());
    this.input.oninput = this.input.onfocus = () => {
      this.opensFirst = false;
      poll.refresh();
    };
    byId("finder").onsubmit = (event) => {
      event.preventDefault();
      this.opensFirst = true;
      poll.refresh();
    };
    byId("finder").onkeydown = ({ key }) => {
      if (key === "Escape") this.close();
    };
    document.addEventListener("pointerdown", ({ target }) => {
      if (!byId("finder").contains(target as Node)) this.results.hidden = true;
    });
  }

  private async read(): Promise<void> {
    const search = this.input.value.trim();
    if (search === "") {
      this.close();
      return;
    }
    let [players, note]: [FoundPlayer[], string] = [[], ""];
    try {
      const answer = await this.api.get<{ total: number; players: FoundPlayer[] }>("players", { search });
      players = answer.players;
      if (answer.total === 0) note = "No player has that name or user id.";
      if (answer.total > players.length) note = `The first ${players.length} of ${count(answer.total)}.`;
    } catch (error) {
      note = messageOf(error);
    }
    if (search !== this.input.value.trim()) return;
    if (this.opensFirst && players.length === 1) {
      this.open(players[0]);
      return;
    }
    this.table.show(players);
    setText(byId("found-note"), note);
    this.results.hidden = false;
  }

  private open(player: FoundPlayer): void {
    this.close();
    goTo({ match: player.match_id, player: player.id });
  }

  private close(): void {
    if (this.input.value.trim() !== "") this.input.value = "";
    this.results.hidden = true;
  }
}
