// Restates the rule union-tag-changed for avsc's value shapes, in which a union's value is either bare or wrapped under
// its branch's full name.
import { shapeOf } from "../../codec/unions.js";
import type { Finding } from "../../compat/finding.js";
import { withCause } from "../../compat/history/causes.js";
import { PairChecker } from "../../compat/pair/checker.js";
import { branchesOf } from "../../compat/pair/place.js";
import { byLocation } from "../../compat/pair/wording.js";
import { describeType } from "../../schema/describe.js";
import { type Json, member } from "../../schema/json.js";
import { branchSegment, type Schema } from "../../schema/model.js";
import { type Plan, resolve } from "../../schema/plan.js";
import { nameOf, type VersionedSchema } from "../../schema/versions.js";
import type { ValueOptions } from "../../wire/codec.js";

const RULE = "union-tag-changed";

/** A schema, with the name that messages give it. */
interface LabelledSchema {
  readonly name: string;
  readonly schema: Schema;
}

interface Slot {
  readonly plan: Plan;
  readonly path: string;
  readonly label: string;
  readonly json: Json;
}

/** Describes the shape of one branch's values. A type that is no union counts as a union of one branch. */
function describeShape(schema: Schema, index: number, options: ValueOptions): string {
  if (schema.type !== "union") return "bare";
  const { style, labels } = shapeOf(schema, options);
  const key = labels[index] === undefined ? undefined : style.property(labels[index]);
  return key === undefined ? "bare" : `wrapped as { ${JSON.stringify(key)}: … }`;
}

function slotsWithin(plan: Plan, path: string, { label, json }: Slot): Slot[] {
  if (plan.kind === "array" || plan.kind === "map") {
    const segment = plan.kind === "array" ? "[]" : "{}";
    return [{ plan: plan.items, path: path + segment, label: label + segment, json }];
  }
  return (plan.kind === "record" ? plan.body().steps : []).flatMap((step) => {
    if (step.kind === "skip") return [];
    const { name, json: field } = step.reader;
    const owner = describeType(plan.reader);
    return { plan: step.plan, path: `${path}.${name}`, label: `${owner}.${name}`, json: member(field, "type")! };
  });
}

/** Gives one finding for each union, about the first branch whose shape has changed. */
function changesBetween(older: LabelledSchema, newer: LabelledSchema, options: ValueOptions): Finding[] {
  const findings: Finding[] = [];
  const slots: Slot[] = [
    { plan: resolve(newer.schema, older.schema), path: "", label: "(root)", json: newer.schema.json },
  ];
  const seen = new Set<Plan>();
  // The list grows as it is walked.
  for (const slot of slots) {
    const { reader, writer } = slot.plan;
    let isReported = false;
    for (const [written, plan] of (slot.plan.kind === "union" ? slot.plan.branches : [slot.plan]).entries()) {
      const [read, inner] = plan.kind === "branch" ? [plan.index, plan.plan] : [0, plan];
      if (inner.kind === "fail") continue;
      const path = slot.path + (reader.type === "union" ? branchSegment(reader, read) : "");
      if (!seen.has(inner)) for (const one of slotsWithin(inner, path, slot)) slots.push(one);
      seen.add(inner);
      const [before, after] = [describeShape(writer, written, options), describeShape(reader, read, options)];
      if (before === after || isReported) continue;
      isReported = true;
      const { file, line, column } = slot.json.location;
      findings.push({
        rule: RULE,
        severity: "warning",
        message: `In ${slot.label}, a value of ${describeType(branchesOf(writer)[written]!)} is ${before} in ${older.name} and ${after} in ${newer.name}.`,
        path: path.replace(/^\./, ""),
        fix: `Update the code that makes or reads ${slot.label} when ${newer.name} becomes current. With "values": "avsc", a union is wrapped, by full names, once two of its branches have values of one kind.`,
        ...(file === undefined ? {} : { file }),
        line,
        column,
      });
    }
  }
  return findings;
}

const withoutTags = (findings: readonly Finding[]): Finding[] => findings.filter(({ rule }) => rule !== RULE);

/** Replaces a history's findings about union tags with those that apply to avsc's shapes. */
export function withAvscUnions(
  findings: readonly Finding[],
  protocol: string,
  history: readonly VersionedSchema[],
  options: ValueOptions,
): Finding[] {
  const labelled = history.map((one) => ({ ...one, name: nameOf(one) }));
  const changes = labelled
    .slice(1)
    .flatMap((newer, index) =>
      changesBetween(labelled[index]!, newer, options).map((one) =>
        withCause({ ...one, protocol, ...(newer.label === undefined && { version: newer.version }) }, ""),
      ),
    );
  return [...withoutTags(findings), ...changes];
}

class AvscPairChecker extends PairChecker {
  private readonly values: ValueOptions;

  constructor(options: ValueOptions) {
    super(options);
    this.values = options;
  }

  override findings(reader: Schema, writer: Schema): Finding[] {
    const changes = changesBetween(
      { name: "the writer", schema: writer },
      { name: "the reader", schema: reader },
      this.values,
    );
    return [...withoutTags(super.findings(reader, writer)), ...changes].sort(byLocation);
  }
}

/** Makes a checker that judges defaults and union shapes as code with these options sees them. */
export function pairCheckerFor(options: ValueOptions): PairChecker {
  return options.values === "avsc" ? new AvscPairChecker(options) : new PairChecker(options);
}
