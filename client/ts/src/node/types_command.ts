#!/usr/bin/env node
// matchwood-types: writes a game's types, from the schema of a running server.
import { writeFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import type { Schema } from "../protocol/schema.js";
import { printCSharp } from "../typegen/csharp.js";
import { printTypeScript } from "../typegen/typescript.js";
import { Client } from "./index.js";

const usage = `Usage: matchwood-types URL --match TYPE [--out FILE] [--language ts|cs] [--credentials TEXT]

Joins a private match of that type for a moment, and writes the whole game's types to FILE or standard output.
The language is TypeScript, or C# for a FILE that ends in .cs.`;

const printers = new Map([
  ["ts", printTypeScript],
  ["cs", printCSharp],
]);

async function fetchSchema(url: string, match: string, credentials?: string): Promise<Schema> {
  const client = new Client({ url });
  await client.join({ match, credentials, private: true });
  client.leave();
  return client.schema as Schema;
}

try {
  const text = { type: "string" } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      match: text,
      out: text,
      language: text,
      credentials: text,
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(usage);
  } else {
    if (positionals.length !== 1 || !values.match) throw new Error(`give one URL, and --match\n\n${usage}`);
    const language = values.language ?? (/\.cs$/i.test(values.out ?? "") ? "cs" : "ts");
    const print = printers.get(language);
    if (!print) throw new Error(`--language is ts or cs, not ${JSON.stringify(language)}`);
    const types = print(await fetchSchema(positionals[0], values.match, values.credentials));
    if (values.out) await writeFile(values.out, types);
    else process.stdout.write(types);
  }
} catch (error) {
  console.error(`matchwood-types: ${(error as Error).message}`);
  process.exitCode = 1;
}
