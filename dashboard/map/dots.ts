// How entities appear on the map, and so which one a click means.
import type { Camera, Spot } from "./camera.js";
import type { Point } from "./survey.js";

const few = 8;
/** How far from a dot a click still picks it, in pixels. */
const reach = 16;

/** A point on the screen. */
export interface Dot extends Spot {
  point: Point;
  radius: number;
}

const radiusAmong = (dots: number): number => (dots > 1000 ? 0.75 : dots > 150 ? 1.5 : 2.5);

export function tally<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(keyOf(item), (counts.get(keyOf(item)) ?? 0) + 1);
  return counts;
}

/** Those in the picture, in the order of drawing. What is rare or a player's is larger, and lies on top. */
export function dotsOf(points: Point[], camera: Camera, characters: ReadonlySet<number>): Dot[] {
  const { scale } = camera;
  const dots: Dot[] = [];
  for (const point of points) {
    const { x, y } = camera.toScreen(point, scale);
    if (camera.holds({ x, y }, -8)) dots.push({ x, y, point, radius: 0 });
  }
  const inAll = tally(points, ({ kind }) => kind);
  const [unseen, seen] = [false, true].map((isSeen) =>
    tally(
      dots.filter(({ point }) => point.seen === isSeen),
      ({ point }) => point.kind,
    ),
  );
  for (const dot of dots) {
    const { id, kind } = dot.point;
    const standsOut = characters.has(id) || (inAll.get(kind) ?? 0) <= few;
    dot.radius = standsOut ? 4.5 : radiusAmong((dot.point.seen ? seen : unseen).get(kind) ?? 0);
  }
  return dots.sort((a, b) => a.radius - b.radius || Number(a.point.seen) - Number(b.point.seen));
}

/** A large dot wins over the small ones under and around it. */
export function pick(dots: Dot[], at: Spot): Point | undefined {
  let best: { point?: Point; miss: number } = { miss: Infinity };
  for (const { x, y, point, radius } of dots) {
    const distance = Math.hypot(x - at.x, y - at.y);
    const miss = distance - 2.5 * radius;
    if (distance < reach && miss <= best.miss) best = { point, miss };
  }
  return best.point;
}
