// What the server tells of itself and of a duel's rival, as a line for the player.
import type { Client } from "@matchwood/client";
import type { ArenaGame } from "./types.js";

const briefMs = 6000;

export class News {
  private closing = false;
  private rival = { text: "", until: 0 };

  constructor(private readonly client: Client<ArenaGame>) {
    client.on("joined", () => {
      this.closing = false;
      this.rival.until = 0;
    });
    client.onMessage("news", ({ what, player, name }) => {
      this.closing ||= what === "closing";
      if (what === "closing" || player === client.session?.player) return;
      const happened = {
        dropped: "lost the connection, and may come back",
        resumed: "is back",
        left: "has left the duel",
      }[what];
      const until = what === "dropped" ? Infinity : client.now() + briefMs;
      this.rival = { text: `${name || `Pilot ${player}`} ${happened}`, until };
    });
  }

  get text(): string {
    if (this.closing) return "The server is shutting down, so this match will end soon";
    return this.client.now() < this.rival.until ? this.rival.text : "";
  }
}
