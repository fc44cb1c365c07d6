// Finds the schemas that the data commands' flags, or a message's header, name.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { headerOfFile } from "../../data/container/read.js";
import { optionsForJson } from "../../data/json/codec.js";
import { type AnyFrame, describeFrame, isGuid, MAX_SCHEMA_ID, registryIdOf } from "../../data/messages/frame.js";
import { fingerprint } from "../../schema/fingerprint.js";
import { member, plainValue } from "../../schema/json.js";
import { isNamed, type Schema } from "../../schema/model.js";
import { errorsAmong } from "../../tree/check/check.js";
import { describeVersions } from "../../tree/load/layout.js";
import { loadTree, locateTree } from "../../tree/load/load.js";
import { protocolNamed, requireProtocols, versionNumbered } from "../../tree/lookup.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import type { ValueOptions } from "../../wire/codec.js";
import { Fault } from "../../wire/fault.js";
import { decodedBytesFrom, versionFrom, versionIn, wholeNumberFrom } from "../numbers.js";
import type { TreeArguments } from "../options.js";
import { projectFrom } from "../project.js";
import { Refusal } from "../refusal.js";
import { readSchemaJson, schemaOfFile } from "./schema-file.js";

interface SchemaArguments extends Pick<TreeArguments, "config" | "protocols"> {
  readonly protocol?: string | undefined;
  readonly version?: string | undefined;
  readonly schema?: readonly string[] | undefined;
  readonly reader?: string | undefined;
  readonly registry?: string | undefined;
  /** Whether `registry` is only the environment's, and so is no sign that the input has Confluent frames. */
  readonly isRegistryImplied?: boolean;
  /** With `registry`, names the writer of bare values. */
  readonly schemaId?: string | undefined;
  readonly maxDecodedBytes?: string | undefined;
  readonly json: "plain" | "avro";
  readonly logicalTypes?: "convert" | "raw";
  readonly connectTypes?: boolean | undefined;
}

export interface Found {
  readonly schema: Schema;
  /** "Order v2", or a file's name. */
  readonly name: string;
  readonly protocol?: Protocol;
  readonly version?: number;
  /** Where a registry gave the schema. */
  readonly id?: number | string;
}

/** By a registry's id or guid. */
export type FindById = (id: number | string) => Promise<Found>;

/** Each .avsc file may use the types of the others. A container stands for its header's schema. */
async function schemasIn(files: readonly string[]): Promise<Found[]> {
  if (files.includes("-")) throw new UsageError("--schema names a file, since standard input is for the data.");
  const headers = await Promise.all(files.map(headerOfFile));
  const all = files.map((file, index) => (headers[index] ? undefined : readSchemaJson(file)));
  return files.map((file, index) => {
    const json = all[index];
    const others = all.filter((other) => other !== undefined).filter((other) => other !== json);
    return { schema: json ? schemaOfFile(file, json, others) : headers[index]!.schema, name: basename(file) };
  });
}

async function readerFrom(reader: string): Promise<Found | number> {
  const version = versionIn(reader);
  if (version !== undefined) return version;
  if (existsSync(reader)) return (await schemasIn([reader]))[0]!;
  throw new UsageError(`--reader is a version, such as 3, or a schema's file, and there is no file ${reader}.`);
}

/** `random` takes a protocol where `decode` and `encode` take a file. */
export function refuseProtocolAsFile(file: string | undefined, argv: SchemaArguments): void {
  if (file === undefined || !/^\w+$/.test(file) || existsSync(file)) return;
  if (!existsSync(join(locateTree(projectFrom(argv)).protocolsFolder, file))) return;
  throw new UsageError(`${file} is a protocol's name, not a file's. Pass it as --protocol ${file}`);
}

/** The tree is loaded only once something needs it. */
export class Schemas {
  private readonly argv: SchemaArguments;
  private readonly files: readonly Found[];
  private readonly reader: Found | number | undefined;
  private loaded: Tree | undefined;
  /** What --protocol or the first --schema names. */
  readonly named: Found | undefined;
  /** Asks the registry that --registry names. */
  readonly withId: FindById | undefined;

  static async from(argv: SchemaArguments): Promise<Schemas> {
    const { protocol, version, schema = [], reader, registry } = argv;
    if (version !== undefined && protocol === undefined) throw new UsageError("--version needs a protocol.");
    if (protocol !== undefined && /\.av(sc|ro)$/i.test(protocol)) {
      throw new UsageError(`${protocol} is a file's name, not a protocol's. Pass it as --schema ${protocol}`);
    }
    for (const file of schema) refuseProtocolAsFile(file, argv);
    const withId =
      registry === undefined
        ? undefined
        : (await import("./registry.js")).schemasOfRegistry(registry, argv.schemaId !== undefined);
    const files = await schemasIn(schema);
    return new Schemas(argv, files, reader === undefined ? undefined : await readerFrom(reader), withId);
  }

  private constructor(
    argv: SchemaArguments,
    files: readonly Found[],
    reader: Found | number | undefined,
    withId: FindById | undefined,
  ) {
    const { protocol, version } = argv;
    this.argv = argv;
    this.files = files;
    this.reader = reader;
    this.withId = withId;
    const number = version === undefined ? undefined : versionFrom(version);
    this.named =
      protocol === undefined
        ? this.files[0]
        : this.versionOf(protocolNamed(requireProtocols(this.tree), protocol), number);
  }

  /** Whether a first byte that Confluent's frames have settles it. */
  get expectsFrames(): boolean {
    return this.withId !== undefined && !(this.argv.isRegistryImplied && this.named);
  }

  private get tree(): Tree {
    return (this.loaded ??= loadTree(projectFrom(this.argv)));
  }

  /** Those in which to look for what a header names. */
  private get protocols(): readonly Protocol[] {
    return this.named ? (this.named.protocol ? [this.named.protocol] : []) : this.tree.protocols;
  }

  private versionOf(protocol: Protocol, number = protocol.current): Found {
    const { schema } = versionNumbered(protocol, number);
    const name = `${protocol.name} v${number}`;
    if (schema) return { schema, name, protocol, version: number };
    throw new Refusal(this.tree, errorsAmong(this.tree.findings), `${name} is not a valid schema.`);
  }

  requireNamed(flag = "--protocol NAME"): Found {
    if (this.named) return this.named;
    throw new UsageError(`Name the schema, with ${flag} or --schema FILE.`);
  }

  /** What the config says for all protocols. Data that brings its own schema is read even beside a broken config. */
  private get configuredConnectTypes(): boolean {
    try {
      const { configJson } = locateTree(projectFrom(this.argv));
      const setting = configJson && member(configJson, "connectTypes");
      return setting !== undefined && plainValue(setting) === true;
    } catch (error) {
      if (error instanceof UsageError) return false;
      throw error;
    }
  }

  /** A protocol's limits apply. Its shapes of values do not, so that JSON is the same everywhere and loses nothing. */
  optionsFor({ protocol }: Found): ValueOptions {
    const { json, logicalTypes = "convert", connectTypes } = this.argv;
    const isConfigured = (): boolean =>
      protocol ? protocol.options.connectTypes === true : this.configuredConnectTypes;
    return {
      ...protocol?.options,
      values: "avrolve",
      longs: "bigint",
      maps: "Map",
      converters: {},
      ...optionsForJson(logicalTypes, json),
      ...decodedBytesFrom(this.argv.maxDecodedBytes),
      connectTypes: json !== "avro" && (connectTypes ?? (logicalTypes !== "raw" && isConfigured())),
    };
  }

  withMagicByte(byte: number | undefined): Protocol | undefined {
    return byte === undefined ? undefined : this.protocols.find(({ magicByte }) => magicByte === byte);
  }

  /** Versions may share one. The named or the current one goes first, then the highest. */
  withFingerprint(wanted: string): Found | undefined {
    const has = (schema: Schema | undefined): boolean => schema !== undefined && fingerprint(schema) === wanted;
    const given = [this.named, ...this.files].find((found) => has(found?.schema));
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
    switch (frame.framing) {
      case "bare": {
        const { schemaId } = this.argv;
        if (!this.withId || schemaId === undefined) return this.requireNamed();
        return this.withId(isGuid(schemaId) ? schemaId : wholeNumberFrom("schema-id", schemaId, 0, MAX_SCHEMA_ID));
      }
      case "magic":
        return this.framedBy(frame.magicByte, frame.version);
      case "single-object": {
        const found = this.withFingerprint(frame.fingerprint);
        if (found) return found;
        const where = this.files.length > 0 ? "given" : this.named ? `of ${this.argv.protocol}` : "in the tree";
        throw new Fault(
          `no schema ${where} has the fingerprint ${frame.fingerprint}; pass the writer's as --schema FILE`,
          2,
          "UNKNOWN_SCHEMA",
        );
      }
      case "confluent":
      case "confluent-guid":
        if (this.withId) return this.withId(registryIdOf(frame)!);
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

  /** What --reader names, if it is given: a file, or a version of the writer's protocol. */
  readerOf(writer: Found): Found | undefined {
    const { reader } = this;
    if (typeof reader !== "number") return reader;
    const protocol = writer.protocol ?? this.named?.protocol ?? this.protocolWith(writer.schema);
    if (protocol) return this.versionOf(protocol, reader);
    throw new UsageError(`--reader ${reader} is a version, but of which protocol? Name it with --protocol.`);
  }
}
