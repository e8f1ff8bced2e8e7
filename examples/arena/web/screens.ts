// The menu, and the notices for connecting, resuming and the end of a match.
import { type Client, explainEnding } from "@matchwood/client";
import { byId, inputById, limitBytes, setText } from "./dom.js";
import type { ArenaGame } from "./types.js";

const maxNameBytes = 64;

function chosenName(): string {
  return inputById("name")
    .value.replace(/\p{Cc}/gu, " ")
    .trim();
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
      text: "The connection was lost. Trying to get you back into the match.",
      busy: true,
    });
  } else if (ending && ending.reason !== "left") {
    showNotice({ ...explainEnding(ending), busy: false });
  } else {
    showMenu();
  }
}

export function setUpScreens(client: Client<ArenaGame>): void {
  const form = byId("join") as HTMLFormElement;
  const matches = form.elements.namedItem("match") as RadioNodeList;
  inputById("name").value = sessionStorage.getItem("name") ?? "";
  limitBytes(inputById("name"), maxNameBytes);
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
  void client.rejoin().then(() => client.state === "idle" && showMenu());
}
