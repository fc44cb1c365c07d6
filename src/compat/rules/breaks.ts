// The rules for changes that make a read fail. Each puts one kind of failure of the plan into words.
import { describeType } from "../../schema/describe.js";
import { fieldNamed, promotes } from "../../schema/match.js";
import {
  type EnumSchema,
  type Field,
  type FixedSchema,
  isNamed,
  logicalTypeOf,
  type NamedSchema,
  type Schema,
} from "../../schema/model.js";
import { type Check, type Perspective, rolesOf, type Site, typesAt, type Violation } from "../pair/issue.js";
import { branchName, describeKind, type Place, type Side, symbolNode, useOf } from "../pair/place.js";
import type { RecordPair } from "../pair/record-pair.js";
import { whyDefaultUnusable } from "./default-values.js";

const EMPTY_VALUES: Readonly<Partial<Record<Schema["type"], string>>> = {
  null: "null",
  boolean: "false",
  int: "0",
  long: "0",
  float: "0",
  double: "0",
  string: '""',
  bytes: '""',
  array: "[]",
  map: "{}",
};

function exampleOf(type: Schema | undefined): string | undefined {
  if (!type || logicalTypeOf(type)) return undefined;
  if (type.type === "union") return exampleOf(type.branches[0]);
  return type.type === "enum" ? JSON.stringify(type.default ?? type.symbols[0]) : EMPTY_VALUES[type.type];
}

function defaultAdvice({ type }: Field): string {
  const example = exampleOf(type);
  return example === undefined
    ? 'Give it a default, or put "null" first in a union with its type and add "default": null'
    : `Give it a default, such as "default": ${example}`;
}

function missingFieldFix(view: Perspective, field: Field, renamed: Field | undefined): string {
  const { own, other } = rolesOf(view);
  if (view.editable === "writer") {
    if (renamed) return `Keep the name "${field.name}" in ${own}: an alias helps only a reader that has it.`;
    return `Keep the field in ${own} and give it a default. It can go once ${other} no longer has to read new data.`;
  }
  if (!renamed) return `${defaultAdvice(field)}.`;
  if (view.bothWays)
    return `Keep the name "${renamed.name}": an alias would let ${own} read ${other}, but not the reverse.`;
  return `${defaultAdvice(field)}; or, if it is "${renamed.name}" renamed, add "aliases": [${JSON.stringify(renamed.name)}].`;
}

/** Locates a violation at a reader's field that no field of the writer fills. */
function atAbsentField(pair: RecordPair, field: Field): Omit<Violation, "explain"> {
  const renamed = pair.renames.get(field);
  const lacking = { node: pair.writer.json, detail: `.${field.name}` };
  return {
    scope: "type",
    causeKeys: [field.name, ...field.aliases],
    reader: field.default ? { node: field.json, attribute: "default" } : { node: field.json },
    writer: renamed ? { node: renamed.json, withoutGuess: lacking } : lacking,
    field: { reader: field.name, writer: (renamed ?? field).name },
  };
}

function whyAbsent(pair: RecordPair, field: Field, { writer }: Perspective): string {
  const renamed = pair.renames.get(field);
  if (renamed) return `${writer} writes "${renamed.name}" in its place`;
  if (fieldNamed(pair.writer, field.name)) return `an alias gives what ${writer} writes to another field`;
  const where = pair.writer.fullName === pair.reader.fullName ? "" : ` in ${pair.writer.fullName}`;
  return `${writer} does not write it${where}`;
}

export const fieldWithoutDefault: Check<"record"> = (pair, _place, report) => {
  for (const field of pair.absent) {
    if (field.default) continue;
    report({
      ...atAbsentField(pair, field),
      explain: (view) => ({
        message: `${pair.reader.name}.${field.name} has no default in ${view.reader}, and ${whyAbsent(pair, field, view)}.`,
        fix: missingFieldFix(view, field, pair.renames.get(field)),
      }),
    });
  }
};

export const defaultWithoutValue: Check<"values"> = ({ pair, options }, _place, report) => {
  for (const field of pair.absent) {
    const unusable = whyDefaultUnusable(field, options);
    if (!unusable) continue;
    const { problem, usable, setting } = unusable;
    report({
      ...atAbsentField(pair, field),
      explain: (view) => {
        const { reader, writer, editable } = view;
        const edit =
          editable === "reader" ? `In the default, use ${usable}.` : `Keep the field "${field.name}" in ${writer}.`;
        const who = editable === "reader" ? "" : `, for all code that reads as ${reader}`;
        return {
          message: `The default of ${pair.reader.name}.${field.name} in ${reader} ${problem}, and ${whyAbsent(pair, field, view)}, so the read throws.`,
          fix: setting ? `${edit} Or set ${setting} in the config${who}.` : edit,
        };
      },
    });
  }
};

/** Returns the cause keys of a writer's branch that cannot be read. It is one cause, whichever rule reports it. */
function branchCauseKeys(writer: Schema): string[] {
  return isNamed(writer) ? [writer.fullName, writer.name, ...writer.aliases] : [writer.type];
}

function missingBranchSites({ reader, writer }: Place): Record<Side, Site> {
  return {
    reader: { node: useOf({ ...reader, branch: undefined }), detail: branchName(writer.type) },
    writer: { node: useOf(writer) },
  };
}

/** Locates a branch and its replacement: where they are used, or with `atDefinitions` where they are named. */
function replacedBranchSites(place: Place, atDefinitions: boolean): Record<Side, Site> {
  const withoutGuess = missingBranchSites(place);
  const site = (side: Side): Site =>
    atDefinitions
      ? { node: place[side].type.json, attribute: "name", withoutGuess: withoutGuess[side] }
      : { node: useOf(place[side]), withoutGuess: withoutGuess[side] };
  return { reader: site("reader"), writer: site("writer") };
}

export const typeMismatch: Check<"mismatch"> = ({ reason }, place, report) => {
  if (reason !== "type") return;
  const [reader, writer] = [place.reader.type, place.writer.type];
  report({
    ...replacedBranchSites(place, false),
    scope: "slot",
    causeKeys: [...branchCauseKeys(writer), `as ${branchName(reader)}`],
    explain: (view) => {
      const { own, otherSide } = rolesOf(view);
      const [read, written] = [describeKind(reader), describeKind(writer)];
      const why = promotes(reader, writer)
        ? "a number can be widened but not narrowed"
        : "the one cannot be read as the other";
      const keep = `Make it ${describeKind(place[otherSide].type)} in ${own}`;
      const union = view.editable === "reader" && !view.bothWays ? ", or a union of the two" : "";
      return {
        message: `${view.slot} is ${written} in ${view.writer} and ${read} in ${view.reader}, and ${why}.`,
        fix: `${keep}${union}. For values of the new type, add a field with a new name and a default.`,
      };
    },
  });
};

export const nameMismatch: Check<"mismatch"> = ({ reason, rename }, place, report) => {
  if (reason !== "name") return;
  const [reader, writer] = [place.reader.type, place.writer.type] as [NamedSchema, NamedSchema];
  report({
    ...replacedBranchSites(place, rename !== undefined),
    scope: "slot",
    causeKeys: [...branchCauseKeys(writer), `as ${reader.fullName}`],
    repeated: rename === "repeated",
    explain: (view) => {
      const { own, other, otherSide } = rolesOf(view);
      const where = place.parent ? `The ${reader.type} at ${view.slot}` : `The ${reader.type}`;
      // An alias without a dot would be taken to lie in the reader's namespace.
      const alias = writer.namespace === "" && reader.namespace !== "" ? `.${writer.name}` : writer.fullName;
      const required = otherSide === "writer" ? writer : reader;
      return {
        message: `${where} is named ${writer.name} in ${view.writer} and ${reader.name} in ${view.reader}.`,
        fix:
          view.editable === "reader" && !view.bothWays
            ? `Add "aliases": [${JSON.stringify(alias)}] to ${reader.name}, or keep the name ${writer.name}.`
            : `Keep the name ${required.name} in ${own}: an alias helps only a reader that has it, and ${other} has none.`,
      };
    },
  });
};

export const fixedSizeChanged: Check<"mismatch"> = ({ reason }, place, report) => {
  if (reason !== "size") return;
  const sizes = { reader: (place.reader.type as FixedSchema).size, writer: (place.writer.type as FixedSchema).size };
  report({
    ...typesAt(place, "size"),
    causeKeys: ["size"],
    explain: (view) => {
      const { own, otherSide } = rolesOf(view);
      const fixed = `The fixed ${(place[view.editable].type as FixedSchema).name} at ${view.slot}`;
      return {
        message: `${fixed} has size ${sizes.writer} in ${view.writer} and ${sizes.reader} in ${view.reader}.`,
        fix: `Keep the size ${sizes[otherSide]} in ${own}. For another size, add a field of a new fixed type, with a default.`,
      };
    },
  });
};

export const decimalChanged: Check<"mismatch"> = ({ reason }, place, report) => {
  if (reason !== "decimal") return;
  report({
    ...typesAt(place, "logicalType"),
    causeKeys: ["decimal"],
    explain: (view) => {
      const { own, otherSide } = rolesOf(view);
      const [read, written] = [describeType(place.reader.type), describeType(place.writer.type)];
      const types = `${view.slot} is ${written} in ${view.writer} and ${read} in ${view.reader}`;
      const scales = [place.reader, place.writer]
        .map(({ type }) => logicalTypeOf(type))
        .map((one) => one?.name === "decimal" && one.scale);
      const effect =
        scales[0] === scales[1]
          ? `a value may have more digits than ${view.reader} allows`
          : "the point would move in every value";
      return {
        message: `${types}, so ${effect}.`,
        fix: `Keep ${describeType(place[otherSide].type)} in ${own}. For another precision or scale, add a new field with a default.`,
      };
    },
  });
};

export const missingUnionBranch: Check<"mismatch"> = ({ reason }, place, report) => {
  if (reason !== "branch") return;
  const { type } = place.writer;
  report({
    scope: "slot",
    causeKeys: branchCauseKeys(type),
    ...missingBranchSites(place),
    explain: ({ slot, reader, writer, editable }) => {
      const branch = describeType(type);
      const { declared } = place.reader;
      const lack = declared.type === "union" ? "has no such branch" : `has only ${describeType(declared)}`;
      const add = declared.type === "union" ? `Add ${branch} to the union` : `Make it a union that includes ${branch}`;
      return {
        message: `${slot} can be ${branch} in ${writer}, and ${reader} ${lack}.`,
        fix:
          editable === "reader"
            ? `${add} in ${reader}, even if it is no longer written.`
            : `Take ${branch} out of the union in ${writer}; a new field with a default can carry it. Otherwise, write no ${branch} until every reader has ${writer}.`,
      };
    },
  });
};

/** Explains why the obvious fix, a default beside the new symbol, does not clear the finding. */
function enumDefaultAdvice(written: EnumSchema, reader: string, writer: string): string {
  return written.default === undefined
    ? `A "default" on the enum would not help ${reader}, but would let ${writer} read symbols that are added later.`
    : `The enum's "default" in ${writer} does not help ${reader}: only the reader's own counts.`;
}

export const missingEnumSymbol: Check<"enum"> = (plan, _place, report) => {
  plan.writer.symbols.forEach((symbol, index) => {
    if (plan.symbols[index] !== undefined) return;
    report({
      scope: "type",
      causeKeys: [symbol],
      symbol,
      reader: { node: plan.reader.json, detail: `.${symbol}` },
      writer: { node: symbolNode(plan.writer, index) },
      explain: ({ slot, reader, writer, editable }) => ({
        message: `${slot} can be ${symbol} in ${writer}, and the enum ${plan.reader.name} in ${reader} has neither that symbol nor a default.`,
        fix:
          editable === "reader"
            ? `Add ${symbol} to ${plan.reader.name} in ${reader}, or give the enum itself a "default" symbol to read in its place.`
            : `Take ${symbol} out of ${writer}, or write no ${symbol} until every reader has ${writer}. ${enumDefaultAdvice(plan.writer, reader, writer)}`,
      }),
    });
  });
};
