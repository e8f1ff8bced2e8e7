// Holds the stand-ins and their callers to Agones' own API descriptions, which are in MATCHWOOD_SHARED.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const shared = process.env.MATCHWOOD_SHARED;
const apis = (shared ? ["sdk", "beta", "allocation"] : []).map((name) =>
  JSON.parse(readFileSync(`${shared}/agones/${name}.swagger.json`, "utf8")),
);

function check(api, schema, value, path) {
  if (schema.$ref) return check(api, api.definitions[schema.$ref.split("/").pop()], value, path);
  if (value === null) return;
  const type = Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
  assert.equal(type, schema.type, `${path} has the wrong type`);
  if (schema.enum) assert.ok(schema.enum.includes(value), `${path} cannot be ${value}`);
  if (schema.format === "int64") assert.match(value, /^-?\d+$/, path);
  if (typeof value !== "object") return;
  for (const [key, part] of Object.entries(value)) {
    const inner = schema.items ?? schema.properties?.[key] ?? schema.additionalProperties;
    assert.ok(inner, `${path}.${key} is not described`);
    check(api, inner, part, `${path}.${key}`);
  }
}

/** Throws unless the call, its body and its 200 answer are as described. Without the files it checks nothing. */
export function checkCall(method, path, body, answer) {
  for (const api of apis) {
    for (const [pattern, operations] of Object.entries(api.paths)) {
      const operation = operations[method.toLowerCase()];
      if (!operation || !new RegExp(`^${pattern.replace(/\{.*\}/, "[^/:]+")}$`).test(path)) continue;
      const wanted = operation.parameters?.find((parameter) => parameter.in === "body");
      if (wanted) check(api, wanted.schema, body, `the body of ${path}`);
      if (answer) check(api, operation.responses[200].schema, answer, `the answer to ${path}`);
      return;
    }
  }
  assert.ok(!shared, `Agones has no ${method} ${path}`);
}
