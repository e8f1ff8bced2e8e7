// What a section says before its layer.
import { check } from "../../protocol/bits.js";
import { pageSlots, slotsOf } from "../frame.js";
import type { Ages } from "./layer_model.js";
import { type SymbolDecoder, chance } from "./symbols.js";

const maxPages = 1 << 16;
const maxAge = 2 ** 31 - 1;

/** A secret section has no header. It takes that of the common one before it. */
export interface SectionHeader {
  page: number;
  part: readonly number[];
  ages: Ages;
  hasChecksum: boolean;
}

export function readSectionKind(from: SymbolDecoder): "common" | "secret" | "piece" {
  if (from.flag(chance.usual)) return "common";
  return from.flag(chance.even) ? "secret" : "piece";
}

/** Most are a whole number of snapshots old, and two snapshots apart. */
function readAges(from: SymbolDecoder): Ages {
  if (!from.flag(chance.usual)) {
    const newer = from.number(2);
    return { newer, older: newer && from.number(2) };
  }
  const interval = from.flag(chance.usual) ? from.oneOf(2) + 1 : from.number() + 3;
  const newer = interval * (from.number(2) + 1);
  check(newer <= maxAge, "a baseline is too old");
  return { newer, older: 2 * interval };
}

export function readSectionHeader(from: SymbolDecoder): SectionHeader {
  const page = from.number();
  check(page < maxPages, "a section names no page");
  const part = slotsOf(from.flag(chance.rare) ? 2 + from.oneOf(2 * pageSlots - 2) : 1);
  const ages = readAges(from);
  return { page, part, ages, hasChecksum: from.flag(ages.newer === 0 ? chance.usual : chance.rare) };
}
