// Reads and changes configs and modes. A scope is a subject, or a context written as a subject with an empty name.
import type { Level } from "../../compat/level.js";
import { groupBy } from "../../schema/groups.js";
import {
  contextOf,
  DEFAULT_CONTEXT,
  EVERY_CONTEXT,
  GLOBAL_CONTEXT,
  joinSubject,
  splitSubject,
  subjectWithin,
} from "../client/context.js";
import {
  ALL,
  ANY,
  DELETED,
  FIRST,
  LIVE,
  type Range,
  type SettingsRow,
  type Tables,
  type VersionRow,
  type Visibility,
} from "../storage/tables.js";
import { ApiError, CODES } from "./errors.js";
import { requireUnreferenced } from "./references.js";
import type { ConfigChange } from "./requests/bodies.js";
import type { Transaction } from "./transactions.js";
import type { Config, ConfigAnswer, Mode, StoredSettings } from "./types.js";

export interface Settings {
  readonly config: Config & { readonly compatibility: Level };
  readonly mode: Mode;
  /** Whether a version that a known reader cannot read is refused. */
  readonly protectsReaders: boolean;
}

const GLOBAL = joinSubject(GLOBAL_CONTEXT);

const isContext = (scope: string): boolean => splitSubject(scope).name === "";
/** The default and the global context answer with the defaults if nothing is set. */
const isTop = (scope: string): boolean => scope === "" || contextOf(scope) === GLOBAL_CONTEXT;
const configOf = (row: SettingsRow | undefined): Config | undefined =>
  row?.config ? (JSON.parse(row.config) as Config) : undefined;

function describeScope(scope: string): string {
  if (scope === GLOBAL) return "The registry";
  return isContext(scope) ? `Context '${contextOf(scope)}'` : `Subject '${scope}'`;
}

async function ownSettings(tables: Tables, scope: string): Promise<SettingsRow> {
  return (await tables.settings([scope]))[0] ?? { scope, config: null, mode: null };
}

/** The first config that exists applies as a whole: the scope's own, its context's, or the global one. */
export async function settingsInForce(transaction: Transaction, scope: string): Promise<Settings> {
  const { tables, defaultLevel, protectReaders } = transaction;
  const scopes = [scope, joinSubject(contextOf(scope)), GLOBAL];
  const rows = (await tables.settings(scopes)).sort((a, b) => scopes.indexOf(a.scope) - scopes.indexOf(b.scope));
  const configs = rows.flatMap((row) => configOf(row) ?? []);
  const modes = rows.flatMap(({ mode }) => (mode ?? []) as Mode | []);
  // Confluent gives a config without a level the default one, so setting `normalize` there would end a stricter check.
  const inherited = configs.find(({ compatibility }) => compatibility)?.compatibility;
  const compatibility = configs[0]?.compatibility ?? (inherited === "NONE" ? undefined : inherited) ?? defaultLevel;
  return {
    config: { ...configs[0], compatibility },
    mode: modes.find((mode) => mode === "READONLY_OVERRIDE") ?? modes[0] ?? "READWRITE",
    // Giving a subject a level of its own must not silently end this protection.
    protectsReaders: configs.find((one) => one.protectReaders !== undefined)?.protectReaders ?? protectReaders,
  };
}

export function requireWritable(scope: string, { mode }: Settings): void {
  if (mode !== "READONLY" && mode !== "READONLY_OVERRIDE") return;
  const message = `${describeScope(scope)} is in read-only mode (${mode}). Set the mode to READWRITE first.`;
  throw new ApiError(CODES.forbidden, message);
}

export function aliasIn(row: SettingsRow | undefined): string | undefined {
  const alias = configOf(row)?.alias;
  return row && alias ? subjectWithin(contextOf(row.scope), alias) : undefined;
}

/** Resolves an alias. An alias is followed only once, and hides any subject of its own name. */
export async function resolveAlias(tables: Tables, subject: string): Promise<string> {
  return aliasIn((await tables.settings([subject]))[0]) ?? subject;
}

/** Gives the aliases whose own names have the prefix, grouped by their targets. */
export async function aliasesUnder(tables: Tables, prefix: string): Promise<Map<string, string[]>> {
  const { context, name } = splitSubject(prefix);
  const rows = (await tables.settingsUnder(context === EVERY_CONTEXT ? "" : joinSubject(context, name))).filter(
    (row) => {
      const own = splitSubject(row.scope);
      return aliasIn(row) && own.name.startsWith(name) && [own.context, EVERY_CONTEXT].includes(context);
    },
  );
  const groups = groupBy(rows, (row) => aliasIn(row)!);
  return new Map([...groups].map(([target, same]) => [target, same.map(({ scope }) => scope)]));
}

export async function storedSettings(tables: Tables): Promise<StoredSettings[]> {
  return (await tables.settingsUnder("")).map((row) => ({
    subject: row.scope || `:${DEFAULT_CONTEXT}:`,
    ...(row.config !== null && { config: configOf(row)! }),
    ...(row.mode !== null && { mode: row.mode as Mode }),
  }));
}

/** Gives a scope's config. If it has none, this throws `unsetCode`, or without that gives the inherited one. */
export async function getConfig(transaction: Transaction, scope: string, unsetCode?: number): Promise<ConfigAnswer> {
  if (unsetCode !== undefined && (await ownSettings(transaction.tables, scope)).config === null) {
    if (isTop(scope)) return { compatibilityLevel: transaction.defaultLevel };
    throw new ApiError(unsetCode, `${describeScope(scope)} has no config of its own.`);
  }
  const { compatibility, ...others } = (await settingsInForce(transaction, scope)).config;
  return { ...others, compatibilityLevel: compatibility };
}

export async function setConfig(
  transaction: Transaction,
  scope: string,
  change: ConfigChange,
  echoedLevel?: Level,
): Promise<Config> {
  const own = await ownSettings(transaction.tables, scope);
  const settings = await settingsInForce(transaction, scope);
  requireWritable(scope, settings);
  // Confluent accepts both of the following mistakes and ignores them.
  if (echoedLevel && echoedLevel !== settings.config.compatibility) {
    throw new ApiError(CODES.badLevel, 'A level is set with "compatibility". Only answers say "compatibilityLevel".');
  }
  if (change.alias && isContext(scope)) {
    throw new ApiError(CODES.badSubject, `${describeScope(scope)} cannot be an alias. Only a subject can.`);
  }
  const members = Object.entries({ ...configOf(own), ...change });
  const config = Object.fromEntries(members.filter(([, value]) => value !== null)) as Config;
  // An empty string is echoed in the response, and then counts as unset.
  const stored = Object.fromEntries(Object.entries(config).filter(([, value]) => value !== ""));
  await transaction.tables.putSettings({ ...own, config: JSON.stringify(stored) });
  return config;
}

export async function deleteConfig(transaction: Transaction, scope: string): Promise<ConfigAnswer> {
  const config = await getConfig(transaction, scope, CODES.noSubject);
  requireWritable(scope, await settingsInForce(transaction, scope));
  await transaction.tables.putSettings({ ...(await ownSettings(transaction.tables, scope)), config: null });
  return config;
}

/** Gives a scope's own mode, or throws `unsetCode` if it has none. */
export async function ownMode(tables: Tables, scope: string, unsetCode: number): Promise<Mode> {
  const { mode } = await ownSettings(tables, scope);
  if (mode !== null || isTop(scope)) return (mode ?? "READWRITE") as Mode;
  throw new ApiError(unsetCode, `${describeScope(scope)} has no mode of its own.`);
}

/** Lists the versions of a subject or a context. For the global context, it lists those of all contexts. */
export function versionsIn(tables: Tables, scope: string, visibility: Visibility, range: Range): Promise<VersionRow[]> {
  if (!isContext(scope)) return tables.versions(scope, visibility, range);
  const context = scope === GLOBAL ? EVERY_CONTEXT : contextOf(scope);
  return tables.versionsUnder({ context, name: "" }, visibility, range);
}

async function clearForImport(tables: Tables, scope: string): Promise<void> {
  // As at Confluent, a live subject of any context keeps the default one from IMPORT mode.
  const watched = scope === "" ? GLOBAL : scope;
  if ((await versionsIn(tables, watched, LIVE, FIRST)).length > 0) {
    const message = `${describeScope(watched)} holds schemas, so it cannot enter IMPORT mode. Use force=true to keep them.`;
    throw new ApiError(CODES.forbidden, message);
  }
  const deleted = await versionsIn(tables, scope, DELETED, ALL);
  await requireUnreferenced(tables, deleted, ANY);
  for (const row of deleted) await tables.purge(row);
}

export async function setMode(
  transaction: Transaction,
  scope: string,
  mode: Mode | null,
  force = false,
): Promise<void> {
  const { tables } = transaction;
  if (mode === "IMPORT" && !force && (await settingsInForce(transaction, scope)).mode !== "IMPORT") {
    await clearForImport(tables, scope);
  }
  await tables.putSettings({ ...(await ownSettings(tables, scope)), mode });
}

/** Deletes a scope's mode, and gives what it was. With `recursive`, the subjects of a context lose their modes too. */
export async function deleteMode(tables: Tables, scope: string, recursive = false): Promise<Mode | undefined> {
  const own = await ownSettings(tables, scope);
  const mode =
    recursive && own.mode === null && !isTop(scope) ? undefined : await ownMode(tables, scope, CODES.noSubject);
  const rows = recursive && isContext(scope) ? await tables.settingsUnder(scope) : [own];
  for (const row of rows) {
    if (row.mode !== null && contextOf(row.scope) === contextOf(scope))
      await tables.putSettings({ ...row, mode: null });
  }
  return mode;
}
