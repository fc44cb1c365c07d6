// Tells whether one schema's data may be labelled with another schema. Docs, defaults and aliases matter only to a
// reader, so they may differ.
import { connectText } from "./connect.js";
import { declaredLogicalType } from "./meaning.js";
import { branchSegment, childrenOf, isAnonymous, isNamed, type Schema } from "./model.js";

function membersOf(schema: Schema): unknown {
  if (schema.type === "record") return schema.fields.map(({ name }) => name);
  return schema.type === "enum" ? schema.symbols : schema.type === "fixed" ? schema.size : childrenOf(schema).length;
}

function ownLayout(schema: Schema): string {
  return JSON.stringify([schema.type, declaredLogicalType(schema), membersOf(schema)]);
}

/** A made-up name matches any, and so does a Connect type that is not stated. */
function labelsOf(schema: Schema): string[] {
  return [isNamed(schema) && !isAnonymous(schema) ? schema.fullName : "", connectText(schema)];
}

function isAlike(one: Schema, other: Schema): boolean {
  const others = labelsOf(other);
  const agree = labelsOf(one).every((label, index) => !label || !others[index] || label === others[index]);
  return agree && ownLayout(one) === ownLayout(other);
}

function segmentOf(schema: Schema, index: number): string {
  if (schema.type === "record") return `.${schema.fields[index]!.name}`;
  return schema.type === "union" ? branchSegment(schema, index) : schema.type === "array" ? "[]" : "{}";
}

/** The path of the first type whose bytes, or their meaning, differ. It is empty for the root, and undefined for none. */
export function layoutDifference(root: Schema, otherRoot: Schema): string | undefined {
  const compared = new Map<Schema, Schema>();
  const differenceOf = (one: Schema, other: Schema): string | undefined => {
    if (compared.get(one) === other) return undefined;
    compared.set(one, other);
    if (!isAlike(one, other)) return "";
    const others = childrenOf(other);
    for (const [index, child] of childrenOf(one).entries()) {
      const path = differenceOf(child, others[index]!);
      if (path !== undefined) return segmentOf(one, index) + path;
    }
    return undefined;
  };
  return differenceOf(root, otherRoot)?.replace(/^\./, "");
}
