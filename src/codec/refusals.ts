// Why a datum cannot be read, in the same words for printed code and the walker.
import { describeType } from "../schema/describe.js";
import { isNamed, type Schema } from "../schema/model.js";
import type { FailPlan } from "../schema/plan.js";

export const EMPTY_UNION = "the empty union has no values";
export const NO_DEFAULT = "the writer has no such field, and it has no default";

export function problemOf({ reader, writer, reason }: FailPlan): string {
  const describe = (schema: Schema): string => {
    if (reason === "size" && schema.type === "fixed") return `${schema.name} of ${schema.size} bytes`;
    return isNamed(schema) ? `${schema.type} ${describeType(schema)}` : describeType(schema);
  };
  return `the writer's ${describe(writer)} cannot be read as ${describe(reader)}`;
}
