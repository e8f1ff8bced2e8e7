import type { Player, Value } from "./api.js";

export const count = (value: number): string => value.toLocaleString("en");

const short = (value: number): string => String(Number(value.toPrecision(3)));

export function bytes(value: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${unit === 0 ? Math.round(value) : short(value)} ${units[unit]}`;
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

export const nameOf = (player: Player): string => player.name || `Player ${player.id}`;

/** A field's value on one line. The outermost braces are left out. */
export function fieldText(value: Value, nested = false): string {
  if (value === null) return "none";
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(7)));
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => fieldText(item, true)).join(", ")}]`;
  const members = Object.entries(value).map(([name, member]) => `${name}: ${fieldText(member, true)}`);
  return nested ? `{${members.join(", ")}}` : members.join(", ");
}
