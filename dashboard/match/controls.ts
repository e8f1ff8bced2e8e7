// What an operator can do to a match. A request that gets no answer may have been carried out all the same, so
// the outcome is then read from the match itself.
import type { MatchDetail, Player } from "../answers.js";
import { type Api, Refusal } from "../api.js";
import { byId, setText } from "../dom.js";
import { labelOf } from "../format.js";
import { askReason, withdrawQuestion } from "./confirm.js";

/** The button turns into its opposite, so it rests for as long as a double click can take. */
const restMs = 500;

interface Action {
  /** As in "asked to ...". */
  what: string;
  method: string;
  path: string;
  body?: object;
  isDone: (match: MatchDetail) => boolean;
}

function showOutcome(text: string, isError = false): void {
  setText(byId("outcome"), text);
  byId("outcome").className = isError ? "error" : "dim";
}

export class Controls {
  /** Whether it was this page that asked for the match's end. */
  closing = false;
  private readonly pause = byId("pause");
  private open: { action: Action; unansweredAt?: number } | undefined;

  constructor(
    private readonly api: Api,
    private readonly life: AbortSignal,
    private readonly path: string,
    private readonly refresh: () => void,
  ) {
    showOutcome("");
    this.pause.setAttribute("aria-disabled", "false");
    life.addEventListener("abort", withdrawQuestion);
  }

  /** `asked` is when the match was asked for. */
  show(match: MatchDetail, asked: number): void {
    const paused = match.state === "paused";
    setText(this.pause, paused ? "Resume" : "Pause");
    this.pause.onclick = ({ detail: clicks }) => {
      if (clicks < 2 && this.pause.getAttribute("aria-disabled") !== "true") void this.setPaused(!paused);
    };
    byId("close").onclick = () => void this.close(match);
    if (this.open?.action.isDone(match)) {
      this.open = undefined;
      showOutcome("");
    } else if (this.open && asked > (this.open.unansweredAt ?? Infinity)) {
      showOutcome(`The server never answered, and so far it did not ${this.open.action.what}.`, true);
    }
  }

  async kick(player: Player): Promise<void> {
    const { id, user_id, team, address } = player;
    const facts = [user_id && `user ${user_id}`, team > 0 && `team ${team}`, address && `at ${address}`];
    const reason = await askReason(`Kick ${labelOf(player)}?`, facts.filter(Boolean).join(" · "), "Kick");
    if (reason === undefined) return;
    await this.act({
      what: `kick ${labelOf(player)}`,
      method: "DELETE",
      path: `/players/${id}`,
      body: { reason },
      isDone: ({ participants }) => participants.every((each) => each.id !== id),
    });
  }

  private async close({ id, match }: MatchDetail): Promise<void> {
    const reason = await askReason(`Close match ${id}?`, match, "Close match");
    if (reason === undefined) return;
    this.closing = true;
    const action = {
      what: "close the match",
      method: "DELETE",
      path: "",
      body: { reason },
      isDone: () => false,
    };
    this.closing = await this.act(action);
  }

  private async setPaused(paused: boolean): Promise<void> {
    const verb = paused ? "pause" : "resume";
    const isDone = ({ state }: MatchDetail): boolean => (state === "paused") === paused;
    this.pause.setAttribute("aria-disabled", "true");
    await Promise.all([
      this.act({ what: `${verb} the match`, method: "POST", path: `/${verb}`, isDone }),
      new Promise((rested) => setTimeout(rested, restMs)),
    ]);
    if (!this.life.aborted) this.pause.setAttribute("aria-disabled", "false");
  }

  /** False if the server refused. */
  private async act(action: Action): Promise<boolean> {
    const open: NonNullable<Controls["open"]> = (this.open = { action });
    const say = (text: string, isError = false): void => {
      if (this.open === open && !this.life.aborted) showOutcome(text, isError);
    };
    const slow = setTimeout(() => say(`Waiting for the server to ${action.what}…`), restMs);
    try {
      await this.api.call(action.method, this.path + action.path, action.body);
      say("");
      return true;
    } catch (error) {
      if (error instanceof Refusal) {
        // This stays, even if someone else has done the same meanwhile.
        if (!this.life.aborted) showOutcome(`Could not ${action.what}: ${error.message}`, true);
        if (this.open === open) this.open = undefined;
        return false;
      }
      open.unansweredAt = Date.now();
      say(`No answer yet. The server may still ${action.what}.`);
      return true;
    } finally {
      clearTimeout(slow);
      this.refresh();
    }
  }
}
