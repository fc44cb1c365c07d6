// Describes what would be altered or lost if one schema's records were read with another schema.
import { PairChecker } from "../../compat/pair/checker.js";
import { findingOf, isBreak } from "../../compat/pair/wording.js";
import { droppedFields, recordPlans } from "../../compat/value-type.js";
import { connectTypeOf } from "../../schema/connect.js";
import { describeType } from "../../schema/describe.js";
import { definitionOf } from "../../schema/logical-type.js";
import type { Schema } from "../../schema/model.js";
import type { Plan, ScalarPlan } from "../../schema/plan.js";
import type { VersionedSchema } from "../../schema/versions.js";

/** These rules warn of hazards to other code or libraries, but every value still arrives unchanged. */
const HARMLESS_RULES = ["decimal-widened", "default-changed", "union-tag-changed", "ambiguous-alias"];
/** These rules explain a dropped field, which `dropped` already lists. */
const RENAME_RULES = ["rename-without-alias", "field-replaced", "writer-alias-ignored"];

export interface NamedSchema {
  readonly name: string;
  readonly schema: Schema;
}

export interface Changes {
  /** A sentence for each way in which a value would be altered. */
  readonly altered: string[];
  readonly dropped: string[];
  /** True if some or all records could not be read. */
  readonly hasBreak: boolean;
}

/** Lists the scalars of a type, without descending into records. */
function scalarsOf(plan: Plan): ScalarPlan[] {
  if (plan.kind === "array" || plan.kind === "map") return scalarsOf(plan.items);
  if (plan.kind === "branch") return scalarsOf(plan.plan);
  if (plan.kind === "union") return plan.branches.flatMap(scalarsOf);
  return plan.kind === "scalar" ? [plan] : [];
}

/**
 * Describes the gain or loss of a logical type that the checker ignores, because code sees a plain number either way.
 * It matters here, since a store serves the number in that type's unit.
 */
function unitEffect({ reader, writer }: ScalarPlan): string | undefined {
  const [read, written] = [definitionOf(reader), definitionOf(writer)];
  const only = read && written ? undefined : (read ?? written);
  if (!only || only.conversion || connectTypeOf(reader) || connectTypeOf(writer)) return undefined;
  const meaning = only.unit ?? describeType(read ? reader : writer);
  return read ? `whatever was written is taken for ${meaning}` : `nothing says any more that it is ${meaning}`;
}

function unitChanges(reader: NamedSchema, writer: NamedSchema): string[] {
  const changes: string[] = [];
  for (const record of recordPlans(reader.schema, writer.schema)) {
    for (const step of record.body().steps.filter((each) => each.kind === "read")) {
      for (const plan of scalarsOf(step.plan)) {
        const effect = unitEffect(plan);
        if (effect === undefined) continue;
        const types = `${describeType(plan.writer)} in ${writer.name} and ${describeType(plan.reader)} in ${reader.name}`;
        changes.push(`${record.reader.name}.${step.reader.name} is ${types}, so ${effect}. [logical-type-changed]`);
      }
    }
  }
  return changes;
}

export function changesBetween(reader: NamedSchema, writer: NamedSchema): Changes {
  const issues = new PairChecker().issues(reader.schema, writer.schema);
  const voice = { reader: reader.name, writer: writer.name, editable: "writer", bothWays: false } as const;
  const hazards = issues.filter(
    (issue) => !isBreak(issue) && ![...HARMLESS_RULES, ...RENAME_RULES].includes(issue.rule),
  );
  const found = hazards.map((issue) => `${findingOf(issue, voice).message} [${issue.rule}]`);
  return {
    altered: [...new Set([...found, ...unitChanges(reader, writer)])],
    dropped: droppedFields(reader.schema, writer.schema).map(
      (field) => `${field} is in ${writer.name} but not in ${reader.name}, so it is dropped.`,
    ),
    hasBreak: issues.some(isBreak),
  };
}

/**
 * Lists how the values that were written with a store's `earlier` schemas would be altered if they were read with
 * `added`. It leaves out what the newest of those schemas alters already, since that was accepted when it was added.
 */
export function newAlterations(earlier: readonly VersionedSchema[], added: Schema): string[] {
  return earlier.flatMap(({ version, schema }) => {
    const alteredBy = (reader: Schema): string[] =>
      changesBetween({ name: "the new schema", schema: reader }, { name: `schema ${version}`, schema }).altered;
    const accepted = alteredBy(earlier.at(-1)!.schema);
    return alteredBy(added).filter((change) => !accepted.includes(change));
  });
}
