// The panels around the picture.
import type { Backpack } from "./types.js";

type Slots = Backpack["slots"];

export function element<T extends Element>(selector: string, type: new () => T): T {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`The page lacks ${selector}`);
  return found;
}

export function setText(selector: string, text: string): void {
  const target = element(selector, HTMLElement);
  if (target.textContent !== text) target.textContent = text;
}

/** Hides the grid if there are no slots. */
export function showSlots(
  selector: string,
  slots: Slots | undefined,
  onClick: (slot: number, item: Slots[0]["item"]) => void,
): void {
  const grid = element(selector, HTMLElement);
  grid.hidden = !slots;
  slots?.forEach(({ item, count }, slot) => {
    const button = (grid.children.item(slot) ??
      grid.appendChild(document.createElement("button"))) as HTMLButtonElement;
    const title = count ? `${count} ${item}` : "Empty";
    if (button.title !== title)
      Object.assign(button, { title, className: item, textContent: count || "", disabled: !count });
    button.onclick = () => {
      button.blur();
      onClick(slot, item);
    };
  });
}
