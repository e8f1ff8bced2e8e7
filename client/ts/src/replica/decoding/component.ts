// Reads the values of one component in one layer.
import { check } from "../../protocol/bits.js";
import { readEdit, readWhole, wholeBitsAtMost } from "../../protocol/edits.js";
import { checkValue } from "../../protocol/packing.js";
import type { Quantized } from "../../protocol/quantized.js";
import type { Field } from "../../protocol/schema.js";
import { GroupDecoder } from "./group.js";
import type { LayerModel } from "./layer_model.js";
import type { ComponentLayout } from "./page_layout.js";
import { noHint } from "./residuals.js";
import type { Row } from "./row.js";
import { chance } from "./symbols.js";

/** A larger value is streamed. */
const maxBytesInPage = 1200;
// Beyond either of these, new values never come as neighbours.
const mostNeighbours = 16;
const mostNeighbourColumns = 64;

function checkFits(field: Field, value: Quantized): void {
  check(wholeBitsAtMost(field, value) <= 8 * maxBytesInPage, "a value is too large for a page");
}

export class ComponentDecoder {
  constructor(
    private readonly model: LayerModel,
    private readonly layout: ComponentLayout,
    /** Those that have it now, and had it in the newer baseline. */
    private readonly held: readonly Row[],
  ) {}

  readHeld(): void {
    const { model, layout, held } = this;
    for (const group of layout.groups) new GroupDecoder(model, group, held).read();
    for (const row of held) if (row.isChanged) checkValue(layout.root, row.value);
    if (layout.boxes.length > 0) this.readBoxes();
  }

  readGained(count: number): Quantized[] {
    const { layout } = this;
    const { from, courses } = this.model;
    const values: Quantized[] = [];
    while (values.length < count) values.push(layout.blank());
    if (!layout.isPlain) {
      const bits = from.stream(maxBytesInPage);
      for (const value of values) checkFits(layout.root, readWhole(layout.root, bits, value));
    } else if (this.areNeighbours(count)) {
      this.readAsNeighbours(values);
    } else {
      for (const { words } of values)
        for (const { index, bits } of layout.columns) words[index] = from.bits(bits);
    }
    for (const value of values) checkValue(layout.root, value);
    for (const group of layout.groups) {
      if (group.courseWords === 0) continue;
      for (const { words } of from.subset(values, chance.quarter)) courses.read(group, words);
    }
    return values;
  }

  private areNeighbours(count: number): boolean {
    const { length } = this.layout.columns;
    const mayBe =
      this.held.length > 0 && count <= mostNeighbours && length > 0 && length <= mostNeighbourColumns;
    return mayBe && this.model.from.flag(chance.even);
  }

  /** A new entity is often much like one that is there, as a shot starts at its gun. */
  private readAsNeighbours(values: readonly Quantized[]): void {
    const { layout, held } = this;
    const { from, gained } = this.model;
    const samples = values.map((value) => {
      value.assign(layout.root, held[from.oneOf(held.length)].value);
      return { words: value.words, ahead: 0, hint: noHint };
    });
    for (const column of layout.columns) gained.read(from, samples, column, false);
  }

  private readBoxes(): void {
    const { layout } = this;
    const { from } = this.model;
    const edited = from.subset(this.held, chance.seldom);
    if (edited.length === 0) return;
    const bits = from.stream(maxBytesInPage);
    for (const row of edited) {
      const value = row.change();
      layout.boxes.forEach((field, firstBox) => {
        if (!bits.bit()) return;
        const at = value.member({ offset: 0, firstBox });
        if (!bits.bit()) return at.clear(field);
        readEdit(field, bits, at);
        checkFits(field, at);
      });
      checkFits(layout.root, value);
    }
  }
}
