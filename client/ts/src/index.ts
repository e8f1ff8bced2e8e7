export { Client } from "./client.js";
export { type Explanation, explainEnding, explainError } from "./explain.js";
export type { AnyGame, Game } from "./game.js";
export { Interpolation, type InterpolationOptions } from "./netcode/interpolation.js";
export { type GroupOptions, GroupPrediction } from "./netcode/group_prediction.js";
export { type Attachment, type Point, type Pose, toLocal, toWorld } from "./netcode/pose.js";
export { Prediction } from "./netcode/prediction.js";
export type { Correction, PredictionEvents, PredictionOptions } from "./netcode/reconciler.js";
export type { PredictionStep, Stage } from "./netcode/stage.js";
export type { EndReason, MatchState, Session } from "./protocol/control.js";
export { type JoinOptions, type JoinReply, MatchwoodError, type OpenMatch } from "./protocol/join.js";
export type { ComponentInfo, Field, FieldKind, MessageInfo, Schema, TypeInfo } from "./protocol/schema.js";
export type { ItemChange } from "./replica/items.js";
export type { EntityOf, Replica, ReplicaEvents, Scene } from "./replica/replica.js";
export type { DespawnReason, Entity } from "./replica/shown.js";
export type {
  ClientEvents,
  ClientOptions,
  ClientState,
  ClientStats,
  Ending,
  Message,
  SnapshotInfo,
} from "./session/options.js";
export type { LinkStats } from "./transport/channel.js";
export type { LinkConditions } from "./transport/link_simulator.js";
