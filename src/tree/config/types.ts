import type { Level } from "../../compat/level.js";
import type { ValueSettings } from "../../wire/codec.js";

export const CONFIG_NAME = "avrolve.json";

/** Severities by rule id. */
export interface RuleSeverities {
  [rule: string]: "error" | "warning" | "note" | "off";
}

/** Where generated code finds a converter. */
export interface ConverterImport {
  /**
   * A module: a path from this file that starts with a dot, or a package.
   * @pattern \S
   */
  from: string;
  /**
   * The name of its export, or "default".
   * @pattern ^[A-Za-z_$][\w$]*$
   */
  import: string;
}

/** What may be set for all protocols, and again for one. */
export interface SharedSettings extends ValueSettings {
  /** Your own types for values, by the name of their logical type or by their `connect.name`. A protocol's add to these. */
  converters?: { [name: string]: ConverterImport };
  /** Default "FULL_TRANSITIVE". */
  compatibility?: Level;
  rules?: RuleSeverities;
}

export interface ProtocolSettings extends SharedSettings {
  /**
   * Adds `serialize` and `deserialize`, whose messages start with this byte and the version.
   * @minimum 0
   * @maximum 255
   */
  magicByte?: number;
  /** The registry's subjects that hold this protocol; none keeps it out. Default: the full name of its type. */
  subjects?: string[];
  /** The protocols from which this one takes types. `publish` registers it with references to their subjects. */
  references?: string[];
  /** Also publishes each version under `<subject>@v<N>`, where a stream's schema source finds it. Default false. */
  versionSubjects?: boolean;
}

/** Accepts one finding, which becomes a note. */
export interface Waiver {
  protocol: string;
  /** Left out for a schema that is edited in place, where the waiver holds for one change. */
  version?: number | undefined;
  rule: string;
  path: string;
  /**
   * Say why the finding is acceptable.
   * @pattern \S
   */
  reason: string;
}

/** avrolve.json. Paths are relative to it. */
export interface Config extends SharedSettings {
  $schema?: string;
  /** The version of this file's format. Default 1. */
  configVersion?: 1;
  /**
   * The protocol tree. Default "protocols".
   * @pattern \S
   */
  protocols?: string;
  /** Schemas that are edited in place: folders, files or globs. A type that no other uses is a protocol. */
  sources?: string[];
  /** Folders, files or globs that are no sources. */
  exclude?: string[];
  /** Types of the sources that other types use, and that are protocols too, by their short or full names. */
  messages?: string[];
  /**
   * Where generated code goes. Default "src/generated".
   * @pattern \S
   */
  out?: string;
  /** Ends the imports between generated files. Default "" within a CommonJS package, otherwise ".js". */
  importExtension?: "" | ".js" | ".ts";
  /** Default "import": generated code imports avrolve/wire. "copy" writes that into `out`, so it needs no package. */
  runtime?: "import" | "copy";
  /** The URL of the schema registry, without credentials: those come from the environment. */
  registry?: string;
  /** Pins: the version that generated code writes, where that is not the highest. */
  versionOverrides?: { [protocol: string]: number };
  settings?: { [protocol: string]: ProtocolSettings };
  waivers?: Waiver[];
  /** Released protocols whose folders were deleted on purpose, each with the reason. */
  retired?: { [protocol: string]: string };
}
