// The dashboard. Its token comes in the link's fragment, which a browser sends to no server, and moves from
// there to the tab's storage, so that a copied address or a screenshot does not give it away.
import { Api } from "./api.js";
import { byId, setText } from "./dom.js";
import { currentPlace, fragment } from "./place.js";
import { ServerView } from "./server/server_view.js";

const tokenKey = "matchwood-admin-token";
const refusedKey = "matchwood-admin-token-refused";

function takeTokenFromLink(): boolean {
  const parts = fragment();
  const token = parts.get("token");
  if (token === null) return false;
  sessionStorage.setItem(tokenKey, token);
  parts.delete("token");
  history.replaceState(null, "", `${location.pathname}#${parts.toString()}`.replace(/#$/, ""));
  return true;
}

/** Loading the page anew leaves nothing of the server on it. */
function signOut(refused: boolean): void {
  sessionStorage.removeItem(tokenKey);
  if (refused) sessionStorage.setItem(refusedKey, "yes");
  location.reload();
}

function askForToken(refused: boolean): void {
  const input = byId("token") as HTMLInputElement;
  byId("sign-in").hidden = false;
  setText(byId("sign-in-error"), refused ? "The server refused that token." : "");
  input.focus();
  byId("sign-in").onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(tokenKey, input.value.trim());
    location.reload();
  };
}

function start(): ServerView | undefined {
  takeTokenFromLink();
  const token = sessionStorage.getItem(tokenKey);
  const refused = sessionStorage.getItem(refusedKey) !== null;
  sessionStorage.removeItem(refusedKey);
  // A header holds nothing else.
  if (token === null || !/^[ -~]+$/.test(token)) {
    askForToken(refused || token !== null);
    return undefined;
  }
  byId("sign-out").hidden = false;
  byId("sign-out").onclick = () => signOut(false);
  const view = new ServerView(new Api(token, () => signOut(true)));
  view.open(currentPlace());
  return view;
}

const view = start();
addEventListener("hashchange", () => {
  if (takeTokenFromLink()) location.reload();
  else view?.open(currentPlace());
});
