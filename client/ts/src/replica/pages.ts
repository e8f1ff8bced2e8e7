// What a client has received of each page, and the sections of a snapshot that build on it.
import { BitReader, check } from "../protocol/bits.js";
import { Checksum } from "../protocol/quantized.js";
import type { Schema } from "../protocol/schema.js";
import { Frame, pageSlots, slotsOf } from "./frame.js";
import { Layouts, decodeLayer } from "./layer.js";
import { type Piece, readPiece } from "./streams.js";

const keptVersions = 32;
const maxPages = 1 << 16;
const ticksBetweenTrims = 256;
const untrimmedPages = 16;

/** The slots of `part` in both layers of a page, at one tick. */
interface Version {
  part: number[];
  common: Frame;
  secret: Frame;
}

export interface Section extends Version {
  page: Page;
  /** Whether it carried a checksum. */
  verified: boolean;
  /** Ticks back to the older of its two baselines, or 0 if it named fewer. */
  olderAge: number;
}

const nothing: Version = { part: [], common: new Frame(), secret: new Frame() };

export class Page {
  readonly shownIds = new Uint32Array(pageSlots);
  readonly shownTicks = new Float64Array(pageSlots);
  private readonly versions = new Map<number, Version>();
  /** 1 for each slot whose newest section had any entity. */
  private readonly nameable = new Uint8Array(pageSlots);

  /** Whether it was empty by `tick`, has had no news since, and so holds no baseline that may be named. */
  isBlankSince(tick: number): boolean {
    return !this.nameable.includes(1) && this.shownTicks.every((shown) => shown <= tick);
  }

  /** The version at `tick`, if all of `part` arrived and it is still kept. */
  find(tick: number, part: readonly number[]): Version | undefined {
    const version = this.versions.get(tick);
    const isWhole = version?.part.length === pageSlots;
    return isWhole || part.every((slot) => version?.part.includes(slot)) ? version : undefined;
  }

  /** Keeps a section as a baseline. */
  store(tick: number, section: Section): void {
    const hasEntities = Number(section.part.some((slot) => section.common.slots[slot]));
    for (const slot of section.part) if (this.shownTicks[slot] <= tick) this.nameable[slot] = hasEntities;
    if (section.olderAge) this.forgetBefore(tick - 2 * section.olderAge, section.part);
    const version = this.versions.get(tick);
    if (version) {
      version.common.add(section.common, section.part);
      version.secret.add(section.secret, section.part);
      version.part = [...new Set([...version.part, ...section.part])];
      return;
    }
    this.versions.set(tick, section);
    if (this.versions.size > keptVersions) this.versions.delete(Math.min(...this.versions.keys()));
  }

  /**
   * Once the server has named an older baseline for some slots, it names none before it. As long again is
   * kept, for snapshots that were overtaken.
   */
  private forgetBefore(oldest: number, part: readonly number[]): void {
    for (const [tick, version] of this.versions) {
      if (tick >= oldest) continue;
      version.part = part.length === pageSlots ? [] : version.part.filter((slot) => !part.includes(slot));
      if (version.part.length === 0) this.versions.delete(tick);
    }
  }
}

export class Pages {
  /** An older snapshot may be of a page that has been forgotten. */
  oldestSafeTick = 0;

  private trimmedAt = 0;
  private readonly layouts: Layouts;
  private readonly pages = new Map<number, Page>();

  constructor(schema: Schema) {
    this.layouts = new Layouts(schema.components);
  }

  clear(): void {
    this.pages.clear();
    this.oldestSafeTick = this.trimmedAt = 0;
  }

  /** Now and then, forgets the pages that a peak left empty. */
  trimIfDue(tick: number): void {
    const lastTrim = this.trimmedAt;
    if (tick < lastTrim + ticksBetweenTrims) return;
    this.trimmedAt = tick;
    const blank = [...this.pages].filter(([, page]) => page.isBlankSince(lastTrim));
    if (blank.length <= untrimmedPages) return;
    for (const [number] of blank) this.pages.delete(number);
    this.oldestSafeTick = lastTrim + 1;
  }

  /** Decodes a snapshot's body, and stores none of it. Bad bits throw `Malformed`. */
  decode(
    body: Uint8Array,
    tick: number,
  ): { sections: Section[]; pieces: Piece[] } | "no_baseline" | "desync" {
    const sections: Section[] = [];
    const pieces: Piece[] = [];
    for (const bits = new BitReader(body); !bits.atEnd;) {
      const number = bits.golomb(2);
      const part = bits.bit() ? bits.read(7) : 1;
      if (part === 0) {
        pieces.push(readPiece(number, bits));
        continue;
      }
      const section = this.section(bits, tick, number, part);
      if (typeof section === "string") return section;
      sections.push(section);
    }
    return { sections, pieces };
  }

  private section(
    bits: BitReader,
    tick: number,
    number: number,
    partNumber: number,
  ): Section | "no_baseline" | "desync" {
    check(number < maxPages, "a section names no page");
    const hasSecret = bits.bit();
    const verified = bits.bit();
    bits.align();
    const age = bits.golomb(2);
    const gap = age && bits.golomb(2);

    const part = slotsOf(partNumber);
    const page = this.pages.get(number) ?? new Page();
    const newer = age ? page.find(tick - age, part) : nothing;
    const older = gap ? page.find(tick - age - gap, part) : nothing;
    if (!newer || !older) return "no_baseline";

    const reach = gap && Math.min(Math.floor((256 * age) / gap), 4096);
    const layer = (name: "common" | "secret"): Frame => {
      const frame = decodeLayer(bits, this.layouts, { newer: newer[name], older: older[name], reach }, part);
      bits.align();
      return frame;
    };
    const common = layer("common");
    const secret = hasSecret ? layer("secret") : new Frame();
    if (verified) {
      const checksum = new Checksum();
      for (const frame of [common, secret]) frame.mixInto(checksum, part);
      if (bits.read(32) !== checksum.result) return "desync";
    }
    this.pages.set(number, page);
    return { page, part, common, secret, verified, olderAge: gap && age + gap };
  }
}
