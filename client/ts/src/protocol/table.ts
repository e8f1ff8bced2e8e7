// Reads FlatBuffers tables from a peer. The FlatBuffers runtime for JavaScript has no verifier, so every read
// here checks its own bounds. Fields are named by their position in the schemas of protocol/schemas.
import { check, decodeText } from "./bits.js";

export class Table {
  private constructor(
    private readonly view: DataView,
    private readonly start: number,
  ) {}

  static root(bytes: Uint8Array): Table {
    const buffer = new Table(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0);
    return new Table(buffer.view, buffer.follow(0));
  }

  u8(field: number): number {
    return this.struct(field, 1)?.getUint8(0) ?? 0;
  }
  bool(field: number): boolean {
    return this.u8(field) !== 0;
  }
  u16(field: number): number {
    return this.struct(field, 2)?.getUint16(0, true) ?? 0;
  }
  u32(field: number): number {
    return this.struct(field, 4)?.getUint32(0, true) ?? 0;
  }
  /** Exact below 2^53. */
  u64(field: number): number {
    return Number(this.struct(field, 8)?.getBigUint64(0, true) ?? 0);
  }
  f32(field: number, fallback: number): number {
    return this.struct(field, 4)?.getFloat32(0, true) ?? fallback;
  }
  f64(field: number): number {
    return this.struct(field, 8)?.getFloat64(0, true) ?? 0;
  }
  /** An `int` whose default of -1 stands for none. */
  index(field: number): number | undefined {
    const value = this.struct(field, 4)?.getInt32(0, true) ?? -1;
    return value < 0 ? undefined : value;
  }

  private struct(field: number, size: number): DataView | undefined {
    const at = this.locate(field);
    if (at === undefined) return undefined;
    return new DataView(this.view.buffer, this.view.byteOffset + this.within(at, size), size);
  }

  /** A required table. */
  table(field: number): Table {
    const at = this.locate(field);
    check(at !== undefined, "a required table is missing");
    return new Table(this.view, this.follow(at));
  }

  bytes(field: number): Uint8Array {
    const at = this.locate(field);
    return at === undefined ? new Uint8Array() : this.bytesAt(at);
  }
  text(field: number): string {
    return decodeText(this.bytes(field));
  }

  /** Each string is decoded by `read`, which can so bound what shared strings expand to. */
  texts(field: number, read: (bytes: Uint8Array) => string): string[] {
    return this.items(field, (at) => read(this.bytesAt(at)));
  }
  tables<T>(field: number, read: (table: Table) => T): T[] {
    return this.items(field, (at) => read(new Table(this.view, this.follow(at))));
  }

  private within(at: number, size: number): number {
    check(at >= 0 && at + size <= this.view.byteLength, "an offset leads outside its buffer");
    return at;
  }

  private follow(at: number): number {
    return at + this.view.getUint32(this.within(at, 4), true);
  }

  private locate(field: number): number | undefined {
    const vtable = this.start - this.view.getInt32(this.within(this.start, 4), true);
    const entry = 4 + 2 * field;
    if (entry >= this.view.getUint16(this.within(vtable, 2), true)) return undefined;
    const offset = this.view.getUint16(this.within(vtable + entry, 2), true);
    return offset === 0 ? undefined : this.start + offset;
  }

  private vectorAt(at: number, itemSize: number): [first: number, length: number] {
    const vector = this.follow(at);
    const length = this.view.getUint32(this.within(vector, 4), true);
    return [this.within(vector + 4, length * itemSize), length];
  }

  private bytesAt(at: number): Uint8Array {
    const [first, length] = this.vectorAt(at, 1);
    return new Uint8Array(this.view.buffer, this.view.byteOffset + first, length);
  }

  private items<T>(field: number, read: (at: number) => T): T[] {
    const at = this.locate(field);
    if (at === undefined) return [];
    const [first, length] = this.vectorAt(at, 4);
    return Array.from({ length }, (_, item) => read(first + 4 * item));
  }
}
