// Prints the types of a protocol's plain form. They come from the schema, since they cannot be derived from a value's
// type: a boolean may be a converted int, and a number a time of day.
import { definitionUnder } from "../src/codec/options.js";
import { block, lines, quote } from "../src/codec/print/code.js";
import { isNamed, type NamedSchema, type Schema } from "../src/schema/model.js";
import type { Branches, FieldForm, Form } from "../src/values/form.js";
import { plainFormOf } from "../src/values/logical.js";
import { QUOTED_REALS } from "../src/values/scalars.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { absentTypes, recordBody } from "./declarations.js";
import { memberKey } from "./type-text.js";

/** "Plain" is what `toPlain` returns, and "Input" is what `fromPlain` takes. */
type Side = "Plain" | "Input";

/** Generic types for a union's branches. Each use prints `Own` once, so that nested unions do not multiply the text. */
const BRANCH_TYPES = {
  Tagged$: "type Tagged$<Tag extends string, Own> = Own | { [Key in Tag]: Own };",
  Paired$: "type Paired$<Tag extends string, Own> = Own | { [Key in Tag]: Own } | { type: Tag; value: Own };",
};

function scalarType(schema: Schema | undefined, side: Side, options: ValueOptions): string {
  switch (schema?.type) {
    case undefined:
      return "number";
    case "enum":
      return schema.symbols.map(quote).join(" | ") || "never";
    case "float":
    case "double":
      return ["number", ...QUOTED_REALS.map(quote)].join(" | ");
    case "long":
      return side === "Plain" ? "string" : "string | number";
    case "int": {
      const definition = definitionUnder(schema, options);
      if (!definition) return "number";
      // A time of day that has no text stays a number.
      return side === "Plain" && definition.conversion?.kind === "string" ? "string" : "string | number";
    }
    default:
      return "string";
  }
}

/**
 * Declares `Types["plain"]`, which the protocol object's type includes. It and the types that it uses are members of
 * interfaces, and so have no names, which a user's declaration files would have to import from this module.
 */
export function plainTypes(root: Schema, options: ValueOptions, nameOf: (type: NamedSchema) => string): string {
  /** The records and enums to declare, by name. Each map grows as it is walked. */
  const named = { Plain: new Map<string, Form>(), Input: new Map<string, Form>() };
  const helpers = new Set<string>();

  const use = (form: Form, side: Side): string => {
    const { schema, kind } = form;
    if (!schema || !isNamed(schema) || (kind !== "record" && schema.type !== "enum")) return spellOut(form, side);
    named[side].set(nameOf(schema), form);
    return `${side}$[${quote(nameOf(schema))}]`;
  };

  const member = (field: FieldForm, side: Side): string => {
    const [key, type] = [memberKey(field.name), use(field.form, side)];
    const isOptional = side === "Input" && field.fallback !== undefined;
    return isOptional ? `${key}?: ${[type, ...absentTypes(field.name)].join(" | ")};` : `${key}: ${type};`;
  };

  const union = ({ all, takesPairs }: Branches, side: Side): string => {
    const helper = side === "Input" && takesPairs ? "Paired$" : "Tagged$";
    const types = all.map(({ form, tag, name }) => {
      if (tag === undefined) return use(form, side);
      helpers.add(BRANCH_TYPES[helper]);
      return `${helper}<${quote(name)}, ${use(form, side)}>`;
    });
    return types.join(" | ") || "never";
  };

  const spellOut = (form: Form, side: Side): string => {
    switch (form.kind) {
      case "null":
      case "boolean":
        return form.kind;
      case "scalar":
        return scalarType(form.schema, side, options);
      case "record":
        return recordBody(form.fields.map((field) => member(field, side))).trimStart();
      case "array": {
        const item = use(form.item, side);
        return item.includes("|") ? `(${item})[]` : `${item}[]`;
      }
      case "map":
        return `{ [key: string]: ${use(form.item, side)} }`;
      case "union":
        return union(form.branches, side);
    }
  };

  const form = plainFormOf(root, options);
  const sides = `{ readonly output: ${use(form, "Plain")}; readonly input: ${use(form, "Input")} }`;
  const tables = (["Plain", "Input"] as const).map((side) => {
    const types = Array.from(named[side], ([name, one]) => `${memberKey(name)}: ${spellOut(one, side)};`);
    return types.length === 0 ? "" : `interface ${side}$ ${block(types)}`;
  });
  const members = block(
    "/** For the types of avrolve/values. It is absent at run time. */",
    `readonly "~plain"?: ${sides};`,
  );
  return lines([...helpers], tables, `export interface Types ${block(`plain: ${members};`)}`);
}
