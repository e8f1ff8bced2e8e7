export type { AnyGame, Game } from "./game.js";
export type { ComponentInfo, Field, FieldKind, MessageInfo, Schema, TypeInfo } from "./protocol/schema.js";
export { type EntityOf, Replica, type ReplicaEvents } from "./replica/replica.js";
export type { DespawnReason, Entity } from "./replica/shown.js";
