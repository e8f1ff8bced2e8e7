// The text over the field: the scoreboard, health, the network overlay and chat.
import { byId, compact, element, inputById, limitBytes, setText } from "./dom.js";
import { News } from "./news.js";
import type { Mode, Play, Standing } from "./play.js";

const touch = matchMedia("(pointer: coarse)");
const chatLines = 6;
const maxChatBytes = 200;

function standingRow({ name, colour, score, own }: Standing, rank: number): HTMLElement {
  const row = element("li");
  const dot = element("i");
  dot.style.background = colour;
  row.classList.toggle("own", own);
  row.append(element("small", String(rank)), dot, element("bdi", name), element("span", String(score)));
  return row;
}

export class Hud {
  private readonly news: News;
  private shownStandings = "";
  private metered = { time: 0, bytesSent: 0, bytesReceived: 0 };

  constructor(private readonly play: Play) {
    this.news = new News(play.client);
    this.setUpNetwork();
    this.setUpChat();
  }

  update(mode: Mode): void {
    const { session } = this.play.client;
    const { standings, summary = "", banner = "", health } = mode.status();
    setText("board-title", mode.title);
    setText("summary", summary);
    setText("banner", session?.state === "paused" ? "Paused by the operator" : banner);
    setText("news", this.news.text);
    setText("hint", touch.matches ? mode.hint.touch : mode.hint.mouse);
    Object.assign(byId("health"), { hidden: health === undefined, value: health ?? 0 });
    byId("chat").hidden = session?.match !== "frontier";
    byId("launch").hidden = session?.match !== "duel";
    this.showStandings(standings);
    this.showNetwork(mode);
  }

  /** The best few, and the player wherever that is. */
  private showStandings(standings: Standing[]): void {
    const ranked = standings
      .sort((one, other) => other.score - one.score)
      .map((row, index) => [row, index + 1] as const);
    const rows = ranked.filter(([{ own }, rank]) => own || rank <= (compact.matches ? 4 : 10));
    const key = JSON.stringify(rows);
    if (key !== this.shownStandings)
      byId("standings").replaceChildren(...rows.map((row) => standingRow(...row)));
    this.shownStandings = key;
  }

  private showNetwork({ own }: Mode): void {
    const { client, view, scene } = this.play;
    const { metered } = this;
    const elapsed = client.now() - metered.time;
    if (elapsed < 500) return;
    const rate = (total: "bytesSent" | "bytesReceived"): string =>
      ((client.stats[total] - metered[total]) / elapsed).toFixed(1);
    setText("round-trip", `${client.linkStats.roundTrip.toFixed(0)} ms`);
    setText("bytes", `${rate("bytesReceived")} / ${rate("bytesSent")} kB/s`);
    setText("behind", `${scene === view ? Math.max(0, view.delayMs).toFixed(0) : 0} ms`);
    setText("corrections", `${own.stats.corrections} of ${own.stats.snapshots}`);
    this.metered = { ...client.stats, time: client.now() };
  }

  private setUpNetwork(): void {
    const show = (open: boolean): void => {
      byId("network").hidden = !open;
      byId("toggle-network").ariaExpanded = String(open);
    };
    const applyLink = (): void => {
      const [delay, loss] = ["delay", "loss"].map((id) => inputById(id).valueAsNumber);
      this.play.client.link = { delay: delay / 2, loss: loss / 100 };
      setText("delay-text", `${delay} ms`);
      setText("loss-text", `${loss}%`);
    };
    show(!compact.matches && !touch.matches);
    compact.addEventListener("change", () => compact.matches && show(false));
    applyLink();
    byId("toggle-network").addEventListener("click", () => show(byId("network").hidden));
    byId("network").addEventListener("input", applyLink);
    // Or the arrow keys and Space would go on working the control that was last clicked.
    byId("tools").addEventListener(
      "click",
      ({ detail }) => detail > 0 && (document.activeElement as HTMLElement).blur(),
    );
  }

  private setUpChat(): void {
    const { client } = this.play;
    const [lines, input] = [byId("chat-lines"), inputById("chat-text")];
    limitBytes(input, maxChatBytes);
    addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target !== document.body || byId("chat").hidden) return;
      event.preventDefault();
      input.focus();
    });
    byId("chat-form").addEventListener("submit", (event) => {
      event.preventDefault();
      if (input.value.trim() === "" || client.send("say", { text: input.value })) input.value = "";
      input.blur();
    });
    const addLine = (name: string, text: string): void => {
      const line = element("li", ` ${text}`);
      line.prepend(element("bdi", name));
      lines.replaceChildren(...[...lines.children, line].slice(-chatLines));
    };
    client.onMessage("chat", ({ name, text }) => addLine(name, text));
    client.on("refused", () => addLine("Too quick:", "a line of yours was not sent."));
    client.on("ended", () => lines.replaceChildren());
  }
}
