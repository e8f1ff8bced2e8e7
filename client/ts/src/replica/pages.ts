// What a client has received of each page, and the sections of a snapshot that build on it.
import { check } from "../protocol/bits.js";
import type { Schema } from "../protocol/schema.js";
import { LayerDecoder } from "./decoding/layer.js";
import { PageLayout } from "./decoding/page_layout.js";
import { type SectionHeader, readSectionHeader, readSectionKind } from "./decoding/section_header.js";
import { SymbolDecoder } from "./decoding/symbols.js";
import { Frame, pageSlots } from "./frame.js";
import { type Piece, readPiece } from "./streams.js";

const keptVersions = 32;
const ticksBetweenTrims = 256;
const untrimmedPages = 16;

/** The slots of `part` in both layers of a page, at one tick. */
interface Version {
  part: readonly number[];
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
  private readonly layout: PageLayout;
  private readonly pages = new Map<number, Page>();

  constructor(schema: Schema) {
    this.layout = new PageLayout(schema.components);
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
    // That of the section before, if it was a common one.
    let header: SectionHeader | undefined;
    for (let rest = body; rest.length > 0;) {
      const from = new SymbolDecoder(rest);
      const kind = readSectionKind(from);
      if (kind === "piece") {
        const read = readPiece(from);
        pieces.push(read.piece);
        rest = read.rest;
      } else {
        if (kind === "common") sections.push(this.startSection((header = readSectionHeader(from))));
        check(header !== undefined, "a secret section follows no common one");
        const section = sections[sections.length - 1];
        const frame = this.readLayer(from, header, section.page, kind, tick);
        if (!frame) return "no_baseline";
        const agrees = !header.hasChecksum || from.bits(32) === frame.checksum(header.part);
        rest = from.finish();
        if (!agrees) return "desync";
        section[kind] = frame;
        this.pages.set(header.page, section.page);
      }
      if (kind !== "common") header = undefined;
    }
    return { sections, pieces };
  }

  private startSection({ page, part, ages, hasChecksum }: SectionHeader): Section {
    return {
      page: this.pages.get(page) ?? new Page(),
      part,
      common: nothing.common,
      secret: new Frame(),
      verified: hasChecksum,
      olderAge: ages.older && ages.newer + ages.older,
    };
  }

  /** Nothing if a baseline is missing. */
  private readLayer(
    from: SymbolDecoder,
    { part, ages }: SectionHeader,
    page: Page,
    layer: "common" | "secret",
    tick: number,
  ): Frame | undefined {
    const newer = ages.newer ? page.find(tick - ages.newer, part) : nothing;
    const older = ages.older ? page.find(tick - ages.newer - ages.older, part) : nothing;
    if (!newer || !older) return undefined;
    return new LayerDecoder(from, this.layout, { newer: newer[layer], older: older[layer], ages }, tick).read(
      part,
    );
  }
}
