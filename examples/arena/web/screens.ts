// The menu, and the notices for connecting, resuming and the end of a match.
import type { Client, EndReason } from "@matchwood/client";
import { byId, inputById, setText } from "./dom.js";
import type { ArenaGame } from "./types.js";

/** A title, and what to say when the server adds nothing. */
const endings: Partial<Record<EndReason, [string, string]>> = {
  join_failed: ["Could not join", ""],
  expired: ["Connection lost", "Your seat could not be reclaimed in time."],
  kicked: ["You were removed", "An operator took you out of the match."],
  replaced: ["Playing elsewhere", "You connected again from another window."],
  closed: ["Match closed", "An operator closed the match."],
  error: ["Match ended", "The game ran into an error."],
  shutdown: ["Server stopped", "The server is shutting down."],
};

const maxNameBytes = 64;

function chosenName(): string {
  const typed = inputById("name")
    .value.replace(/\p{Cc}/gu, " ")
    .trim();
  return typed.slice(0, new TextEncoder().encodeInto(typed, new Uint8Array(maxNameBytes)).read);
}

function showNotice(notice?: { title: string; text: string; busy: boolean }): void {
  byId("notice").hidden = !notice;
  if (!notice) return;
  setText("notice-title", notice.title);
  setText("notice-text", notice.text);
  byId("spinner").hidden = !notice.busy;
  byId("again").hidden = notice.busy;
}

function showMenu(): void {
  showNotice();
  byId("menu").hidden = false;
  byId("play").focus();
}

function showState({ state, ending }: Client<ArenaGame>): void {
  byId("menu").hidden = true;
  byId("hud").hidden = state !== "playing" && state !== "resuming";
  if (state === "playing") {
    showNotice();
  } else if (state === "joining") {
    showNotice({ title: "Connecting", text: "Finding you a seat.", busy: true });
  } else if (state === "resuming") {
    showNotice({
      title: "Reconnecting",
      text: "The connection dropped. Your seat is being held.",
      busy: true,
    });
  } else if (ending && ending.reason !== "left") {
    const [title, text] = endings[ending.reason] ?? ["Match over", ""];
    showNotice({ title, text: ending.reason === "expired" ? text : ending.message || text, busy: false });
  } else {
    showMenu();
  }
}

export function setUpScreens(client: Client<ArenaGame>): void {
  const form = byId("join") as HTMLFormElement;
  const matches = form.elements.namedItem("match") as RadioNodeList;
  inputById("name").value = sessionStorage.getItem("name") ?? "";
  matches.value = sessionStorage.getItem("match") ?? "arena";

  const join = (event: Event): void => {
    event.preventDefault();
    sessionStorage.setItem("name", chosenName());
    sessionStorage.setItem("match", matches.value);
    client.join({ match: matches.value, name: chosenName() }).catch(() => undefined); // the state shows why
  };
  form.addEventListener("submit", join);
  byId("again").addEventListener("click", join);
  byId("leave").addEventListener("click", () => client.leave());
  byId("back").addEventListener("click", () => {
    client.leave();
    showMenu();
  });
  client.on("state", () => showState(client));
  // After a reload, the same player goes on.
  void client.rejoin().then((session) => session ?? showMenu());
}
