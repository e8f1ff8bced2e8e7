// The heading of what is open: a match or a recording.
import { byId, setBadge, setText } from "../dom.js";

export function showHead(type: string, id: string, facts: string[]): void {
  byId("match").hidden = false;
  byId("no-match").hidden = true;
  setText(byId("match-type"), type);
  setText(byId("match-id"), id);
  setText(byId("match-facts"), facts.join(" · "));
}

/** Greys the panels whose values are old, and says why in place of the state. */
export function showFreshness(state: string, troubles: Record<string, string | undefined>): void {
  const trouble = Object.values(troubles).find((each) => each !== undefined);
  for (const [id, each] of Object.entries(troubles)) byId(id).classList.toggle("stale", each !== undefined);
  setBadge(byId("match-state"), trouble === undefined ? state : "stale");
  setText(byId("match-trouble"), trouble ?? "");
  // Until the first answer, there is no head to say it in.
  if (trouble !== undefined && byId("match").hidden) setText(byId("no-match"), trouble);
}
