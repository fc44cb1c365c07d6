// Reads the file that --schema names.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Finding } from "../../compat/finding.js";
import { SchemaError } from "../../schema/error.js";
import { TypeLibrary } from "../../schema/library.js";
import type { Schema } from "../../schema/model.js";
import { schemaFromJson } from "../../schema/parse.js";
import { disk } from "../../tree/disk.js";
import { isSchemaFile, versionOfFolder, visibleEntries } from "../../tree/layout.js";
import { findingOf, jsonOf, SchemaFiles } from "../../tree/schema-files.js";
import { decodeJson } from "../../tree/text.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { tellFindings } from "../refusal.js";

export function tellSchemaFindings(name: string, versions: number, findings: readonly Finding[]): void {
  tellFindings({ source: disk, protocols: [{ name, versions: { length: versions } }] }, findings);
}

/** The types of the files beside it and, where it is a version in a protocol tree, of the tree's root behind those. */
function neighboursOf(file: string): TypeLibrary {
  const files = new SchemaFiles(disk, (path) => path);
  const libraryOf = (folder: string, parent?: TypeLibrary): TypeLibrary => {
    const paths = visibleEntries(disk, folder)
      .filter(isSchemaFile)
      .map(({ name }) => join(folder, name));
    return new TypeLibrary(jsonOf(paths.filter((path) => path !== join(file)).map((path) => files.read(path))), parent);
  };
  const folder = dirname(file);
  const isVersion = versionOfFolder(basename(folder)) !== undefined;
  return libraryOf(folder, isVersion ? libraryOf(join(folder, "../..")) : undefined);
}

export function readSchema(file: string): Schema {
  if (statSync(file).isDirectory()) throw new UsageError(`${file} is a folder. Name an .avsc file.`);
  try {
    const json = decodeJson(readFileSync(file), file);
    try {
      return schemaFromJson(json, new TypeLibrary([]));
    } catch {
      // Other files are read only for a schema that does not stand alone.
      return schemaFromJson(json, neighboursOf(file));
    }
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    const findings = error.problems.map((problem) => findingOf(problem));
    tellFindings({ source: disk, protocols: [] }, findings);
    throw new Failure(`${file} is not a valid schema. Nothing was changed.`);
  }
}
