// Prints a game's types as C# structs, for the package in client/csharp.
import type { Field, Schema } from "../protocol/schema.js";
import { type Declaration, type Member, Names, type Shape, modelOf, pascalCase } from "./model.js";

type Of<Is> = Extract<Declaration, { is: Is }>;
type ShapeOf<Is> = Extract<Shape, { is: Is }>;
interface Access {
  read: string[];
  write: string[];
}

/** A value in the generated code, inside `depth` collections. Its handle is to be called `name`. */
interface Place {
  value: string;
  name: string;
  path: string;
  depth: number;
}

/** What the structs of one game share. */
interface Context {
  enums: ReadonlySet<string>;
  doubles: ReadonlySet<Field>;
  typeNames: Names;
}

const ownMembers = ["Type", "Read", "Write", "Fields"];
const inherited = "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString".split(" ");
/** With more steps than this, a 32-bit float has no room between them. */
const mostStepsInFloat = 2 ** 22;

const indent = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);
const block = (head: string, body: readonly string[]): string[] => [`${head} {`, ...indent(body), "}"];
const lines = (read: string, write: string): Access => ({ read: [`${read};`], write: [`${write};`] });
const recordsAt = (depth: number): string[] => (depth === 0 ? ["from", "to"] : [`at${depth}`, `at${depth}`]);
const localsAt = (depth: number): string[] =>
  ["index", "item", "at", "key", "all"].map((word) => `${word}${depth + 1}`);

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
  private readonly handles = new Map<string, string>();
  private readonly variants = new Map<Shape, { type: string; kind: string; alternatives: Member[] }>();
  private readonly before: string[] = [];

  constructor(
    private readonly record: Of<"record">,
    private readonly context: Context,
  ) {
    this.names = new Names([record.name, ...ownMembers, ...inherited]);
  }

  print(): string[] {
    const { name, path, members, rotation } = this.record;
    const type = this.handle("Type", path);
    const fields = members.map((member) => ({ ...member, name: this.names.claim(pascalCase(member.name)) }));
    for (const field of fields) this.declareVariants(field.shape, name + field.name);
    const axes = fields.map((field) => field.name);
    const code = rotation
      ? [
          {
            read: [`from.Quaternion(${type}, out ${axes.join(", out ")});`],
            write: [`to.SetQuaternion(${type}, ${axes.join(", ")});`],
          },
        ]
      : fields.map((field) => this.access(field.shape, { ...field, value: field.name, depth: 0 }));
    const handles = [...this.handles].map(
      ([handle, of]) => `public static readonly Field ${handle} = new Field(${quote(of)});`,
    );
    const struct = block(`public partial struct ${name} : IValue`, [
      ...this.printMembers(fields),
      ...(fields.length > 0 ? [""] : []),
      ...block("public static class Fields", handles),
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
    return [...this.before, ...struct];
  }

  private printMembers(members: readonly Member[]): string[] {
    return members.flatMap(({ name, shape, note }) => [
      ...(note ? [`/// <summary>${note}.</summary>`] : []),
      `public ${this.typeOf(shape)} ${name};`,
    ]);
  }

  /** A variant is a struct with a member for each alternative, and an enum that says which counts. */
  private declareVariants(shape: Shape, wanted: string): void {
    if (shape.is === "sequence" || shape.is === "optional") this.declareVariants(shape.item, wanted);
    if (shape.is === "map") this.declareVariants(shape.value, `${wanted}Value`);
    if (shape.is !== "variant") return;
    const [type, kind] = [wanted, `${wanted}Kind`].map((name) => this.context.typeNames.claim(name));
    const names = new Names([type, "Kind", ...inherited]);
    const alternatives = shape.alternatives.map((each) => ({
      ...each,
      name: names.claim(pascalCase(each.name)),
    }));
    for (const each of alternatives) this.declareVariants(each.shape, type + each.name);
    this.variants.set(shape, { type, kind, alternatives });
    this.before.push(
      ...block(
        `public enum ${kind}`,
        alternatives.map(({ name }) => `${name},`),
      ),
      "",
      ...block(`public partial struct ${type}`, [`public ${kind} Kind;`, ...this.printMembers(alternatives)]),
      "",
    );
  }

  private variantOf(shape: Shape): { type: string; kind: string; alternatives: Member[] } {
    const found = this.variants.get(shape);
    if (!found) throw new TypeError("a variant cannot be a key");
    return found;
  }

  private handle(name: string, path: string): string {
    this.handles.set(name, path);
    return `Fields.${name}`;
  }

  private isClass(shape: Shape): boolean {
    return shape.is === "scalar" ? shape.scalar === "string" : shape.is !== "named" && shape.is !== "variant";
  }

  private typeOf(shape: Shape): string {
    if (shape.is === "named") return shape.name;
    if (shape.is === "blob") return "byte[]";
    if (shape.is === "variant") return this.variantOf(shape).type;
    if (shape.is === "set") return `HashSet<${this.typeOf(shape.key)}>`;
    if (shape.is === "map") return `Dictionary<${this.typeOf(shape.key)}, ${this.typeOf(shape.value)}>`;
    if (shape.is === "optional" && shape.item.is !== "optional")
      return this.typeOf(shape.item) + (this.isClass(shape.item) ? "" : "?");
    // One null cannot stand for two, so an optional of an optional is a list.
    if (shape.is !== "scalar") return `List<${this.typeOf(shape.item)}>`;
    const { field, scalar } = shape;
    if (scalar === "int") return integerType(field.min, field.max);
    const steps = field.kind === "angle" ? field.count : Math.max(-field.min, field.max) / field.step;
    const coarse = field.kind !== "float64" && steps < mostStepsInFloat && !this.context.doubles.has(field);
    const types = { bool: "bool", int64: "long", uint64: "ulong", entity: "uint", string: "string" };
    return { ...types, float32: "float", float64: coarse ? "float" : "double" }[scalar];
  }

  /** Of what is inside the place's collection. */
  private inner(shape: Shape, outer: Place, value: string, name: string, path: string): Access {
    const place = { value, name: this.names.claim(outer.name + name), path: outer.path + path };
    return this.access(shape, { ...place, depth: outer.depth + 1 });
  }

  private accessList(shape: ShapeOf<"sequence" | "optional">, place: Place, field: string): Access {
    const { value, depth } = place;
    const [[from, to], [index, item, at, , all]] = [recordsAt(depth), localsAt(depth)];
    const inner = this.inner(shape.item, place, item, "Item", "[]");
    const each = `for (int ${index} = 0; ${index} < ${value}?.Count; ${index}++)`;
    const loop = (record: string, body: string[]): string[] =>
      block(each, [
        `var ${item} = ${value}[${index}];`,
        `var ${at} = ${record}.Item(${field}, ${index});`,
        ...body,
      ]);
    const type = this.typeOf(shape.item);
    const fill = ["int", "uint", "long"].includes(type)
      ? block(`if (${value}.Count > 0)`, [
          `var ${all} = ${from}.Integers(${field});`,
          `${each} ${value}[${index}] = (${type})${all}[${index}];`,
        ])
      : loop(from, [...inner.read, `${value}[${index}] = ${item};`]);
    const resize =
      shape.is === "sequence" && shape.fixed
        ? `if (${value} != null) ${to}.SetCount(${field}, ${value}.Count);`
        : `${to}.SetCount(${field}, ${value}?.Count ?? 0);`;
    return {
      read: [`${value} = ${from}.Fit(${field}, ${value});`, ...fill],
      write: [resize, ...loop(to, inner.write)],
    };
  }

  private accessOptional(shape: ShapeOf<"optional">, place: Place, field: string): Access {
    const { value, depth } = place;
    const [[from, to], [, item, at]] = [recordsAt(depth), localsAt(depth)];
    const inner = this.inner(shape.item, place, item, "Item", "[]");
    const open = (record: string): string[] => [
      `var ${item} = ${value}${this.isClass(shape.item) ? "" : ".GetValueOrDefault()"};`,
      `var ${at} = ${record}.Item(${field}, 0);`,
    ];
    return {
      read: [
        `if (${from}.Count(${field}) == 0) ${value} = null;`,
        ...block("else", [...open(from), ...inner.read, `${value} = ${item};`]),
      ],
      write: [
        `${to}.SetCount(${field}, ${value} != null ? 1 : 0);`,
        ...block(`if (${value} != null)`, [...open(to), ...inner.write]),
      ],
    };
  }

  private accessKeyed(shape: ShapeOf<"set" | "map">, place: Place, field: string): Access {
    const { value, depth } = place;
    const [[from, to], [index, item, at, key, all]] = [recordsAt(depth), localsAt(depth)];
    const parts =
      shape.is === "set"
        ? [{ shape: shape.key, local: key, name: "Key", path: "[]", of: all }]
        : [
            { shape: shape.key, local: key, name: "Key", path: "[].key", of: `${all}.Key` },
            { shape: shape.value, local: item, name: "Value", path: "[].value", of: `${all}.Value` },
          ];
    const code = parts.map((part) => ({
      ...part,
      ...this.inner(part.shape, place, part.local, part.name, part.path),
    }));
    return {
      read: [
        `(${value} = ${value} ?? new ${this.typeOf(shape)}()).Clear();`,
        ...block(`for (int ${index} = 0, ${all} = ${from}.Count(${field}); ${index} < ${all}; ${index}++)`, [
          `var ${at} = ${from}.Item(${field}, ${index});`,
          ...code.flatMap((part) => [
            `var ${part.local} = default(${this.typeOf(part.shape)});`,
            ...part.read,
          ]),
          shape.is === "set" ? `${value}.Add(${key});` : `${value}[${key}] = ${item};`,
        ]),
      ],
      write: [
        `${to}.SetCount(${field}, ${value}?.Count ?? 0);`,
        ...block(`if (${value} != null)`, [
          `int ${index} = 0;`,
          ...block(`foreach (var ${all} in ${value})`, [
            `var ${at} = ${to}.Item(${field}, ${index}++);`,
            ...code.flatMap((part) => [`var ${part.local} = ${part.of};`, ...part.write]),
          ]),
        ]),
      ],
    };
  }

  private accessVariant(shape: ShapeOf<"variant">, { value, name, depth }: Place, field: string): Access {
    const [from, to] = recordsAt(depth);
    const { alternatives } = this.variantOf(shape);
    const code = alternatives.map((each, index): Access => {
      const place = {
        value: `${value}.${each.name}`,
        name: this.names.claim(name + each.name),
        path: each.path,
        depth,
      };
      const { read, write } = this.access(each.shape, place);
      // By number, since a member of the struct may have the enum's name.
      const kind = `(${this.variantOf(shape).kind})${index}`;
      return {
        read: block(`if (${from}.Has(${this.handle(place.name, place.path)}))`, [
          `${value}.Kind = ${kind};`,
          ...read,
        ]),
        write: block(`if (${value}.Kind == ${kind})`, [
          `${to}.SetText(${field}, ${quote(shape.alternatives[index].name)});`,
          ...write,
        ]),
      };
    });
    return { read: code.flatMap(({ read }) => read), write: code.flatMap(({ write }) => write) };
  }

  /** The statements that read and write the place's value. */
  private access(shape: Shape, place: Place): Access {
    const { value } = place;
    const [from, to] = recordsAt(place.depth);
    if (shape.is === "named" && !this.context.enums.has(shape.name))
      return lines(`${value}.Read(${from})`, `${value}.Write(${to})`);

    const field = this.handle(place.name, place.path);
    if (shape.is === "optional" && shape.item.is !== "optional")
      return this.accessOptional(shape, place, field);
    if (shape.is === "sequence" || shape.is === "optional") return this.accessList(shape, place, field);
    if (shape.is === "set" || shape.is === "map") return this.accessKeyed(shape, place, field);
    if (shape.is === "variant") return this.accessVariant(shape, place, field);
    if (shape.is === "blob")
      return lines(`${value} = ${from}.Bytes(${field}, ${value})`, `${to}.SetBytes(${field}, ${value})`);
    const type = this.typeOf(shape);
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
  const reserved = ["Field", "Record", "List", "IValue", ...ownMembers];
  const { name, declarations } = modelOf(schema, reserved);
  const enums = new Set(declarations.filter(({ is }) => is === "enum").map((found) => found.name));
  const typeNames = new Names([...reserved, name, ...declarations.map((declaration) => declaration.name)]);
  const context = { enums, doubles: predictedDoubles(schema), typeNames };
  const types = declarations.flatMap((declaration) => [
    "",
    ...(declaration.is === "enum" ? printEnum(declaration) : new StructPrinter(declaration, context).print()),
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
