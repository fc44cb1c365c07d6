import { compileCodec } from "../../../src/index.js";
import { encodeContainer, readContainer } from "../../../src/data/index.js";

export const CODECS = ["null", "deflate", "snappy", "zstandard"];
export const SYNC = Buffer.from("0123456789abcdef");

export const EVENT = JSON.stringify({
  type: "record",
  name: "Event",
  fields: [
    { name: "id", type: "long" },
    { name: "text", type: "string" },
    { name: "body", type: "bytes" },
  ],
});

export const eventsOf = (count) =>
  Array.from({ length: count }, (_, id) => ({
    id: BigInt(id),
    text: `event ${id} é`,
    body: Uint8Array.from({ length: id % 7 }, (_, index) => id + index),
  }));

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export const bytesOf = async (...args) => Buffer.concat(await collect(encodeContainer(...args)));
export const recordsOf = async (...args) => collect(await readContainer(...args));

/** The records that came, and the error that ended them, if any. */
export async function outcomeOf(...args) {
  const records = [];
  try {
    for await (const record of await readContainer(...args)) records.push(record);
    return { records };
  } catch (error) {
    return { records, error };
  }
}

const longs = compileCodec('"long"');
export const long = (value) => longs.encode(BigInt(value));
export const sized = (text) => Buffer.concat([long(Buffer.from(text).length), Buffer.from(text)]);

/** Built by hand, for files that avrolve would not write. */
export function headerOf(schema, codec) {
  const entries = ["avro.schema", schema, ...(codec === undefined ? [] : ["avro.codec", codec])];
  return Buffer.concat([Buffer.from("Obj\x01"), long(entries.length / 2), ...entries.map(sized), long(0), SYNC]);
}

export const blockOf = (count, data) => Buffer.concat([long(count), sized(data), SYNC]);
export const fileOf = (schema, codec, ...blocks) => Buffer.concat([headerOf(schema, codec), ...blocks]);
