import { startServer } from "../browser/rig.js";

/** Gives the URL of a server that lasts as long as the test. */
export async function serve(t, target, ...flags) {
  const server = await startServer(target, flags);
  t.after(server.stop);
  return server.url;
}
