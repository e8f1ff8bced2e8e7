// For tests that need a tool which a machine may lack.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The path of a program that is on PATH, among the system's, or in one of `folders`. */
export function findTool(name, ...folders) {
  return [...process.env.PATH.split(delimiter), "/usr/sbin", ...folders]
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** The options of a test that needs a program. Without it the test is skipped, and in CI its file fails. */
export function needs(name, ...folders) {
  if (findTool(name, ...folders)) return {};
  assert.ok(!process.env.CI, `${name} is not installed, and CI skips no test`);
  return { skip: `${name} is not installed` };
}
