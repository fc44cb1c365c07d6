import { isUtf8 } from "node:buffer";
import { type Encoding, encodingOf, isUtf32 } from "../../tree/files/text.js";

/** Files that are given in JSON's place by mistake, by their first bytes. */
const OTHER_FILES = [
  ["Obj\x01", "this is an Avro container, not JSON; `avrolve decode` turns it into JSON"],
  ["\x1f\x8b", "the input is compressed; pipe it through `gzip -dc`"],
  ["PK\x03\x04", "the input is a zip archive or a spreadsheet, not JSON"],
  ["PAR1", "the input is Parquet, not JSON"],
] as const;

/** The length without a character that the end cuts in two. */
function wholeLength(bytes: Buffer, encoding: Encoding): number {
  const { length } = bytes;
  if (encoding !== "utf-8") return length & ~1;
  for (let back = 1; back <= Math.min(3, length); back++) {
    const byte = bytes[length - back]!;
    if (byte >= 0xc0) return Math.clz32(~(byte << 24)) > back ? length - back : length;
  }
  return length;
}

/** Decodes UTF-8 or UTF-16 as it arrives. */
export class TextChunks {
  /** Why the text stops where it does, if the input goes on. */
  problem: string | undefined;
  private encoding: Encoding | undefined;
  private held = Buffer.alloc(0);

  /** `chunk` is undefined at the end of the input. */
  decode(chunk: Uint8Array | undefined): string {
    const bytes = chunk ? Buffer.concat([this.held, chunk]) : this.held;
    if (!this.encoding) {
      this.held = bytes;
      if (chunk && bytes.length < 4) return "";
      this.encoding = encodingOf(bytes);
      const start = bytes.toString("latin1", 0, 4);
      this.problem = OTHER_FILES.find(([magic]) => start.startsWith(magic))?.[1];
      if (isUtf32(bytes)) this.problem = "the input is UTF-32, or not text at all; save it as UTF-8";
      if (this.problem) return "";
    }
    const whole = bytes.subarray(0, wholeLength(bytes, this.encoding));
    this.held = bytes.subarray(whole.length);
    if (!chunk && this.held.length > 0) this.problem = "the input ends within a character; it may be cut short";
    if (this.encoding !== "utf-8") return (this.encoding === "utf-16be" ? whole.swap16() : whole).toString("utf16le");
    if (isUtf8(whole)) return whole.toString();
    this.problem = "the text is not UTF-8 here; it may be Windows-1252 or Latin-1, so save it as UTF-8";
    const repaired = Buffer.from(whole.toString());
    const differsAt = whole.findIndex((byte, index) => byte !== repaired[index]);
    return whole.toString("utf8", 0, differsAt);
  }
}
