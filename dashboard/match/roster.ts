// A live match's players: its seats, and then its bots.
import type { MatchDetail, Person, Player } from "../answers.js";
import { byId, type Column, setText, Table } from "../dom.js";
import { bytes, count, percent } from "../format.js";
import { nameColumn, teamColumn, viewColumn } from "../world/player_columns.js";
import type { WorldView } from "../world/world_view.js";

type Row = Player | Person;

const hasSeat = (row: Row): row is Player => "state" in row;
const hasView = (row: Row): boolean => hasSeat(row) && row.state !== "reserved";
const stateOf = (row: Row): string => (hasSeat(row) ? row.state : "bot");

/** It is measured to a millisecond, and is zero until then. */
const pingOf = ({ round_trip_ms: ms }: Player): string =>
  ms === 0 ? "–" : ms < 1 ? "<1 ms" : `${Math.round(ms)} ms`;

function linkColumn(title: string, className: string, text: (player: Player) => string): Column<Row> {
  return { title, className, text: (row) => (hasSeat(row) && row.state === "connected" ? text(row) : "–") };
}

export class Roster {
  private readonly table: Table<Row>;

  constructor(
    private readonly world: WorldView,
    kick: (player: Player) => void,
  ) {
    this.table = new Table<Row>("players", "Nobody is here.", ({ id }) => id, [
      nameColumn(world, (row) => !hasSeat(row)),
      {
        title: "State",
        text: (row) =>
          hasSeat(row) && row.spectator && row.state === "connected" ? "watching" : stateOf(row),
        state: stateOf,
      },
      teamColumn,
      linkColumn("Address", "code widest", ({ address }) => address),
      linkColumn("Ping", "number", pingOf),
      linkColumn("Loss", "number wide", ({ loss }) => percent(loss)),
      linkColumn("Sent", "number wider", ({ bytes_sent }) => bytes(bytes_sent)),
      viewColumn(world, hasView),
      {
        title: "",
        className: "action kick",
        text: (row) => (hasSeat(row) ? "Kick" : ""),
        click: (row) => {
          if (hasSeat(row)) kick(row);
        },
      },
    ]);
  }

  show({ participants, bot_players, players, seats }: MatchDetail): void {
    const rows = [...participants, ...bot_players];
    this.world.showPeople(rows, rows.filter(hasView));
    this.table.show(rows, this.world.playerInQuestion);
    setText(byId("seats"), `${count(players)} of ${count(seats)} seats`);
  }
}
