// The entry of matchwood-client.js, one file that runs in a browser and in Node with no package beside it.
import { platform } from "./session/options.js";
import type { SocketClass } from "./transport/socket.js";

// Node before 22. Unlike an import, this runs only where it is needed.
if (typeof WebSocket === "undefined" && typeof process === "object" && "getBuiltinModule" in process)
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  platform.WebSocket = require("ws") as SocketClass;

export * from "./index.js";
