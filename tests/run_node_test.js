// Runs one file of node:test cases. Node 18 cannot load the TypeScript that it imports, so it is bundled first.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

// Under node_modules, so that the bundle finds the packages that it leaves out.
const cache = fileURLToPath(new URL("../node_modules/.cache", import.meta.url));
mkdirSync(cache, { recursive: true });
const folder = mkdtempSync(join(cache, "test-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

const outfile = join(folder, "test.mjs");
await build({
  entryPoints: [process.argv[2]],
  outfile,
  bundle: true,
  platform: "node",
  format: "esm",
  packages: "external",
  sourcemap: "inline",
});
process.setSourceMapsEnabled(true);
await import(pathToFileURL(outfile).href);
