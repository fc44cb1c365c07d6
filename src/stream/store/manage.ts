// Creates and changes stores.
import { schemaOf, type SchemaSource } from "../../codec/compile.js";
import { amend, type Finding } from "../../compat/finding.js";
import { checkHistory } from "../../compat/history/check.js";
import { TOLERATED_RULES } from "../../compat/rules/table.js";
import type { HybridSettings, StoreSettings } from "../../generated/AdminOperation.js";
import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { describeType } from "../../schema/describe.js";
import type { Schema } from "../../schema/model.js";
import { parseSchema } from "../../schema/parse/parse.js";
import { schemaText } from "../../schema/print.js";
import { describe } from "../../wire/fault.js";
import { logsById } from "../arguments.js";
import { StreamError, type StreamErrorCode } from "../errors.js";
import type { Admin, AdminChange } from "./admin/admin.js";
import { deleteLeftoverTopics } from "./delete.js";
import { storeNameProblem } from "./names.js";
import { newAlterations } from "./schema-changes.js";
import { checkSources, type SourceOptions, sourcesOf } from "./sources.js";
import { unfinishedDeletion } from "./state/catalog.js";
import { layoutProblem } from "./state/hybrid.js";
import { settingsProblem } from "./state/settings.js";
import type { HybridOptions } from "./status.js";

type Optional<T> = { readonly [Name in keyof T]?: T[Name] | undefined };

const DEFAULT_SNAPSHOT_BYTES = 32n * 2n ** 20n;

/** A store's settings. A setting that is left out keeps its current value, or its default in a new store. */
interface StoreChanges extends SourceOptions {
  /** Default true. With false, a push that has lost records is served with a warning. */
  readonly batchPushRecordCountVerificationEnabled?: boolean | undefined;
  /** Default 2. The number of ready versions to keep, including the served one. */
  readonly retainedVersionCount?: number | undefined;
  /** Default 1,000,000. The largest message of later pushes. A larger value is sent in chunks. */
  readonly maxMessageBytes?: number | undefined;
  /** The time for which readers remember an idle producer. The default is null, which means for ever. */
  readonly producerMaxAgeMillis?: number | null | undefined;
  /**
   * A push is refused if it has more than this percentage fewer keys than the served version. Default null: no limit.
   */
  readonly maxShrinkPercent?: number | null | undefined;
  /**
   * The settings for real-time writes, or null for a store that takes only pushes. `rewindMillis` is required at first.
   * The snapshot settings apply at once, and the others from the next push.
   */
  readonly hybrid?: Optional<HybridOptions> | null | undefined;
  /** The number of partitions of later pushes. */
  readonly partitions?: number | undefined;
  /** The value schema, which must be a record. */
  readonly schema?: SchemaSource | undefined;
}

export interface StoreUpdate extends StoreChanges {
  /**
   * Default false: a new value schema is refused if it would change what stored values mean, as a timestamp in another
   * unit would. With true it is added, and no stored value is converted.
   */
  readonly acceptChanges?: boolean | undefined;
}

export type NewStore = StoreChanges & { readonly partitions: number; readonly schema: SchemaSource };

/** Thrown when a new value schema is not compatible with the store's earlier ones. */
class IncompatibleSchemaError extends StreamError {
  override readonly name = "IncompatibleSchemaError";
  readonly findings: readonly Finding[];

  constructor(storeName: string, findings: readonly Finding[]) {
    const first = findings.find(({ severity }) => severity === "error")!;
    super("INCOMPATIBLE_SCHEMA", `The schema cannot join those of ${storeName}. ${first.message} Nothing was changed.`);
    this.findings = findings;
  }
}

function refuse(code: StreamErrorCode, problem: string | undefined): void {
  if (problem !== undefined) throw new StreamError(code, problem);
}

function valueSchemaOf(source: SchemaSource): Schema {
  const schema = schemaOf(source, "schema");
  if (schema.type === "record") return schema;
  throw new StreamError("BAD_SCHEMA", `A store holds records, with a field for the key, not ${describeType(schema)}.`);
}

function longOf(name: string, value: number | null | undefined): bigint | null | undefined {
  if (value === null || value === undefined) return value;
  if (Number.isSafeInteger(value)) return BigInt(value);
  throw new StreamError("BAD_SETTING", `${name} is a whole number, not ${describe(value)}.`);
}

function hybridIn({ hybrid }: StoreChanges, before: HybridSettings | null): HybridSettings | null | undefined {
  if (!hybrid) return hybrid;
  const rewindMillis = longOf("rewindMillis", hybrid.rewindMillis) ?? before?.rewindMillis;
  const bytes = longOf("snapshotIntervalBytes", hybrid.snapshotIntervalBytes) ?? before?.snapshotIntervalBytes;
  if (rewindMillis !== undefined) {
    return {
      rewindMillis,
      sourceLogIds: [...(hybrid.sourceLogIds ?? before?.sourceLogIds ?? [])],
      snapshotsEnabled: hybrid.snapshotsEnabled ?? before?.snapshotsEnabled ?? false,
      snapshotIntervalBytes: bytes ?? DEFAULT_SNAPSHOT_BYTES,
    };
  }
  throw new StreamError("BAD_SETTING", "Sources and snapshots are for a hybrid store. Give it a rewind time too.");
}

/**
 * Adds the ids of `sources` to the settings. A store names logs by id, since each process may reach one by another
 * path.
 */
async function withSourceIds(
  admin: Admin,
  changes: StoreChanges,
  before: HybridSettings | null = null,
): Promise<StoreChanges> {
  const { hybrid, sources } = changes;
  if (!sources) return changes;
  if (hybrid === null) throw new StreamError("BAD_SETTING", "A store that is not hybrid has no sources.");
  const named = sourcesOf(admin, { sourceLogIds: hybrid?.sourceLogIds ?? before?.sourceLogIds ?? [] });
  const sourceLogIds = [...new Set([...named, ...(await logsById(sources)).keys()])];
  return { ...changes, hybrid: { ...hybrid, sourceLogIds } };
}

function settingsIn(changes: StoreChanges, hybridBefore: HybridSettings | null = null): Partial<StoreSettings> {
  const { maxMessageBytes, retainedVersionCount, producerMaxAgeMillis } = changes;
  const { batchPushRecordCountVerificationEnabled } = changes;
  const settings: Record<keyof StoreSettings, unknown> = {
    maxMessageBytes,
    retainedVersionCount,
    producerMaxAgeMillis: longOf("producerMaxAgeMillis", producerMaxAgeMillis),
    maxShrinkPercent: changes.maxShrinkPercent,
    hybrid: hybridIn(changes, hybridBefore),
    batchPushRecordCountVerificationEnabled,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

/** Creates a store. Record counts are verified unless `store` turns that off. */
export async function createStore(admin: Admin, name: string, store: NewStore): Promise<StoreMetaValue> {
  refuse("BAD_STORE_NAME", storeNameProblem(name));
  const partitionCount = store.partitions;
  const settings = { batchPushRecordCountVerificationEnabled: true, ...settingsIn(await withSourceIds(admin, store)) };
  refuse("BAD_SETTING", settingsProblem({ ...settings, partitionCount }));
  const value = { partitionCount, valueSchema: schemaText(valueSchemaOf(store.schema)), settings };
  await deleteLeftoverTopics(admin, name);
  const creation: AdminChange = { type: "CreateStore", value };
  const entry = admin.entry(name);
  if (!entry.store && !unfinishedDeletion(entry)) {
    admin.checkWritable(name, creation);
    const discard = await checkSources(admin, name, settings.hybrid, store);
    await discard();
  }
  const outcome = await admin.issue(name, creation);
  const advice = admin.entry(name).store ? " Update it, or choose another name." : "";
  if (!outcome.applied) refuse("STORE_EXISTS", outcome.reason + advice);
  return admin.store(name);
}

function meaningChanged(storeName: string, altered: readonly string[]): StreamError {
  const problem = `The schema would change what the stored values of ${storeName} mean. Nothing was changed.`;
  const advice =
    "Keep the type, and add a field with a new name for the new meaning. If the change is meant, or no record has " +
    "such a value, pass --accept-changes (acceptChanges in code).";
  return new StreamError(
    "INCOMPATIBLE_SCHEMA",
    [problem, ...altered.map((change) => `  ${change}`), advice].join("\n"),
  );
}

/**
 * Adds a value schema, and returns the checker's findings. If another is added first, it is checked against that too.
 */
async function addValueSchema(admin: Admin, name: string, schema: Schema, acceptChanges = false): Promise<Finding[]> {
  const text = schemaText(schema);
  for (;;) {
    const { valueSchemas } = admin.store(name);
    if (valueSchemas.at(-1)!.schema === text) return [];
    admin.refuseCopy(name, "Add the schema at the source. If that is lost, first push here with --take-over.");
    const version = valueSchemas.length + 1;
    const earlier = valueSchemas.map((known) => ({ version: known.version, schema: parseSchema(known.schema) }));
    // Services with older generated code read newer values, and the other way round, so the level is fixed.
    const all = checkHistory(name, [...earlier, { version, schema }], "FULL_TRANSITIVE");
    // A store takes its producers' schemas as they are and has no waivers, so the tolerated rules only warn.
    const findings = all
      .filter((finding) => finding.version === version)
      .map((finding) => (TOLERATED_RULES.includes(finding.rule) ? amend(finding, { severity: "warning" }) : finding));
    if (findings.some(({ severity }) => severity === "error")) throw new IncompatibleSchemaError(name, findings);
    const altered = acceptChanges ? [] : newAlterations(earlier, schema);
    if (altered.length > 0) throw meaningChanged(name, altered);
    const valueSchema = { version, schema: text };
    if ((await admin.issue(name, { type: "AddValueSchema", value: { valueSchema } })).applied) return findings;
  }
}

/** Checks every change before it makes any. Returns the warnings and notes on a new value schema. */
export async function updateStore(admin: Admin, name: string, changes: StoreUpdate): Promise<Finding[]> {
  await admin.catchUp();
  const store = admin.store(name);
  const settings = settingsIn(await withSourceIds(admin, changes, store.hybrid), store.hybrid);
  const changedSettings = Object.keys(settings);
  const partitionCount = changes.partitions ?? null;
  refuse("BAD_SETTING", settingsProblem({ ...settings, partitionCount }));
  const layout = { partitionCount: partitionCount ?? store.partitionCount };
  refuse("HYBRID_LAYOUT", layoutProblem({ ...store, ...settings }, layout));
  const update: AdminChange = { type: "UpdateStore", value: { changedSettings, settings, partitionCount } };
  admin.checkWritable(name, update);
  const discard = await checkSources(admin, name, settings.hybrid, changes);
  const { schema, acceptChanges } = changes;
  const findings = schema === undefined ? [] : await addValueSchema(admin, name, valueSchemaOf(schema), acceptChanges);
  if (changedSettings.length === 0 && partitionCount === null) return findings;
  await discard();
  const outcome = await admin.issue(name, update);
  if (!outcome.applied) refuse("HYBRID_LAYOUT", outcome.reason);
  return findings;
}
