import { execFileSync } from "node:child_process";
import { decodeSchema } from "../../client/ts/src/protocol/schema.ts";
import { program } from "../browser/rig.js";

/** What replica_streams.cpp prints for a seed: the schema, and a line for each packet. */
export function record(seed) {
  const text = execFileSync(program("replica-streams"), [seed], { maxBuffer: 1 << 28, encoding: "utf8" });
  const [first, ...lines] = text.trimEnd().split("\n").map(JSON.parse);
  const schemaBytes = Uint8Array.from(first.schema);
  return { schemaBytes, schema: decodeSchema(schemaBytes), lines };
}
