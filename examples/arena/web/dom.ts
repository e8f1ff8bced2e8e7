// Text reaches the page only through textContent, so a player's name or message is never markup.

export const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
export const inputById = (id: string): HTMLInputElement => byId(id) as HTMLInputElement;

export function setText(id: string, text: string): void {
  const node = byId(id);
  if (node.textContent !== text) node.textContent = text;
}

export function element(tag: string, text = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}
