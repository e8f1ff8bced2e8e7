// The package as the build makes it: its entry for Node, its types and its command.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { printTypeScript } from "../../client/ts/src/typegen/typescript.ts";
import { launch, startServer } from "../browser/rig.js";

const source = process.env.MATCHWOOD_TEST_SOURCE;
// Under the project's node_modules, where tsc finds the types of Node.
const app = mkdtempSync(join(source, "node_modules/.cache/app-"));
const installed = join(app, "node_modules/@matchwood/client");
after(() => rmSync(app, { recursive: true }));
mkdirSync(installed, { recursive: true });
writeFileSync(join(app, "package.json"), '{"type": "module"}');
const { version } = JSON.parse(readFileSync(join(source, "client/ts/package.json")));
const packed = join(process.env.MATCHWOOD_TEST_OUTPUT, `../../matchwood-client-${version}.tgz`);
execFileSync("tar", ["-xzf", packed, "-C", installed, "--strip-components=1"]);
const command = join(
  installed,
  JSON.parse(readFileSync(join(installed, "package.json"))).bin["matchwood-types"],
);

async function node(...args) {
  const child = launch(process.execPath, args);
  return { code: await child.exited, output: child.output() };
}

test("the minimal client plays, leaves and lets Node exit", async (t) => {
  const server = await startServer("minimal");
  t.after(server.stop);
  copyFileSync(join(source, "examples/minimal/client.js"), join(app, "client.js"));
  const { code, output } = await node(join(app, "client.js"), server.url);
  assert.equal(code, 0, output);
  assert.match(output, /^player 1 is here\n.*\{ x: 10[1-9][\d.]*, y: 100 \}\n.*left\n$/s);
});

test("matchwood-types writes the types that the arena's web client has, or says what is wrong", async (t) => {
  const server = await startServer("arena");
  t.after(server.stop);
  const written = await node(command, server.url, "--match", "arena");
  assert.equal(written.output, readFileSync(join(source, "examples/arena/web/types.ts"), "utf8"));
  const failed = await node(command, server.url, "--match", "chess");
  assert.equal(failed.code, 1);
  assert.match(failed.output, /^matchwood-types: .*chess/);
});

for (const [game, match] of Object.entries({ cards: "hearts", outpost: "outpost" })) {
  test(`the types of ${game} are those that matchwood-types writes`, async (t) => {
    const server = await startServer(game);
    t.after(server.stop);
    const written = await node(command, server.url, "--match", match);
    assert.equal(written.output, readFileSync(join(source, "examples", game, "web/types.ts"), "utf8"));
  });
}

test("types with awkward names compile against the package, and catch mistakes", async () => {
  const field = (name, kind, more) => ({
    name,
    kind,
    labels: [],
    children: [],
    min: 0,
    max: 9,
    count: 2,
    ...more,
  });
  const type = (name, children, more) => ({ name, root: field(name, "struct", { children }), ...more });
  const members = [
    field("a b*/", "int", { labels: ['say "hi"', "x"] }),
    field("turn", "quaternion"),
    field("seen", "list", { children: [field("", "entity")] }),
    field("id", "uint64"),
  ];
  const holding = (name, kind, children, more) => field(name, kind, { children, ...more });
  const cells = holding("cells", "list", [field("", "int")], { isBoxed: true, maxBits: 1e6 });
  const effect = holding("value", "variant", [field("none", "struct"), field("heal", "int")]);
  const collections = [
    holding("marks", "map", [holding("", "struct", [field("key", "string"), effect])]),
    holding("flags", "set", [field("", "int64")]),
    holding("seals", "list", [holding("", "optional", [field("", "blob")])]),
    holding("tiles", "struct", [field("width", "int"), field("height", "int"), cells]),
  ];
  const schema = {
    game: "3 日",
    components: [
      type("record", members),
      type("(parent)", [field("entity", "entity")]),
      type("Record", []),
      type("map", collections),
      type("日", [], { matchWide: true }),
    ],
    inputs: [type("input", [field("dx", "fixed")])],
    messages: [
      type("ask", [], { fromClient: true, reply: 1 }),
      type("ask_reply", [field("ok", "bool"), cells], { fromServer: true }),
    ],
  };
  writeFileSync(join(app, "types.ts"), printTypeScript(schema));
  writeFileSync(
    join(app, "use.ts"),
    `import { Client } from "@matchwood/client";
    import type { Type3Game } from "./types.js";
    const client = new Client<Type3Game>({ url: "http://127.0.0.1" });
    export const ok: boolean = (await client.ask("ask")).ok;
    (await client.ask("ask")).cells.sort();
    for (const [, value] of client.replica.each("record")) value.id.valueOf() + BigInt(value.seen[0] ?? value.turn.w);
    // @ts-expect-error
    client.setInput({ dx: "1" });
    // @ts-expect-error
    client.replica.state.get("record");
    client.replica.onItem("map.marks", (entity, { key, value }) => key.length + (value.kind === "heal" ? value.value : entity.children[0]));
    client.replica.onItem("map.flags", (_, { key }) => key + 1n);
    client.replica.onItem("map.seals", (_, { value }) => value?.byteLength);
    client.replica.onItem("map.tiles", (_, change) => change.event === "changed" && change.value - change.previous);
    // @ts-expect-error
    client.replica.onItem("record.id", () => 0);
    // @ts-expect-error
    client.replica.onItem("map.marks", (_, { key }) => key * 2);
    // @ts-expect-error
    for (const [, { tiles }] of client.replica.each("map")) tiles.cells.push(1);
    // @ts-expect-error
    client.replica.each("(parent)");
    new Client({ url: "" }).replica.onItem("any.path", (_, { value }) => value.goes);
    new Client({ url: "" }).replica.state.get("anything")?.goes;`,
  );
  const options = [
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
    "--skipLibCheck",
  ];
  assert.deepEqual(
    await node(join(source, "node_modules/typescript/bin/tsc"), ...options, join(app, "use.ts")),
    { code: 0, output: "" },
  );
});
