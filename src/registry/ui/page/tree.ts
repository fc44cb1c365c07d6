import { type Child, h } from "../../../report/page/dom.js";
import { count, visible } from "../../../report/terminal.js";
import { describeType } from "../../../schema/describe.js";
import { type Json, member, printJson } from "../../../schema/json.js";
import { childrenOf, type Field, holdersOf, isNamed, type NamedSchema, type Schema } from "../../../schema/model.js";
import { visibleLines } from "./controls.js";

interface Display {
  /** Whether a named type starts open. It is asked in the order of the tree. */
  readonly opens: (type: NamedSchema) => boolean;
  /** The name of the fields, or the full name of the type, that a search led to. */
  readonly sought: string | undefined;
}

function namedWithin(schema: Schema): NamedSchema[] {
  return isNamed(schema) ? [schema] : childrenOf(schema).flatMap(namedWithin);
}

function typeOf(schema: Schema): HTMLElement {
  // `describeType` cuts a long union short, which loses nothing where the rest are named types, listed below it.
  const isSpelledOut = schema.type === "union" && !schema.branches.slice(1).every(isNamed);
  const text = isSpelledOut ? schema.branches.map(describeType).join(" | ") : describeType(schema);
  return h("code", { class: "type" }, visible(text));
}

function note(label: string, value: Json | undefined): HTMLElement[] {
  return value ? [h("span", { class: "muted" }, `${visible(label)} `, h("code", {}, visible(printJson(value))))] : [];
}

/** What a field or a type says besides its name and its shape. */
function notes({ json, aliases, attributes }: Field | NamedSchema): HTMLElement[] {
  const keys = ["default", "order", ...(aliases.length > 0 ? ["aliases"] : []), ...Object.keys(attributes)];
  return [...new Set(keys)].flatMap((key) => note(key, member(json, key)));
}

/** The attributes of the types that have no name, and so no entry of their own: `string: connect.name "a.b"`. */
function unnamedNotes(schema: Schema): HTMLElement[] {
  if (isNamed(schema)) return [];
  const own = Object.keys(schema.attributes).flatMap((key) => note(`${schema.type}: ${key}`, member(schema.json, key)));
  return [...own, ...childrenOf(schema).flatMap(unnamedNotes)];
}

function marked(name: string, isSought: boolean): Child {
  return isSought ? h("mark", {}, visible(name)) : visible(name);
}

function docOf({ doc }: Field | NamedSchema): Child {
  return doc && h("p", { class: "docs muted" }, visibleLines(doc));
}

function fieldView(field: Field, namespace: string, display: Display): HTMLElement {
  return h(
    "li",
    {},
    h(
      "div",
      { class: "field" },
      h("code", { class: "name" }, marked(field.name, field.name === display.sought)),
      typeOf(field.type),
      notes(field),
      unnamedNotes(field.type),
    ),
    docOf(field),
    namedWithin(field.type).map((type) => namedView(type, namespace, display)),
  );
}

function sizeOf(type: NamedSchema): string {
  if (type.type === "record") return count(type.fields.length, "field");
  return type.type === "enum" ? count(type.symbols.length, "symbol") : count(type.size, "byte");
}

function bodyOf(type: NamedSchema, display: Display): HTMLElement {
  const symbols = type.type === "enum" ? type.symbols.map((symbol) => h("li", {}, h("code", {}, visible(symbol)))) : [];
  return h(
    "div",
    { class: "members" },
    docOf(type),
    h("div", { class: "field" }, notes(type)),
    symbols.length > 0 && h("ul", { class: "symbols" }, symbols),
    type.type === "record" &&
      h(
        "ul",
        { class: "fields" },
        type.fields.map((field) => fieldView(field, type.namespace, display)),
      ),
  );
}

/** Its body is made when it is first opened, so a recursive type unfolds as far as the reader cares to go. */
function namedView(type: NamedSchema, enclosingNamespace: string, display: Display): HTMLElement {
  const namespace = type.namespace === enclosingNamespace ? "" : visible(type.namespace);
  const summary = h(
    "summary",
    {},
    h("span", { class: "muted" }, type.type),
    h("b", {}, marked(type.name, type.fullName === display.sought)),
    h("span", { class: "muted" }, [sizeOf(type), namespace].filter(Boolean).join(" · ")),
  );
  const details = h("details", {}, summary);
  details.open = display.opens(type);
  if (details.open) details.append(bodyOf(type, display));
  else
    details.addEventListener("toggle", () => {
      if (details.childElementCount === 1) details.append(bodyOf(type, { ...display, opens: () => false }));
    });
  return details;
}

/** Opens the first use of each type, up to `limit` types, and of each type on the way to what is sought. */
export function schemaTree(schema: Schema, limit: number, sought?: string): HTMLElement {
  const leading = holdersOf(
    schema,
    (type) =>
      isNamed(type) &&
      (type.fullName === sought || (type.type === "record" && type.fields.some(({ name }) => name === sought))),
  );
  const opened = new Set<NamedSchema>();
  const opens = (type: NamedSchema): boolean => {
    const isOpen = !opened.has(type) && (opened.size < limit || leading.has(type));
    if (isOpen) opened.add(type);
    return isOpen;
  };
  const types = namedWithin(schema).map((type) => namedView(type, "", { opens, sought }));
  const unnamed = !isNamed(schema) && h("div", { class: "field" }, typeOf(schema), unnamedNotes(schema));
  return h("div", { class: "tree" }, unnamed, types);
}
