// The entities that are predicted together, and the components of their states.
import { isFloat } from "../protocol/layout.js";
import type { ComponentInfo, Field, Schema } from "../protocol/schema.js";
import { type Struct, type Value, fromWords, toWords } from "../protocol/values.js";
import type { ShownEntity } from "../replica/shown.js";
import { Blender, Place, difference } from "./blend.js";
import { PoseFields } from "./pose.js";
import type { VisibleError } from "./visible_error.js";
import { hasParts, zip } from "./zip.js";

/** One entity's predicted components, by part. One that is kept is never changed. */
export type State = (Struct | undefined)[];

/** A predicted component: what its fields mean, and the full-precision copy that the server sends. */
export interface Part {
  component: number;
  root: Field;
  exact: ComponentInfo;
  exactIndex: number;
}

export interface Actor {
  id: number;
  owner: number;
  /** One that is `leaving` is still predicted while it is handed back. Of one that is `gone`, only `shown` is left. */
  role: "chosen" | "leaving" | "gone";
  own: boolean;
  /** It has had no replay yet. */
  isNew: boolean;
  /** After each input. */
  states: Map<number, State>;
  /** The input whose state the server last told, and the tick of that. */
  confirmed: number;
  heard: number;
  /** Unless it is `own`. */
  input?: Struct;
  errors: VisibleError[];
  shown?: State;
  /** Of what is on screen. The rest is interpolated. */
  share: number;
}

export class StateLayout {
  readonly parts: Part[];
  readonly pose?: PoseFields;
  /** Among the parts, or -1 unless riders are carried. */
  readonly position: number = -1;
  readonly attachment: number = -1;
  private readonly markers: [part: number, place: Place][];
  private readonly blender: Blender;
  /** A base that has not arrived is still the base. */
  private readonly plain = new Blender(() => true);

  /** With `carries`, the position brings its attachment along. Throws, naming what the server lacks. */
  constructor(
    schema: Schema,
    names: readonly string[],
    teleports: string[],
    carries: boolean,
    knows: (id: number) => boolean,
  ) {
    const components = names.map((name) => new Place(schema, name).component);
    this.blender = new Blender(knows);
    this.pose = PoseFields.of(schema);
    if (carries && this.pose && components.includes(this.pose.component)) {
      if (!components.includes(this.pose.attachment)) components.push(this.pose.attachment);
      this.position = components.indexOf(this.pose.component);
      this.attachment = components.indexOf(this.pose.attachment);
    }
    this.markers = teleports.map((path) => {
      const place = new Place(schema, path);
      const part = components.indexOf(place.component);
      if (part < 0) throw new TypeError(`"${path}" is not in a predicted component`);
      return [part, place];
    });
    this.parts = components.map((component) => {
      const { root } = schema.components[component];
      const exactIndex = schema.components.findIndex(({ exactOf }) => exactOf === component);
      if (exactIndex < 0) throw new TypeError(`the server has not declared "${root.name}" with predict()`);
      return { component, root, exact: schema.components[exactIndex], exactIndex };
    });
  }

  partOf(component: number): number {
    return this.parts.findIndex((part) => part.component === component);
  }

  /** Only its owner is sent an entity's full-precision copies. */
  isOwn(entity: ShownEntity): boolean {
    return this.parts.some(({ exactIndex }) => entity.hasAt(exactIndex));
  }

  canPredict(entity: ShownEntity): boolean {
    return this.parts.some(
      ({ component, exactIndex }) => entity.hasAt(component) || entity.hasAt(exactIndex),
    );
  }

  teleports(from: State, to: State): boolean {
    return this.markers.some(([part, place]) => place.differs(from[part], to[part]));
  }

  baseOf(state: State): number | null {
    return (state[this.attachment]?.base as number | null | undefined) ?? null;
  }

  copy(state: State): State {
    return state.map((value, part) => value && this.blenderOf(part).copy(this.parts[part].root, value));
  }

  /** Through words, which rounds each number as the server's member of that type does. */
  rounded(state: State): State {
    return this.parts.map(
      ({ exact }, part) => state[part] && fromWords(exact.root, toWords(exact, state[part])),
    );
  }

  /** As finely as the replica has it. */
  toldOf({ components }: ShownEntity): State {
    const state = this.parts.map(({ component, root, exact, exactIndex }) => {
      const words = components.get(exactIndex) ?? components.get(component);
      return words && fromWords(components.has(exactIndex) ? exact.root : root, words);
    });
    return this.rounded(state);
  }

  /** The state at `share` of the way. An offset means nothing between two bases, so it then has none. */
  blend(before: State | undefined, from: State, to: State, share: number): State {
    const state = this.parts.map(({ root }, part) => {
      const [earlier, start] = [before?.[part], from[part]];
      if (!start) return undefined;
      const segment = {
        before: earlier && { tick: -1, value: earlier },
        from: { tick: 0, value: start },
        to: { tick: 1, value: to[part] ?? start },
      };
      return this.blenderOf(part).blend(root, segment, share);
    });
    const attachment = state[this.attachment];
    if (attachment && this.baseOf(from) !== this.baseOf(to)) attachment.base = null;
    return state;
  }

  /** The most that any float differs by, or Infinity if anything else differs. */
  difference(one: State, other: State): number {
    const apart = ({ root }: Part, part: number): number => {
      const [first, second] = [one[part], other[part]];
      return first && second ? difference(root, first, second) : 0;
    };
    return Math.max(...this.parts.map(apart));
  }

  private blenderOf(part: number): Blender {
    return part === this.attachment ? this.plain : this.blender;
  }
}

/**
 * `told` was rounded to the steps of `root`. Where `mine` rounds to the same, it takes that finer number. Also gives
 * the most that any float is off beyond two steps, or Infinity if anything else differs.
 */
export function refine(root: Field, mine: Struct, told: Struct): [refined: Struct, beyond: number] {
  if (difference(root, mine, told) === Infinity) return [told, Infinity];
  let beyond = 0;
  const refined = zip(root, [told, mine], (field, [theirs, own]): Value | undefined => {
    if (hasParts(field)) return undefined;
    if (own === undefined || !(isFloat(field) || field.kind === "quaternion")) return theirs;
    // The largest part of a quaternion is worked out from the others, and can be a whole step off.
    const step =
      field.kind === "angle"
        ? (2 * Math.PI) / field.count
        : field.step * (field.kind === "quaternion" ? 2 : 1);
    const apart = difference(field, own, theirs);
    beyond = Math.max(beyond, apart - 2 * step);
    return apart <= step / 2 ? own : theirs;
  });
  return [refined as Struct, beyond];
}
