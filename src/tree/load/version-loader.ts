import { basename } from "node:path";
import type { Finding } from "../../compat/finding.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { shortNameOf } from "../../schema/names.js";
import { TypeLibrary } from "../../schema/parse/library.js";
import { startOf, treeFinding } from "../check/tree-rules.js";
import type { Source } from "../files/disk.js";
import type { Version } from "../model.js";
import { type VersionLayout, visibleEntries } from "./layout.js";
import { jsonOf, type Owner, type SchemaFile, SchemaFiles, typesDefinedBy, unreferenced } from "./schema-files.js";

export type LoadedVersion = Omit<Version, "locked" | "released">;

function mainFileOf(protocol: string, files: readonly SchemaFile[]): SchemaFile | undefined {
  const sole = (candidates: readonly SchemaFile[]): SchemaFile | undefined =>
    candidates.length === 1 ? candidates[0] : undefined;
  const name = `${protocol}.avsc`;
  return (
    files.find(({ path }) => basename(path) === name) ??
    sole(files.filter(({ path }) => basename(path).toLowerCase() === name.toLowerCase())) ??
    sole(files) ??
    sole(files.filter((file) => shortNameOf(typesDefinedBy(file)[0] ?? "") === protocol)) ??
    // This keeps a version's only file the main one after locking has put copies of shared files beside it.
    (files.every(({ json }) => json) ? sole(unreferenced(files)) : undefined)
  );
}

function filesUsedBy(schema: Schema, files: readonly SchemaFile[]): string[] {
  const used = new Set(namedTypesOf(schema).map(({ location }) => location.file));
  return files.filter(({ json }) => json && used.has(json.location.file)).map(({ path }) => path);
}

function adviceWithoutSchema(protocol: string, files: readonly string[]): string {
  const importable = files.find((name) => /\.av(dl|pr)$/i.test(name));
  if (importable) {
    return `A tree holds only .avsc files. Move ${importable} out of it, delete the folder, and run: avrolve import FILE --protocol ${protocol}`;
  }
  const nearMiss = files.find((name) => /\.(json|avs|avro|acsv|asvc|avcs)/i.test(name));
  return `${nearMiss ? `Rename ${nearMiss} to` : "Add"} ${protocol}.avsc, or delete the folder.`;
}

/** The files outside a version's folder from which it may take types. */
interface OutsideTypes {
  readonly files: readonly SchemaFile[];
  readonly library: TypeLibrary;
}

/** Turns version folders into schemas. A folder's types come first, then the root's, then those of referenced protocols. */
export class VersionLoader {
  /** The schemas of the valid shared files. */
  readonly sharedSchemas: readonly Schema[];
  private readonly source: Source;
  private readonly display: (path: string) => string;
  private readonly files: SchemaFiles;
  private readonly shared: readonly SchemaFile[];
  private readonly library: TypeLibrary;
  private readonly outside = new WeakMap<readonly string[], OutsideTypes>();

  constructor(sharedFiles: readonly string[], source: Source, display: (path: string) => string) {
    this.source = source;
    this.display = display;
    this.files = new SchemaFiles(source, display);
    this.shared = sharedFiles.map((path) => this.files.read(path));
    this.library = new TypeLibrary(jsonOf(this.shared));
    this.sharedSchemas = jsonOf(this.shared).flatMap((json) => this.files.parse(json, this.library, this.shared) ?? []);
  }

  get findings(): Finding[] {
    return this.files.findings;
  }

  load(protocol: string, layout: VersionLayout, referencedFiles: readonly string[] = []): LoadedVersion {
    const { version, folder } = layout;
    const owner = { protocol, version };
    const files = layout.files.map((path) => this.files.read(path, owner));
    const main = mainFileOf(protocol, files);
    if (!main && files.every(({ json }) => json)) this.findings.push(this.missingMain(protocol, layout));
    const others = files.filter((file) => file !== main);
    const outside = this.outsideTypes(referencedFiles);
    const library = new TypeLibrary(jsonOf(others), outside.library);
    const schema = main?.json && this.files.parse(main.json, library, [...others, ...outside.files], owner);
    if (schema && others.length > 0) this.reportUnused(schema, others, owner);
    const sharedFiles = schema && outside.files.length > 0 ? filesUsedBy(schema, outside.files) : [];
    return { version, folder, file: main?.path, schema, otherFiles: others.map(({ path }) => path), sharedFiles };
  }

  private outsideTypes(referencedFiles: readonly string[]): OutsideTypes {
    if (referencedFiles.length === 0) return { files: this.shared, library: this.library };
    const known = this.outside.get(referencedFiles);
    if (known) return known;
    const own = referencedFiles
      .map((path) => this.files.read(path))
      .filter((file) => !this.library.defines(typesDefinedBy(file)[0] ?? ""));
    const library = jsonOf(own).reduceRight((behind, json) => new TypeLibrary([json], behind), this.library);
    const outside = { files: [...this.shared, ...own], library };
    this.outside.set(referencedFiles, outside);
    return outside;
  }

  private missingMain(protocol: string, { version, folder, files }: VersionLayout): Finding {
    const names = visibleEntries(this.source, folder).map(({ name }) => name);
    const [fault, fix] =
      files.length > 0
        ? [`several .avsc files, and none is named ${protocol}.avsc`, "Give the main one that name."]
        : ["no .avsc file", adviceWithoutSchema(protocol, names)];
    const message = `${protocol} v${version} has ${fault}.`;
    return treeFinding("missing-schema", { message, fix, file: this.display(folder), protocol, version });
  }

  private reportUnused(schema: Schema, others: readonly SchemaFile[], owner: Owner): void {
    const types = namedTypesOf(schema);
    const usedFiles = new Set(types.map(({ location }) => location.file));
    for (const { path, json } of others) {
      if (!json || usedFiles.has(json.location.file)) continue;
      const message = `The version takes no type from ${basename(path)}, so it is ignored.`;
      const fix = "Name one of its types in the main schema, or delete it.";
      this.findings.push(treeFinding("stray-schema", { message, fix, ...startOf(this.display(path)), ...owner }));
    }
  }
}
