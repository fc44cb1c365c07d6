import { compileCodec } from "../../codec/compile.js";
import { encodeDatum, scalarDatum } from "../../schema/datum.js";
import type { Datum, EnumSchema, Schema } from "../../schema/model.js";
import { toHex } from "../../wire/hex.js";
import type { Finding, Witness } from "../finding.js";
import { type Sample, SmallestValues } from "../smallest-values.js";
import type { Issue } from "./issue.js";
import type { Place } from "./place.js";

/** A larger witness would be of no use to a person. */
const MAX_WEIGHT = 50_000;

/** The witnesses of one pair of schemas share their samples. */
const samplers = new WeakMap<Schema, { reader: Schema; sampler: SmallestValues }>();
const decoders = new WeakMap<Schema, (bytes: Uint8Array) => unknown>();

function samplerFor(reader: Schema, writer: Schema): SmallestValues {
  let known = samplers.get(writer);
  if (known?.reader !== reader) samplers.set(writer, (known = { reader, sampler: new SmallestValues(MAX_WEIGHT) }));
  return known.sampler;
}

function decode(writer: Schema, bytes: Uint8Array): unknown {
  let read = decoders.get(writer);
  if (!read) decoders.set(writer, (read = compileCodec(writer).decode));
  return read(bytes);
}

/** Makes a value of the slot's parent, with `inner` in the slot and, if possible, nothing else that fails. */
function enclose(sampler: SmallestValues, { parent, writer }: Place, inner: Sample): Sample | undefined {
  const value = writer.declared.type === "union" ? sampler.compound(writer.declared, [inner]) : inner;
  if (!parent || !value) return value;
  const [reader, { type }] = [parent.reader.type, parent.writer];
  if (type.type === "record")
    return sampler.record(reader, type, (field) => (field === writer.slot ? value : undefined));
  return type.type === "array" || type.type === "map" ? sampler.compound(type, [value]) : undefined;
}

/** The two schemas that a break is between, and the writer's datum that shows it, if there is one. */
export interface WitnessDatum {
  readonly reader: Schema;
  readonly writer: Schema;
  readonly datum: Datum | undefined;
}

function findDatum({ place, violation: { symbol } }: Issue): WitnessDatum {
  const places: Place[] = [];
  for (let at: Place | undefined = place; at; at = at.parent) places.push(at);
  const root = places.at(-1)!;
  const sampler = samplerFor(root.reader.declared, root.writer.declared);
  const { type } = place.writer;

  let sample: Sample | undefined;
  if (symbol !== undefined) sample = { datum: scalarDatum(type as EnumSchema, symbol), weight: 1 };
  else sample = type.type === "record" ? sampler.record(place.reader.type, type) : sampler.any(type);
  for (const at of places) sample &&= enclose(sampler, at, sample);
  return { reader: root.reader.declared, writer: root.writer.declared, datum: sample?.datum };
}

function witnessOf(issue: Issue): Witness | undefined {
  const { writer, datum } = findDatum(issue);
  if (!datum) return undefined;
  const bytes = encodeDatum(datum);
  return { hex: toHex(bytes), value: decode(writer, bytes) };
}

const SOURCE = Symbol("witness");

interface Source {
  readonly issue: Issue;
  /** This is set once the witness has been computed, even if there is none. */
  computed?: { readonly witness: Witness | undefined };
}

/** All findings share this getter, since an object with a getter of its own is many times slower to make. */
const WITNESS = {
  configurable: true,
  get(this: { [SOURCE]: Source }): Witness | undefined {
    const source = this[SOURCE];
    source.computed ??= { witness: witnessOf(source.issue) };
    return source.computed.witness;
  },
};

export function attachWitness(finding: Finding, issue: Issue): void {
  Object.defineProperty(finding, SOURCE, { value: { issue } satisfies Source });
  Object.defineProperty(finding, "witness", WITNESS);
}

/** Returns the schemas and the datum behind the witness of a finding, which must be a break. */
export function witnessDatumOf(finding: Finding): WitnessDatum {
  return findDatum((finding as Finding & { [SOURCE]: Source })[SOURCE].issue);
}
