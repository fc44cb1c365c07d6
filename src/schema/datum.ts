import { copyOf } from "../wire/native.js";
import { writeBytes, writeDouble, writeFixed, writeFloat } from "../wire/scalars.js";
import { Writer } from "../wire/writer.js";
import { type CompoundDatum, type Datum, type Scalar, type ScalarDatum, symbolIndexesOf } from "./model.js";

/** A datum larger than this is never written out. */
export const MAX_DATUM_SIZE = 1_000_000;

export function scalarDatum(schema: ScalarDatum["schema"], value: Scalar): Datum {
  return { kind: "scalar", schema, value, size: 1, height: 1 };
}

export function compoundDatum(schema: CompoundDatum["schema"], children: Datum[], keys: string[] = []): Datum {
  const size = children.reduce((sum, child) => sum + child.size, 1);
  const height = children.reduce((most, child) => Math.max(most, child.height), 0) + 1;
  return { kind: "compound", schema, children, keys, size, height };
}

let writer: Writer | undefined;

export function encodeDatum(datum: Datum): Uint8Array {
  writer ??= new Writer();
  return copyOf(writer.view(write(writer, 0, datum)));
}

function write(w: Writer, from: number, datum: Datum): number {
  let p = w.room(from, 0);
  if (datum.kind === "scalar") return writeScalar(w, p, datum);
  const { schema, children, keys } = datum;
  if (schema.type === "union") p = w.varint(p, schema.branches.indexOf(children[0]!.schema));
  const isCollection = schema.type === "array" || schema.type === "map";
  if (isCollection && children.length > 0) p = w.varint(p, children.length);
  for (const [index, child] of children.entries()) {
    if (schema.type === "map") p = w.string(p, keys[index]);
    p = write(w, p, child);
  }
  return isCollection ? w.varint(w.room(p, 0), 0) : p;
}

function writeScalar(w: Writer, p: number, { schema, value }: ScalarDatum): number {
  switch (schema.type) {
    case "null":
      return p;
    case "boolean":
      w.out[p] = value ? 1 : 0;
      return p + 1;
    case "enum":
      return w.varint(p, symbolIndexesOf(schema).get(value as string)!);
    case "float":
      return writeFloat(w, p, value);
    case "double":
      return writeDouble(w, p, value);
    case "bytes":
      return writeBytes(w, p, value);
    case "fixed":
      return writeFixed(w, p, value, schema.size);
    default:
      return w[schema.type](p, value);
  }
}
