// Reads a single schema file, and finds the types that it uses in the files around it.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { SchemaError } from "../../schema/error.js";
import type { Json } from "../../schema/json.js";
import type { Schema } from "../../schema/model.js";
import { TypeLibrary } from "../../schema/parse/library.js";
import { schemaFromJson } from "../../schema/parse/parse.js";
import { DEFINE_IT } from "../../schema/parse/unknown-type.js";
import { disk } from "../../tree/files/disk.js";
import { decodeJson } from "../../tree/files/text.js";
import { isSchemaFile, versionOfFolder, visibleEntries } from "../../tree/load/layout.js";
import { jsonOf, SchemaFiles } from "../../tree/load/schema-files.js";
import { UsageError } from "../../tree/usage-error.js";

/** Throws a SchemaError. */
export function readSchemaJson(file: string): Json {
  if (statSync(file).isDirectory()) throw new UsageError(`${file} is a folder. Name an .avsc file.`);
  return decodeJson(readFileSync(file), file);
}

/** Broken files are passed over. */
function jsonIn(folder: string, except: string): Json[] {
  const files = new SchemaFiles(disk, (path) => path);
  const paths = visibleEntries(disk, folder)
    .filter(isSchemaFile)
    .map(({ name }) => join(folder, name));
  return jsonOf(paths.filter((path) => path !== join(except)).map((path) => files.read(path)));
}

/**
 * A version in a protocol tree means what it means there: its folder comes first, then the tree's root, then the files
 * that were `given` with it. Any other file looks among those given, and then beside itself.
 */
export function schemaOfFile(file: string, json: Json, given: readonly Json[] = []): Schema {
  const folder = dirname(file);
  const isVersion = versionOfFolder(basename(resolve(folder))) !== undefined;
  const parse = (advice: string, ...groups: (readonly Json[])[]): Schema => {
    const library = groups.reduceRight((parent, group) => new TypeLibrary(group, parent), new TypeLibrary([]));
    return schemaFromJson(json, library, advice);
  };
  try {
    return parse(DEFINE_IT.withoutFolder, isVersion ? [] : given);
  } catch (error) {
    // Other files are read only for a schema that needs them. A pipe has none beside it.
    if (!(error instanceof SchemaError) || !statSync(file).isFile()) throw error;
  }
  const beside = jsonIn(folder, file);
  return isVersion
    ? parse(DEFINE_IT.inTree, beside, jsonIn(join(folder, "../.."), file), given)
    : parse(DEFINE_IT.beside, given, beside);
}
