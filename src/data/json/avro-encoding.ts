// The JSON encoding of Avro's specification, in which bytes are characters and a logical type is its underlying type.
import { linkConversion } from "../../codec/calls.js";
import { conversionOf } from "../../codec/options.js";
import { describeLogicalType } from "../../schema/describe.js";
import { logicalTypeOf } from "../../schema/model.js";
import { type Form, type FromToken, type Leaf, type ScalarForm } from "../../values/form.js";
import { unlessFault } from "../../wire/fault.js";
import { plainLeafForm } from "../../values/logical.js";
import { bytesForm, type BytesText, underlyingForm } from "../../values/scalars.js";
import type { ValueOptions } from "../../wire/codec.js";

const CHARACTERS: BytesText = {
  name: "as characters from \\u0000 to \\u00ff",
  print: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1"),
  parse: (text) => (/[\u0100-\uffff]/.test(text) ? undefined : new Uint8Array(Buffer.from(text, "latin1"))),
};

function rawForm(schema: Leaf, options: ValueOptions): Form {
  if (schema.type !== "bytes" && schema.type !== "fixed") return underlyingForm(schema, options);
  return bytesForm(schema.type === "fixed" ? schema.size : undefined, options, CHARACTERS);
}

export function specifiedLeafForm(schema: Leaf, options: ValueOptions): Form {
  const conversion = conversionOf(schema, options);
  if (!conversion) return rawForm(schema, options);
  if (!conversion.fromUnderlying) return plainLeafForm(schema, options);
  const raw = rawForm(schema, {}) as ScalarForm;
  const [from, to] = [linkConversion(conversion.fromUnderlying), linkConversion(conversion.toUnderlying)];
  const converting = (read: FromToken | undefined): FromToken | undefined =>
    read &&
    ((text) => {
      const underlying = read(text);
      return underlying === undefined ? undefined : unlessFault(() => from(underlying));
    });
  const logical = logicalTypeOf(schema);
  const rawOf = (value: unknown): unknown =>
    schema.type === "long" ? BigInt(to(value) as number | bigint) : to(value);
  return {
    ...raw,
    expected: raw.expected + (logical ? `, for a ${describeLogicalType(logical)}` : ""),
    toPlain: (value) => raw.toPlain(rawOf(value)),
    print: (value) => raw.print(rawOf(value)),
    fromString: converting(raw.fromString),
    fromNumber: converting(raw.fromNumber),
    fromQuotedLong: converting(raw.fromQuotedLong),
    unfit: conversion.unfit?.problem,
  };
}
