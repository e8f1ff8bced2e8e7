// One match: its panels, the requests that fill them, and what an operator can do to it.
import { type Api, type MatchDetail, matchPath, messageOf, type Player, Refusal } from "./api.js";
import { askReason, withdrawQuestion } from "./confirm.js";
import { Costs } from "./costs.js";
import { byId, setText, Table } from "./dom.js";
import { bytes, count, milliseconds, nameOf, percent } from "./format.js";
import { Inspector } from "./inspector.js";
import { LiveMap } from "./map.js";
import { Poll } from "./poll.js";

const mapPausePerPage = 100;

const ifConnected =
  (text: (player: Player) => string) =>
  (player: Player): string =>
    player.state === "connected" ? text(player) : "–";

export class MatchView {
  private readonly path: string;
  private active = true;
  private readonly costs = new Costs();
  private readonly inspector = new Inspector(() => this.polls.entities.refresh());
  private readonly map = new LiveMap((id) => this.inspector.follow(id));

  private readonly players = new Table<Player>("players", "Nobody is here.", (player) => player.id, [
    { title: "Name", className: "name", text: nameOf },
    {
      title: "State",
      text: (player) => (player.spectator && player.state === "connected" ? "watching" : player.state),
      state: (player) => player.state,
    },
    { title: "Team", className: "number wide", text: (player) => String(player.team || "–") },
    { title: "Address", className: "code wider", text: (player) => player.address || "–" },
    { title: "Ping", className: "number", text: ifConnected((player) => milliseconds(player.round_trip_ms)) },
    { title: "Loss", className: "number wide", text: ifConnected((player) => percent(player.loss)) },
    { title: "Sent", className: "number wide", text: ifConnected((player) => bytes(player.bytes_sent)) },
    { title: "", className: "action", text: () => "Kick", click: (player) => void this.kick(player) },
  ]);

  private readonly polls = {
    detail: this.poll(
      1000,
      () => this.api.get<MatchDetail>(this.path),
      (match) => this.show(match),
    ),
    entities: this.poll(
      500,
      () => this.inspector.read(this.api, this.path),
      (found) => this.inspector.show(found),
    ),
    map: this.poll(
      mapPausePerPage,
      () => LiveMap.read(this.api, this.path),
      (map) => {
        this.map.chosen = this.inspector.chosen;
        this.map.show(map);
        return map.pages * mapPausePerPage;
      },
    ),
  };

  /** `onChange` follows an operator's action, and `onEnd` says why the match can be shown no more. */
  constructor(
    private readonly api: Api,
    readonly id: string,
    private readonly onChange: () => void,
    private readonly onEnd: (why: string) => void,
  ) {
    this.path = matchPath(id);
    setText(byId("action-error"), "");
    byId("close").onclick = () => void this.close();
    this.start();
  }

  /** Settles once it has no request under way. */
  async stop(): Promise<void> {
    this.active = false;
    withdrawQuestion();
    await this.rest();
  }

  private start(): void {
    if (this.active) for (const poll of Object.values(this.polls)) poll.start();
  }

  private async rest(): Promise<void> {
    await Promise.all(Object.values(this.polls).map((poll) => poll.stop()));
  }

  /** An answer that comes after the operator has picked another match is dropped. */
  private poll<T>(pause: number, read: () => Promise<T>, show: (answer: T) => unknown): Poll {
    const step = (): Promise<unknown> => read().then((answer) => this.active && show(answer));
    return new Poll(pause, step, (error) => {
      if (error instanceof Refusal && error.code === "not_found") this.onEnd(`Match ${this.id} has ended.`);
    });
  }

  private show(match: MatchDetail): void {
    byId("match").hidden = false;
    byId("no-match").hidden = true;
    setText(byId("match-type"), match.match);
    setText(byId("match-id"), match.id);
    setText(byId("match-state"), match.state);
    byId("match-state").dataset.state = match.state;
    const facts = [`tick ${count(match.tick)}`, `${count(match.entities)} entities`];
    if (match.private) facts.push("private");
    if (match.locked) facts.push("locked");
    facts.push(...Object.entries(match.options).map(([name, value]) => `${name}=${value}`));
    setText(byId("match-facts"), facts.join(" · "));
    setText(byId("seats"), `${count(match.players)} of ${count(match.seats)} seats`);

    const paused = match.state === "paused";
    setText(byId("pause"), paused ? "Resume" : "Pause");
    byId("pause").onclick = () => void this.act("POST", paused ? "/resume" : "/pause");
    this.players.show(match.participants);
    this.costs.show(match);
    this.map.names = new Map(match.participants.map((player) => [player.id, nameOf(player)]));
  }

  private async kick(player: Player): Promise<void> {
    const reason = await askReason(`Kick ${nameOf(player)}?`, "Kick");
    if (reason !== undefined) await this.act("DELETE", `/players/${player.id}`, { reason });
  }

  private async close(): Promise<void> {
    const reason = await askReason(`Close match ${this.id}?`, "Close match");
    if (reason === undefined) return;
    await this.rest();
    if (!(await this.act("DELETE", "", { reason }))) this.start();
    else if (this.active) this.onEnd(`Match ${this.id} is closed.`);
  }

  private async act(method: string, path: string, body?: object): Promise<boolean> {
    try {
      await this.api.call(method, this.path + path, body);
    } catch (error) {
      if (this.active) setText(byId("action-error"), `That did not work: ${messageOf(error)}`);
      return false;
    }
    setText(byId("action-error"), "");
    this.polls.detail.refresh();
    this.onChange();
    return true;
  }
}
