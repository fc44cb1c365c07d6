// The table that `decode --explain` prints: offset, bytes, field, meaning.
import { compileRead } from "../../codec/compile.js";
import type { OpenContainer } from "../../data/container/read.js";
import { Explainer, type Span } from "../../data/messages/explain.js";
import { type MessageBatch, type Reading, requireWhole } from "../../data/messages/read.js";
import { count, visible } from "../../report/terminal.js";
import { decodeError } from "../../wire/codec.js";
import { DecodeError } from "../../wire/errors.js";
import { toHex } from "../../wire/hex.js";
import { readRun } from "../../wire/sequence.js";
import { DATA_ADVICE } from "../advice.js";
import { linesOf } from "./output.js";

const BYTES_SHOWN = 10;
const PATH_WIDTH = 32;
const MAX_TEXT_LENGTH = 200;
/** This much of a text or its bytes is kept, which is enough for `brief` to see that it is too long. */
const MAX_KEPT_LENGTH = 4 * MAX_TEXT_LENGTH;

function brief(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
}

function rowsOf(spans: Iterable<Span>, bytes: Uint8Array, offset: number): Iterable<string> {
  return linesOf(spans, ({ start, end, path, meaning, isError }) => {
    const shown = bytes.subarray(start, Math.min(end, start + BYTES_SHOWN));
    const hex = toHex(shown).replace(/..(?!$)/g, "$& ") + (end - start > BYTES_SHOWN ? "…" : "");
    const cells = [String(offset + start).padStart(6), hex.padEnd(3 * BYTES_SHOWN), brief(path).padEnd(PATH_WIDTH)];
    return visible([...cells, isError ? `ERROR: ${meaning}` : brief(meaning)].join("  "));
  });
}

export async function* explainMessages(batches: AsyncIterable<MessageBatch>, name: string): AsyncGenerator<string> {
  const explainers = new Map<Reading | undefined, Explainer>();
  for await (const batch of batches) {
    const { reading, bytes, offset, index } = batch;
    if (!explainers.has(reading))
      explainers.set(reading, new Explainer(reading?.reader.options ?? {}, DATA_ADVICE, MAX_KEPT_LENGTH));
    yield `${index > 0 ? "\n" : ""}Message ${index + 1}${reading ? `: ${visible(reading.name)}` : ""}\n`;
    yield* rowsOf(explainers.get(reading)!.message(batch), bytes, offset);
    requireWhole(batch, name);
  }
}

export async function* explainContainer(
  { header, rawBlocks }: OpenContainer,
  { writer, reader, name: schemaName }: Reading,
  name: string,
): AsyncGenerator<string> {
  const metadata = [...header.metadata].map(
    ([key, value]) => `${key}: ${brief(Buffer.from(value).toString("utf8", 0, MAX_KEPT_LENGTH))}`,
  );
  yield* linesOf([`Container of ${schemaName}, codec ${header.codec}`, ...metadata], visible);
  const read = compileRead(reader, writer);
  const explainer = new Explainer(reader.options, DATA_ADVICE, MAX_KEPT_LENGTH);
  const { options } = reader;
  let number = 0;
  for await (const { offset, count: records, bytes, isCut } of rawBlocks()) {
    const size = `${count(records, "record")} in ${count(bytes.length, "byte")} of data`;
    yield `\nBlock at byte ${offset}: ${size}, from whose start the offsets count\n`;
    let position = 0;
    for (const last = number + records; number < last;) {
      const { end, fault } = readRun(read, options, bytes, position, 1);
      yield `\nRecord ${++number}\n`;
      yield* rowsOf(explainer.value(writer, bytes, position, fault), bytes, 0);
      if (fault && isCut) break;
      if (fault) throw decodeError(`record ${number} of ${name}`, fault, offset);
      position = end;
    }
    if (position === bytes.length || isCut) continue;
    throw new DecodeError(
      name,
      "",
      offset,
      `${count(bytes.length - position, "byte")} follow the block's records`,
      "TRAILING_BYTES",
    );
  }
}
