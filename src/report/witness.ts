import type { Finding } from "../compat/finding.js";
import { toHex } from "../wire/hex.js";
import type { FormatContext } from "./context.js";

/** A writer's datum that shows a break. */
export interface JsonWitness {
  /** A long is a string of digits, bytes are hex, a timestamp is ISO 8601, and NaN, the infinities and -0 are strings. */
  value: unknown;
  /** The value in the writer's binary encoding. */
  hex: string;
}

function plainObject(entries: Iterable<[string, unknown]>): unknown {
  return Object.fromEntries(Array.from(entries, ([key, value]) => [key, plain(value)]));
}

/** Converts a decoded value for JSON. A value that JSON cannot hold, such as a bigint or NaN, becomes a string. */
export function plain(value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  if (typeof value === "number") return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(plain);
  if (value instanceof Uint8Array) return toHex(value);
  if (value instanceof Date) return value.toISOString();
  return plainObject(value instanceof Map ? (value as Map<string, unknown>) : Object.entries(value));
}

/** Computes a witness only where it was asked for. */
export function witnessOf(finding: Finding, { witnesses }: FormatContext): JsonWitness | undefined {
  const witness = witnesses ? finding.witness : undefined;
  return witness && { value: plain(witness.value), hex: witness.hex };
}
