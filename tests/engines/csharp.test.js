// The C# package under Mono, against real servers, with structs from matchwood-types.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { printCSharp } from "../../client/ts/src/typegen/csharp.ts";
import { program } from "../browser/rig.js";
import { run } from "../support/run.js";
import { play, writeStructs } from "./csharp.js";
import { serveBehindRouter } from "./relay.js";
import { serve } from "./serve.js";

const source = process.env.MATCHWOOD_TEST_SOURCE;
const folder = join(process.env.MATCHWOOD_TEST_OUTPUT, "csharp");
const out = (name) => join(folder, name);
mkdirSync(folder, { recursive: true });

const compile = (name, ...args) =>
  run("mcs", ["-warnaserror", "-codepage:utf8", `-out:${out(name)}`, ...args]);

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

  const structs = await writeStructs(folder, { arena, kinds, harbour });
  writeFileSync(out("Awkward.cs"), printCSharp(awkwardSchema()));

  const runtime = join(source, "client/csharp/Runtime");
  const sources = readdirSync(runtime).filter((name) => name.endsWith(".cs"));
  const library = ["-unsafe", "-target:library", ...sources.map((name) => join(runtime, name))];
  await compile("Matchwood.Client.dll", ...library);
  await compile("Play.exe", `-r:${out("Matchwood.Client.dll")}`, play, ...structs, out("Awkward.cs"));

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
  const beside = { LD_LIBRARY_PATH: dirname(program("matchwood_c")) };
  await Promise.all(
    cases.map(([name, url, title]) =>
      t.test(title, async (t) => t.diagnostic(await run("mono", [out("Play.exe"), name, url], beside))),
    ),
  );

  await t.test(
    "as Unity compiles it for iOS, calls the functions that are linked into the program",
    async () => {
      const linked = { LD_PRELOAD: program("matchwood_c") };
      await assert.rejects(run("mono", [out("Play.exe"), "values", kinds], linked), /DllNotFoundException/);
      mkdirSync(out("ios"), { recursive: true });
      await compile("ios/Matchwood.Client.dll", "-define:UNITY_5_3_OR_NEWER;UNITY_IOS", ...library);
      copyFileSync(out("Play.exe"), out("ios/Play.exe"));
      await run("mono", [out("ios/Play.exe"), "values", kinds], linked);
    },
  );
});
