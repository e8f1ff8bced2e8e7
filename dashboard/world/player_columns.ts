// The columns that a match's players and a recording's have in common.
import type { Person } from "../answers.js";
import type { Column } from "../dom.js";
import { labelOf } from "../format.js";
import type { WorldView } from "./world_view.js";

/** A bot's id is long, and would leave no room for its name. */
export function nameColumn<Item extends Person>(
  world: WorldView,
  isBot: (item: Item) => boolean,
): Column<Item> {
  return {
    title: "Player",
    className: "link clip",
    text: (item) => (isBot(item) && item.name) || labelOf(item),
    hint: (item) => `Show the entities of ${labelOf(item)}`,
    click: (item) => world.showPlayer(item),
  };
}

export const teamColumn: Column<Person> = {
  title: "Team",
  className: "number team",
  text: ({ team }) => String(team || "–"),
};

export function viewColumn<Item extends Person>(
  world: WorldView,
  hasView: (item: Item) => boolean,
): Column<Item> {
  return {
    title: "",
    className: "action wide",
    hint: (item) => `View the match as ${labelOf(item)}`,
    text: (item) => (hasView(item) ? "View" : ""),
    click: ({ id }) => world.viewer.choose(id),
  };
}
