import { startServer } from "../browser/rig.js";

/** Gives the URL of a server that lasts as long as the test, and does not take a busy machine for overload. */
export async function serve(t, target, ...flags) {
  const server = await startServer(target, ["--max-load", "1000", "--slow-match-timeout", "1m", ...flags]);
  t.after(server.stop);
  return server.url;
}
