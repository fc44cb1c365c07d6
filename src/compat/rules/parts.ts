import { branchSegment, type Field, type Flaw, isNamed, type Schema } from "../../schema/model.js";

/** A field or a type of a schema. */
export type Part = {
  readonly type: Schema;
  readonly path: string;
  /** The part's name in a message, such as `Lid` or `Lid.colour`. */
  readonly label: string;
} & (
  | { readonly kind: "field"; readonly field: Field }
  // `field` is the field that has this type, directly or as a branch of its union.
  | { readonly kind: "type"; readonly field: Field | undefined }
);

/** Returns the flaws that the parser noted for a part. */
export function flawsOf(part: Part): readonly Flaw[] {
  return part.kind === "field" ? part.field.flaws : isNamed(part.type) ? part.type.flaws : [];
}

/** Lists every type and field of a schema. A named type is listed once. */
export function partsOf(root: Schema): Part[] {
  const parts: Part[] = [];
  const seen = new Set<Schema>();
  const add = (type: Schema, path: string, label: string, field: Field | undefined): void => {
    if (!isNamed(type)) parts.push({ kind: "type", type, path, label, field });
    else if (!seen.has(type)) {
      seen.add(type);
      parts.push({ kind: "type", type, path, label: type.name, field });
    }
  };
  add(root, "", "(root)", undefined);
  // The list grows as it is walked.
  for (const { kind, type, path, label, field } of parts) {
    if (kind === "field") add(type, path, label, field);
    else if (type.type === "array") add(type.items, `${path}[]`, `${label}[]`, undefined);
    else if (type.type === "map") add(type.values, `${path}{}`, `${label}{}`, undefined);
    else if (type.type === "union") {
      for (const [index, branch] of type.branches.entries())
        add(branch, path + branchSegment(type, index), label, field);
    } else if (type.type === "record") {
      for (const one of type.fields) {
        const inner = path === "" ? one.name : `${path}.${one.name}`;
        parts.push({ kind: "field", type: one.type, path: inner, label: `${label}.${one.name}`, field: one });
      }
    }
  }
  return parts;
}
