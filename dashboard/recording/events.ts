import type { MatchEvent } from "../answers.js";
import { count, fieldText } from "../format.js";

/** What entered a match, on one line: "#3 message chat (text: hello)". */
export function eventText({ event, player, name, text, value }: MatchEvent): string {
  const head = [player !== undefined && `#${player}`, event, name].filter(Boolean).join(" ");
  const details = [text, value !== undefined && fieldText(value)].filter(Boolean).join(", ");
  return details ? `${head} (${details})` : head;
}

/** Says that a list is cut short, if it is. */
export const firstOf = (shown: MatchEvent[], total: number): string =>
  shown.length < total ? `the first ${count(shown.length)} of ${count(total)}` : "";
