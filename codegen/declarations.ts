import { scalarDefault, withoutUnion } from "../src/codec/defaults.js";
import { conversionOf, converterNameOf, isVariableDecimal } from "../src/codec/options.js";
import { block, keyOf, quote } from "../src/codec/print/code.js";
import { type Docs, docsOf } from "../src/schema/docs.js";
import { excerpt, member } from "../src/schema/json.js";
import { definitionOf } from "../src/schema/logical-type.js";
import {
  childrenOf,
  type Datum,
  type EnumSchema,
  type Field,
  isNamed,
  type NamedSchema,
  type RecordSchema,
  type Schema,
} from "../src/schema/model.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { unlessFault } from "../src/wire/fault.js";
import { jsdoc } from "./jsdoc.js";
import { localName, type Names } from "./type-names.js";
import { alternativesOf, memberKey, scalarType } from "./type-text.js";

/** Returns the doc notes on the logical types within a type, which its TypeScript type does not show. */
function notesWithin(schema: Schema, options: ValueOptions): string[] {
  const logical = conversionOf(schema, options) ?? definitionOf(schema);
  if (logical) return [logical.note];
  return isNamed(schema) ? [] : childrenOf(schema).flatMap((child) => notesOfUse(child, options));
}

/** Returns the notes for a use of a type. There are none if a converter replaces its values. */
function notesOfUse(schema: Schema, options: ValueOptions): string[] {
  if (converterNameOf(schema, options) !== undefined) return [];
  return isVariableDecimal(schema, options)
    ? ['A decimal of any scale, such as "12.50".']
    : notesWithin(schema, options);
}

/** Prints the type after a `:` or an `=`. A long union takes a line for each alternative. */
function layOut(alternatives: readonly string[]): string {
  const line = alternatives.join(" | ") || "never";
  return line.length <= 80 || alternatives.length === 1
    ? ` ${line}`
    : alternatives.map((one) => `\n  | ${one}`).join("");
}

/** Returns the names that a module exports a type under. */
export type Naming = (type: NamedSchema) => Names;

/** Prints an exported declaration. If its name is a reserved word, the module has to export it in a list instead. */
export function declaration(doc: string, keyword: string, name: string, rest: string): string {
  const local = localName(name);
  return `${doc}${local === name ? "export " : ""}${keyword} ${local}${rest}`;
}

/** Whether the type also exists at run time. In CommonJS, `__esModule` is the compiler's own export. */
export function hasObject(type: NamedSchema): type is EnumSchema {
  return type.type === "enum" && type.name !== "__esModule";
}

export class Declarations {
  private readonly naming: Naming;
  private readonly options: ValueOptions;

  constructor(naming: Naming, options: ValueOptions) {
    this.naming = naming;
    this.options = options;
  }

  readonly valueName = (type: NamedSchema): string => localName(this.naming(type).value);

  readonly initName = (type: NamedSchema): string => this.naming(type).init ?? this.valueName(type);

  /**
   * Declares a type, with its `Init` type or its enum object. The docs come from `copies`, which have its definition.
   */
  of(type: NamedSchema, copies: readonly NamedSchema[]): string[] {
    const { value, init } = this.naming(type);
    const docs = docsOf(copies);
    const doc = jsdoc(docs, ...notesWithin(type, this.options));
    if (type.type !== "record") {
      const alternatives = type.type === "enum" ? type.symbols.map(quote) : [scalarType(type, this.options)];
      const alias = declaration(doc, "type", value, ` =${layOut(alternatives)};`);
      return hasObject(type) ? [alias, declaration(doc, "const", value, ` = ${enumObject(type)};`)] : [alias];
    }

    const members = (print: (field: Field, docs: Docs) => string): string =>
      recordBody(
        type.fields.map((field, index) =>
          print(field, docsOf(copies.map((copy) => (copy as RecordSchema).fields[index]!))),
        ),
      );
    const whole = declaration(doc, "interface", value, members(this.valueMember));
    if (init === undefined) return [whole];
    const initDoc = jsdoc({ ...docs, text: `As ${value}, but fields that have defaults may be left out.` });
    return [whole, declaration(initDoc, "interface", init, members(this.initMember))];
  }

  private readonly valueMember = (field: Field, docs: Docs): string =>
    this.member(field, docs, memberKey(field.name), this.valueName, []);

  private readonly initMember = (field: Field, docs: Docs): string => {
    if (!field.default) return this.member(field, docs, memberKey(field.name), this.initName, []);
    return this.member(field, docs, `${memberKey(field.name)}?`, this.initName, absentTypes(field.name));
  };

  private member(
    field: Field,
    docs: Docs,
    key: string,
    nameOf: (type: NamedSchema) => string,
    others: readonly string[],
  ): string {
    const notes = new Set(notesOfUse(field.type, this.options));
    const doc = jsdoc(docs, ...notes, key.endsWith("?") ? defaultNote(field, this.options) : "");
    return `${doc}${key}:${layOut([...alternativesOf(field.type, this.options, nameOf), ...others])};`;
  }
}

/** Prints a declaration without its docs and the names of types, so that two can be compared. */
export function bareDeclaration(type: NamedSchema, options: ValueOptions): string {
  return new Declarations(() => ({ value: "_", init: undefined }), options).of(type, []).join();
}

/** Returns the types of a field that is left out. TypeScript takes an inherited property for the field's value. */
export function absentTypes(name: string): string[] {
  const isInherited = name in Object.prototype && !name.startsWith("__");
  return isInherited ? ["undefined", `(typeof Object.prototype)[${quote(name)}]`] : ["undefined"];
}

/** Prints an interface's body. An empty one would accept any value, so it gets an index signature. */
export function recordBody(members: readonly string[]): string {
  return ` ${block(members.length > 0 ? members : "[key: string]: never;")}`;
}

/** Prints an enum as an object literal, which needs no `enum` syntax and which bundlers drop if it is unused. */
function enumObject({ symbols }: EnumSchema): string {
  return `${block(symbols.map((symbol) => `${keyOf(symbol)}: ${quote(symbol)},`))} as const`;
}

const MAX_DEFAULT_LENGTH = 60;

/** Shows the converted value of a logical type's default, for which the schema's text would mislead. */
function convertedDefault(datum: Datum, options: ValueOptions): string | undefined {
  const bare = withoutUnion(datum);
  if (bare.kind !== "scalar" || !conversionOf(bare.schema, options)) return undefined;
  const value = unlessFault(() => scalarDefault(bare, options));
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== "string") return typeof value === "object" ? JSON.stringify(value) : undefined;
  return quote(value.length > MAX_DEFAULT_LENGTH ? `${value.slice(0, MAX_DEFAULT_LENGTH)}…` : value);
}

/** Words a field's default for the JSDoc of the `Init` type. */
function defaultNote(field: Field, options: ValueOptions): string {
  const json = member(field.json, "default");
  return json && field.default ? `Default: ${convertedDefault(field.default, options) ?? excerpt(json)}` : "";
}
