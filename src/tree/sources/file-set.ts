// A group of schema files that take types from each other, as the disk or one commit has them.
import { dirname, normalize, relative, resolve, sep } from "node:path";
import { SchemaError, type SchemaProblem } from "../../schema/error.js";
import { parseJson, stringNode } from "../../schema/json.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { shortNameOf } from "../../schema/names.js";
import { type Definition, reconcile, TypeLibrary, type TypeLookup } from "../../schema/parse/library.js";
import { schemaFromJson } from "../../schema/parse/parse.js";
import type { Source } from "../files/disk.js";
import { importPaths } from "../load/schema-files.js";
import { mayMention, readSourceFile, type SourceFile, type SourceType } from "./source-file.js";

export interface Resolution {
  /** Undefined where the type is invalid. */
  readonly schema: Schema | undefined;
  /** Set where the only problem is missing types. It is the schema with an empty record in place of each. */
  readonly partial: Schema | undefined;
  /** The full names of those types. */
  readonly missing: readonly string[];
  readonly problems: readonly SchemaProblem[];
  /** The files that it was made from. */
  readonly files: ReadonlySet<string>;
}

/** The types that a file can use: its own, and those that it imports, directly or not. */
interface Scope {
  readonly files: readonly SourceFile[];
  readonly library: TypeLibrary;
  /** Whether these are all the types that it may name. */
  readonly isClosed: boolean;
  /** The problems of its imports. */
  readonly problems: readonly SchemaProblem[];
}

interface Options {
  /** Another set, whose parsed files are reused where their bytes are the same. */
  readonly reuse?: FileSet;
  /** The advice for a type that no file defines. */
  readonly defineIt?: string;
}

const DEFINE_IT = {
  schema: "Define it where it is first used, or add the file that defines it to those that are checked.",
  idl: "Define it in this file, or import the file that defines it.",
};

const sameBytes = (a: Uint8Array | undefined, b: Uint8Array | undefined): boolean =>
  a !== undefined && b !== undefined && Buffer.compare(a, b) === 0;

/** The items with the lowest score. */
function best<T>(items: readonly T[], score: (item: T) => number): T[] {
  const scores = items.map(score);
  const lowest = scores.reduce((a, b) => Math.min(a, b), Infinity);
  return items.filter((_item, index) => scores[index] === lowest);
}

/** How many folders one must climb from a file to be above another. */
function distance(from: string, to: string): number {
  return relative(dirname(from), to)
    .split(sep)
    .filter((name) => name === "..").length;
}

function placeholderFor(fullName: string): Definition {
  const json = parseJson(JSON.stringify({ type: "record", name: fullName, namespace: "", fields: [] }), undefined);
  return { fullName, json, enclosingNamespace: "", file: json };
}

export class FileSet {
  private readonly source: Pick<Source, "read">;
  private readonly display: (path: string) => string;
  private readonly members: Set<string>;
  private readonly options: Options;
  private readonly parsed = new Map<string, SourceFile>();
  /** The members that defined each full name when they were parsed. */
  private readonly definers = new Map<string, Set<string>>();
  private readonly scopes = new Map<SourceFile, Scope>();

  constructor(
    source: Pick<Source, "read">,
    display: (path: string) => string,
    paths: Iterable<string>,
    options: Options = {},
  ) {
    this.source = source;
    this.display = display;
    this.members = new Set(paths);
    this.options = options;
    for (const path of this.members) this.file(path);
  }

  get files(): SourceFile[] {
    return Array.from(this.members, (path) => this.file(path));
  }

  has(path: string): boolean {
    return this.members.has(path);
  }

  /** Parses a file on first use. It need not be a member, since IDL may import any file. */
  file(path: string): SourceFile {
    let file = this.parsed.get(path);
    if (file) return file;
    const bytes = this.source.read(path);
    file = this.options.reuse?.parsed.get(path);
    if (!file || !sameBytes(file.bytes, bytes)) file = readSourceFile(path, bytes, this.display(path));
    this.parsed.set(path, file);
    if (this.members.has(path)) this.index(file);
    return file;
  }

  add(path: string): void {
    this.members.add(path);
    this.index(this.file(path));
  }

  /** Takes note that the source has another content for the path now, or none. It is parsed again once it is needed. */
  forget(path: string, isGone: boolean): void {
    this.parsed.delete(path);
    this.scopes.clear();
    if (isGone) this.members.delete(path);
  }

  private index({ path, types }: SourceFile): void {
    for (const name of types.keys()) this.definers.set(name, (this.definers.get(name) ?? new Set<string>()).add(path));
  }

  /** Every member's definition of the name. */
  typesNamed(fullName: string): SourceType[] {
    const known = (): SourceType[] =>
      [...(this.definers.get(fullName) ?? [])]
        .filter((path) => this.members.has(path))
        .flatMap((path) => this.file(path).types.get(fullName) ?? []);
    const found = known();
    if (found.length > 0) return found;
    for (const path of this.members) {
      if (!this.parsed.has(path) && mayMention(this.source.read(path), shortNameOf(fullName))) this.file(path);
    }
    return known();
  }

  resolve(type: SourceType): Resolution {
    const scope = this.scopeOf(this.file(type.path));
    const files = new Set(scope.files.map(({ path }) => path));
    const whole = this.parse(type, scope, files, undefined);
    const problems = [...scope.problems, ...whole.problems];
    if (problems.length === 0) return { schema: whole.schema, partial: undefined, missing: [], problems, files };

    const missing = new Map<string, Definition>();
    const rest = this.parse(type, scope, files, missing);
    // A type that is missing because its file cannot be read is not reported again.
    const broken = [...this.parsed.values()].filter((one) => one.problems.length > 0 && this.members.has(one.path));
    const isExplained = (name: string): boolean => broken.some(({ bytes }) => mayMention(bytes, shortNameOf(name)));
    const isUnreported = scope.problems.length === 0 && (scope.isClosed || ![...missing.keys()].every(isExplained));
    const reported = isUnreported ? problems : [...scope.problems, ...rest.problems];
    return { schema: undefined, partial: rest.schema, missing: [...missing.keys()], problems: reported, files };
  }

  /**
   * Parses a type, and adds the files that it uses to `files`. Given `missing`, it makes a placeholder for each type
   * that it lacks, and adds it there.
   */
  private parse(
    type: SourceType,
    { library, isClosed }: Scope,
    files: Set<string>,
    missing: Map<string, Definition> | undefined,
  ): Pick<Resolution, "schema" | "problems"> {
    const defines = (name: string): boolean => library.defines(name) || (!isClosed && this.typesNamed(name).length > 0);
    const lookup: TypeLookup = {
      defines,
      names: () => [...library.names(), ...(isClosed ? [] : this.definers.keys())],
      find: (fullName) => {
        const found = library.find(fullName) ?? (isClosed ? undefined : this.definitionFor(fullName, type.path, files));
        // The parser goes on to the null namespace.
        if (found || !missing || defines(shortNameOf(fullName))) return found;
        if (!missing.has(fullName)) missing.set(fullName, placeholderFor(fullName));
        return missing.get(fullName);
      },
    };
    try {
      const root = type.isNested ? stringNode(type.fullName, type.json.location) : type.json;
      const schema = schemaFromJson(
        root,
        new TypeLibrary([], lookup),
        isClosed ? DEFINE_IT.idl : (this.options.defineIt ?? DEFINE_IT.schema),
      );
      // The parser takes the first definition that it meets, which is right only if the others agree.
      for (const { fullName } of files.size > 1 || this.file(type.path).declarations.length > 1
        ? namedTypesOf(schema)
        : []) {
        library.find(fullName);
        if (!isClosed) this.agreed([...files].flatMap((path) => this.file(path).types.get(fullName) ?? []));
      }
      return { schema, problems: [] };
    } catch (error) {
      if (error instanceof SchemaError) return { schema: undefined, problems: error.problems };
      throw error;
    }
  }

  private agreed(types: readonly SourceType[]): Definition | undefined {
    const definitions = types.flatMap(({ definition }) => definition ?? []);
    const found = definitions[0] && reconcile(definitions, (name) => this.typesNamed(name).length > 0);
    if (found instanceof SchemaError) throw found;
    return found;
  }

  /**
   * Chooses among several files that define a name. A file already in use wins, then one that declares it at the top
   * level, then the nearest.
   */
  private definitionFor(fullName: string, user: string, files: Set<string>): Definition | undefined {
    let types = this.typesNamed(fullName).filter(({ definition }) => definition);
    if (types.length === 0) return undefined;
    types = best(types, ({ path, isNested }) => (files.has(path) ? 0 : isNested ? 2 : 1));
    if (types.length > 1) types = best(types, ({ path }) => distance(user, path));
    files.add(types[0]!.path);
    return this.agreed(types);
  }

  private scopeOf(start: SourceFile): Scope {
    const known = this.scopes.get(start);
    if (known) return known;
    const files = new Set([start]);
    const problems: SchemaProblem[] = [];
    for (const { path, imports = [] } of files) {
      for (const { text, location } of imports) {
        const target = this.importTarget(path, text);
        const imported = target === undefined ? undefined : this.file(target);
        if (imported) files.add(imported);
        const message = `There is no file ${this.display(resolve(dirname(path), text))}.`;
        const fix =
          "An import is looked for beside the file that names it, in a folder above that is named avro or resources, and among the checked files.";
        problems.push(...(imported?.problems ?? [{ message, fix, location }]));
      }
    }
    const library = new TypeLibrary([...files].flatMap(({ declarations }) => declarations));
    const scope = { files: [...files], library, isClosed: start.imports !== undefined, problems };
    this.scopes.set(start, scope);
    return scope;
  }

  /** Finds an imported file. Where Java would search its class path, this searches the set's members. */
  private importTarget(from: string, text: string): string | undefined {
    const found = importPaths(from, text).find((path) => this.members.has(path) || this.file(path).bytes);
    if (found !== undefined) return found;
    const ending = normalize(`${sep}${text.replace(/^classpath:/, "")}`);
    const candidates = [...this.members].filter((path) => path.endsWith(ending) && path !== from);
    return best(candidates, (path) => distance(from, path))[0];
  }
}
