import type { Schema } from "../../schema/model.js";
import { type Plan, resolve } from "../../schema/plan.js";

/** The writer's fields, at any depth, that the reader has no place for. Each is named as `Record.field`. */
export function droppedFields(reader: Schema, writer: Schema): string[] {
  const dropped = new Set<string>();
  // A Set's loop takes in what is added during it, and a recursive record only once.
  const plans = new Set<Plan>([resolve(reader, writer)]);
  for (const plan of plans) {
    if (plan.kind === "array" || plan.kind === "map") plans.add(plan.items);
    else if (plan.kind === "branch") plans.add(plan.plan);
    else if (plan.kind === "union") for (const branch of plan.branches) plans.add(branch);
    else if (plan.kind === "record") {
      for (const step of plan.body().steps) {
        if (step.kind === "read") plans.add(step.plan);
        else dropped.add(`${plan.writer.name}.${step.writer.name}`);
      }
    }
  }
  return [...dropped];
}
