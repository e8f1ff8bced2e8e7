// Reads where a match's entities are, and works out the field that holds them.
import type { Axis, MapGroup, MapPage, Viewer } from "../answers.js";
import type { Api, Query } from "../api.js";
import { type Area, type Extent, sizeOf, type Spot } from "./camera.js";

const maxPages = 8;

export interface Point extends Spot {
  id: number;
  owner: number;
  /** Named for its set of components. */
  kind: string;
  /** Whether the viewer has it, and why. With no viewer, everything is seen. */
  seen: boolean;
  reason?: string;
}

export interface Pages extends MapPage {
  pages: number;
}

export interface Survey {
  /** How many entities have a position, if that is too many to read. */
  outOf?: number;
  points: Point[];
  field?: Area;
  /** The axis that runs down the map. */
  down: "y" | "z";
  viewer?: Viewer;
}

const entitiesIn = ({ groups }: MapPage): number => groups.reduce((sum, group) => sum + group.ids.length, 0);

/** Each page is a short task between two ticks. */
async function readPages(api: Api, path: string, query: Query, progress: () => void): Promise<Pages> {
  const map: Pages = { total: Infinity, groups: [], pages: 0 };
  for (; entitiesIn(map) < map.total && map.pages < maxPages; map.pages++) {
    const page = await api.get<MapPage>(`${path}/map`, { ...query, offset: entitiesIn(map) });
    Object.assign(map, page, { groups: [...map.groups, ...page.groups] });
    progress();
  }
  return map;
}

/** Of a match that is too large for the map, all that the player has is read as well. */
export async function readMap(
  api: Api,
  path: string,
  player: number | undefined,
  progress: () => void,
): Promise<Pages> {
  const map = await readPages(api, path, { player }, progress);
  if (player === undefined || entitiesIn(map) >= map.total) return map;
  const seen = await readPages(api, path, { player, seen: true }, progress);
  return { ...map, groups: [...map.groups, ...seen.groups], pages: map.pages + seen.pages };
}

/** Remembers how far entities have spread, so that the field holds still. */
export class Surveyor {
  private readonly spread: Record<"x" | "y" | "z", Extent> = {
    x: [Infinity, -Infinity],
    y: [Infinity, -Infinity],
    z: [Infinity, -Infinity],
  };
  private field: Area | undefined;

  survey(page: MapPage): Survey {
    const { total, groups, viewer } = page;
    const { spread } = this;
    for (const name of ["x", "y", "z"] as const) for (const group of groups) widen(spread[name], group[name]);
    // In three dimensions, the ground is the plane over which things spread.
    const down = sizeOf(spread.z) > sizeOf(spread.y) ? "z" : "y";
    // Pages are read at different ticks, so two can hold one entity.
    const points = new Map(
      groups.flatMap((group) => pointsOf(group, down)).map((point) => [point.id, point]),
    );
    if (points.size > 0)
      this.field = { x: frame(spread.x, groups[0].x), y: frame(spread[down], groups[0][down]) };
    const outOf = entitiesIn(page) < total ? total : undefined;
    return { outOf, points: [...points.values()], field: this.field, down, viewer };
  }
}

function widen(extent: Extent, axis?: Axis): void {
  for (const value of axis?.values ?? []) {
    if (value === null) continue;
    extent[0] = Math.min(extent[0], value);
    extent[1] = Math.max(extent[1], value);
  }
}

/** The field's declared range, unless the entities have kept to a speck of it. */
function frame(spread: Extent, axis?: Axis): Extent {
  const range = axis?.range;
  const holds = range && range[0] <= spread[0] && spread[1] <= range[1] && sizeOf(range) > 0;
  if (holds && (sizeOf(range) <= 1000 || sizeOf(spread) >= sizeOf(range) / 4)) return range;
  const step = 10 ** Math.floor(Math.log10(sizeOf(spread) || 1));
  return [(Math.ceil(spread[0] / step) - 1) * step, (Math.floor(spread[1] / step) + 1) * step];
}

function pointsOf(group: MapGroup, down: "y" | "z"): Point[] {
  const { components, position, owners, seen, reasons } = group;
  const kind = components.filter((name) => name !== position && name !== "owner").join(" + ") || position;
  return group.ids.flatMap((id, at) => {
    const [x, y] = [group.x.values[at], (group[down] ?? group.y).values[at]];
    if (x === null || y === null) return [];
    return { id, owner: owners.at(at) ?? 0, x, y, kind, seen: seen?.[at] ?? true, reason: reasons?.[at] };
  });
}
