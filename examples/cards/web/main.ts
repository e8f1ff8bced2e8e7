// Joining, leaving and asking. What the table looks like is in view.ts.
import { Client, type JoinOptions } from "@matchwood/client";
import type { CardsGame } from "./types.js";
import { draw, element, notify } from "./view.js";

const client = new Client<CardsGame>({ url: location.origin, storage: sessionStorage });

/** Shows why the server said no. */
function attempt(request: Promise<unknown>): void {
  notify("");
  request.catch((error: unknown) => notify(error instanceof Error ? error.message : String(error)));
}

function redraw(): void {
  draw(client, (card) => attempt(client.ask("play", { card })));
}

element("#menu", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const name = element("#name", HTMLInputElement).value;
  const code = element("#code", HTMLInputElement).value.trim();
  const hosting = event.submitter?.id === "host";
  const where: JoinOptions = code && !hosting ? { code } : { match: "hearts", private: hosting };
  attempt(client.join({ ...where, name }));
};
element("#start", HTMLButtonElement).onclick = () => attempt(client.ask("start", {}));
element("#leave", HTMLButtonElement).onclick = () => client.leave();

client.replica.on("spawn", redraw);
client.replica.on("change", redraw);
client.replica.on("state", redraw);
client.on("state", redraw);
client.on("ended", ({ reason, message }) => notify(reason === "left" ? "" : message || reason));

// After a reload, this goes back to the same chair.
attempt(client.rejoin());
redraw();
