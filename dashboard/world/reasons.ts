// Short words for the API's reasons why a player does or does not have an entity.
import type { Sight } from "../answers.js";

const words: Partial<Record<string, string>> = {
  owner: "its own",
  always: "always sent",
  near: "near",
  team: "its team's",
  chosen: "chosen",
  everyone: "public",
  not_replicated: "not replicated",
  audience: "for others",
  parent: "with a hidden parent",
  no_focus: "without a focus",
  distance: "too far",
  rule: "hidden by a rule",
  budget: "over budget",
  link: "waiting for the link",
  away: "waiting for a resume",
};

export const reasonText = (reason: string): string => words[reason] ?? reason;

/** Whether the entity is in the player's view, but its news is held up. */
export const isWaiting = (reason?: string): boolean =>
  reason === "budget" || reason === "link" || reason === "away";

/** What matters most about a sight, and the badge's colour for it. */
export function verdictOf({ seen, reason, delivery }: Sight): { text: string; state: string } {
  if (delivery && isWaiting(delivery)) return { text: reasonText(delivery), state: "waiting" };
  return { text: reasonText(reason), state: seen ? "seen" : "unseen" };
}
