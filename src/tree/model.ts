import type { Finding } from "../compat/finding.js";
import type { Level } from "../compat/level.js";
import type { Json } from "../schema/json.js";
import type { Schema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import type { Config, RuleSeverities, Waiver } from "./config/types.js";
import type { Source } from "./files/disk.js";
import type { Entry } from "./sources/entries.js";
import type { FileSet } from "./sources/file-set.js";
import type { Selection } from "./sources/selection.js";
import type { SourceFile } from "./sources/source-file.js";

/** Each locked version's meaning digest, by protocol. */
export type Lock = ReadonlyMap<string, ReadonlyMap<number, string>>;

export interface Version {
  readonly version: number;
  readonly folder: string;
  /** The main .avsc file; undefined where the folder has none. */
  readonly file: string | undefined;
  /** Undefined where the schema is invalid. The tree's findings then say why. */
  readonly schema: Schema | undefined;
  /** The folder's other .avsc files. */
  readonly otherFiles: readonly string[];
  /** The files outside its folder from which it takes types: the root's, and those of referenced protocols. */
  readonly sharedFiles: readonly string[];
  readonly locked: boolean;
  /** Whether the version is locked, or is at or below the current one. Otherwise it is staged. */
  readonly released: boolean;
  /** Set where `file` is a source that has not yet been copied into the version's folder. */
  readonly isSource?: boolean;
  /** The name that messages use in place of the number, for a version that only git keeps. */
  readonly label?: string | undefined;
  /** The commit that introduced a version that only git keeps. */
  readonly commit?: string;
}

export interface Protocol {
  readonly name: string;
  readonly folder: string;
  /** The versions in ascending order. There is at least one. */
  readonly versions: readonly Version[];
  /** The version that code writes: the pinned one, or else the highest. */
  readonly current: number;
  readonly pinned: boolean;
  readonly level: Level;
  readonly magicByte: number | undefined;
  readonly options: ValueOptions;
  readonly rules: RuleSeverities;
  /**
   * The files of the protocols that it refers to, from which its versions may take types. Where two define a type, the
   * first wins.
   */
  readonly referencedFiles?: readonly string[] | undefined;
  /** The type among the sources that is its highest version. */
  readonly source?: Entry;
  /** The subjects that its source files are named after. */
  readonly subjects?: readonly string[];
  /** Set where it has no version folders, so that its earlier versions are in git alone. */
  readonly inPlace?: boolean;
  /**
   * The paths of the fields that cannot be compared, because the previous version lacks the definitions of their types.
   */
  readonly unknownPaths?: readonly string[];
}

/** The schemas that are edited in place. */
export interface Sources {
  /** The files that are checked. */
  readonly selection: Selection;
  /** The checked files, and those that are read only for the types that they define. */
  readonly context: Selection;
  /** Whether the config names them, and not the command line. */
  readonly isConfigured: boolean;
  /** The folder to which their paths are relative. */
  readonly home: string;
  readonly files: FileSet;
  readonly checked: readonly SourceFile[];
  readonly entries: readonly Entry[];
  /** The findings for the sources that are invalid. */
  readonly findings: readonly Finding[];
  /** The types that are checked like protocols, yet get no code and no subject. */
  readonly embedded: readonly Protocol[];
  /** The keys of the invalid names and defaults that are already committed. Undefined where that is not known. */
  readonly oldFaults?: ReadonlySet<string>;
  /** The waivers that an earlier change has used up. Set once the sources have been compared with a commit. */
  readonly spentWaivers?: ReadonlySet<Waiver>;
}

/** A protocol tree with its config and lock. Its paths are absolute; those in locations are as `display` gives them. */
export interface Tree {
  readonly source: Source;
  readonly display: (path: string) => string;
  /** Where the config is, or would be written. */
  readonly configFile: string;
  readonly config: Config;
  /** The config with positions; undefined where there is no file. */
  readonly configJson: Json | undefined;
  readonly lockFile: string;
  /** Undefined where there is no file. */
  readonly lock: Lock | undefined;
  readonly protocolsFolder: string;
  /** Whether `--protocols` names another tree than the config's own, so that the lock does not apply. */
  readonly foreign: boolean;
  readonly outFolder: string;
  /** The level from the command line, which applies to every protocol. */
  readonly level: Level | undefined;
  /** The .avsc files of the tree's root. */
  readonly sharedFiles: readonly string[];
  readonly sources: Sources | undefined;
  /** Sorted by name. */
  readonly protocols: readonly Protocol[];
  /** The faults that loading found: those of the layout, and invalid schemas. */
  readonly findings: readonly Finding[];
}
