// Which entities name which parent.
import { parentComponent } from "../protocol/schema.js";
import type { Knows } from "../protocol/values.js";
import type { Components } from "./components.js";
import { rising } from "./frame.js";

const parentIn = (components: Components): number => components.get(parentComponent)?.word ?? 0;

export class Families {
  private readonly children = new Map<number, Set<number>>();

  constructor(private readonly isShown: Knows) {}

  /** Whenever an entity's components are replaced. */
  move(child: number, before: Components, after: Components): void {
    const [from, to] = [parentIn(before), parentIn(after)];
    if (from === to) return;
    const siblings = this.children.get(from);
    if (siblings?.delete(child) && siblings.size === 0) this.children.delete(from);
    if (to !== 0) this.children.set(to, (this.children.get(to) ?? new Set<number>()).add(child));
  }

  parentOf(components: Components): number | undefined {
    const parent = parentIn(components);
    return this.isShown(parent) ? parent : undefined;
  }

  childrenOf(parent: number): number[] {
    return rising(this.children.get(parent) ?? []).filter((child) => this.isShown(child));
  }
}
