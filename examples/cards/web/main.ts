// Joining, leaving and asking. What the table looks like is in view.ts.
import { Client, type JoinOptions, explainEnding, explainError } from "@matchwood/client";
import type { CardsGame } from "./types.js";
import { draw, element, notify } from "./view.js";

const client = new Client<CardsGame>({ url: location.origin, storage: sessionStorage });
let asking = false;

/** One request at a time, so that a double click counts once. It shows why the server said no. */
function attempt(ask: () => Promise<unknown>): void {
  if (asking) return;
  asking = true;
  notify("");
  ask()
    .catch((error: unknown) => client.ending ?? notify(explainError(error), 4000))
    .finally(() => (asking = false));
}

function redraw(): void {
  draw(client, (card) => attempt(() => client.ask("play", { card })));
}

/** The same for every tab of this browser, and known to no other player. */
function browserSecret(): string {
  const secret = localStorage.getItem("secret") ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  localStorage.setItem("secret", secret);
  return secret;
}

element("#menu", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const name = element("#name", HTMLInputElement).value.trim();
  const code = element("#code", HTMLInputElement).value.trim();
  const hosting = event.submitter?.id === "host";
  const where: JoinOptions = code && !hosting ? { code } : { match: "hearts", private: hosting };
  // At a private table, the same name in the same browser gets its chair back.
  const credentials = code || hosting ? `${browserSecret()} ${name.toLowerCase()}` : "";
  attempt(() => client.join({ ...where, name, credentials }));
};
element("#start", HTMLButtonElement).onclick = () => attempt(() => client.ask("start", {}));
element("#leave", HTMLButtonElement).onclick = () => client.leave();

client.replica.on("spawn", redraw);
client.replica.on("change", redraw);
client.replica.on("state", redraw);
client.on("state", redraw);
client.on("ended", (ending) => {
  const { title, text } = explainEnding(ending);
  notify(title && `${title}. ${text}`);
});

// After a reload, this goes back to the same chair.
void client.rejoin();
redraw();
