// The bodies and query parameters of Confluent's REST API, and of avrolve's own routes.
import type { Finding } from "../../compat/finding.js";
import type { Level } from "../../compat/level.js";
import type { SchemaReference } from "../client/answers.js";
import type { Metadata } from "../storage/schema-row.js";
import type { SchemaTags } from "./analysis/tags.js";

export interface SchemaAnswer {
  readonly schema: string;
  readonly schemaType: "AVRO";
  readonly guid: string;
  readonly references?: readonly SchemaReference[];
  readonly metadata?: Metadata;
  readonly schemaTags?: readonly SchemaTags[];
  readonly deleted: boolean;
}

export interface SubjectVersion extends SchemaAnswer {
  readonly subject: string;
  readonly version: number;
  readonly id: number;
  readonly aliases?: readonly string[];
  readonly maxId?: number;
}

export interface Verdict {
  readonly is_compatible: boolean;
  readonly messages?: readonly string[];
}

/** What a registration would do. */
export interface DryRun {
  /** The subject after following any alias. */
  readonly subject: string;
  readonly level: Level;
  readonly outcome: "new" | "known" | "refused";
  readonly version?: number;
  /** Only a known schema has an id here, since a new one's depends on what else is registered first. */
  readonly id?: number;
  readonly refusal?: { readonly error_code: number; readonly message: string };
  /** A finding with a line and no file refers to the submitted text. */
  readonly findings: readonly Finding[];
}

/** A config as it is set and stored. */
export interface Config {
  readonly alias?: string;
  readonly normalize?: boolean;
  readonly validateFields?: boolean;
  readonly validateNewSchemas?: boolean;
  /** This setting is avrolve's own. Unlike the others, it is inherited by a config that lacks it. */
  readonly protectReaders?: boolean;
  readonly compatibility?: Level;
  readonly compatibilityGroup?: string;
  readonly defaultMetadata?: Metadata;
  readonly overrideMetadata?: Metadata;
  /** These two are stored but have no effect: there are no rules here, and the policy concerns JSON Schema. */
  readonly validateRules?: boolean;
  readonly compatibilityPolicy?: string;
}

/** A config as a response gives it. */
export type ConfigAnswer = Omit<Config, "compatibility"> & { readonly compatibilityLevel: Level };

export const MODES = ["READWRITE", "READONLY", "READONLY_OVERRIDE", "IMPORT"] as const;
export type Mode = (typeof MODES)[number];

export interface StoredSettings {
  readonly subject: string;
  readonly config?: Config;
  readonly mode?: Mode;
}

/** A version as a number, or as the text of a path: digits, "latest" or "-1". */
export type VersionSelector = number | string;

export type Flags<Name extends string> = Readonly<Partial<Record<Name, boolean | undefined>>>;
export type Texts<Name extends string> = Readonly<Partial<Record<Name, string | undefined>>>;
export type Lists<Name extends string> = Readonly<Partial<Record<Name, readonly string[] | undefined>>>;

export interface Page {
  readonly offset?: number | undefined;
  /** Zero or less means the default. */
  readonly limit?: number | undefined;
}

/** The formats are "resolved" and "qualified". Any other is ignored. */
export type Format = Texts<"format" | "referenceFormat"> & Lists<"findTags">;
