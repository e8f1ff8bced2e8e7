// The package's entry for Node.
import { webcrypto } from "node:crypto";
import { WebSocket } from "ws";
import { platform } from "../session/options.js";
import type { SocketClass } from "../transport/socket.js";

platform.WebSocket = WebSocket as unknown as SocketClass;
platform.crypto = webcrypto as Crypto;

export * from "../index.js";
