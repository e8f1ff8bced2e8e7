// The server's recordings. They are listed only while their card is unfolded.
import type { RecordingFile, RecordingList } from "../answers.js";
import type { Api } from "../api.js";
import { byId, Pager, Table } from "../dom.js";
import { bytes } from "../format.js";
import { goTo } from "../place.js";
import { keepChecking, Poll } from "../poll.js";

const when = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
});

/** A file is named for its match's start and id. */
const matchIn = (name: string): string =>
  name.replace(/^(kept-)?(\d{8}T\d{6}Z-)?/, "").replace(/\.mwrec$/, "");

export class RecordingShelf {
  private readonly card = byId("shelf") as HTMLDetailsElement;
  private readonly search = byId("find-recording") as HTMLInputElement;
  private readonly pager: Pager;
  private listed: RecordingFile[] = [];
  private chosen: string | undefined;

  private readonly table = new Table<RecordingFile>(
    "recordings",
    "Loading…",
    ({ name }) => name,
    [
      {
        title: "Match",
        className: "pick code clip",
        text: ({ name }) => matchIn(name),
        hint: ({ name }) => name,
        click: ({ name }) => goTo({ recording: name }),
      },
      { title: "Written", text: ({ written }) => when.format(written * 1000) },
      {
        title: "Size",
        className: "number",
        text: (file) => (file.crashed ? "crashed" : bytes(file.bytes)),
      },
    ],
    ({ crashed }) => (crashed ? "error" : ""),
  );

  constructor(
    private readonly api: Api,
    life: AbortSignal,
  ) {
    const poll = new Poll(life, 5000, () => this.read());
    this.pager = new Pager("recording-pages", 10, () => poll.refresh());
    this.search.oninput = () => this.pager.turnTo(0);
    this.card.ontoggle = () => poll.refresh();
    keepChecking(life, () => byId("recordings").classList.toggle("stale", poll.trouble !== undefined));
  }

  choose(name: string | undefined): void {
    this.chosen = name;
    if (name !== undefined) this.card.open = true;
    this.table.show(this.listed, name);
  }

  private async read(): Promise<void> {
    if (!this.card.open) return;
    const { offset, limit } = this.pager;
    const search = this.search.value.trim() || undefined;
    const list = await this.api.get<RecordingList>("recordings", { offset, limit, search });
    this.listed = list.recordings;
    const why = list.recording
      ? "No recordings yet."
      : "Start the server with --record FOLDER to keep its matches.";
    this.table.setEmptyText(search ? "No recording has that in its name." : why);
    this.table.show(this.listed, this.chosen);
    this.pager.show(list.total);
  }
}
