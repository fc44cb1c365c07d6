// Finds the Kafka header that names a message's schema, in the forms that the various Kafka clients give headers.
import { DecodeError } from "../../../wire/errors.js";
import { kindAndSize } from "../../../wire/fault.js";
import { isBytes } from "../../../wire/values.js";
import type { SubjectOptions } from "../subject.js";

type HeaderValue = Uint8Array | string | null | undefined;

/** Headers as kafkajs and @confluentinc/kafka-javascript represent them. A repeated header is a list. */
export type HeaderRecord = Readonly<Record<string, HeaderValue | readonly HeaderValue[]>>;

/** A message's headers: a record, a list of records as from node-rdkafka, or pairs as from a `Log` or a Map. */
export type MessageHeaders =
  HeaderRecord | readonly HeaderRecord[] | Iterable<readonly [name: string | Uint8Array, value: HeaderValue]>;

/** Says whether the options are for keys or values. Without the option `key`, the subject's suffix decides. */
export function partOf({ key, subject }: SubjectOptions): "key" | "value" {
  return (key ?? subject?.endsWith("-key")) ? "key" : "value";
}

export function headerName(part: "key" | "value"): string {
  return part === "key" ? "__key_schema_id" : "__value_schema_id";
}

function lastValue(headers: object, name: string): unknown {
  if (!(Symbol.iterator in headers)) {
    const value: unknown = (headers as HeaderRecord)[name];
    return Array.isArray(value) ? value.at(-1) : value;
  }
  let last: unknown;
  for (const entry of headers as Iterable<unknown>) {
    if (Array.isArray(entry)) last = String(entry[0]) === name ? entry[1] : last;
    else if (name in Object(entry)) last = lastValue(entry as object, name);
  }
  return last;
}

/** Gives a header's value. As in Java, the last of a repeated header counts, and an empty one counts as absent. */
export function headerIn(headers: object, name: string): Uint8Array | undefined {
  const value = lastValue(headers, name) ?? "";
  if (isBytes(value)) return value.length > 0 ? value : undefined;
  if (value === "") return undefined;
  // Bytes that are not UTF-8 do not survive as text, and what is left of them could be another id.
  if (typeof value === "string" && !value.includes("\ufffd")) return new TextEncoder().encode(value);
  throw new DecodeError(
    `the header ${name}`,
    "",
    0,
    `expected its bytes as they came, got ${kindAndSize(value)}`,
    "WRONG_HEADER",
  );
}
