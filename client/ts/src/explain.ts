// Words for a player. The messages of endings and errors are written for a game's author, and name URLs and secrets.
import type { EndReason } from "./protocol/control.js";
import { MatchwoodError } from "./protocol/join.js";
import type { Ending } from "./session/options.js";

/** In English. `text` can hold an operator's or the game's own reason, so show it as text, and never as markup. */
export interface Explanation {
  title: string;
  text: string;
}

const outOfDate = "The game has been updated. Reload the page.";
const unreachable = "The server cannot be reached. It may be down, or you may be offline.";
const seatGone = { title: "Seat lost", text: "You were away for too long, or the server has restarted." };

const endings: Record<Exclude<EndReason, "expired" | "join_failed">, Explanation> = {
  left: { title: "", text: "" },
  kicked: { title: "You were removed", text: "An operator or the game took you out of the match." },
  moved: { title: "Match left", text: "You were moved to another match." },
  replaced: { title: "Playing elsewhere", text: "You are now playing in another window." },
  finished: { title: "Match over", text: "The match has finished." },
  empty: { title: "Match over", text: "Every player has left." },
  closed: { title: "Match closed", text: "The match was closed." },
  error: { title: "Match ended", text: "Something went wrong on the server, and the match had to end." },
  too_slow: { title: "Match ended", text: "The server or your connection could not keep up." },
  shutdown: { title: "Server stopped", text: "It was shut down, and may be back in a moment." },
  incompatible: { title: "Out of date", text: outOfDate },
  bad_data: { title: "Connection broken", text: "The game and the server did not understand each other." },
};
const endingsWithOwnWords: EndReason[] = ["kicked", "finished", "closed"];

const errors = new Map([
  ["bad_request", "The server did not accept what you typed."],
  ["wrong_version", outOfDate],
  ["unknown_match_type", outOfDate],
  ["not_found", "That match is over."],
  ["wrong_code", "No match has that code. Check it, or ask for a new one."],
  ["match_full", "That match is full."],
  ["match_locked", "That match has already begun."],
  ["rate_limited", "That was too many tries. Wait a moment."],
  ["server_full", "The server is full. Try again later."],
  ["overloaded", "The server is too busy just now. Try again in a moment."],
  ["draining", "The server is about to shut down. Try again in a moment."],
  ["unavailable", unreachable],
]);

function asSentence(text: string): string {
  return text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/[\p{L}\p{N}]$/u, "$&.");
}

/** Why a join, a move or a request failed. A game's own refusal is given as it is. */
export function explainError(error: unknown): string {
  const { code = "", message = "" } = error instanceof MatchwoodError ? error : {};
  if (code === "refused" && message === "over the rate limit") return "That was too quick. Wait a moment.";
  if ((code === "refused" || code === "unauthorized") && message) return asSentence(message);
  return errors.get(code) ?? "Something went wrong. Try again.";
}

/** Why the client is no longer in its match, or never got there. Both texts are empty if the player left. */
export function explainEnding({ reason, message, error }: Ending): Explanation {
  if (reason === "expired") {
    if (error ? !error.passing : !message) return seatGone;
    return { title: "Connection lost", text: unreachable };
  }
  if (reason === "join_failed") {
    // A `rejoin` that comes too late has the same code as a mistyped invitation.
    if (error?.code === "wrong_code" && message.includes("resume secret")) return seatGone;
    return { title: "Could not join", text: explainError(error) };
  }
  const { title, text } = endings[reason];
  return { title, text: message && endingsWithOwnWords.includes(reason) ? asSentence(message) : text };
}
