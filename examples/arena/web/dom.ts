// Text reaches the page only through textContent, so a player's name or message is never markup.

export const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;
export const inputById = (id: string): HTMLInputElement => byId(id) as HTMLInputElement;

export function setText(id: string, text: string): void {
  const node = byId(id);
  if (node.textContent !== text) node.textContent = text;
}

/** A phone, held either way. style.css has the same sizes. */
export const compact = matchMedia("(max-width: 700px), (max-height: 520px)");

/** Has a box stop where the server's field does, which counts bytes of UTF-8 and not characters. */
export function limitBytes(input: HTMLInputElement, limit: number): void {
  const encoder = new TextEncoder();
  const fit = (event: Event): void => {
    if ((event as InputEvent).isComposing) return;
    // What was just typed or pasted gives way, and not what follows it.
    const caret = input.selectionEnd ?? input.value.length;
    const room = Math.max(0, limit - encoder.encode(input.value.slice(caret)).length);
    const { read } = encoder.encodeInto(input.value.slice(0, caret), new Uint8Array(room));
    if (read < caret) input.setRangeText("", read, caret, "end");
  };
  for (const type of ["input", "compositionend"]) input.addEventListener(type, fit);
}

export function element(tag: string, text = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { textContent: text });
}
