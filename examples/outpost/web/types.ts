// Written by matchwood-types. Run it again when the game's declarations change.

export interface Owner {
  /** 0 to 4294967295. */
  player: number;
}

export interface BodyAt {
  /** -8 to 264, in steps of 0.01. */
  x: number;
  /** -8 to 264, in steps of 0.01. */
  y: number;
  /** -8 to 264, in steps of 0.01. */
  z: number;
}

export interface Body {
  at: BodyAt;
  /** Radians, in 8192 steps to a turn. */
  yaw: number;
}

export interface AttachmentAt {
  /** -472 to 472, in steps of 0.01. */
  x: number;
  /** -472 to 472, in steps of 0.01. */
  y: number;
  /** -472 to 472, in steps of 0.01. */
  z: number;
}

export interface AttachmentFacing {
  x: number;
  y: number;
  z: number;
  w: number;
}

export interface Attachment {
  /** An entity's id, if it is in view. */
  base: number | null;
  at: AttachmentAt;
  facing: AttachmentFacing;
}

export interface PlanAt {
  /** 0 to 256, in steps of 0.5. */
  x: number;
  /** 0 to 256, in steps of 0.5. */
  y: number;
  /** 0 to 256, in steps of 0.5. */
  z: number;
}

export interface Plan {
  /** Up to 80 bytes of UTF-8. */
  text: string;
  at: PlanAt;
}

export interface Walker {
  /** -30 to 10, in steps of 0.05. */
  rise: number;
  /** 0 to 255. */
  dash: number;
  /** 0 to 4. */
  seat: number;
  down: boolean;
  /** 0 to 255. */
  life: number;
}

export interface Survivor {
  /** Up to 64 bytes of UTF-8. */
  name: string;
  /** 1 to 10. */
  squad: number;
  /** Radians, in 64 steps to a turn. */
  aim: number;
  /** 0 to 7. */
  shots: number;
  back_at: bigint;
}

export interface Health {
  /** 0 to 100. */
  points: number;
}

export type BackpackSlotsItemItem = "none" | "stone" | "salve";

export interface BackpackSlotsItem {
  item: BackpackSlotsItemItem;
  /** 0 to 20. */
  count: number;
}

export interface Backpack {
  /** 60 items. */
  slots: BackpackSlotsItem[];
}

export interface Chest {
  /** 0 to 255. */
  number: number;
}

export type ContentsSlotsItemItem = "none" | "stone" | "salve";

export interface ContentsSlotsItem {
  item: ContentsSlotsItemItem;
  /** 0 to 20. */
  count: number;
}

export interface Contents {
  /** 60 items. */
  slots: ContentsSlotsItem[];
}

export type Ferry = Record<string, never>;

export type Crate = Record<string, never>;

export interface Truck {
  /** -20 to 20, in steps of 0.01. */
  speed: number;
}

export type Enemy = Record<string, never>;

export interface Sign {
  /** Up to 80 bytes of UTF-8. */
  text: string;
  /** Up to 64 bytes of UTF-8. */
  author: string;
}

export interface TerrainLevels {
  /** 0 to 4294967295. */
  width: number;
  /** 0 to 4294967295. */
  height: number;
  /** Up to 65536 items. */
  cells: readonly number[];
}

export interface Terrain {
  levels: TerrainLevels;
}

export interface Input {
  /** -1 to 1, in steps of 0.25. */
  x: number;
  /** -1 to 1, in steps of 0.25. */
  z: number;
  /** Radians, in 4096 steps to a turn. */
  aim: number;
  /** -1 to 1, in steps of 0.002. */
  pitch: number;
  jump: boolean;
  dash: boolean;
  fire: boolean;
}

export interface Shape {
  /** 0 to 255. */
  x: number;
  /** 0 to 255. */
  z: number;
  build: boolean;
}

export type ShapeReply = Record<string, never>;

export interface ProposePlanAt {
  /** 0 to 256, in steps of 0.5. */
  x: number;
  /** 0 to 256, in steps of 0.5. */
  y: number;
  /** 0 to 256, in steps of 0.5. */
  z: number;
}

export interface ProposePlan {
  /** Up to 80 bytes of UTF-8. */
  text: string;
  at: ProposePlanAt;
}

export interface Propose {
  plan: ProposePlan;
}

export type ProposeReply = Record<string, never>;

export type Heal = Record<string, never>;

export type HealReply = Record<string, never>;

export interface Open {
  /** An entity's id, if it is in view. */
  chest: number | null;
}

export type OpenReply = Record<string, never>;

export type ShiftItem = "none" | "stone" | "salve";

export interface Shift {
  /** An entity's id, if it is in view. */
  chest: number | null;
  take: boolean;
  /** 0 to 59. */
  slot: number;
  item: ShiftItem;
}

export type ShiftReply = Record<string, never>;

export interface Board {
  /** An entity's id, if it is in view. */
  truck: number | null;
  /** 0 to 4. */
  seat: number;
}

export type BoardReply = Record<string, never>;

export interface Write {
  /** Up to 80 bytes of UTF-8. */
  text: string;
}

export type WriteReply = Record<string, never>;

/** For `new Client<OutpostGame>(...)`. */
export interface OutpostGame {
  components: {
    owner: Owner;
    body: Body;
    attachment: Attachment;
    plan: Plan;
    walker: Walker;
    survivor: Survivor;
    health: Health;
    backpack: Backpack;
    chest: Chest;
    contents: Contents;
    ferry: Ferry;
    crate: Crate;
    truck: Truck;
    enemy: Enemy;
    sign: Sign;
  };
  state: {
    terrain: Terrain;
  };
  input: Input;
  clientMessages: object;
  serverMessages: object;
  requests: {
    shape: { request: Shape; answer: ShapeReply };
    propose: { request: Propose; answer: ProposeReply };
    heal: { request: Heal; answer: HealReply };
    open: { request: Open; answer: OpenReply };
    shift: { request: Shift; answer: ShiftReply };
    board: { request: Board; answer: BoardReply };
    write: { request: Write; answer: WriteReply };
  };
}
