// Resolves the schema that a serializer or a deserializer is created with, and picks out the options for its values.
import { type CodecTarget, type SchemaSource, targetOf } from "../../../codec/compile.js";
import { checkedOptions } from "../../../codec/options.js";
import type { Schema } from "../../../schema/model.js";
import { parseSchema } from "../../../schema/parse/parse.js";
import type { ValueOptions } from "../../../wire/codec.js";
import type { Protocol } from "../../../wire/protocol.js";
import type { SchemaInput } from "../answers.js";
import { once } from "../cache.js";
import type { RegistryClient } from "../client.js";
import { contextFor } from "../find.js";
import { textsReferencedBy } from "../references.js";
import { subjectOf, type SubjectOptions } from "../subject.js";

/** A schema without generated code: its text, the result of `parseSchema`, or its text with references to subjects. */
export type UntypedSchema = string | Schema | (SchemaInput & { readonly versions?: never });

export interface OwnSchema {
  /** This is undefined if the schema has references, which must first be fetched from the registry. */
  readonly target: CodecTarget | undefined;
  readonly resolved: () => Promise<CodecTarget>;
}

export function ownSchema(
  client: RegistryClient,
  source: SchemaSource,
  options: SubjectOptions,
  values: ValueOptions,
): OwnSchema {
  const { schema, references } = Object(source) as Partial<SchemaInput>;
  if (typeof schema !== "string" || !references?.length) {
    const target = targetOf(source, values, [], "second argument");
    return { target, resolved: () => Promise.resolve(target) };
  }
  const subject = subjectOf(undefined, options);
  const resolved = once(async () => {
    const context = (await contextFor(client, subject)) ?? client.context;
    return targetOf(parseSchema(schema, { references: await textsReferencedBy(client, references, context) }), values);
  });
  return { target: undefined, resolved };
}

export function protocolIn(source: SchemaSource | undefined): Protocol<unknown> | undefined {
  return "versions" in Object(source) ? (source as Protocol<unknown>) : undefined;
}

/** Picks out and checks the value options, which are all options but `names`. */
export function valueOptionsIn(options: object, names: readonly string[]): ValueOptions {
  return checkedOptions(
    Object.fromEntries(Object.entries(options).filter(([name]) => !names.includes(name))),
    ...names,
  );
}
