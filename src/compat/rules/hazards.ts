// The rules for reads that succeed, but alter or lose data.
import { describeLogicalType, describeType } from "../../schema/describe.js";
import { excerpt, member } from "../../schema/json.js";
import { definitionOf } from "../../schema/logical-type.js";
import { fieldNamed, matchBranch } from "../../schema/match.js";
import { type Field, isNamed, type NamedSchema, type Schema } from "../../schema/model.js";
import { resolve, type ScalarPlan } from "../../schema/plan.js";
import { type Check, type Perspective, rolesOf, typesAt, usesAt, type Violation } from "../pair/issue.js";
import { branchName, type Place, symbolNode } from "../pair/place.js";
import type { RecordPair } from "../pair/record-pair.js";
import { sameDefault } from "../pair/same-default.js";
import { docsDisagree } from "../pair/similarity.js";

function bothTypes({ reader, writer }: ScalarPlan, view: Perspective): string {
  return `${view.slot} is ${describeType(writer)} in ${view.writer} and ${describeType(reader)} in ${view.reader}`;
}

function keepType(plan: ScalarPlan, view: Perspective): string {
  const { own, otherSide } = rolesOf(view);
  return `Keep ${describeType(plan[otherSide])} in ${own}`;
}

function logicalEffect({ reader, writer }: ScalarPlan): string | undefined {
  const [read, written] = [reader.logicalType, writer.logicalType];
  if (read && written) {
    if (read.name === written.name) return undefined;
    return `what was written as ${describeLogicalType(written)} is taken for ${describeLogicalType(read)}, unconverted`;
  }
  if (read && definitionOf(reader)?.conversion) {
    return `whatever was written is taken for ${describeLogicalType(read)}, whether it is one or not`;
  }
  if (written && definitionOf(writer)?.conversion?.fromUnderlying) {
    return `what was written as ${describeLogicalType(written)} is read as its raw encoding`;
  }
  return undefined;
}

export const logicalTypeChanged: Check<"scalar"> = (plan, place, report) => {
  const effect = logicalEffect(plan);
  if (effect === undefined) return;
  report({
    ...typesAt(place, "logicalType"),
    causeKeys: [plan.writer.type],
    explain: (view) => ({
      message: `${bothTypes(plan, view)}, so ${effect}.`,
      fix: `${keepType(plan, view)}, and add a field with a new name and a default for the new meaning.`,
    }),
  });
};

export const decimalWidened: Check<"scalar"> = (plan, place, report) => {
  const [read, written] = [plan.reader.logicalType, plan.writer.logicalType];
  if (read?.name !== "decimal" || written?.name !== "decimal" || read.precision === written.precision) return;
  report({
    ...typesAt(place, "precision"),
    causeKeys: ["decimal"],
    explain: (view) => ({
      message: `${bothTypes(plan, view)}. No value is lost, but stricter readers refuse it: by the specification, decimals match only if their precisions agree.`,
      fix: `${keepType(plan, view)}, unless every reader accepts a greater precision, as avrolve and Avro Java do.`,
    }),
  });
};

const EXACT_BITS: Readonly<Partial<Record<Schema["type"], number>>> = { int: 31, long: 63, float: 24, double: 53 };

export const lossyPromotion: Check<"scalar"> = (plan, place, report) => {
  const bits = EXACT_BITS[plan.reader.type];
  if (bits === undefined || bits >= EXACT_BITS[plan.writer.type]!) return;
  report({
    ...usesAt(place),
    causeKeys: [plan.writer.type],
    explain: (view) => {
      const exact =
        view.editable === "reader" && plan.writer.type === "int" ? ", or use double, which holds every int" : "";
      return {
        message: `${bothTypes(plan, view)}, so numbers beyond 2^${bits} are rounded: ${2n ** BigInt(bits) + 1n} is read as ${2 ** bits}.`,
        fix: `${keepType(plan, view)}${exact}.`,
      };
    },
  });
};

export const bytesReadAsString: Check<"scalar"> = (plan, place, report) => {
  if (plan.writer.type !== "bytes" || plan.reader.type !== "string") return;
  report({
    ...usesAt(place),
    causeKeys: ["bytes"],
    explain: (view) => ({
      message: `${bothTypes(plan, view)}, so bytes that are not UTF-8 are refused by avrolve and mangled by other readers.`,
      fix: `${keepType(plan, view)}, unless every value is UTF-8 text.`,
    }),
  });
};

function atFields(reader: Field, writer: Field, attribute: string): Omit<Violation, "explain"> {
  return {
    scope: "type",
    causeKeys: [reader.name, writer.name],
    reader: { node: reader.json, attribute },
    writer: { node: writer.json, attribute },
    field: { reader: reader.name, writer: writer.name },
  };
}

/** Returns the renames that silently lose a value. Without a default the read fails instead, which is a break. */
function silentRenames(pair: RecordPair, declared: boolean): [reader: Field, writer: Field][] {
  return [...pair.renames].filter(
    ([reader, writer]) => reader.default && writer.aliases.includes(reader.name) === declared,
  );
}

export const renameWithoutAlias: Check<"record"> = (pair, _place, report) => {
  for (const [reader, writer] of silentRenames(pair, false)) {
    report({
      ...atFields(reader, writer, "name"),
      explain: (view) => {
        const fields = `${pair.reader.name}.${reader.name} in ${view.reader} looks like "${writer.name}" in ${view.writer}`;
        const caveat = view.bothWays
          ? ` That does not help ${view.writer} to read new data; only the old name does.`
          : "";
        return {
          message: `${fields} renamed without an alias, so the value is dropped and the default is read in its place.`,
          fix:
            view.editable === "reader"
              ? `If it is the same field, add "aliases": [${JSON.stringify(writer.name)}] to it.${caveat}`
              : `If it is the same field, keep the name "${reader.name}" in ${view.writer}: an alias helps only a reader that has it.`,
        };
      },
    });
  }
};

/**
 * Reports a replaced field even with no sign of a rename, since a default other than null looks like a written value.
 */
export const fieldReplaced: Check<"record"> = (pair, _place, report) => {
  if (pair.absent.length !== 1 || pair.skipped.length !== 1 || pair.renames.size > 0) return;
  const [reader, writer] = [pair.absent[0]!, pair.skipped[0]!];
  const fallback = reader.default && member(reader.json, "default");
  if (!fallback || fallback.kind === "null" || !sameDefault(reader, writer) || docsDisagree(reader, writer)) return;
  if (describeType(reader.type) !== describeType(writer.type)) return;
  if (pair.reader.fields.indexOf(reader) !== pair.writer.fields.indexOf(writer)) return;
  report({
    ...atFields(reader, writer, "name"),
    explain: (view) => ({
      message: `${view.reader} drops the "${writer.name}" that ${view.writer} writes, and reads the default ${excerpt(fallback)} for ${pair.reader.name}.${reader.name}, which takes its place.`,
      fix:
        view.editable === "reader"
          ? `Nothing, if the two are unrelated. If they are one field, add "aliases": [${JSON.stringify(writer.name)}] to it.`
          : `Nothing, if the two are unrelated. If they are one field, keep the name "${reader.name}" in ${view.writer}.`,
    }),
  });
};

export const writerAliasIgnored: Check<"record"> = (pair, _place, report) => {
  for (const [reader, writer] of silentRenames(pair, true)) {
    report({
      ...atFields(reader, writer, "name"),
      explain: (view) => ({
        message: `${pair.writer.name}.${writer.name} in ${view.writer} has the alias "${reader.name}", but only a reader's aliases count, so ${view.reader} drops the value and reads the default of "${reader.name}".`,
        fix:
          view.editable === "reader"
            ? `Add "aliases": [${JSON.stringify(writer.name)}] to "${reader.name}" in ${view.reader}.`
            : `Keep the name "${reader.name}" in ${view.writer}, or upgrade every reader before any writer.`,
      }),
    });
  }
};

export const ambiguousAlias: Check<"record"> = (pair, _place, report) => {
  for (const { reader, writer } of pair.changed) {
    if (reader.aliases.length === 0) continue;
    const settled = new Set([writer.name, ...writer.aliases]);
    const alias = reader.aliases.find((name) => !settled.has(name) && fieldNamed(pair.writer, name));
    if (alias === undefined) continue;
    report({
      ...atFields(reader, writer, "aliases"),
      explain: (view) => ({
        message: `${pair.reader.name}.${reader.name} in ${view.reader} matches both "${writer.name}" and, by an alias, "${alias}" in ${view.writer}. avrolve reads "${writer.name}"; other Avro libraries may read "${alias}", or fail.`,
        fix:
          view.editable === "reader"
            ? `Remove the alias "${alias}". To swap or merge fields, give them names that were never used.`
            : `Give "${alias}" in ${view.writer} a name that was never used.`,
      }),
    });
  }
};

export const defaultChanged: Check<"record"> = (pair, _place, report) => {
  for (const fields of pair.changed) {
    if (!fields.reader.default || !fields.writer.default || sameDefault(fields.reader, fields.writer)) continue;
    // If the type cannot be read at all, a break reports it.
    if (resolve(fields.reader.type, fields.writer.type).kind === "fail") continue;
    report({
      ...atFields(fields.reader, fields.writer, "default"),
      explain: (view) => {
        const { own, other, otherSide } = rolesOf(view);
        const [now, before] = [view.editable, otherSide].map((side) => excerpt(member(fields[side].json, "default")!));
        const field = `${pair[view.editable].name}.${fields[view.editable].name}`;
        return {
          message: `The default of ${field} is ${before!} in ${other} and ${now!} in ${own}, so data that lacks the field means one thing to each.`,
          fix: `Keep the default ${before!} in ${own}, and set the new value in the code that writes it.`,
        };
      },
    });
  }
};

export const enumDefaultChanged: Check<"enum"> = (plan, place, report) => {
  if (!plan.reader.default || !plan.writer.default || plan.reader.default === plan.writer.default) return;
  report({
    ...typesAt(place, "default"),
    causeKeys: ["default"],
    explain: (view) => {
      const { own, other, otherSide } = rolesOf(view);
      const [now, before] = [plan[view.editable], plan[otherSide]];
      return {
        message: `The default of the enum ${now.name} is ${before.default!} in ${other} and ${now.default!} in ${own}, so they read an unknown symbol differently.`,
        fix: `Keep ${before.default!} as the enum's default in ${own}.`,
      };
    },
  });
};

export const symbolReadAsDefault: Check<"enum"> = (plan, _place, report) => {
  plan.writer.symbols.forEach((symbol, index) => {
    const read = plan.symbols[index];
    if (read === undefined || read === symbol) return;
    report({
      scope: "type",
      causeKeys: [symbol],
      reader: { node: plan.reader.json, detail: symbol },
      writer: { node: symbolNode(plan.writer, index) },
      explain: ({ slot, reader, writer, editable }) => ({
        message: `${slot} can be ${symbol} in ${writer}, which ${reader} reads as ${read}, the default of the enum ${plan.reader.name}.`,
        fix:
          editable === "reader"
            ? `If ${read} is no safe stand-in, add ${symbol} to ${plan.reader.name} in ${reader}.`
            : `If ${read} is no safe stand-in, write no ${symbol} until every reader has ${writer}.`,
      }),
    });
  });
};

/** Whether the writer's branch is read as a type with the same short name, which the writer has as another branch. */
function isReadAsAnother({ reader: { type: read }, writer: { type: written, declared } }: Place): boolean {
  if (!isNamed(read) || !isNamed(written) || declared.type !== "union") return false;
  if (read.fullName === written.fullName || read.aliases.includes(written.fullName)) return false;
  const twin = declared.branches[matchBranch(declared, read) ?? -1];
  return twin !== undefined && branchName(twin) === read.fullName;
}

export const branchReadAsAnother: Check<"branch"> = (_tags, place, report) => {
  if (!isReadAsAnother(place)) return;
  const [read, written] = [place.reader.type, place.writer.type] as [NamedSchema, NamedSchema];
  report({
    ...usesAt(place),
    causeKeys: [written.fullName],
    explain: ({ slot, reader, writer, editable }) => ({
      message: `${slot} can be ${written.fullName} in ${writer}, which ${reader} lacks and reads as ${read.fullName}, a different branch with the same short name.`,
      fix:
        editable === "reader"
          ? `Add ${written.fullName} to the union in ${reader}; or, if the two are to be one, to the aliases of ${read.fullName}.`
          : `Write no ${written.fullName} until every reader has ${writer}, and give new branches a short name of their own.`,
    }),
  });
};

const describeTag = (tag: string | undefined): string => (tag === undefined ? "bare" : `tagged "${tag}"`);

export const unionTagChanged: Check<"branch"> = (tags, place, report) => {
  const { reader, writer } = tags;
  if (reader === writer || isReadAsAnother(place)) return;
  report({
    ...usesAt(place),
    causeKeys: [branchName(place.writer.type), branchName(place.reader.type)],
    explain: (view) => {
      const { own, other, otherSide } = rolesOf(view);
      const tag = tags[otherSide];
      const shape = tag === undefined ? "the bare value" : "{ type, value }";
      return {
        message: `A value of ${view.slot} that is ${describeTag(writer)} in ${view.writer} is ${describeTag(reader)} in ${view.reader}.`,
        fix:
          reader === undefined || writer === undefined
            ? `Update the code that expects ${shape}, or keep the union's branches as they are in ${other}.`
            : `Update the code and the stored JSON that use the tag "${tag!}", or keep that branch, with a short name of its own, in ${own}.`,
      };
    },
  });
};
