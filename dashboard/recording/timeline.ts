// The controls that say which tick of a recording is wanted: a slider with marks, steps, and playing.
import type { Mark, Recording } from "../answers.js";
import { byId, make, setText, Table } from "../dom.js";
import { count } from "../format.js";
import { wholeNumber } from "../place.js";
import { eventText, firstOf } from "./events.js";

/** When the server is slower than the speed asks, playing slows down instead of leaping. */
const longestFrameMs = 250;

const minutes = (seconds: number): string =>
  `${Math.floor(seconds / 60)}:${(Math.floor((seconds % 60) * 10) / 10).toFixed(1).padStart(4, "0")}`;

export class Timeline {
  private readonly slider = byId("seek") as HTMLInputElement;
  private readonly field = byId("tick") as HTMLInputElement;
  private readonly speed = byId("speed") as HTMLSelectElement;
  private recording: Recording | undefined;
  /** With a fraction while it plays. */
  private position = 0;
  private lastFrame: number | undefined;

  private readonly marks = new Table<Mark>("marks", "Nothing is marked.", (_, index) => index, [
    {
      title: "Tick",
      className: "pick id",
      text: ({ tick }) => count(tick),
      click: ({ tick }) => this.jumpTo(tick),
    },
    { title: "Event", className: "wrap", text: eventText },
  ]);

  /** With no `start` it opens at the first join, before which there is nobody to view it as. */
  constructor(
    private readonly start: number | undefined,
    private readonly refresh: () => void,
  ) {
    this.slider.oninput = () => this.jumpTo(Number(this.slider.value));
    this.field.onchange = () =>
      this.jumpTo(wholeNumber(this.field.value.replaceAll(/[,\s]/g, "")) ?? this.tick);
    byId("step-back").onclick = () => this.jumpTo(this.tick - 1);
    byId("step").onclick = () => this.jumpTo(this.tick + 1);
    byId("play").onclick = () => {
      if (!this.playing && this.tick === this.recording?.last_tick) this.position = 0;
      this.setPlaying(!this.playing);
      this.moveTo(this.position);
      refresh();
    };
    this.setPlaying(false);
  }

  get tick(): number {
    return Math.floor(this.position);
  }

  get playing(): boolean {
    return this.lastFrame !== undefined;
  }

  show(recording: Recording): void {
    const { first_tick: first, last_tick: last, marks } = recording;
    if (!this.recording)
      this.position = this.start ?? marks.find(({ event }) => event === "join")?.tick ?? first;
    this.recording = recording;
    Object.assign(this.slider, { min: first, max: last });
    const pins = marks.map((mark) => {
      const pin = make("i");
      pin.style.left = `${(100 * (mark.tick - first)) / Math.max(last - first, 1)}%`;
      return pin;
    });
    byId("pins").replaceChildren(...pins);
    this.marks.show(marks);
    setText(byId("mark-note"), firstOf(marks, recording.total_marks));
    this.moveTo(this.position);
  }

  jumpTo(tick: number): void {
    this.setPlaying(false);
    this.moveTo(tick);
    this.field.value = String(this.tick);
    this.refresh();
  }

  setPlaying(playing: boolean): void {
    this.lastFrame = playing ? performance.now() : undefined;
    setText(byId("play"), playing ? "Pause" : "Play");
  }

  /** While it plays, moves on by the time since the last call. */
  advance(): void {
    if (this.lastFrame === undefined || !this.recording) return;
    const seconds = Math.min(performance.now() - this.lastFrame, longestFrameMs) / 1000;
    this.moveTo(this.position + seconds * this.recording.ticks_per_second * Number(this.speed.value));
    this.setPlaying(this.tick < this.recording.last_tick);
  }

  private moveTo(position: number): void {
    if (!this.recording) return;
    const { first_tick: first, last_tick: last, ticks_per_second: rate } = this.recording;
    this.position = Math.max(first, Math.min(position, last));
    this.slider.value = String(this.tick);
    if (document.activeElement !== this.field) this.field.value = String(this.tick);
    setText(byId("time"), `of ${count(last)} · ${minutes(this.tick / rate)}`);
    (byId("step-back") as HTMLButtonElement).disabled = this.tick === first;
    (byId("step") as HTMLButtonElement).disabled = this.tick === last;
  }
}
