// Chooses the version whose type generated code has. Code that must read a version before anyone writes it needs a type
// that holds that version's values, and the current version's type may not.
import { sourceFields } from "../codec/cross-version.js";
import type { Field, RecordSchema, Schema } from "../schema/model.js";
import { type Plan, type RecordPlan, resolve } from "../schema/plan.js";
import { nameOf, type VersionedSchema } from "../schema/versions.js";
import type { PairChecker } from "./pair/checker.js";
import { findingOf, isBreak } from "./pair/wording.js";

/** The versions that generated code is built on. */
export interface Build {
  /** The version that the code writes. */
  readonly current: VersionedSchema;
  /** The version whose type the code's values have. */
  readonly valueType: VersionedSchema;
  /** If no version qualifies as the value type, this says why for each one. Otherwise it is empty. */
  readonly obstacles: readonly string[];
}

/** Lists each pair of records that a read meets, once. */
export function recordPlans(reader: Schema, writer: Schema): RecordPlan[] {
  // The loop also visits what is added during it, and the Set ends the walk of a recursive record.
  const plans = new Set<Plan>([resolve(reader, writer)]);
  for (const plan of plans) {
    if (plan.kind === "array" || plan.kind === "map") plans.add(plan.items);
    else if (plan.kind === "branch") plans.add(plan.plan);
    else if (plan.kind === "union") for (const branch of plan.branches) plans.add(branch);
    else if (plan.kind === "record")
      for (const step of plan.body().steps) if (step.kind === "read") plans.add(step.plan);
  }
  return [...plans].filter((plan) => plan.kind === "record");
}

/** Lists the writer's fields, at any depth, that the reader drops. Each is named as `Record.field`. */
export function droppedFields(reader: Schema, writer: Schema): string[] {
  const dropped = recordPlans(reader, writer).flatMap((plan) =>
    plan.body().steps.flatMap((step) => (step.kind === "skip" ? labelOf(plan.writer, step.writer) : [])),
  );
  return [...new Set(dropped)];
}

/** Lists the fields of a value type that the written version lacks, under any name. */
export function unwrittenFields(type: Schema, written: Schema): string[] {
  const unwritten = recordPlans(type, written).flatMap(({ reader, writer }) => {
    const sources = new Set(sourceFields(reader, writer));
    return reader.fields.filter((field) => !sources.has(field)).map((field) => labelOf(reader, field));
  });
  return [...new Set(unwritten)];
}

function labelOf(record: RecordSchema, field: Field): string {
  return `${record.name}.${field.name}`;
}

/** Explains why one version cannot read all data of another, or returns undefined if it can. */
export function whyUnread(reader: VersionedSchema, writer: VersionedSchema, checker: PairChecker): string | undefined {
  const issue = checker.issues(reader.schema, writer.schema).find(isBreak);
  if (!issue) return undefined;
  const view = { reader: nameOf(reader), writer: nameOf(writer), editable: "reader", bothWays: false } as const;
  return `${view.reader} cannot read data from ${view.writer}: ${findingOf(issue, view).message}`;
}

/** Explains why a type cannot be written as `current`: it lacks a field that has no default there. */
function whyUnwritten(type: VersionedSchema, current: VersionedSchema): string | undefined {
  for (const { reader, writer } of recordPlans(type.schema, current.schema)) {
    const sources = sourceFields(reader, writer);
    const field = writer.fields.find((one, index) => !sources[index] && !one.default);
    if (!field) continue;
    const [own, written] = [nameOf(type), nameOf(current)];
    return (
      `${own} cannot be written as ${written}: it lacks ${labelOf(writer, field)}, which has no default in ${written}. ` +
      "To remove a field, first promote a version that gives it a default."
    );
  }
  return undefined;
}

/**
 * Chooses the value type: the lowest version, from the current one up, that reads all of those versions and can be
 * written as the current one. It prefers one that also reads every earlier version that the current one reads. If no
 * version qualifies, it is the current one. `released` is in order.
 */
export function buildOf(current: VersionedSchema, released: readonly VersionedSchema[], checker: PairChecker): Build {
  const later = released.filter(({ version }) => version > current.version);
  const obstacleTo = (type: VersionedSchema): string | undefined => {
    for (const writer of [current, ...later]) {
      const problem = writer === type ? undefined : whyUnread(type, writer, checker);
      if (problem !== undefined) return problem;
    }
    return type === current ? undefined : whyUnwritten(type, current);
  };
  const readsEarlier = (type: VersionedSchema): boolean =>
    released.every(
      ({ version, schema }) =>
        version >= current.version || checker.canRead(type.schema, schema) || !checker.canRead(current.schema, schema),
    );
  const own = obstacleTo(current);
  if (own === undefined) {
    // A renamed field is read without an error, but only a type that has the alias reads its value.
    const keepsRenames = (type: VersionedSchema): boolean =>
      later.every(({ schema }) =>
        checker.issues(type.schema, schema).every(({ rule }) => rule !== "writer-alias-ignored"),
      );
    const isBetter = (type: VersionedSchema): boolean =>
      keepsRenames(type) && obstacleTo(type) === undefined && readsEarlier(type);
    return { current, valueType: keepsRenames(current) ? current : (later.find(isBetter) ?? current), obstacles: [] };
  }

  const obstacles = later.map(obstacleTo);
  const qualified = later.filter((_, index) => obstacles[index] === undefined);
  if (qualified.length === 0) return { current, valueType: current, obstacles: [own, ...(obstacles as string[])] };
  return { current, valueType: qualified.find(readsEarlier) ?? qualified[0]!, obstacles: [] };
}

/** Returns the numbers of the versions whose data can make the build throw. */
export function unreadBy({ valueType }: Build, versions: readonly VersionedSchema[], checker: PairChecker): number[] {
  return versions.filter(({ schema }) => !checker.canRead(valueType.schema, schema)).map(({ version }) => version);
}
