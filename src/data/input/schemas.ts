// Finds the schema that wrote some data, and the one to read it as, in a protocol tree, in files or in a registry.
import { basename } from "node:path";
import { fingerprint } from "../../schema/fingerprint.js";
import { isNamed, type Schema } from "../../schema/model.js";
import { describeVersions } from "../../tree/load/layout.js";
import { protocolNamed, requireProtocols, versionNumbered } from "../../tree/lookup.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { Fault } from "../../wire/fault.js";
import { headerOfFile } from "../container/read.js";
import { type AnyFrame, describeFrame, registryIdOf } from "../messages/frame.js";
import { readSchemaJson, schemaOfFile } from "./schema-file.js";

export interface Found {
  readonly schema: Schema;
  /** Its name in messages, such as "Order v2" or a file's name. */
  readonly name: string;
  readonly protocol?: Protocol;
  readonly version?: number;
  /** Its id or guid, if it came from a registry. */
  readonly id?: number | string;
}

export interface RegistryLookup {
  /** Fetches the schema that has an id or a guid. */
  readonly find: (id: number | string) => Promise<Found>;
  /** Whether only the environment names the registry, which is no sign that the input has Confluent frames. */
  readonly isImplied: boolean;
  /** The id or guid of the schema that wrote bare values. */
  readonly bareId: number | string | undefined;
}

export interface SchemaSources {
  /** It is called at most once, and only if a schema must come from the tree. */
  readonly loadTree: () => Tree;
  readonly protocol: string | undefined;
  /** The protocol's version. The default is the current one. */
  readonly version: number | undefined;
  readonly files: readonly Found[];
  /** The schema to read data as, or a version of the writer's protocol. */
  readonly reader: Found | number | undefined;
  readonly registry: RegistryLookup | undefined;
}

/** A version that is needed is not a valid schema. The tree's findings say why. */
export class InvalidVersion extends Error {
  readonly tree: Tree;

  constructor(tree: Tree, name: string) {
    super(`${name} is not a valid schema.`);
    this.tree = tree;
  }
}

/** Each .avsc file may use the types of the others. A container stands for its header's schema. */
export async function schemasIn(files: readonly string[]): Promise<Found[]> {
  const headers = await Promise.all(files.map(headerOfFile));
  const all = files.map((file, index) => (headers[index] ? undefined : readSchemaJson(file)));
  return files.map((file, index) => {
    const json = all[index];
    const others = all.filter((other) => other !== undefined).filter((other) => other !== json);
    return { schema: json ? schemaOfFile(file, json, others) : headers[index]!.schema, name: basename(file) };
  });
}

export class SchemaLookup {
  private readonly sources: SchemaSources;
  private loaded: Tree | undefined;
  /** The schema that the user named: the protocol's version, or else the first file's. */
  readonly named: Found | undefined;

  constructor(sources: SchemaSources) {
    const { protocol, version, files } = sources;
    this.sources = sources;
    this.named =
      protocol === undefined ? files[0] : this.versionOf(protocolNamed(requireProtocols(this.tree), protocol), version);
  }

  get hasRegistry(): boolean {
    return this.sources.registry !== undefined;
  }

  /** Whether an input is taken for Confluent frames as soon as it starts with their magic byte. */
  get expectsFrames(): boolean {
    const { registry } = this.sources;
    return registry !== undefined && !(registry.isImplied && this.named);
  }

  private get tree(): Tree {
    return (this.loaded ??= this.sources.loadTree());
  }

  /** The protocols in which to look for the schema that a header names. */
  private get protocols(): readonly Protocol[] {
    return this.named ? (this.named.protocol ? [this.named.protocol] : []) : this.tree.protocols;
  }

  private versionOf(protocol: Protocol, number = protocol.current): Found {
    const { schema } = versionNumbered(protocol, number);
    const name = `${protocol.name} v${number}`;
    if (schema) return { schema, name, protocol, version: number };
    throw new InvalidVersion(this.tree, name);
  }

  requireNamed(flag = "--protocol NAME"): Found {
    if (this.named) return this.named;
    throw new UsageError(`Name the schema, with ${flag} or --schema FILE.`);
  }

  withMagicByte(byte: number | undefined): Protocol | undefined {
    return byte === undefined ? undefined : this.protocols.find(({ magicByte }) => magicByte === byte);
  }

  /** Versions may share a fingerprint. The named or the current one goes first, then the highest. */
  private withFingerprint(wanted: string): Found | undefined {
    const has = (schema: Schema | undefined): boolean => schema !== undefined && fingerprint(schema) === wanted;
    const given = [this.named, ...this.sources.files].find((found) => has(found?.schema));
    if (given) return given;
    for (const protocol of this.protocols) {
      const same = protocol.versions.filter(({ schema }) => has(schema)).map(({ version }) => version);
      if (same.length > 0) return this.versionOf(protocol, same.includes(protocol.current) ? undefined : same.at(-1));
    }
    return undefined;
  }

  private framedBy(magicByte: number, version: number): Found {
    const protocol = this.withMagicByte(magicByte);
    const { named } = this;
    if (!protocol && named && named.protocol?.magicByte === undefined) return named;
    if (!protocol) {
      const problem = named ? `not ${named.protocol!.name}'s ${named.protocol!.magicByte}` : "which no protocol has";
      throw new Fault(`the magic byte is ${magicByte}, ${problem}`, 0, "WRONG_HEADER");
    }
    const numbers = protocol.versions.map((one) => one.version);
    if (numbers.includes(version)) return this.versionOf(protocol, version);
    throw new Fault(
      `${protocol.name} has no version ${version} in this tree, which has ${describeVersions(numbers)}`,
      1,
      "UNKNOWN_SCHEMA",
    );
  }

  /** Throws a Fault where the header names no schema that is at hand. */
  async writerOf(frame: AnyFrame): Promise<Found> {
    const { registry, files, protocol } = this.sources;
    switch (frame.framing) {
      case "bare":
        return registry?.bareId === undefined ? this.requireNamed() : registry.find(registry.bareId);
      case "magic":
        return this.framedBy(frame.magicByte, frame.version);
      case "single-object": {
        const found = this.withFingerprint(frame.fingerprint);
        if (found) return found;
        const where = files.length > 0 ? "given" : this.named ? `of ${protocol}` : "in the tree";
        throw new Fault(
          `no schema ${where} has the fingerprint ${frame.fingerprint}; pass the writer's as --schema FILE`,
          2,
          "UNKNOWN_SCHEMA",
        );
      }
      case "confluent":
      case "confluent-guid":
        if (registry) return registry.find(registryIdOf(frame)!);
        if (this.named) return this.named;
        throw new UsageError(
          `This is a Confluent frame with ${describeFrame(frame)}. Name that schema, with --schema FILE or --protocol NAME, or pass --registry URL.`,
        );
    }
  }

  /** The one protocol that has the schema as a version, or else the one that is named after its type. */
  private protocolWith(schema: Schema): Protocol | undefined {
    const { protocols } = this.tree;
    const wanted = fingerprint(schema);
    const having = protocols.filter(({ versions }) =>
      versions.some((one) => one.schema && fingerprint(one.schema) === wanted),
    );
    if (having.length > 0) return having.length === 1 ? having[0] : undefined;
    return protocols.find(({ name }) => isNamed(schema) && name === schema.name);
  }

  /** The reader's schema, if the user named one: a file, or a version of the writer's protocol. */
  readerOf(writer: Found): Found | undefined {
    const { reader } = this.sources;
    if (typeof reader !== "number") return reader;
    const protocol = writer.protocol ?? this.named?.protocol ?? this.protocolWith(writer.schema);
    if (protocol) return this.versionOf(protocol, reader);
    throw new UsageError(`--reader ${reader} is a version, but of which protocol? Name it with --protocol.`);
  }
}
