// What the page shows, kept in the address's fragment so that it can be reloaded or sent to a colleague.
import { queryText } from "./api.js";

export type Place = {
  match?: string;
  recording?: string;
  tick?: number;
  /** The player as whom it is viewed. */
  as?: number;
  entity?: number;
  /** A player whose entity to show. */
  player?: number;
};

/** A plus is part of a token, and not a space. */
export const fragment = (): URLSearchParams =>
  new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));

export const wholeNumber = (text: string | null): number | undefined =>
  text !== null && /^\d{1,15}$/.test(text) ? Number(text) : undefined;

/** The fragment that the page has opened or noted. Any other is one that it is about to open. */
let known = "";

export function currentPlace(): Place {
  known = location.hash;
  const parts = fragment();
  const [match, recording] = ["match", "recording"].map((key) => parts.get(key) || undefined);
  const [tick, as, entity, player] = ["tick", "as", "entity", "player"].map((key) =>
    wholeNumber(parts.get(key)),
  );
  return { match, recording, tick, as, entity, player };
}

/** Opens a place, as a link would. */
export function goTo(place: Place): void {
  location.hash = queryText(place);
}

/** Notes where the page has got to, without a step in the history. */
export function notePlace(place: Place): void {
  const hash = `#${queryText(place)}`.replace(/#$/, "");
  if (location.hash !== known || hash === known) return;
  history.replaceState(null, "", location.pathname + hash);
  known = location.hash;
}
