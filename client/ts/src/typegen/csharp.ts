// Prints a game's types as C# structs, for the package in client/csharp.
import type { Field, Schema } from "../protocol/schema.js";
import { type Declaration, Names, type Shape, modelOf, pascalCase } from "./model.js";

type Of<Is> = Extract<Declaration, { is: Is }>;
interface Access {
  read: string[];
  write: string[];
}

const ownMembers = ["Type", "Read", "Write", "Fields"];
const inherited = "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString".split(" ");
/** With more steps than this, a 32-bit float has no room between them. */
const mostStepsInFloat = 2 ** 22;

const indent = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);
const block = (head: string, body: readonly string[]): string[] => [`${head} {`, ...indent(body), "}"];

/** C# ends a line at more characters than JSON escapes. */
function quote(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[^ -~]/g, escape);
}

function integerType(min: number, max: number): string {
  if (min >= -(2 ** 31) && max < 2 ** 31) return "int";
  return min >= 0 && max < 2 ** 32 ? "uint" : "long";
}

function printEnum({ name, labels, first }: Of<"enum">): string[] {
  const names = new Names([]);
  const members = labels.map((label, index) => `${names.claim(pascalCase(label))} = ${first + index},`);
  return block(`public enum ${name} : ${integerType(first, first + labels.length - 1)}`, members);
}

/** Fields that the server predicts as doubles. Read as floats, they would need a correction in every snapshot. */
function predictedDoubles({ components }: Schema): Set<Field> {
  const found = new Set<Field>();
  const compare = (declared: Field, exact: Field): void => {
    if (exact.kind === "float64") found.add(declared);
    declared.children.forEach((child, index) => compare(child, exact.children[index]));
  };
  for (const { root, exactOf } of components) {
    if (exactOf !== undefined) compare(components[exactOf].root, root);
  }
  return found;
}

class StructPrinter {
  private readonly names: Names;
  private readonly handles: string[] = [];

  constructor(
    private readonly record: Of<"record">,
    private readonly enums: ReadonlySet<string>,
    private readonly doubles: ReadonlySet<Field>,
  ) {
    this.names = new Names([record.name, ...ownMembers, ...inherited]);
  }

  print(): string[] {
    const { name, path, members, rotation } = this.record;
    const type = this.handle("Type", path);
    const fields = members.map((member) => ({ ...member, name: this.names.claim(pascalCase(member.name)) }));
    const axes = fields.map((field) => field.name);
    const code = rotation
      ? [
          {
            read: [`from.Quaternion(${type}, out ${axes.join(", out ")});`],
            write: [`to.SetQuaternion(${type}, ${axes.join(", ")});`],
          },
        ]
      : fields.map((field) => this.access(field.shape, field.name, field.name, field.path, 0));
    return block(`public partial struct ${name} : IValue`, [
      ...fields.flatMap((field) => [
        ...(field.note ? [`/// <summary>${field.note}.</summary>`] : []),
        `public ${this.typeOf(field.shape)} ${field.name};`,
      ]),
      ...(fields.length > 0 ? [""] : []),
      ...block("public static class Fields", this.handles),
      "",
      `public Field Type => ${type};`,
      ...block(
        "public void Read(Record from)",
        code.flatMap(({ read }) => read),
      ),
      ...block(
        "public void Write(Record to)",
        code.flatMap(({ write }) => write),
      ),
    ]);
  }

  private handle(name: string, path: string): string {
    this.handles.push(`public static readonly Field ${name} = new Field(${quote(path)});`);
    return `Fields.${name}`;
  }

  private typeOf(shape: Shape): string {
    if (shape.is === "named") return shape.name;
    if (shape.is === "sequence") return `List<${this.typeOf(shape.item)}>`;
    if (shape.is !== "scalar") throw new TypeError(`C# types cannot hold a field of the kind "${shape.is}"`);
    const { field, scalar } = shape;
    if (scalar === "int") return integerType(field.min, field.max);
    const steps = field.kind === "angle" ? field.count : Math.max(-field.min, field.max) / field.step;
    const coarse = field.kind !== "float64" && steps < mostStepsInFloat && !this.doubles.has(field);
    const types = { bool: "bool", int64: "long", uint64: "ulong", entity: "uint", string: "string" };
    return { ...types, float32: "float", float64: coarse ? "float" : "double" }[scalar];
  }

  /** The statements that read and write `value`, inside `depth` loops. Its handle is to be called `name`. */
  private access(shape: Shape, value: string, name: string, path: string, depth: number): Access {
    const [from, to] = depth === 0 ? ["from", "to"] : [`at${depth}`, `at${depth}`];
    const lines = (read: string, write: string): Access => ({ read: [`${read};`], write: [`${write};`] });
    if (shape.is === "named" && !this.enums.has(shape.name))
      return lines(`${value}.Read(${from})`, `${value}.Write(${to})`);

    const field = this.handle(name, path);
    const type = this.typeOf(shape);
    if (shape.is === "sequence") {
      const [index, item, at] = ["index", "item", "at"].map((word) => `${word}${depth + 1}`);
      const inner = this.access(shape.item, item, this.names.claim(`${name}Item`), `${path}[]`, depth + 1);
      const loop = (record: string, body: string[]): string[] =>
        block(`for (int ${index} = 0; ${index} < ${value}?.Count; ${index}++)`, [
          `var ${item} = ${value}[${index}];`,
          `var ${at} = ${record}.Item(${field}, ${index});`,
          ...body,
        ]);
      const resize = shape.fixed
        ? `if (${value} != null) ${to}.SetCount(${field}, ${value}.Count);`
        : `${to}.SetCount(${field}, ${value}?.Count ?? 0);`;
      return {
        read: [
          `${value} = ${from}.Fit(${field}, ${value});`,
          ...loop(from, [...inner.read, `${value}[${index}] = ${item};`]),
        ],
        write: [resize, ...loop(to, inner.write)],
      };
    }
    if (type === "string")
      return lines(`${value} = ${from}.Text(${field}, ${value})`, `${to}.SetText(${field}, ${value})`);
    if (type === "bool")
      return lines(
        `${value} = ${from}.Integer(${field}) != 0`,
        `${to}.SetInteger(${field}, ${value} ? 1 : 0)`,
      );
    if (type === "float" || type === "double")
      return lines(`${value} = (${type})${from}.Number(${field})`, `${to}.SetNumber(${field}, ${value})`);
    const convert = (into: string, from: string): string =>
      type === "ulong" ? `unchecked((${into})${from})` : `(${into})${from}`;
    return lines(
      `${value} = ${convert(type, `${from}.Integer(${field})`)}`,
      `${to}.SetInteger(${field}, ${convert("long", value)})`,
    );
  }
}

export function printCSharp(schema: Schema): string {
  const { name, declarations } = modelOf(schema, ["Field", "Record", "List", "IValue", ...ownMembers]);
  const enums = new Set(declarations.filter(({ is }) => is === "enum").map((found) => found.name));
  const doubles = predictedDoubles(schema);
  const types = declarations.flatMap((declaration) => [
    "",
    ...(declaration.is === "enum"
      ? printEnum(declaration)
      : new StructPrinter(declaration, enums, doubles).print()),
  ]);
  return [
    "// <auto-generated/> Written by matchwood-types. Run it again when the game's declarations change.",
    "using System.Collections.Generic;",
    "using Matchwood;",
    "",
    ...block(`namespace ${name}`, types.slice(1)),
    "",
  ].join("\n");
}
