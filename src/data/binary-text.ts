// Bytes that are written as hex or base64.
import { TextChunks } from "../tree/files/text.js";
import { DecodeError } from "../wire/errors.js";
import { type ByteSource, chunksOf, thenUndefined } from "./source.js";

export type BinaryText = "hex" | "base64";

interface Alphabet {
  readonly word: RegExp;
  /** A word's digits, without what may stand around them. */
  readonly digits: RegExp;
  readonly isWhole: (length: number) => boolean;
}

const ALPHABETS: Readonly<Record<BinaryText, Alphabet>> = {
  hex: { word: /[^\s,:"\\]+/g, digits: /^(?:0?x)?([\da-f]*)/i, isWhole: (length) => length % 2 === 0 },
  base64: { word: /[^\s"=]+/g, digits: /^([\w+/-]*)/, isWhole: (length) => length % 4 !== 1 },
};
/** A word that the chunk's end may have cut is held back, but for whole groups of digits once it is this long. */
const LONG_WORD = 64;
/** How xxd, hexdump -C and Wireshark start. Their offsets would pass for data. */
const DUMP_START = /^0{4,}(: | {2})/;

/** A text's lines that are not blank, with their numbers. */
export async function* numberedLines(source: ByteSource, name: string): AsyncGenerator<[number, string]> {
  const decoder = new TextChunks();
  let [held, number] = ["", 0];
  for await (const chunk of thenUndefined(chunksOf(source))) {
    const lines = decoder.decode(chunk).split(/\r?\n|\r(?!$)/);
    lines[0] = held + lines[0]!;
    held = chunk ? lines.pop()! : "";
    for (const line of lines) {
      number++;
      if (line.trim() !== "") yield [number, line];
    }
    const { problem } = decoder;
    if (problem) throw new DecodeError(name, "", 0, `the input is ${problem.what}. ${problem.fix}`, "MALFORMED");
  }
}

/**
 * The bytes of all the words, one after another, so lines may hold a message each or be wrapped. `onBytes` is told how
 * many come from which line, before they are given.
 */
export async function* bytesOfText(
  source: ByteSource,
  kind: BinaryText,
  name: string,
  onBytes?: (line: number, size: number) => void,
  firstLine = 1,
): AsyncGenerator<Uint8Array> {
  const { word: pattern, digits: digitsPattern, isWhole } = ALPHABETS[kind];
  const decoder = new TextChunks();
  let [held, offset, line] = ["", 0, firstLine];
  for await (const chunk of thenUndefined(chunksOf(source))) {
    const text = held + decoder.decode(chunk);
    if (kind === "hex" && offset === 0 && DUMP_START.test(text)) {
      throw new DecodeError(
        name,
        "",
        0,
        "this is a dump with offsets; give the bytes alone, as `xxd -p` prints them",
        "MALFORMED",
      );
    }
    let counted = 0;
    const countLinesTo = (index: number): void => {
      for (; counted < index; counted++) if (text[counted] === "\n") line++;
    };
    const pieces: Buffer[] = [];
    let problem = decoder.problem && `the input is not ${kind}: it is ${decoder.problem.what}. ${decoder.problem.fix}`;
    held = "";
    for (const { 0: word, index } of text.matchAll(pattern)) {
      countLinesTo(index);
      const match = digitsPattern.exec(word)!;
      let digits = match[1]!;
      const odd = word.codePointAt(match[0].length);
      if (odd === undefined && chunk && index + word.length === text.length) {
        const heldDigits = digits.length < LONG_WORD ? digits.length : 4 + (digits.length % 4);
        held = digits.length < LONG_WORD ? word : digits.slice(-heldDigits);
        digits = digits.slice(0, digits.length - heldDigits);
      } else if (odd !== undefined || !isWhole(digits.length)) {
        const cause = odd === undefined ? "a digit is missing" : `it holds "${String.fromCodePoint(odd)}"`;
        problem = `line ${line} is not ${kind}: ${cause}`;
        break;
      }
      const piece = Buffer.from(digits, kind);
      if (piece.length > 0) onBytes?.(line, piece.length);
      pieces.push(piece);
    }
    const bytes = Buffer.concat(pieces);
    if (bytes.length > 0) yield bytes;
    offset += bytes.length;
    countLinesTo(text.length);
    if (problem !== undefined) throw new DecodeError(name, "", offset, problem, "MALFORMED");
  }
}
