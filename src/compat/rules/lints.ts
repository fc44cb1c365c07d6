// The rules for likely mistakes within one schema, mostly things that Avro accepts and then ignores.
import { describeType } from "../../schema/describe.js";
import type { Location } from "../../schema/error.js";
import { excerpt, type Json, type JsonMember, member } from "../../schema/json.js";
import { LOGICAL_TYPE_NAMES, readLogicalType } from "../../schema/logical-type.js";
import { type Flaw, isPrimitive, logicalTypeOf } from "../../schema/model.js";
import { KNOWN_ATTRIBUTES } from "../../schema/parse/attributes.js";
import { closest } from "../../schema/suggest.js";
import type { Wording } from "../pair/issue.js";
import { flawsOf, type Part } from "./parts.js";

/**
 * A lint's function. `subject` tells the mistakes of one part apart. With `isShared`, it names a mistake that several
 * parts may show, which is reported once. `isRaw` means that code converts no logical type.
 */
export type LintCheck = (
  part: Part,
  report: (subject: string, location: Location, wording: Wording, isShared?: boolean) => void,
  isRaw: boolean,
) => void;

const jsonOf = (part: Part): Json => (part.kind === "field" ? part.field.json : part.type.json);

function attributeOf(json: Json, key: string): JsonMember | undefined {
  return json.kind === "object" ? json.members.get(key) : undefined;
}

function attributesFor({ kind, type }: Part): readonly string[] {
  if (kind === "field") return KNOWN_ATTRIBUTES.field;
  return type.type === "union" ? [] : KNOWN_ATTRIBUTES[isPrimitive(type) ? "primitive" : type.type];
}

/** Other words for an attribute, which differ too much from it to be detected as typos. */
const SYNONYMS = new Map([
  ["alias", "aliases"],
  ["defaultvalue", "default"],
  ["default_value", "default"],
]);

/** Whether a value fits an attribute. A key that is close to one, such as "border", may be a custom attribute. */
function suits(attribute: string, value: Json, owner: Json): boolean {
  switch (attribute) {
    case "default":
      return true;
    case "aliases":
      return value.kind === "array" || value.kind === "string";
    case "order":
      return value.kind === "string" && /^(ascending|descending|ignore)$/i.test(value.text);
    case "precision":
    case "scale":
      return member(owner, "logicalType") !== undefined;
    default:
      return value.kind === "string";
  }
}

/** Makes a check that reports the flaws which the parser noted under this rule. */
export function flaws(rule: Flaw["rule"]): LintCheck {
  return (part, report) => {
    for (const flaw of flawsOf(part))
      if (flaw.rule === rule) report(flaw.subject, flaw.location, flaw, flaw.ofNamespace);
  };
}

export const misspeltAttribute: LintCheck = (part, report) => {
  const json = jsonOf(part);
  if (json.kind !== "object") return;
  const attributes = attributesFor(part);
  for (const { key, value, location } of json.members.values()) {
    if (attributes.includes(key)) continue;
    const candidates = part.kind === "field" ? [...attributes, "logicalType"] : attributes;
    // If the attribute itself is present, a similar key is a custom one.
    const lacking = candidates.filter((one) => !json.members.has(one) && suits(one, value, json));
    const meant = closest(SYNONYMS.get(key.toLowerCase()) ?? key, lacking);
    if (meant === undefined) continue;
    const message = `${part.label} has the attribute ${JSON.stringify(key)}, which Avro ignores.`;
    const where = attributes.includes(meant) ? "" : " It belongs inside the type.";
    report(key, location, { message, fix: `Did you mean "${meant}"?${where}` });
  }
};

export const duplicateKey: LintCheck = (part, report) => {
  const own = jsonOf(part);
  if (own.kind !== "object") return;
  const pending: Json[] = [own];
  for (const json of pending) {
    if (json.kind === "array") for (const item of json.items) pending.push(item);
    if (json.kind !== "object") continue;
    for (const { key, value, location, overrides } of json.members.values()) {
      // Nested types and fields are linted as parts of their own.
      if (json !== own || !["type", "fields", "items", "values"].includes(key)) pending.push(value);
      if (!overrides) continue;
      report(key, location, {
        message: `${part.label} has the key ${JSON.stringify(key)} twice, so the one on line ${overrides.location.line} is ignored.`,
        fix: "Remove one of the two.",
      });
    }
  }
};

export const logicalTypeOnField: LintCheck = (part, report) => {
  const attribute = part.kind === "field" ? attributeOf(part.field.json, "logicalType") : undefined;
  if (!attribute) return;
  const types = part.type.type === "union" ? part.type.branches : [part.type];
  if (types.some(logicalTypeOf)) return;
  const annotated = types.find((type) => type.type !== "null") ?? part.type;
  const example = isPrimitive(annotated)
    ? `: { "type": "${annotated.type}", "logicalType": ${excerpt(attribute.value)} }`
    : "";
  report("", attribute.location, {
    message: `${part.label} has "logicalType" on the field, where Avro ignores it, so it is a plain ${describeType(part.type)}.`,
    fix: `Move it into the type${example}.`,
  });
};

export const logicalTypeIgnored: LintCheck = ({ kind, type, label }, report) => {
  const declared = kind === "type" && !logicalTypeOf(type) ? member(type.json, "logicalType") : undefined;
  if (!declared) return;
  const ignored = `The logical type ${excerpt(declared)} of ${label} is ignored`;
  const reason = readLogicalType(type.json, type.type, type.type === "fixed" ? type.size : undefined);
  if (typeof reason === "string") {
    const fix = `Correct it, or remove it if a plain ${type.type} is meant.`;
    report(excerpt(declared), declared.location, { message: `${ignored}: ${reason}.`, fix });
    return;
  }
  // A name that is like none of Avro's is taken for an application's own.
  const name = declared.kind === "string" ? declared.text.replaceAll("_", "-") : "";
  const meant = closest(name, LOGICAL_TYPE_NAMES) ?? LOGICAL_TYPE_NAMES.find((known) => isStemOf(name, known));
  if (meant === undefined) return;
  report(name, declared.location, {
    message: `${ignored}: Avro has none of that name.`,
    fix: `Did you mean "${meant}"?`,
  });
};

/** Whether `name` is a short or long form of `known`, as `timestamp` and `timestamp-milliseconds` are. */
function isStemOf(name: string, known: string): boolean {
  return known.startsWith(`${name}-`) || (known.includes("-") && name === `${known}econds`);
}

export const defaultOnType: LintCheck = ({ kind, type, label, field }, report) => {
  if (kind !== "type" || !field || field.default || type.type === "enum") return;
  const attribute = attributeOf(type.json, "default");
  if (!attribute) return;
  report("", attribute.location, {
    message: `${label} has "default" on its ${type.type} type, where Avro ignores it, so the field "${field.name}" has no default.`,
    fix: `Move "default" out to the field, beside "name": "${field.name}".`,
  });
};

export const unionDefaultNotFirst: LintCheck = (part, report) => {
  if (part.kind !== "field" || part.type.type !== "union" || part.field.default?.kind !== "compound") return;
  const { schema } = part.field.default.children[0]!;
  if (schema === part.type.branches[0]) return;
  report("", member(part.field.json, "default")!.location, {
    message: `The default of ${part.label} is not of its union's first branch, which Avro before 1.12 requires.`,
    fix: `If older Avro libraries load this schema, put ${describeType(schema)} first in the union.`,
  });
};
