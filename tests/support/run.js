import assert from "node:assert/strict";
import { launch } from "../browser/rig.js";

/** Gives a command's output, or fails with it. */
export async function run(command, args, env) {
  const child = launch(command, args, env);
  assert.equal(await child.exited, 0, child.output());
  return child.output();
}
