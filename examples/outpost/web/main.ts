// Joining, predicting, and turning controls into inputs and requests.
import {
  Client,
  type EntityOf,
  GroupPrediction,
  Interpolation,
  explainEnding,
  explainError,
} from "@matchwood/client";
import { Controls } from "./controls.js";
import { element, setText, showSlots } from "./hud.js";
import { type Point, distance, step, ticksPerSecond } from "./motion.js";
import { Painter } from "./painter.js";
import { drawScene } from "./scene.js";
import type { OutpostGame } from "./types.js";

type Entity = EntityOf<OutpostGame>;

const client = new Client<OutpostGame>({ url: location.origin, storage: sessionStorage });
const view = new Interpolation(client, { teleports: ["walker.life"] });
const prediction = new GroupPrediction(view, ["body", "walker", "truck"], step, {
  choose,
  teleports: ["walker.life"],
});
const painter = new Painter(element("#scene", HTMLCanvasElement));
const controls = new Controls(act);
/** Of a sign or a plan. */
const maxTextBytes = 80;
let pointed: Point = { x: 0, y: 0, z: 0 };
let notice = { text: "", until: 0 };

/** Only its owner is sent a backpack. */
const self = (): Entity | undefined => [...client.replica.each("backpack")].at(0)?.[0];

function apart(one: Entity | undefined, other: Entity | undefined): number {
  const [from, to] = [one?.get("body"), other?.get("body")];
  return from && to ? distance(from.at, to.at) : Infinity;
}

function nearest(kind: "truck" | "chest" | "crate"): Entity | undefined {
  const own = self();
  return [...client.replica.each(kind)]
    .map(([entity]) => entity)
    .sort((one, other) => apart(own, one) - apart(own, other))
    .at(0);
}

/** As `Screen::predicts` in C++. */
function choose(entity: Entity, own: boolean): boolean {
  if (own || entity.has("ferry")) return true;
  if (entity.has("crate")) return apart(self(), entity) < 6;
  const crate = entity.get("walker")?.seat === 0 ? nearest("crate") : undefined;
  return apart(crate, entity) < 3 && apart(self(), crate) < 6;
}

/** Shows why the server said no. */
function attempt(request: Promise<unknown>): void {
  request.catch((error: unknown) => {
    if (!client.ending) notice = { text: explainError(error), until: performance.now() + 4000 };
  });
}

const shownPlace = (): Point | undefined => view.entities.get(self()?.id ?? 0)?.get("body")?.at;

/** For the one button of a phone: out of the truck, or into its first free seat. */
function nextSeat(): number {
  if (self()?.get("walker")?.seat) return 0;
  const truck = nearest("truck");
  const taken = [...client.replica.each("walker")].map(
    ([rider, { seat }]) => apart(truck, rider) < 3 && seat,
  );
  return [1, 2, 3].find((seat) => !taken.includes(seat)) ?? 4;
}

function act(code: string): void {
  const here = shownPlace();
  if (client.state !== "playing" || !here) return;
  // A tap can be over before the next frame.
  steer(here);
  const cell = { x: Math.floor(pointed.x), z: Math.floor(pointed.z) };
  const seat = code === "Ride" ? nextSeat() : ["KeyX", "Digit1", "Digit2", "Digit3", "Digit4"].indexOf(code);
  if (seat >= 0) attempt(client.ask("board", { truck: nearest("truck")?.id ?? null, seat }));
  if (code === "KeyQ" || code === "KeyE") attempt(client.ask("shape", { ...cell, build: code === "KeyE" }));
  if (code === "KeyF")
    attempt(
      client
        .ask("open", { chest: nearest("chest")?.id ?? null })
        .then(() => element("#hud", HTMLElement).classList.add("unpacked")),
    );
  if (code === "KeyH") attempt(client.ask("heal", {}));
}

function steer(here: Point): void {
  pointed = painter.pointAt(controls.pointer.x, controls.pointer.y, here.y);
  // A pointer has no height, so the rifle tilts towards an enemy near it.
  const target = [...view.each("body", "enemy")].find(([, { at }]) => distance(at, pointed) < 3)?.[1].at;
  client.setInput({
    ...controls.move,
    aim: Math.atan2(pointed.x - here.x, pointed.z - here.z),
    pitch: target ? Math.atan2(target.y - 0.3 - here.y, distance(here, target)) : 0,
    jump: controls.has("Space"),
    dash: controls.has("ShiftLeft") || controls.has("ShiftRight"),
    fire: controls.has("Mouse"),
  });
}

function showPanels(own: Entity): void {
  const [chest, contents] = [...client.replica.each("contents")].at(0) ?? [];
  for (const [selector, slots] of [
    ["#backpack", own.get("backpack")?.slots],
    ["#chest", contents?.slots],
  ] as const) {
    showSlots(selector, slots, (slot, item) =>
      attempt(client.ask("shift", { chest: chest?.id ?? null, take: selector === "#chest", slot, item })),
    );
  }
  const survivor = own.get("survivor");
  const wait = Math.ceil((Number(survivor?.back_at) - view.tick) / ticksPerSecond);
  element("#health", HTMLMeterElement).value = own.get("health")?.points ?? 0;
  setText(
    "#squad",
    `Squad ${survivor?.squad ?? ""}` + (own.get("walker")?.down ? ` · back in ${wait} s` : ""),
  );
  setText("#plan", [...client.replica.each("plan")].at(0)?.[1].text || "No plan yet");
}

function showMenu(): void {
  const { state, ending } = client;
  const { title = "", text = "" } = ending ? explainEnding(ending) : {};
  element("#menu", HTMLElement).hidden = state === "playing" || state === "resuming";
  element("#join", HTMLButtonElement).disabled = state === "joining";
  setText("#join", state === "joining" ? "Connecting…" : "Play");
  notice.until = 0;
  setText("#ending", title && `${title}. ${text}`);
}

function frame(): void {
  requestAnimationFrame(frame);
  client.poll();
  const own = self();
  const here = shownPlace();
  element("#hud", HTMLElement).hidden = !here;
  setText(
    "#notice",
    client.state === "resuming" ? "Reconnecting…" : performance.now() < notice.until ? notice.text : "",
  );
  if (!own || !here) return;
  steer(here);
  drawScene(painter, view, own.id, here, client.heldInput?.aim ?? 0);
  showPanels(own);
}

element("#menu", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const [name, credentials] = ["#name", "#token"].map((field) =>
    element(field, HTMLInputElement).value.trim(),
  );
  attempt(client.join({ match: "outpost", name, credentials }));
};
element("#pen", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  const field = element("#text", HTMLInputElement);
  const [text, at] = [field.value, self()?.get("body")?.at ?? pointed];
  attempt(
    event.submitter?.id === "propose"
      ? client.ask("propose", { plan: { text, at } })
      : client.ask("write", { text }),
  );
  field.value = "";
  for (const part of [field, event.submitter]) part?.blur();
};
element("#text", HTMLInputElement).oninput = ({ target }) => {
  const field = target as HTMLInputElement;
  const fits = new TextEncoder().encode(field.value).length <= maxTextBytes;
  field.setCustomValidity(fits ? "" : "That is too long for a sign. Shorten it.");
};
element("#bag", HTMLButtonElement).onclick = () => element("#hud", HTMLElement).classList.toggle("unpacked");
client.on("state", showMenu);

// For the console, and for tests.
Object.assign(window, { client, prediction });
void client.rejoin();
frame();
