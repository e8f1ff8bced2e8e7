// How the items of a field became those of a later value. It must give what protocol/src/splices.cpp gives.
import { compareKeys, keyOf } from "./keys.js";
import { type Box, hasKeys, sameValue } from "./quantized.js";
import type { Field } from "./schema.js";

/** After `kept` items that are the same, some are changed, then some erased, and then some inserted. */
export type Splice = Record<"kept" | "changed" | "erased" | "inserted", number>;

const mostSteps = 1024;

/** Gathers steps of one kind or another into splices. */
class SpliceList {
  readonly all: Splice[] = [];

  constructor(public kept = 0) {}

  /** Some items go and others come in their place: as many as possible count as changed. */
  replace(gone: number, come: number): void {
    if (gone + come === 0) return;
    const changed = Math.min(gone, come);
    let last = this.all.at(-1);
    if (!last || this.kept > 0 || (changed > 0 && last.erased + last.inserted > 0))
      this.all.push((last = { kept: this.kept, changed: 0, erased: 0, inserted: 0 }));
    this.kept = 0;
    last.changed += changed;
    last.erased += gone - changed;
    last.inserted += come - changed;
  }

  /** One item that stays in its place. */
  compare(isSame: boolean): void {
    if (isSame) this.kept++;
    else this.replace(1, 1);
  }
}

/** Whether an item of the first sequence is the same as one of the second. */
type Same = (from: number, to: number) => boolean;

function byKey(
  before: number,
  after: number,
  same: Same,
  compare: (from: number, to: number) => number,
): Splice[] {
  const list = new SpliceList();
  for (let from = 0, to = 0; from < before || to < after;) {
    const order = from === before ? 1 : to === after ? -1 : compare(from, to);
    if (order === 0) list.compare(same(from, to));
    else list.replace(Number(order < 0), Number(order > 0));
    from += Number(order <= 0);
    to += Number(order >= 0);
  }
  return list.all;
}

/** Myers' search for the fewest insertions and erasures. A path's lead is how many more it has erased. */
class Search {
  private readonly reaches: number[] = [];

  constructor(
    private readonly before: number,
    private readonly after: number,
  ) {}

  /** The steps that it takes, unless that is over `limit` or too much work. */
  run(same: Same, limit: number): number | undefined {
    const { before, after } = this;
    let work = 32 * (before + after) + 4096;
    for (let steps = 0; steps <= limit; steps++) {
      for (let lead = -steps; lead <= steps; lead += 2) {
        let from = this.startOfRun(steps, lead);
        for (; from < before && from - lead < after && same(from, from - lead); work--) from++;
        this.reaches.push(from);
        if (from >= before && from - lead >= after) return steps;
        if (--work < 0) return undefined;
      }
    }
    return undefined;
  }

  retrace(allSteps: number, start: number): Splice[] {
    const moves: { inserts: boolean; run: number }[] = [];
    for (let steps = allSteps, lead = this.before - this.after; steps > 0; steps--) {
      const inserts = this.endsByInserting(steps, lead);
      moves.push({ inserts, run: this.reach(steps, lead) - this.startOfRun(steps, lead) });
      lead += inserts ? 1 : -1;
    }
    const list = new SpliceList(start + this.reach(0, 0));
    let [gone, come] = [0, 0];
    for (const { inserts, run } of moves.reverse()) {
      if (inserts) come++;
      else gone++;
      if (run === 0) continue;
      list.replace(gone, come);
      list.kept += run;
      gone = come = 0;
    }
    list.replace(gone, come);
    return list.all;
  }

  private reach(steps: number, lead: number): number {
    return this.reaches[(steps * (steps + 1) + lead + steps) / 2];
  }

  private endsByInserting(steps: number, lead: number): boolean {
    return (
      lead === -steps || (lead !== steps && this.reach(steps - 1, lead - 1) < this.reach(steps - 1, lead + 1))
    );
  }

  private startOfRun(steps: number, lead: number): number {
    if (steps === 0) return 0;
    return this.endsByInserting(steps, lead)
      ? this.reach(steps - 1, lead + 1)
      : this.reach(steps - 1, lead - 1) + 1;
  }
}

function align(allBefore: number, allAfter: number, sameInAll: Same, positional: boolean): Splice[] {
  let start = 0;
  while (start < Math.min(allBefore, allAfter) && sameInAll(start, start)) start++;
  const same: Same = (from, to) => sameInAll(start + from, start + to);
  let [before, after] = [allBefore - start, allAfter - start];
  while ((!positional || before === after) && Math.min(before, after) > 0 && same(before - 1, after - 1)) {
    before--;
    after--;
  }
  const byPlace = new SpliceList(start);
  const common = Math.min(before, after);
  for (let at = 0; at < common; at++) byPlace.compare(same(at, at));
  byPlace.replace(before - common, after - common);
  const differing = byPlace.all.reduce((sum, { changed }) => sum + changed, 0);
  if (positional || differing <= 1) return byPlace.all;
  // A search is worth it only if it ends in fewer steps.
  const search = new Search(before, after);
  const steps = search.run(same, Math.min(differing + Math.abs(before - after) - 1, mostSteps));
  return steps === undefined ? byPlace.all : search.retrace(steps, start);
}

/** Keys are matched by value, and the items of an array or a grid by place. Those after the last splice are the same. */
export function splicesBetween(field: Field, before: Box, after: Box): Splice[] {
  if (before === after) return [];
  const [item] = field.children;
  const same: Same = (from, to) =>
    sameValue(item, before.content.item(item, from), after.content.item(item, to));
  if (!hasKeys(field))
    return align(before.count, after.count, same, field.positional || field.kind === "array");
  return byKey(before.count, after.count, same, (from, to) =>
    compareKeys(keyOf(field), before.content.item(item, from), after.content.item(item, to)),
  );
}
