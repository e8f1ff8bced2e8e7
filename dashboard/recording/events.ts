import type { MatchEvent } from "../answers.js";
import { fieldText } from "../format.js";

/** What entered a match, on one line: "#3 message chat (text: hello)". */
export function eventText({ event, player, name, text, value }: MatchEvent): string {
  const head = [player !== undefined && `#${player}`, event, name].filter(Boolean).join(" ");
  const details = [text, value !== undefined && fieldText(value)].filter(Boolean).join(", ");
  return details ? `${head} (${details})` : head;
}
