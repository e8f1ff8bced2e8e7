import type { Person, Value } from "./answers.js";

export const count = (value: number): string => value.toLocaleString("en");

export const counted = (number: number, one: string, many = `${one}s`): string =>
  `${count(number)} ${number === 1 ? one : many}`;

export const short = (value: number): string => String(Number(value.toPrecision(3)));

export function bytes(value: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${unit === 0 ? Number(value.toFixed(value < 10 ? 1 : 0)) : short(value)} ${units[unit]}`;
}

export const rate = (value: number): string => `${bytes(value)}/s`;

export const milliseconds = (value: number): string =>
  value > 0 && value < 0.9995 ? `${short(value * 1000)} µs` : `${short(value)} ms`;

export const percent = (share: number): string => `${Number((share * 100).toFixed(1))}%`;

export function duration(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)} d ${hours % 24} h`;
  if (hours >= 1) return `${hours} h ${minutes % 60} min`;
  return minutes >= 1 ? `${minutes} min` : `${Math.floor(seconds)} s`;
}

export const clock = (unixSeconds: number): string =>
  new Date(unixSeconds * 1000).toLocaleTimeString("en-GB");

/** Names can be alike, so the id comes with each. It stands first, where no name can pass for it. */
export const labelOf = ({ id, name }: Pick<Person, "id" | "name">): string => `#${id} ${name}`.trimEnd();

export const abridged = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;

export const optionsText = (options: Record<string, string>): string[] =>
  Object.entries(options).map(([name, value]) => `${name}=${value}`);

/** Five or more equal items in a row are given once, with their number. */
function withRuns(items: string[]): string[] {
  const runs: string[][] = [];
  for (const item of items) {
    if (runs.at(-1)?.[0] === item) runs.at(-1)?.push(item);
    else runs.push([item]);
  }
  return runs.flatMap((run) => (run.length < 5 ? run : `${run[0]} × ${count(run.length)}`));
}

/** A field's value on one line. The outermost braces are left out. */
export function fieldText(value: Value, nested = false): string {
  if (value === null) return "none";
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(7)));
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${withRuns(value.map((item) => fieldText(item, true))).join(", ")}]`;
  const members = Object.entries(value).map(([name, member]) => `${name}: ${fieldText(member, true)}`);
  return nested ? `{${members.join(", ")}}` : members.join(", ");
}
