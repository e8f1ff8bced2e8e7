// Building blocks of the page. Whatever comes from the server is only ever set as text.

export function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = "",
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Leaves equal text alone, so that it stays selected. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** A badge, in the colour of its state. */
export function setBadge(element: HTMLElement, text: string, state = text): void {
  setText(element, text);
  element.dataset.state = state;
}

/** While the list may be open, it changes only if an option comes or goes. */
export function setOptions(select: HTMLSelectElement, options: [value: string, text: string][]): void {
  const { value } = select;
  const sameValues =
    select.length === options.length && options.every(([each], at) => select.options[at].value === each);
  if (!sameValues) {
    select.replaceChildren(...options.map(([each, text]) => new Option(text, each)));
    select.value = value;
  } else if (document.activeElement !== select) {
    options.forEach(([, text], at) => setText(select.options[at], text));
  }
}

export interface Column<Item> {
  title: string;
  className?: string;
  text: (item: Item) => string;
  /** Shown when the pointer rests on it. */
  hint?: (item: Item) => string;
  /** Makes the text a button, which is hidden while it has none. */
  click?: (item: Item) => void;
  /** Makes the text a badge, in the colour of that state. */
  state?: (item: Item) => string;
  /** Draws a bar under the text, from 0 to 1. */
  share?: (item: Item) => number;
}

/** A table whose rows last as long as their items, so that an update moves no button from under a click. */
export class Table<Item> {
  private readonly body = make("tbody");
  private readonly frame: HTMLElement;
  private readonly note: HTMLElement;
  private chosenRow: HTMLElement | undefined;
  private readonly rows = new Map<string | number, HTMLTableRowElement>();

  constructor(
    id: string,
    empty: string,
    private readonly keyOf: (item: Item, index: number) => string | number,
    private readonly columns: Column<Item>[],
    private readonly classOf: (item: Item) => string = () => "",
  ) {
    const titles = columns.map((column) => make("th", column.className, column.title));
    this.note = make("p", "empty", empty);
    const table = make("table", "", make("thead", "", make("tr", "", ...titles)), this.body);
    this.frame = byId(id);
    this.frame.replaceChildren(table, this.note);
  }

  show(items: Item[], chosen?: string | number): void {
    const keys = new Set(items.map(this.keyOf));
    for (const [key, row] of this.rows) {
      if (keys.has(key)) continue;
      row.remove();
      this.rows.delete(key);
    }
    items.forEach((item, index) => {
      const key = this.keyOf(item, index);
      const row = this.rows.get(key) ?? this.newRow();
      this.rows.set(key, row);
      if (this.body.children[index] !== row) this.body.insertBefore(row, this.body.children.item(index));
      row.className = `${this.classOf(item)} ${key === chosen ? "chosen" : ""}`;
      this.columns.forEach((column, at) => fill(row.cells[at], column, item));
    });
    this.note.hidden = items.length > 0;
    const row = chosen === undefined ? undefined : this.rows.get(chosen);
    if (row && row !== this.chosenRow) this.reveal(row);
    this.chosenRow = row;
  }

  /** What it says while it has no rows. */
  setEmptyText(text: string): void {
    setText(this.note, text);
  }

  /** Scrolls the table, and not the page. */
  private reveal(row: HTMLElement): void {
    const [inner, outer] = [row, this.frame].map((element) => element.getBoundingClientRect());
    if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom)
      this.frame.scrollTop += inner.top - outer.top - outer.height / 2;
  }

  private newRow(): HTMLTableRowElement {
    const cells = this.columns.map((column) =>
      make("td", column.className, make(column.click ? "button" : "span")),
    );
    return make("tr", "", ...cells);
  }
}

function fill<Item>(cell: HTMLElement, { text, hint, click, state, share }: Column<Item>, item: Item): void {
  const content = cell.firstElementChild as HTMLElement;
  setText(content, text(item));
  content.hidden = content.textContent === "";
  if (hint) cell.title = hint(item);
  if (click) content.onclick = () => click(item);
  if (state) content.dataset.state = state(item);
  if (share) cell.style.setProperty("--share", `${share(item) * 100}%`);
}

/** Previous and next buttons, and the range between them. */
export class Pager {
  offset = 0;
  private readonly range = make("span");
  private readonly previous = make("button", "", "‹");
  private readonly next = make("button", "", "›");

  constructor(
    id: string,
    readonly limit: number,
    private readonly onTurn: () => void,
  ) {
    this.previous.ariaLabel = "Previous page";
    this.next.ariaLabel = "Next page";
    this.previous.onclick = () => this.turnTo(this.offset - limit);
    this.next.onclick = () => this.turnTo(this.offset + limit);
    byId(id).replaceChildren(this.range, this.previous, this.next);
  }

  turnTo(offset: number): void {
    this.offset = Math.max(offset, 0);
    this.onTurn();
  }

  show(total: number): void {
    if (this.offset > 0 && this.offset >= total)
      this.turnTo(Math.floor((total - 1) / this.limit) * this.limit);
    const last = Math.min(this.offset + this.limit, total);
    const [from, to, all] = [this.offset + 1, last, total].map((number) => number.toLocaleString("en"));
    setText(this.range, total > this.limit ? `${from}–${to} of ${all}` : "");
    this.previous.disabled = this.offset === 0;
    this.next.disabled = last === total;
    this.previous.hidden = this.next.hidden = total <= this.limit;
  }
}
