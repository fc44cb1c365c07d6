// Turns the data commands' options into a schema look-up and the options for values.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Found, type RegistryLookup, SchemaLookup, schemasIn } from "../../data/input/schemas.js";
import { optionsForJson } from "../../data/json/codec.js";
import { isGuid, MAX_SCHEMA_ID } from "../../data/messages/frame.js";
import { member, plainValue } from "../../schema/json.js";
import { loadTree, locateTree } from "../../tree/load/load.js";
import { UsageError } from "../../tree/usage-error.js";
import type { ValueOptions } from "../../wire/codec.js";
import { projectFrom, type TreeArguments } from "../project.js";
import { decodedBytesFrom, namedRegistry, versionFrom, versionIn, wholeNumberFrom } from "../values.js";

interface SchemaArguments extends Pick<TreeArguments, "config" | "protocols"> {
  readonly protocol?: string | undefined;
  readonly version?: string | undefined;
  readonly schema?: readonly string[] | undefined;
  readonly reader?: string | undefined;
  readonly maxDecodedBytes?: string | undefined;
  readonly json: "plain" | "avro";
  readonly logicalTypes?: "convert" | "raw";
  readonly connectTypes?: boolean | undefined;
}

async function readerFrom(reader: string): Promise<Found | number> {
  const version = versionIn(reader);
  if (version !== undefined) return version;
  if (existsSync(reader)) return (await schemasIn([reader]))[0]!;
  throw new UsageError(`--reader is a version, such as 3, or a schema's file, and there is no file ${reader}.`);
}

/** It is an easy mistake, since `random` takes a protocol where `decode` and `encode` take a file. */
export function refuseProtocolAsFile(file: string | undefined, argv: SchemaArguments): void {
  if (file === undefined || !/^\w+$/.test(file) || existsSync(file)) return;
  if (!existsSync(join(locateTree(projectFrom(argv)).protocolsFolder, file))) return;
  throw new UsageError(`${file} is a protocol's name, not a file's. Pass it as --protocol ${file}`);
}

/** Connects to the registry that --registry or the environment names. Its client is loaded only if there is one. */
export async function registryFrom(
  option: string | undefined,
  schemaId: string | undefined,
): Promise<RegistryLookup | undefined> {
  const url = namedRegistry(option);
  if (url === undefined) return undefined;
  return {
    find: (await import("./registry.js")).schemasOfRegistry(url, schemaId !== undefined),
    isImplied: option === undefined,
    bareId:
      schemaId === undefined || isGuid(schemaId) ? schemaId : wholeNumberFrom("schema-id", schemaId, 0, MAX_SCHEMA_ID),
  };
}

export async function schemasFrom(argv: SchemaArguments, registry?: RegistryLookup): Promise<SchemaLookup> {
  const { protocol, version, schema: files = [], reader } = argv;
  if (version !== undefined && protocol === undefined) throw new UsageError("--version needs a protocol.");
  if (protocol !== undefined && /\.av(sc|ro)$/i.test(protocol)) {
    throw new UsageError(`${protocol} is a file's name, not a protocol's. Pass it as --schema ${protocol}`);
  }
  for (const file of files) refuseProtocolAsFile(file, argv);
  if (files.includes("-")) throw new UsageError("--schema names a file, since standard input is for the data.");
  return new SchemaLookup({
    loadTree: () => loadTree(projectFrom(argv)),
    protocol,
    files: await schemasIn(files),
    reader: reader === undefined ? undefined : await readerFrom(reader),
    version: version === undefined ? undefined : versionFrom(version),
    registry,
  });
}

/** Whether the config sets connectTypes. A broken config must not stop the reading of data that has its own schema. */
function configuresConnectTypes(argv: SchemaArguments): boolean {
  try {
    const { configJson } = locateTree(projectFrom(argv));
    const setting = configJson && member(configJson, "connectTypes");
    return setting !== undefined && plainValue(setting) === true;
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}

/** A protocol's limits apply. Its shapes of values do not, so that JSON is the same everywhere and loses nothing. */
export function valueOptionsFrom(argv: SchemaArguments, { protocol }: Found): ValueOptions {
  const { json, logicalTypes = "convert", connectTypes } = argv;
  const isConfigured = (): boolean =>
    protocol ? protocol.options.connectTypes === true : configuresConnectTypes(argv);
  return {
    ...protocol?.options,
    values: "avrolve",
    longs: "bigint",
    maps: "Map",
    converters: {},
    ...optionsForJson(logicalTypes, json),
    ...decodedBytesFrom(argv.maxDecodedBytes),
    connectTypes: json !== "avro" && (connectTypes ?? (logicalTypes !== "raw" && isConfigured())),
  };
}
