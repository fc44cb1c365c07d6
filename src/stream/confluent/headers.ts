// Converts between a message's Kafka headers and the plain objects that users pass and receive.
import { headerName } from "../../registry/client/serde/headers.js";
import type { Encoded } from "../../wire/codec.js";
import { kindAndSize } from "../../wire/fault.js";
import { copyOf } from "../../wire/native.js";
import { isBytes } from "../../wire/values.js";
import type { Header } from "../log/log.js";
import { SEQUENCE_HEADER } from "./sequence.js";

type Given = string | Uint8Array | null;

/** A message's Kafka headers, by name. Text is written as UTF-8, and a list repeats the header. */
export type HeadersToWrite = Readonly<Record<string, Given | readonly Given[] | undefined>>;

/** A message's Kafka headers, by name. A header that occurs more than once has a list of values. */
export type ReadHeaders = Readonly<Record<string, Encoded | null | readonly (Encoded | null)[] | undefined>>;

const NONE: ReadHeaders = Object.freeze(Object.create(null) as ReadHeaders);
const [KEY_SCHEMA, VALUE_SCHEMA] = [headerName("key"), headerName("value")];

/** These headers describe one message's bytes. They are hidden from users, who might copy them to another message. */
function isReserved(name: string): boolean {
  return name === SEQUENCE_HEADER || name === KEY_SCHEMA || name === VALUE_SCHEMA;
}

/** Converts a user's headers for the log, and copies their bytes. */
export function headersToWrite(given: HeadersToWrite | undefined): Header[] {
  const headers: Header[] = [];
  if (given === undefined) return headers;
  if (Object(given) !== given || Symbol.iterator in given) {
    throw new TypeError(`headers is an object such as { source: "web" }, not ${kindAndSize(given)}.`);
  }
  for (const [name, values] of Object.entries(given)) {
    if (values === undefined || isReserved(name)) continue;
    for (const value of Array.isArray(values) ? (values as unknown[]) : [values]) {
      if (typeof value === "string") headers.push([name, Buffer.from(value)]);
      else if (value === null || isBytes(value)) headers.push([name, value && copyOf(value)]);
      else throw new TypeError(`The header ${JSON.stringify(name)} is text, bytes or null, not ${kindAndSize(value)}.`);
    }
  }
  return headers;
}

export function readHeaders(headers: readonly Header[]): ReadHeaders {
  let record: Record<string, Encoded | null | (Encoded | null)[] | undefined> | undefined;
  for (const [name, logged] of headers) {
    if (isReserved(name)) continue;
    record ??= Object.create(null) as NonNullable<typeof record>;
    const [value, before] = [logged && (copyOf(logged) as Encoded), record[name]];
    if (Array.isArray(before)) before.push(value);
    else record[name] = before === undefined ? value : [before, value];
  }
  return record ?? NONE;
}
