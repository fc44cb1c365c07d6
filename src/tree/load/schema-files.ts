import { basename, dirname, join, resolve } from "node:path";
import { unescape } from "node:querystring";
import type { Finding } from "../../compat/finding.js";
import { formatLocation, invalid, SchemaError, type SchemaProblem } from "../../schema/error.js";
import { type Json, parseJson } from "../../schema/json.js";
import type { Schema } from "../../schema/model.js";
import { qualify, shortNameOf } from "../../schema/names.js";
import { outlineOf, type TypeLibrary } from "../../schema/parse/library.js";
import { schemaFromJson } from "../../schema/parse/parse.js";
import { layOut } from "../../schema/print.js";
import { startOf, treeFinding } from "../check/tree-rules.js";
import type { Source } from "../files/disk.js";
import { decodeJson } from "../files/text.js";

export type Owner = Pick<Finding, "protocol" | "version">;

export interface SchemaFile {
  readonly path: string;
  /** Undefined where it is not JSON. */
  readonly json: Json | undefined;
  /**
   * Set where the file is not JSON. It has the file's words, which include the names of the types that the file should
   * define.
   */
  readonly words?: ReadonlySet<string>;
}

/** Formats a schema's text as the content of a file. */
export function fileText(text: string): string {
  return `${layOut(parseJson(text, undefined))}\n`;
}

export function jsonOf(files: readonly SchemaFile[]): Json[] {
  return files.flatMap(({ json }) => json ?? []);
}

/** Gives the full names of the types that a file defines, outermost first. */
export function typesDefinedBy({ json }: SchemaFile): string[] {
  return json ? outlineOf(json).definitions.map(({ fullName }) => fullName) : [];
}

/** The full names under which a file may be looking for types that it does not define itself. */
function typesWantedBy(file: SchemaFile): string[] {
  const defined = new Set(typesDefinedBy(file));
  return (file.json ? outlineOf(file.json).references : []).flatMap(([name, namespace]) => {
    const candidates = [qualify(name, namespace), qualify(name, "")];
    return candidates.some((fullName) => defined.has(fullName)) ? [] : candidates;
  });
}

/** The files from which no other takes a type. */
export function unreferenced(files: readonly SchemaFile[]): SchemaFile[] {
  const wanted = new Set(files.flatMap(typesWantedBy));
  return files.filter((file) => !typesDefinedBy(file).some((fullName) => wanted.has(fullName)));
}

export function findingOf({ message, fix, location, path = "" }: SchemaProblem, owner: Owner = {}): Finding {
  const details = { message, path, ...(fix && { fix }), ...location, file: location.file!, ...owner };
  return treeFinding("invalid-schema", details);
}

/** Reads and parses .avsc files, and notes each of their problems once, however many versions meet it. */
export class SchemaFiles {
  readonly findings: Finding[] = [];
  private readonly reported = new Set<string>();
  private readonly source: Source;
  private readonly display: (path: string) => string;

  constructor(source: Source, display: (path: string) => string) {
    this.source = source;
    this.display = display;
  }

  read(path: string, owner: Owner = {}): SchemaFile {
    const bytes = this.source.read(path);
    const file = this.display(path);
    try {
      if (bytes) return { path, json: decodeJson(bytes, file) };
      throw invalid({ location: startOf(file) }, "The file is a broken link, or not a regular file.", "Replace it.");
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      this.report(error.problems, owner);
      // Names are ASCII, so they can be picked out of any encoding.
      const text = `${file} ${Buffer.from(bytes ?? [])
        .toString("latin1")
        .replaceAll("\0", "")}`;
      return { path, json: undefined, words: new Set(text.split(/\W+/)) };
    }
  }

  /**
   * Parses a schema, and reports its problems. `neighbours` are the files of `library`. A type that is missing because
   * one of those is broken is not reported again.
   */
  parse(json: Json, library: TypeLibrary, neighbours: readonly SchemaFile[], owner: Owner = {}): Schema | undefined {
    try {
      return schemaFromJson(json, library);
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      const isUnreported = ({ typeName }: SchemaProblem): boolean =>
        typeName === undefined || !neighbours.some(({ words }) => words?.has(shortNameOf(typeName)));
      this.report(error.problems.filter(isUnreported), owner);
      return undefined;
    }
  }

  private report(problems: readonly SchemaProblem[], owner: Owner): void {
    for (const problem of problems) {
      const place = formatLocation(problem.location);
      if (this.reported.has(place)) continue;
      this.reported.add(place);
      this.findings.push(findingOf(problem, owner));
    }
  }
}

/** Maven's and Gradle's plugins put src/main/avro or src/main/resources on the class path. */
const CLASS_PATH_FOLDERS = ["avro", "resources"];

/**
 * Where the target of an import in the IDL file `from` may be, in order: beside that file, and then on what is likely
 * the class path. Java reads the target as a URI, so it may have escapes and the scheme "classpath:".
 */
export function importPaths(from: string, target: string): string[] {
  const roots: string[] = [];
  for (let folder = dirname(from); folder !== dirname(folder); folder = dirname(folder)) {
    if (CLASS_PATH_FOLDERS.includes(basename(folder))) roots.push(folder);
  }
  const spellings = [target, unescape(target).replace(/^classpath:\/*/, "")].filter((path) => !path.includes("\0"));
  const beside = spellings.map((path) => resolve(dirname(from), path));
  return [...new Set([...beside, ...roots.flatMap((root) => spellings.map((path) => join(root, path)))])];
}
