import type { Finding, Rule } from "../compat/finding.js";
import type { Rollout } from "../compat/rollout.js";
import type { ProtocolChanges } from "../tree/gate/changes.js";

/** How to roll out a new version, or a change to a schema that is edited in place. */
export interface Advice {
  protocol: string;
  /**
   * Absent for a schema that is edited in place.
   * @TJS-type integer
   */
  version?: number;
  /** The protocol's config, where the run has several. */
  config?: string;
  order: Rollout["order"];
  /** Whether the code that runs today can come back once the version has been written. */
  rollbackSafe: boolean;
  /** Whether running code would refuse the version for never having seen it, which `freeze` mends. */
  needsFreeze: boolean;
  /** The order, the rollback and why, in words. */
  text: string;
}

export interface Checked {
  readonly protocols: readonly string[];
  /** The number of versions in all protocols. It is undefined where schemas are edited in place, and so have no version numbers. */
  readonly versions?: number | undefined;
  /** The git ref or the registry that they were compared with. */
  readonly base?: string | undefined;
  /** Stands in for a finding's file where it has none and the format demands one. Default "avrolve.json". */
  readonly configFile?: string | undefined;
}

/** What a printer knows beside the findings. */
export interface FormatContext {
  /** The text of a file, by the name that findings give it. Undefined where it cannot be read. */
  readonly readFile: (file: string) => string | undefined;
  readonly colour: boolean;
  readonly witnesses: boolean;
  /** Lists inherited notes one by one, where they would be summed up or left out. */
  readonly inherited: boolean;
  readonly rules: Readonly<Record<string, Rule>>;
  readonly toolVersion: string;
  readonly checked: Checked;
  readonly advice: readonly Advice[];
  /** What the checked work changes. Undefined where it was compared with nothing. */
  readonly changes?: readonly ProtocolChanges[] | undefined;
  /** Each finding's config, where the run has several. */
  readonly configs?: ReadonlyMap<Finding, string> | undefined;
}
