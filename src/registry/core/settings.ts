// Configs and modes. A scope is a subject, or GLOBAL.
import type { Level } from "../../compat/level.js";
import { ALL, DELETED, FIRST, GLOBAL, LIVE, type SettingsRow, type Tables } from "../storage/tables.js";
import type { Range, VersionRow, Visibility } from "../storage/tables.js";
import { CODES, ApiError } from "./errors.js";
import { requireUnreferenced } from "./referrers.js";
import type { Config, ConfigChange, Mode } from "./types.js";

export interface Settings {
  readonly config: Config;
  readonly mode: Mode;
}

const hasConfig = ({ level, normalizes }: SettingsRow): boolean => (level ?? normalizes) !== null;

function describeScope(scope: string): string {
  return scope === GLOBAL ? "The registry" : `Subject '${scope}'`;
}

/** Each setting is the scope's own, else the registry's, else the default. */
export async function settingsInForce(tables: Tables, scope: string): Promise<Settings> {
  const [own, global] = [await tables.settings(scope), await tables.settings(GLOBAL)];
  const normalizes = own.normalizes ?? global.normalizes;
  return {
    config: {
      compatibilityLevel: (own.level ?? global.level ?? "BACKWARD") as Level,
      ...(normalizes !== null && { normalize: normalizes === 1 }),
    },
    mode: (global.mode === "READONLY_OVERRIDE" ? global.mode : (own.mode ?? global.mode ?? "READWRITE")) as Mode,
  };
}

export function requireWritable(scope: string, { mode }: Settings): void {
  if (mode !== "READONLY" && mode !== "READONLY_OVERRIDE") return;
  const message = `${describeScope(scope)} is in read-only mode (${mode}). Set the mode to READWRITE first.`;
  throw new ApiError(CODES.forbidden, message);
}

export async function getConfig(tables: Tables, scope: string, defaultToGlobal = false): Promise<Config> {
  if (scope !== GLOBAL && !defaultToGlobal && !hasConfig(await tables.settings(scope))) {
    throw new ApiError(CODES.noConfig, `${describeScope(scope)} has no compatibility level of its own.`);
  }
  return (await settingsInForce(tables, scope)).config;
}

export async function setConfig(tables: Tables, scope: string, change: ConfigChange): Promise<ConfigChange> {
  requireWritable(scope, await settingsInForce(tables, scope));
  const own = await tables.settings(scope);
  const normalizes = change.normalize === undefined ? own.normalizes : change.normalize ? 1 : 0;
  await tables.putSettings(scope, { ...own, level: change.compatibility ?? own.level, normalizes });
  return change;
}

export async function deleteConfig(tables: Tables, scope: string): Promise<Config> {
  const [own, settings] = [await tables.settings(scope), await settingsInForce(tables, scope)];
  if (scope !== GLOBAL && !hasConfig(own)) {
    throw new ApiError(CODES.noSubject, `${describeScope(scope)} has no config of its own to delete.`);
  }
  requireWritable(scope, settings);
  await tables.putSettings(scope, { ...own, level: null, normalizes: null });
  return settings.config;
}

/** `unsetCode` is for a subject without a mode of its own. */
export async function ownMode(tables: Tables, scope: string, unsetCode: number): Promise<Mode> {
  const { mode } = await tables.settings(scope);
  if (mode !== null || scope === GLOBAL) return (mode ?? "READWRITE") as Mode;
  throw new ApiError(unsetCode, `${describeScope(scope)} has no mode of its own.`);
}

async function clearForImport(tables: Tables, scope: string): Promise<void> {
  const versions = (visibility: Visibility, range: Range): Promise<VersionRow[]> =>
    scope === GLOBAL ? tables.everyVersion(visibility, range) : tables.versions(scope, visibility, range);
  if ((await versions(LIVE, FIRST)).length > 0) {
    const message = `${describeScope(scope)} holds schemas, so it cannot enter IMPORT mode. Use force=true to keep them.`;
    throw new ApiError(CODES.forbidden, message);
  }
  const deleted = await versions(DELETED, ALL);
  await requireUnreferenced(tables, deleted, true);
  for (const row of deleted) await tables.purge(row);
}

export async function setMode(tables: Tables, scope: string, mode: Mode | null, force = false): Promise<void> {
  if (mode === "IMPORT" && !force && (await settingsInForce(tables, scope)).mode !== "IMPORT") {
    await clearForImport(tables, scope);
  }
  await tables.putSettings(scope, { ...(await tables.settings(scope)), mode });
}
