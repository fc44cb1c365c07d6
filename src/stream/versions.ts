// Decodes data of any version of a protocol, with generated code or with the writer's schema that came with the data.
import { type Codec, compileCodec, schemaOf } from "../codec/compile.js";
import type { VersionedSchema } from "../generated/PartitionState.js";
import { canonicalForm } from "../schema/fingerprint.js";
import type { Schema } from "../schema/model.js";
import { parseSchema } from "../schema/parse/parse.js";
import { schemaText } from "../schema/print.js";
import type { ValueOptions } from "../wire/codec.js";
import { copyOf } from "../wire/native.js";
import type { FramedProtocol, Protocol } from "../wire/protocol.js";

const shortSchemas = new WeakMap<object, string>();

/** Returns a protocol's schema as it is sent with the data: without its docs, which are most of its size. */
export function shortSchema(protocol: { readonly schema: string }): string {
  let text = shortSchemas.get(protocol);
  if (text === undefined)
    shortSchemas.set(protocol, (text = schemaText(parseSchema(protocol.schema), { docs: false })));
  return text;
}

/** The versions that a reader can decode: those in its generated code, and those whose schemas came with the data. */
abstract class KnownVersions<T, P extends Protocol<T, never>> {
  protected readonly protocol: P;
  protected readonly stated = new Map<number, { readonly schema: string; readonly codec: Codec<T, never> }>();

  constructor(protocol: P, learned: readonly VersionedSchema[] = []) {
    this.protocol = protocol;
    for (const schema of learned) this.learn(schema);
  }

  /** Takes in a writer's schema. It throws a SchemaError if the version is new and the text is not a valid schema. */
  abstract learn(schema: VersionedSchema): void;

  knows(version: number): boolean {
    return version === this.protocol.version || this.stated.has(version) || this.protocol.versions.includes(version);
  }

  /** Lists the writers' schemas that it has taken in, so that a checkpoint can store them. */
  learned(): VersionedSchema[] {
    return Array.from(this.stated, ([version, { schema }]) => ({ version, schema }));
  }

  protected add({ version, schema }: VersionedSchema): void {
    this.stated.set(version, { schema, codec: compileCodec<T, never>(this.protocol, { writer: schema }) });
  }
}

/** The versions of one of avrolve's own protocols, in which a version number always means the same schema. */
export class Versions<T> extends KnownVersions<T, FramedProtocol<T, never>> {
  learn(schema: VersionedSchema): void {
    if (!this.knows(schema.version)) this.add(schema);
  }

  /** Decodes what the protocol's `serialize` wrote, in any version that is known by now. */
  deserialize(bytes: Uint8Array): T {
    const stated = this.stated.get(bytes[1]!);
    return stated ? stated.codec.decode(bytes.subarray(2)) : this.protocol.deserialize(bytes);
  }
}

/**
 * The versions of a topic's values. A version number alone proves nothing, since the topic may hold another protocol,
 * or a version that got the same number on another branch. So the schema that a writer sends overrides the build's.
 */
export class ValueVersions<T> extends KnownVersions<T, Protocol<T, never>> {
  /** Takes in a writer's schema, and throws if its version number already means another schema. */
  learn({ version, schema }: VersionedSchema): void {
    const { protocol } = this;
    const isCurrent = version === protocol.version;
    const known = isCurrent ? shortSchema(protocol) : this.stated.get(version)?.schema;
    if (known === undefined) this.add({ version, schema });
    else if (known !== schema && canonicalForm(parseSchema(known)) !== canonicalForm(parseSchema(schema))) {
      const other = isCurrent ? `this build's ${protocol.name}` : "an earlier writer's";
      throw new Error(
        `the writer's version ${version} has another schema than ${other}. ` +
          "Is this the protocol's topic, and was each version released once?",
      );
    }
  }

  decode(logged: Uint8Array, version: number): T {
    // Decoded views must not point into the batch, which holds other records and is used to compute checkpoints.
    const { options } = this.protocol as Partial<Protocol<T, never>>;
    const bytes = options?.copyBytes === false ? copyOf(logged) : logged;
    const stated = this.stated.get(version);
    return stated ? stated.codec.decode(bytes) : this.protocol.decode(bytes, version);
  }
}

/** The versions of a topic's values for a reader without a protocol, which decodes each with its writer's schema. */
export class WriterVersions<T> {
  private readonly stated = new Map<
    number,
    { readonly text: string; readonly schema: Schema; readonly codec: Codec<T> }
  >();
  private readonly options: ValueOptions;

  constructor(learned: readonly VersionedSchema[], options: ValueOptions = {}) {
    this.options = { ...options, copyBytes: true };
    for (const schema of learned) this.learn(schema);
  }

  /** Takes in a writer's schema, and throws if its version number already means another schema. */
  learn({ version, schema: text }: VersionedSchema): void {
    const known = this.stated.get(version);
    if (known?.text === text) return;
    const schema = schemaOf(text, "writer");
    if (!known) this.stated.set(version, { text, schema, codec: compileCodec<T>(schema, this.options) });
    else if (canonicalForm(known.schema) !== canonicalForm(schema))
      throw new Error(`the writer's version ${version} has another schema than an earlier writer's.`);
  }

  knows(version: number): boolean {
    return this.stated.has(version);
  }

  learned(): VersionedSchema[] {
    return Array.from(this.stated, ([version, { text }]) => ({ version, schema: text }));
  }

  schemaOf(version: number): Schema {
    return this.stated.get(version)!.schema;
  }

  decode(bytes: Uint8Array, version: number): T {
    const stated = this.stated.get(version);
    if (!stated) throw new Error(`No writer has stated the schema of version ${version}.`);
    return stated.codec.decode(bytes);
  }
}
