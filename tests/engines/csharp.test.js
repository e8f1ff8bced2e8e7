// The C# package under Mono, against real servers, with structs from matchwood-types.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { printCSharp } from "../../client/ts/src/typegen/csharp.ts";
import { launch, program } from "../browser/rig.js";
import { serveBehindRouter } from "./relay.js";
import { serve } from "./serve.js";

const source = process.env.MATCHWOOD_TEST_SOURCE;
const folder = join(process.env.MATCHWOOD_TEST_OUTPUT, "csharp");
const out = (name) => join(folder, name);
mkdirSync(folder, { recursive: true });

async function run(command, ...args) {
  const child = launch(command, args, { LD_LIBRARY_PATH: dirname(program("matchwood_c")) });
  assert.equal(await child.exited, 0, child.output());
  return child.output();
}

const compile = (name, ...args) => run("mcs", "-warnaserror", "-codepage:utf8", `-out:${out(name)}`, ...args);

function awkwardSchema() {
  const field = (name, kind, more) => ({ name, kind, labels: [], children: [], min: 0, max: 9, ...more });
  const type = (name, children) => ({ name, root: field(name, "struct", { children }) });
  const list = (name, item) => field(name, "list", { children: [item] });
  const optional = (name, item) => field(name, "optional", { children: [item] });
  const members = [
    field('a "b"\u2028\\', "int", { labels: ["1", "type1", "日", "value__"], min: -(2 ** 32) }),
    ...["type", "Type", "record", "fields", "to_string", "field", "class", "x_item"].map((name) =>
      field(name, "bool"),
    ),
    list("x", list("", field("", "string"))),
    list("list", field("", "quaternion")),
    optional("twice", optional("", field("", "int"))),
    optional(
      "choice",
      field("", "variant", { children: ["kind", "0", "Kind"].map((name) => list(name, field("", "blob"))) }),
    ),
  ];
  const names = ["record", "Record", "read", "fields", "field", "system", "matchwood", "日"];
  return { game: "3 日", components: names.map((name) => type(name, members)), inputs: [], messages: [] };
}

test("a program in C#", { concurrency: 3 }, async (t) => {
  const arena = await serve(t, "arena", "--connection-timeout", "2s");
  const kinds = await serve(t, "kinds-server", "--connection-timeout", "2s");
  const harbour = await serve(t, "harbour-server");

  // Under node_modules, so that the command finds its dependencies.
  const command = join(source, "node_modules/.cache", `types-${process.pid}.mjs`);
  const entryPoints = [join(source, "client/ts/src/node/types_command.ts")];
  buildSync({
    entryPoints,
    outfile: command,
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
  await run(process.execPath, command, arena, "--match", "arena", "--out", out("Arena.cs"));
  writeFileSync(
    out("Kinds.cs"),
    await run(process.execPath, command, kinds, "--match", "kinds", "--language", "cs"),
  );
  await run(process.execPath, command, harbour, "--match", "crossing", "--out", out("Harbour.cs"));
  writeFileSync(out("Awkward.cs"), printCSharp(awkwardSchema()));
  rmSync(command);

  const runtime = join(source, "client/csharp/Runtime");
  const sources = readdirSync(runtime).filter((name) => name.endsWith(".cs"));
  await compile(
    "Matchwood.Client.dll",
    "-unsafe",
    "-target:library",
    ...sources.map((name) => join(runtime, name)),
  );
  const generated = ["Arena.cs", "Kinds.cs", "Harbour.cs", "Awkward.cs"].map(out);
  await compile(
    "Play.exe",
    `-r:${out("Matchwood.Client.dll")}`,
    join(source, "tests/engines/Play.cs"),
    ...generated,
  );

  const cases = [
    ["arena", arena, "joins, predicts, is cut off and resumes"],
    ["allocations", arena, "allocates nothing in a frame"],
    ["values", kinds, "sends every kind of field, and gets its own mistakes as exceptions"],
    [
      "values",
      await serveBehindRouter(t, "kinds-server", { maxBytes: 0 }),
      "does the same where UDP is blocked",
    ],
    ["collections", kinds, "sends and reads every kind of collection, and hears of items and children"],
    ["messages", kinds, "reads what messages name, sends while it resumes, and learns what it missed"],
    ["group", harbour, "predicts a ferry and its rider together"],
    ["http", kinds, "supplies the HTTP from another thread"],
    ["cancels", kinds, "cancels a join at any moment, and joins again"],
    ["forgotten", kinds, "loses a client that it forgot to dispose"],
  ];
  await Promise.all(
    cases.map(([name, url, title]) =>
      t.test(title, async (t) => t.diagnostic(await run("mono", out("Play.exe"), name, url))),
    ),
  );
});
