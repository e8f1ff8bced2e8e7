// Finds a field by a path such as "pilot" or "pilot.health".
import { hasItems } from "./quantized.js";
import type { Field, Schema } from "./schema.js";

export interface FieldPlace {
  component: number;
  /** The fields on the way from that component's root, which is the first. */
  trail: Field[];
  field: Field;
}

/** Throws a `TypeError` if the schema lacks it. */
export function placeOf(schema: Schema, path: string): FieldPlace {
  const parts = path.split(".");
  // A component's own name may have dots in it.
  for (let end = parts.length; end > 0; end--) {
    const wanted = parts.slice(0, end).join(".");
    const component = schema.components.findIndex(({ name }) => name === wanted);
    const trail: Field[] = [];
    let field = component < 0 ? undefined : schema.components[component].root;
    for (const member of parts.slice(end)) {
      if (!field) break;
      trail.push(field);
      const hasMembers = !hasItems(field) && field.kind !== "variant";
      field = hasMembers ? field.children.find((child) => child.name === member) : undefined;
    }
    if (field) return { component, trail: [...trail, field], field };
  }
  throw new TypeError(`the server replicates no "${path}"`);
}
