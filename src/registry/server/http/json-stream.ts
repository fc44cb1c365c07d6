// Sends a list that is read in batches as one JSON array.
import { Readable } from "node:stream";

/** A response of up to this many characters is sent whole, so that a failure can still get an error response. */
const MAX_WHOLE = 256 * 1024;

type Batches = AsyncIterable<readonly unknown[]>;

export function isBatched(answer: unknown): answer is Batches {
  return typeof answer === "object" && answer !== null && Symbol.asyncIterator in answer;
}

async function* textsOf(batches: Batches): AsyncGenerator<string, void> {
  let separator = "[";
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    yield separator + JSON.stringify(batch).slice(1, -1);
    separator = ",";
    // SQLite answers synchronously, so other requests need this turn of the event loop.
    await new Promise(setImmediate);
  }
  yield separator === "[" ? "[]" : "]";
}

/**
 * Joins the batches. A failure after the start ends the connection before the closing bracket, so that no client takes
 * a part for the whole.
 */
export async function joinBatches(batches: Batches, onCutShort: (error: unknown) => void): Promise<string | Readable> {
  const texts = textsOf(batches);
  let start = "";
  while (start.length < MAX_WHOLE) {
    const { done, value } = await texts.next();
    if (done) return start;
    start += value;
  }
  const stream = Readable.from(texts, { objectMode: false }).on("error", onCutShort);
  stream.unshift(start);
  return stream;
}
