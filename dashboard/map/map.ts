// The map: every entity that has a position, coloured by its set of components.
import type { MapPage, Person } from "../answers.js";
import { byId, setText } from "../dom.js";
import { count, labelOf } from "../format.js";
import { isWaiting } from "../world/reasons.js";
import { Camera, mostZoom, sizeOf } from "./camera.js";
import { type Dot, dotsOf, pick, tally } from "./dots.js";
import { Gestures } from "./gestures.js";
import { Legend } from "./legend.js";
import { Painter } from "./painter.js";
import { type Point, type Survey, Surveyor } from "./survey.js";

const maxLabels = 24;

export class WorldMap {
  /** Whether any of it is in the window. */
  inSight = true;
  private readonly canvas = byId("map") as HTMLCanvasElement;
  private readonly camera = new Camera();
  private readonly surveyor = new Surveyor();
  private readonly legend = new Legend(() => this.draw());
  private survey: Survey = { points: [], down: "y" };
  private dots: Dot[] = [];
  /** By the id of each player's entity. */
  private names = new Map<number, string>();
  private chosen: number | undefined;
  /** Whether the chosen entity is kept in the picture, as it is until the operator moves that. */
  private tracking = false;

  constructor(life: AbortSignal, onPick: (id: number) => void) {
    new Gestures(this.canvas, this.camera, {
      onMove: () => {
        this.tracking &&= this.isInPicture(this.find(this.chosen));
        this.draw();
      },
      onZoomStep: () => {
        const point = this.find(this.chosen);
        if (point && this.tracking) this.camera.centreOn(point);
      },
      onClick: (at) => {
        const point = pick(this.dots, at);
        if (point) onPick(point.id);
      },
    });
    const sizes = new ResizeObserver(() => this.draw());
    sizes.observe(this.canvas);
    const sight = new IntersectionObserver(
      (changes) => (this.inSight = changes.at(-1)?.isIntersecting ?? true),
    );
    sight.observe(this.canvas);
    life.addEventListener("abort", () => [sizes, sight].forEach((observer) => observer.disconnect()));
    this.legend.show(this.survey);
    byId("map-empty").hidden = true;
    this.draw();
  }

  /** A name that two players share comes with its id. */
  name(people: Person[]): void {
    const uses = tally(people, ({ name }) => name);
    const text = (person: Person): string => (uses.get(person.name) === 1 && person.name) || labelOf(person);
    this.names = new Map(people.flatMap((each) => (each.entity === null ? [] : [[each.entity, text(each)]])));
  }

  choose(id: number | undefined): void {
    if (id === this.chosen) return;
    this.chosen = id;
    this.tracking = id !== undefined;
    this.draw();
  }

  show(page: MapPage): void {
    this.survey = this.surveyor.survey(page);
    byId("map-empty").hidden = this.survey.points.length > 0;
    this.legend.show(this.survey);
    this.draw();
  }

  private find(id: number | null | undefined): Point | undefined {
    return this.survey.points.find((point) => point.id === id);
  }

  private isInPicture(point: Point | undefined): boolean {
    return point !== undefined && this.camera.holds(this.camera.toScreen(point), 8);
  }

  private draw(): void {
    const { camera, canvas, survey } = this;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    camera.frame(survey.field ?? camera.field, canvas.clientWidth, canvas.clientHeight);
    const chosen = this.find(this.chosen);
    if (chosen && this.tracking && !this.isInPicture(chosen)) camera.centreOn(chosen);
    const shown = survey.points.filter((point) => this.legend.shows(point));
    this.dots = dotsOf(shown, camera, new Set(this.names.keys()));
    this.showZoom();

    const painter = new Painter(pen, camera);
    if (!survey.field) return;
    painter.grid();
    for (const dot of this.dots) painter.dot(dot, this.legend.colourOf(dot.point));
    for (const dot of this.dots)
      if (isWaiting(dot.point.reason)) painter.ring(dot, dot.radius + 2, "#ff7a90");
    this.drawInterest(painter);
    if (chosen) painter.ring(camera.toScreen(chosen), 9);
    this.drawNames(painter);
  }

  /** Entities come into the viewer's sight at the solid ring, and leave it at the dashed one. */
  private drawInterest(painter: Painter): void {
    const { viewer } = this.survey;
    const focus = this.find(viewer?.focus);
    if (!focus || !viewer?.radius) return;
    const { scale } = this.camera;
    painter.ring(this.camera.toScreen(focus), viewer.radius * scale, "#e8eef8b0");
    if (viewer.reach) painter.ring(this.camera.toScreen(focus), viewer.reach * scale, "#e8eef870", [3, 4]);
  }

  /** Among many players, only the viewer and the chosen one are named. */
  private drawNames(painter: Painter): void {
    const named = this.dots.filter(({ point }) => this.names.has(point.id));
    const first = named.filter(({ point }) => [this.chosen, this.survey.viewer?.focus].includes(point.id));
    for (const dot of new Set(named.length <= maxLabels ? [...first, ...named] : first))
      painter.label(dot, this.names.get(dot.point.id) ?? "");
  }

  private showZoom(): void {
    const { zoom, shown } = this.camera;
    const { field, down, points, outOf } = this.survey;
    this.canvas.classList.toggle("zoomed", zoom > 1);
    for (const id of ["zoom-out", "zoom-all"]) (byId(id) as HTMLButtonElement).disabled = zoom === 1;
    (byId("zoom-in") as HTMLButtonElement).disabled = zoom === mostZoom || !field;
    const digits = Math.max(0, Math.min(Math.ceil(2 - Math.log10(sizeOf(shown.x))), 10));
    const [x, y] = [shown.x, shown.y].map((ends) =>
      ends.map((end) => Number(end.toFixed(digits))).join(" to "),
    );
    const notes = field ? [`x ${x}, ${down} ${y}`] : [];
    if (outOf) notes.push(`only ${count(points.length)} of ${count(outOf)}`);
    setText(byId("map-note"), notes.join(" · "));
  }
}
