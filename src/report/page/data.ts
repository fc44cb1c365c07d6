// The data that the command hands to the page. All text in it has been through `visible`.
import type { Severity } from "../../compat/finding.js";
import type { Catalog } from "./reference/catalog.js";
import type { SharedLists } from "./shared-lists.js";

export interface PageFinding {
  readonly rule: string;
  /** In the matrix, "break" or "hazard". */
  readonly label: Severity | "inherited" | "waived" | "break" | "hazard";
  readonly path: string;
  readonly message: string;
  /** Further lines, each with its name: the place, the fix. */
  readonly details: readonly (readonly [name: string, text: string])[];
}

export interface PageChange {
  readonly kind: "added" | "removed" | "changed" | "doc";
  readonly path: string;
  readonly text: string;
}

/** The step to a version from the last valid one before it. */
export interface PageStep {
  readonly from: number;
  readonly changes: readonly PageChange[];
  readonly advice: string;
  /** Says which versions the advice counts as in use. */
  readonly inUse: string;
}

export interface PageVersion {
  readonly version: number;
  readonly state: "current" | "released" | "staged";
  readonly locked: boolean;
  /** The commit that introduced it, for a version of a schema that is edited in place. */
  readonly commit: string | undefined;
  readonly valid: boolean;
  /** Undefined if this version is invalid, or no valid version comes before it. */
  readonly step: PageStep | undefined;
  readonly findings: readonly PageFinding[];
}

/** The states of a cell, as the characters that stand for them. */
export const HEAT = { same: "=", reads: ".", hazard: "!", break: "1", breaks: "2", broken: "3", invalid: "?" } as const;
export type Heat = keyof typeof HEAT;

/** The least numbers of breaks that make a cell "breaks" and "broken". */
export const [SOME_BREAKS, MANY_BREAKS] = [2, 10];

/** Only this many of the latest versions are compared, since the number of cells is the square of it. */
export const MAX_COMPARED = 150;

/** A cell of the matrix, by its version numbers. */
export interface Pair {
  readonly reader: number;
  readonly writer: number;
}

export interface Matrix {
  /** Oldest first. */
  readonly versions: readonly number[];
  /** A row for each reader, and in it a character for each writer. */
  readonly heat: readonly string[];
  /** A list for each cell, row by row. */
  readonly findings: SharedLists<PageFinding>;
  /** A list for each cell, row by row: from the writer to the reader. Empty where the writer is the newer. */
  readonly changes: SharedLists<PageChange>;
}

/** What the explorer needs to know about a protocol or a registry's subject. */
export interface Comparisons {
  readonly level: string;
  /** How many earlier versions the level compares with, in each direction. */
  readonly reach: { readonly backward: number; readonly forward: number };
  /** Oldest first. */
  readonly versions: readonly Pick<PageVersion, "version" | "valid">[];
  readonly matrix: Matrix;
}

export interface PageProtocol extends Comparisons {
  readonly name: string;
  readonly current: number;
  readonly pinned: boolean;
  /** Whether its schema is edited in place, so that its versions were counted from git's history. */
  readonly inPlace: boolean;
  readonly ok: boolean;
  /** Such as "1 error, 2 warnings". */
  readonly tally: string;
  readonly versions: readonly PageVersion[];
  /** The findings that belong to none of its versions. */
  readonly findings: readonly PageFinding[];
}

export interface PageCommit {
  readonly id: string;
  /** Whether a schema, the config or the lock differs from what the commit has. */
  readonly hasChanges: boolean;
}

export interface PageData {
  readonly toolVersion: string;
  readonly commit: PageCommit | undefined;
  readonly ok: boolean;
  readonly verdict: string;
  /** The findings that belong to no protocol. */
  readonly findings: readonly PageFinding[];
  readonly protocols: readonly PageProtocol[];
  /** The types and fields of the protocols, in the same order. */
  readonly catalog: Catalog;
}
