// A locked version keeps copies of the files that it takes from the root or from referenced protocols, so that those
// types can go on evolving.
import { basename, join } from "node:path";
import { stringMember } from "../../schema/json.js";
import { checkedDigest } from "../../schema/meaning.js";
import { isNamed, namedTypesOf, type Schema } from "../../schema/model.js";
import { schemaText } from "../../schema/print.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { Source } from "../files/disk.js";
import type { Transaction } from "../files/transaction.js";
import { digestOf } from "../lock/lock.js";
import type { Protocol, Tree, Version } from "../model.js";
import { UsageError } from "../usage-error.js";
import { fileText, SchemaFiles, typesDefinedBy, unreferenced } from "./schema-files.js";
import { VersionLoader } from "./version-loader.js";

/** Chooses a name for an .avsc file that is not in `taken`, ignoring case, and adds it there in lower case. */
export function freeFileName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${wanted.slice(0, -5)}-${number}.avsc`;
  taken.add(name.toLowerCase());
  return name;
}

export class SharedTypes {
  private readonly tree: Tree;
  private readonly files: SchemaFiles;
  private readonly names: ReadonlySet<string>;
  private readonly loader: VersionLoader;
  private readonly referenced = new Map<Protocol, ReadonlySet<string>>();
  /** Main files as `bump` would write them, which the loader reads in place of those on disk. */
  private readonly drafts = new Map<string, Uint8Array>();

  constructor(tree: Tree) {
    this.tree = tree;
    this.files = new SchemaFiles(tree.source, tree.display);
    this.names = new Set(tree.sharedFiles.flatMap((path) => typesDefinedBy(this.files.read(path))));
    const source: Source = {
      read: (file) => this.drafts.get(file) ?? tree.source.read(file),
      list: (folder) => tree.source.list(folder),
    };
    this.loader = new VersionLoader(tree.sharedFiles, source, tree.display);
  }

  /**
   * Finds the copies of shared files in a locked version. They are recognised by their outermost type, since the
   * original may have been renamed or changed.
   */
  copiesIn(protocol: Protocol, { locked, otherFiles }: Version): string[] {
    if (!locked) return [];
    return otherFiles.filter((path) => {
      const [name = ""] = typesDefinedBy(this.files.read(path));
      return this.names.has(name) || this.referencedTypes(protocol).has(name);
    });
  }

  /** Finds the shared files that look like a misplaced protocol, because they define a record that nothing uses. */
  unusedRecords(): string[] {
    const records = unreferenced(this.tree.sharedFiles.map((path) => this.files.read(path))).filter(
      ({ json }) => json && stringMember(json, "type") === "record",
    );
    if (records.length === 0) return [];
    const versions = this.tree.protocols.flatMap((protocol) => protocol.versions);
    const used = new Set(
      versions.flatMap(({ schema }) => (schema ? namedTypesOf(schema) : [])).map((type) => type.fullName),
    );
    return records.filter((file) => !typesDefinedBy(file).some((name) => used.has(name))).map(({ path }) => path);
  }

  /** Copies the shared files that a version uses into its folder, and returns the paths of the copies. */
  copyInto(transaction: Transaction, protocol: string, version: Version): string[] {
    if (version.sharedFiles.length === 0) return [];
    const { source, display } = this.tree;
    const own = [version.file!, ...version.otherFiles];
    const taken = new Set([...own, `${protocol}.avsc`].map((path) => basename(path).toLowerCase()));
    const copies = version.sharedFiles.map((file) => {
      const copy = join(version.folder, freeFileName(basename(file), taken));
      transaction.write(copy, source.read(file)!);
      return copy;
    });
    const alone = new VersionLoader([], transaction, display).load(protocol, {
      ...version,
      files: [...own, ...copies],
    });
    if (alone.schema && digestOf(alone.schema) === digestOf(version.schema!)) return copies;
    throw new UsageError(
      `${protocol} v${version.version} cannot be locked: with copies of ${version.sharedFiles.map(display).join(", ")} ` +
        `in its folder, it would no longer mean the same. Name its main file ${protocol}.avsc, and move any type ` +
        "that both its folder and a shared file define into a shared file of its own.",
    );
  }

  /** Gives each shared file's outermost type, by short name. */
  types(): Map<string, Schema> {
    const schemas = this.loader.sharedSchemas.flatMap((schema) => (schema.type === "union" ? schema.branches : schema));
    return new Map(schemas.filter(isNamed).map((schema) => [schema.name, schema]));
  }

  /**
   * Gives the version that `bump` would stage, or undefined if that is invalid or means the same as the highest
   * version.
   */
  nextVersionOf(protocol: Protocol): VersionedSchema | undefined {
    const highest = protocol.versions.at(-1)!;
    const schema = this.withCurrentSharedTypes(protocol);
    const isNew = schema && highest.schema && checkedDigest(schema) !== checkedDigest(highest.schema);
    return isNew ? { version: highest.version + 1, schema } : undefined;
  }

  /**
   * Prints the highest version's main file, with only the names of the types that referenced protocols define.
   * Undefined unless the file defines one of those itself, as it does after a pull or an import.
   */
  mainWithoutReferenced(protocol: Protocol): string | undefined {
    const { locked, file, schema } = protocol.versions.at(-1)!;
    if (!locked || !schema || !protocol.referencedFiles?.length) return undefined;
    const referenced = this.referencedTypes(protocol);
    const types = namedTypesOf(schema).filter((type) => type !== schema);
    const isInMain = ({ location }: Schema): boolean => location.file === this.tree.display(file!);
    if (!types.some((type) => isInMain(type) && referenced.has(type.fullName))) return undefined;
    const elsewhere = types.filter((type) => !isInMain(type) || referenced.has(type.fullName));
    return fileText(schemaText(schema, { definedElsewhere: elsewhere.map(({ fullName }) => fullName) }));
  }

  private referencedTypes(protocol: Protocol): ReadonlySet<string> {
    const { referencedFiles = [] } = protocol;
    const types =
      this.referenced.get(protocol) ??
      new Set(referencedFiles.flatMap((path) => typesDefinedBy(this.files.read(path))));
    this.referenced.set(protocol, types);
    return types;
  }

  /** Parses the highest version with today's shared and referenced types in place of its copies. */
  private withCurrentSharedTypes(protocol: Protocol): Schema | undefined {
    const highest = protocol.versions.at(-1)!;
    const [copies, main] = [this.copiesIn(protocol, highest), this.mainWithoutReferenced(protocol)];
    // A source has its types from the other sources.
    if ((copies.length === 0 && main === undefined) || !highest.schema || protocol.source) return highest.schema;
    const files = [highest.file!, ...highest.otherFiles.filter((path) => !copies.includes(path))];
    if (main !== undefined) this.drafts.set(highest.file!, Buffer.from(main));
    return this.loader.load(protocol.name, { ...highest, files }, protocol.referencedFiles).schema;
  }

  /** The shared and referenced types that have changed since the protocol's highest version copied them. */
  aheadOf(protocol: Protocol): string[] {
    const highest = protocol.versions.at(-1)!;
    const schema = this.withCurrentSharedTypes(protocol);
    if (!highest.schema || (schema && checkedDigest(schema) === checkedDigest(highest.schema))) return [];
    const now = new Map((schema ? namedTypesOf(schema) : []).map((type) => [type.fullName, type]));
    const copied = new Set<string | undefined>(this.copiesIn(protocol, highest).map(this.tree.display));
    const referenced = this.referencedTypes(protocol);
    return namedTypesOf(highest.schema)
      .filter(({ location, fullName }) => copied.has(location.file) || referenced.has(fullName))
      .filter((type) => !now.has(type.fullName) || checkedDigest(now.get(type.fullName)!) !== checkedDigest(type))
      .map(({ fullName }) => fullName);
  }
}
