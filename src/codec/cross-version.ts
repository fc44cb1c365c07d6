// Decides where a value goes when it is written in another version's schema, the target. The first choice is the place
// that its own schema would read it back from. The second is the place that the target would read it into.
import { matchBranch, matchFields, promotes } from "../schema/match.js";
import { type Field, isNamed, type RecordSchema, type Schema, type UnionSchema } from "../schema/model.js";
import { resolve } from "../schema/plan.js";

/** Whether either of two types, neither a union, can read the other. It does not look inside records. */
export function corresponds(schema: Schema, target: Schema): boolean {
  if (schema.type === "array" || schema.type === "map") return schema.type === target.type;
  return resolve(schema, target).kind !== "fail" || resolve(target, schema).kind !== "fail";
}

/**
 * Maps each branch of `schema` to the index of its branch in `target`. A type that is no union counts as one branch.
 */
export function targetBranches(schema: Schema, target: UnionSchema): (number | undefined)[] {
  const branches = schema.type === "union" ? schema.branches : [schema];
  const readBack = new Map<number | undefined, number>();
  target.branches.forEach((written, index) => {
    const isRead = schema.type !== "union" && resolve(schema, written).kind !== "fail";
    const position = schema.type === "union" ? matchBranch(schema, written) : isRead ? 0 : undefined;
    if (!readBack.has(position)) readBack.set(position, index);
  });
  return branches.map((branch, position) => {
    const forward = matchBranch(target, branch);
    const isSame = forward !== undefined && identityOf(target.branches[forward]!) === identityOf(branch);
    return isSame ? forward : (readBack.get(position) ?? forward);
  });
}

/**
 * Like `targetBranches`, but leaves out the branches that `union` would read back as a different branch. A target that
 * is no union counts as one branch.
 */
export function roundTripBranches(union: UnionSchema, target: Schema): (number | undefined)[] {
  if (union === target) return [...union.branches.keys()];
  const written = target.type === "union" ? target.branches : [target];
  const indexes = target.type === "union" ? targetBranches(union, target) : union.branches.map(() => 0);
  return indexes.map((index, position) =>
    index !== undefined && matchBranch(union, written[index]!) === position ? index : undefined,
  );
}

/**
 * Returns further branches to try if a float or a double does not fit the one at `index`. Several numeric branches of
 * the target may be read back as `branch`, and none of them may hold all its values.
 */
export function fallbackBranches(schema: Schema, branch: Schema, target: UnionSchema, index: number): number[] {
  if ((branch.type !== "float" && branch.type !== "double") || target.branches[index]!.type === branch.type) return [];
  const isReadBack = (written: Schema): boolean =>
    schema.type === "union"
      ? schema.branches[matchBranch(schema, written) ?? -1] === branch
      : promotes(written, branch);
  return target.branches.flatMap((written, other) => (other !== index && isReadBack(written) ? other : []));
}

/** Returns "float" or "double" if `union` would read `written`, a whole number, into that type instead of `branch`. */
export function roundingType(union: UnionSchema, branch: Schema, written: Schema): "float" | "double" | undefined {
  if (written.type !== "int" && written.type !== "long") return undefined;
  const back = union.branches[matchBranch(union, written) ?? -1];
  return back !== branch && (back?.type === "float" || back?.type === "double") ? back.type : undefined;
}

function identityOf(schema: Schema): string {
  return isNamed(schema) ? `${schema.type} ${schema.fullName}` : schema.type;
}

/**
 * Returns, for each of the target's fields, the field of `record` that holds its value. Either side's aliases count.
 */
export function sourceFields(record: RecordSchema, target: RecordSchema): (Field | undefined)[] {
  const sources = matchFields(record, target);
  const used = new Set(sources);
  const renamed = new Map(matchFields(target, record).map((field, index) => [field, record.fields[index]!]));
  return sources.map((source, index) => {
    const byAlias = renamed.get(target.fields[index]);
    return source ?? (used.has(byAlias) ? undefined : byAlias);
  });
}
