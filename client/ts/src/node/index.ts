// The package's entry for Node.
import { WebSocket } from "ws";
import { platform } from "../session/options.js";
import type { SocketClass } from "../transport/socket.js";

platform.WebSocket = WebSocket as unknown as SocketClass;

export * from "../index.js";
