// The claims that a proof makes about one datum. Each function returns what went wrong, or undefined if its claim
// holds.
import { encodeDatum, MAX_DATUM_SIZE } from "../schema/datum.js";
import type { Datum, Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { toHex } from "../wire/hex.js";
import { areOtherBranches, describeDifference, differenceOf, show } from "./difference.js";
import { asWritten, NoValueError, valueOfDatum } from "./expected-value.js";
import { type Refusal, resolveDatum } from "./oracle.js";

export type Problem = string | undefined;

/** A datum and its encoding. */
export interface Sample {
  readonly datum: Datum;
  readonly bytes: Uint8Array;
}

export type Expected = { readonly kind: "value"; readonly value: unknown } | Refusal;

export function sampleOf(datum: Datum): Sample {
  return { datum, bytes: encodeDatum(datum) };
}

/** Returns what a reader should make of a datum, by the resolution rules and the value options. */
export function expectedOf(reader: Schema, datum: Datum, options: ValueOptions): Expected {
  const resolved = resolveDatum(reader, datum.schema, datum);
  if (resolved.kind === "refusal") return resolved;
  try {
    if (resolved.size > datum.size + MAX_DATUM_SIZE) throw new NoValueError("the defaults hold too many values");
    return { kind: "value", value: valueOfDatum(reader, resolved, options) };
  } catch (error) {
    if (!(error instanceof NoValueError)) throw error;
    return { kind: "refusal", reason: error.message, writer: datum.schema, isBreak: false };
  }
}

/** Tests an error by its name, since generated code may run on another copy of the runtime. */
function isNamed(error: unknown, name: string): boolean {
  return (error as Error | undefined)?.name === name;
}

/** Claims that a read gives the expected value, or throws a DecodeError if a refusal is expected. */
export function readsAs(expected: Expected, read: () => unknown): Problem {
  const { stackTraceLimit } = Error;
  let actual: unknown;
  try {
    // Many reads are meant to fail, and a stack trace costs more than the read.
    Error.stackTraceLimit = 0;
    actual = read();
  } catch (error) {
    return expected.kind === "refusal" && isNamed(error, "DecodeError") ? undefined : String(error);
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
  if (expected.kind === "refusal") return `expected a DecodeError, as ${expected.reason}, got ${show(actual)}`;
  const difference = differenceOf(expected.value, actual);
  return difference && describeDifference(difference);
}

export interface RoundTrip {
  readonly encode: (value: unknown) => Uint8Array;
  readonly decode: (bytes: Uint8Array) => unknown;
}

/** Claims that the datum's value encodes to the datum's bytes, and that they decode to that value. */
export function roundTrips(sample: Sample, { encode, decode }: RoundTrip, options: ValueOptions): Problem {
  const { datum, bytes } = options.connectTypes ? sampleOf(asWritten(sample.datum, options)) : sample;
  const value = valueOfDatum(datum.schema, datum, options);
  try {
    const written = encode(value);
    // An object puts its integer-like keys first, and so changes the order of the bytes.
    const isSame = options.maps === "object" ? written.length === bytes.length : Buffer.compare(written, bytes) === 0;
    return isSame ? readsAs({ kind: "value", value }, () => decode(written)) : `it is encoded as ${toHex(written)}`;
  } catch (error) {
    return String(error);
  }
}

/**
 * Claims that writing another version either throws an EncodeError, or writes what reads back as the same value. If
 * there is a break between the versions, reading back may fail.
 */
export function losesNothing(value: unknown, { encode, decode }: RoundTrip, isBroken: boolean): Problem {
  try {
    const difference = differenceOf(value, decode(encode(value)));
    if (!difference) return undefined;
    const { expected, actual } = difference;
    // An int or a long takes -0 as 0, and a value whose branch the version lacks may go into another that holds it.
    return expected === actual || areOtherBranches(expected, actual) ? undefined : describeDifference(difference);
  } catch (error) {
    return isNamed(error, "EncodeError") || (isBroken && isNamed(error, "DecodeError")) ? undefined : String(error);
  }
}
