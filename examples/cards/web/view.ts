// Draws the page from the replica alone, so a join, a resume and a reload all look the same.
import type { Client } from "@matchwood/client";
import type { CardsGame } from "./types.js";

type Chair = CardsGame["components"]["chair"];
type Table = CardsGame["state"]["table"];

const ranks = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];
const suits = ["♣", "♦", "♠", "♥"].map((suit) => `${suit}\uFE0E`); // as text, not as emoji
const botNames = ["Alder", "Birch", "Cedar", "Rowan"];

export function element<T>(selector: string, type: new () => T, within: ParentNode = document): T {
  const found = within.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/** Sets text, and never markup: names come from other players. */
function write(selector: string, text: string, within?: ParentNode): void {
  element(selector, HTMLElement, within).textContent = text;
}

let noticeTimer: number | undefined;

/** It stays until the next one, or else for `ms`. */
export function notify(text: string, ms?: number): void {
  write("#notice", text);
  clearTimeout(noticeTimer);
  if (ms) noticeTimer = window.setTimeout(() => notify(""), ms);
}

function makeCard(card: number): HTMLButtonElement {
  const suit = Math.floor(card / 13);
  const button = document.createElement("button");
  button.className = suit % 2 ? "card red" : "card";
  button.value = String(card);
  button.textContent = `${ranks[card % 13]}\n${suits[suit]}`;
  button.dataset.suit = suits[suit];
  button.disabled = true;
  return button;
}

/** Keeps the buttons of cards that stay, so that no click or focus is lost. */
function showCards(holder: Element, cards: number[]): HTMLButtonElement[] {
  const shown = [...holder.querySelectorAll("button")];
  for (const button of shown) if (!cards.includes(Number(button.value))) button.remove();
  return cards.map((card, at) => {
    const button = shown.find(({ value }) => Number(value) === card) ?? makeCard(card);
    if (holder.children[at] !== button) holder.insertBefore(button, holder.children.item(at));
    return button;
  });
}

function nameOf({ sitter, name, number }: Chair): string {
  if (sitter === "bot") return `${botNames[number]} (bot)`;
  return /[^\s\p{Default_Ignorable_Code_Point}]/u.test(name) ? name : "Guest";
}

function drawChair(place: HTMLElement, chair: Chair, table: Table): void {
  const playing = table.phase === "playing";
  place.classList.toggle("active", playing && table.turn === chair.number);
  place.classList.toggle("away", chair.sitter === "away");
  place.style.setProperty("--held", String(chair.held));
  write("b", nameOf(chair), place);
  const points = playing && chair.points ? ` + ${chair.points}` : "";
  write("small", chair.sitter === "away" ? "away" : `score ${chair.score}${points}`, place);
  const order = (chair.number - table.leader + 4) % 4;
  showCards(element(".played", HTMLElement, place), table.trick.slice(order, order + 1));
}

function statusOf(table: Table, chairs: Chair[], own: Chair): string {
  if (table.phase === "seating") return "The game starts when four are seated.";
  if (table.phase === "scoring") return `The next deal is in ${table.secondsLeft} s.`;
  if (table.phase === "over")
    return `${table.winners.map(nameOf).join(" and ")} won, with ${table.winners[0].score}.`;
  const name = nameOf(chairs[table.turn]);
  if (table.trick.length === 4) return `${name} takes the trick.`;
  return table.turn === own.number ? `Your turn: ${table.secondsLeft} s` : `Waiting for ${name}…`;
}

const chairTemplate = element("#chair", HTMLTemplateElement).content;
element("#felt", HTMLElement).append(...botNames.map(() => chairTemplate.cloneNode(true)));
const places = document.querySelectorAll<HTMLElement>(".chair");

export function draw(client: Client<CardsGame>, play: (card: number) => void): void {
  const { replica, state, session } = client;
  const seated = state === "playing" || state === "resuming";
  element("#menu", HTMLElement).hidden = seated || state === "joining";
  element("#joining", HTMLElement).hidden = state !== "joining";
  element("#table", HTMLElement).hidden = true;

  const table = replica.state.get("table");
  const chairs = [...replica.each("chair")].map(([, chair]) => chair).sort((a, b) => a.number - b.number);
  // Only one chair arrives with a hand.
  const mine = [...replica.each("chair", "hand")].at(0);
  if (!seated || !table || !mine || chairs.length < 4) return;
  const [, own, hand] = mine;

  element("#table", HTMLElement).hidden = false;
  write("#invite", session?.code ? `Code ${session.code}` : "Hearts");
  write("#status", state === "resuming" ? "Reconnecting…" : statusOf(table, chairs, own));
  write("#start", table.phase === "over" ? "Play again" : "Start with bots");
  element("#start", HTMLElement).hidden = table.phase !== "seating" && table.phase !== "over";
  for (const chair of chairs) drawChair(places[(chair.number - own.number + 4) % 4], chair, table);
  for (const button of showCards(element("#hand", HTMLElement), hand.cards)) {
    button.disabled = state !== "playing" || !hand.playable.includes(Number(button.value));
    button.onclick = () => play(Number(button.value));
  }
}
