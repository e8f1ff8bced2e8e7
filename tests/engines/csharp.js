// What the tests of C# share: Play.cs, and the structs that it uses.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { run } from "../support/run.js";

const source = process.env.MATCHWOOD_TEST_SOURCE;
export const play = join(source, "tests/engines/Play.cs");

/** Has matchwood-types write the structs of these servers into a folder, and gives the files. */
export async function writeStructs(folder, { arena, kinds, harbour }) {
  // Under node_modules, so that the command finds its dependencies.
  const command = join(source, "node_modules/.cache", `types-${process.pid}.mjs`);
  buildSync({
    entryPoints: [join(source, "client/ts/src/node/types_command.ts")],
    outfile: command,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
  const types = (...args) => run(process.execPath, [command, ...args]);
  const files = ["Arena.cs", "Kinds.cs", "Harbour.cs"].map((name) => join(folder, name));
  await types(arena, "--match", "arena", "--out", files[0]);
  writeFileSync(files[1], await types(kinds, "--match", "kinds", "--language", "cs"));
  await types(harbour, "--match", "crossing", "--out", files[2]);
  rmSync(command);
  return files;
}
