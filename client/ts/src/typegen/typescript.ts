// Prints a game's types as TypeScript.
import type { Schema } from "../protocol/schema.js";
import { isShared } from "../protocol/shared_values.js";
import { type Declaration, type Entry, type Scalar, type Shape, modelOf } from "./model.js";

const scalars: Record<Scalar, string> = {
  bool: "boolean",
  int: "number",
  int64: "bigint",
  uint64: "bigint",
  float32: "number",
  float64: "number",
  entity: "number | null",
  string: "string",
};
const nothing = "Record<string, never>";

const key = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));

/** `isReplicated` is for a part of a component, whose large collections are frozen. */
function printShape(shape: Shape, isReplicated: boolean): string {
  const print = (inner: Shape): string => printShape(inner, isReplicated);
  const isFrozen = isReplicated && "field" in shape && isShared(shape.field);
  switch (shape.is) {
    case "named":
      return shape.name;
    case "scalar":
      return scalars[shape.scalar];
    case "blob":
      return "Uint8Array";
    case "optional":
      return `${print(shape.item).replace(/ \| null$/, "")} | null`;
    case "variant":
      return shape.alternatives
        .map(({ name, shape: held }) => `{ kind: ${JSON.stringify(name)}; value: ${print(held)} }`)
        .join(" | ");
    case "set":
      return `${isFrozen ? "ReadonlySet" : "Set"}<${print(shape.key)}>`;
    case "map":
      return `${isFrozen ? "ReadonlyMap" : "Map"}<${print(shape.key)}, ${print(shape.value)}>`;
    case "sequence": {
      const item = print(shape.item);
      return `${isFrozen ? "readonly " : ""}${item.includes(" ") ? `(${item})` : item}[]`;
    }
  }
}

function printDeclaration(declaration: Declaration, isReplicated: boolean): string {
  const { name } = declaration;
  if (declaration.is === "enum") {
    return `export type ${name} = ${declaration.labels.map((label) => JSON.stringify(label)).join(" | ")};\n`;
  }
  if (declaration.members.length === 0) return `export type ${name} = ${nothing};\n`;
  const members = declaration.members.map(
    (member) =>
      `${member.note && `  /** ${member.note}. */\n`}  ${key(member.name)}: ${printShape(member.shape, isReplicated)};\n`,
  );
  return `export interface ${name} {\n${members.join("")}}\n`;
}

function printTable(title: string, entries: readonly Entry[]): string {
  const lines = entries.map(({ name, type }) => `    ${key(name)}: ${type};\n`);
  return `  ${title}: ${lines.length > 0 ? `{\n${lines.join("")}  }` : "object"};\n`;
}

export function printTypeScript(schema: Schema): string {
  const model = modelOf(schema, ["Record", "Map", "Set", "ReadonlyMap", "ReadonlySet", "Uint8Array"]);
  const requests = model.requests.map(({ name, type, answer }) => ({
    name,
    type: `{ request: ${type}; answer: ${answer} }`,
  }));
  const game = [
    `/** For \`new Client<${model.name}>(...)\`. */\nexport interface ${model.name} {\n`,
    printTable("components", model.components),
    printTable("state", model.state),
    `  input: ${model.inputs.map(({ type }) => type).join(" | ") || nothing};\n`,
    printTable("clientMessages", model.clientMessages),
    printTable("serverMessages", model.serverMessages),
    printTable("requests", requests),
    "}\n",
  ];
  const notice = "// Written by matchwood-types. Run it again when the game's declarations change.\n";
  // Components are declared first, and then match-wide state.
  const last = [...model.components, ...model.state].at(-1);
  const replicated = model.declarations.findIndex(({ name }) => name === last?.type);
  const declarations = model.declarations.map((each, index) => printDeclaration(each, index <= replicated));
  return [notice, ...declarations, game.join("")].join("\n");
}
