import type { Level } from "../../../compat/level.js";
import { ALL, ANY, type VersionRow } from "../../storage/tables.js";
import { resolveAlias, settingsInForce } from "../settings.js";
import type { Transaction } from "../transactions.js";
import type { Mode } from "../types.js";

export interface VersionSummary {
  readonly version: number;
  /** The id belongs to the subject's context. */
  readonly id: number;
  readonly deleted: boolean;
}

/** A subject's own versions, even if an alias hides it from Confluent's routes, with the settings that apply to it. */
export interface Overview {
  /** The name is qualified outside the default context. */
  readonly subject: string;
  /** The oldest version comes first. The list is empty for an unknown subject. */
  readonly versions: readonly VersionSummary[];
  readonly level: Level;
  readonly mode: Mode;
  /** If the subject is an alias, this is its target. */
  readonly alias?: string;
  readonly compatibilityGroup?: string;
  readonly protectReaders?: true;
}

export function summaryOf({ version, id, deleted }: VersionRow): VersionSummary {
  return { version, id, deleted: deleted === 1 };
}

export async function overviewOf(transaction: Transaction, subject: string): Promise<Overview> {
  const { tables } = transaction;
  const { config, mode, protectsReaders } = await settingsInForce(transaction, subject);
  const target = await resolveAlias(tables, subject);
  return {
    subject,
    versions: (await tables.versions(subject, ANY, ALL)).map(summaryOf),
    level: config.compatibility,
    mode,
    ...(target !== subject && { alias: target }),
    ...(config.compatibilityGroup && { compatibilityGroup: config.compatibilityGroup }),
    ...(protectsReaders && { protectReaders: true }),
  };
}
