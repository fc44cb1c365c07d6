// The messages for data that another version cannot read or write. Printed code and the walker share them.
import { describeType } from "../schema/describe.js";
import { isNamed, type Schema } from "../schema/model.js";
import type { FailPlan } from "../schema/plan.js";

export const EMPTY_UNION = "the empty union has no values";
export const NO_DEFAULT = "the writer has no such field, and it has no default";

export const NO_VALUE = ["a value, as this version has no default for it", "no such field", "INCOMPATIBLE"] as const;
export const NO_FIELD = "no value, as this version lacks the field";
export const ONLY_DEFAULT = "the default, as this version lacks the field";
export const REMOVED_FIELD = "no value but the default, as the value type lacks the field";

export function expectedTargetType(target: Schema): string {
  return `a value of this version's type, ${describeType(target)}`;
}

export function describeFailPlan({ reader, writer, reason }: FailPlan): string {
  const describe = (schema: Schema): string => {
    if (reason === "size" && schema.type === "fixed") return `${schema.name} of ${schema.size} bytes`;
    return isNamed(schema) ? `${schema.type} ${describeType(schema)}` : describeType(schema);
  };
  return `the writer's ${describe(writer)} cannot be read as ${describe(reader)}`;
}
