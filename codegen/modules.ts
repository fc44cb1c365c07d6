import { routesOf } from "../src/codec/converters.js";
import { isConverted } from "../src/codec/options.js";
import { block, Code, lines, quote } from "../src/codec/print/code.js";
import { printFiller } from "../src/codec/print/fill.js";
import { printReader } from "../src/codec/print/read.js";
import { printCurrentWriter, printWriter } from "../src/codec/print/write.js";
import { docsOf } from "../src/schema/docs.js";
import { isNamed, type NamedSchema, type Schema } from "../src/schema/model.js";
import { schemaText } from "../src/schema/print.js";
import type { VersionedSchema } from "../src/schema/versions.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { type FramedProtocol, RUNTIME_VERSION } from "../src/wire/protocol.js";
import { type Catalog, type Copies, isProtocolType, SHARED_MODULE, type TypeCopy } from "./catalog.js";
import { importConverters, optionsLiteral, routesLiteral } from "./converters.js";
import { declaration, Declarations, hasObject } from "./declarations.js";
import { type Binding, Imports, type Layout, listStatement, siblingOf } from "./imports.js";
import { jsdoc } from "./jsdoc.js";
import { plainTypes } from "./plain-types.js";
import { identifierFor, localName, type Names } from "./type-names.js";
import { typeText, unconvertedOf } from "./type-text.js";

export interface ProtocolSource {
  readonly name: string;
  /** The released versions, in order. */
  readonly versions: readonly VersionedSchema[];
  readonly current: VersionedSchema;
  /** The version whose type the values have. Default: the current one. */
  readonly valueType?: VersionedSchema;
  /** The later versions that the value type cannot wholly read. */
  readonly unread?: readonly number[];
  readonly magicByte: number | undefined;
  /** The options as `checkedOptions` returns them, including those that `values` implies. */
  readonly options: ValueOptions;
}

/** Returns the schema of the protocol's values. */
export function rootOf({ current, valueType = current }: ProtocolSource): Schema {
  return valueType.schema;
}

function schemasOf(copies: Copies): NamedSchema[] {
  return copies.map(({ schema }) => schema);
}

/** Returns the bindings that import or export a type, and its `Init` type, under other names. */
function bindingsOf({ schema }: TypeCopy, from: Names, to: Names): Binding[] {
  const value = { name: from.value, alias: to.value, isType: !hasObject(schema) };
  return from.init && to.init ? [value, { name: from.init, alias: to.init, isType: true }] : [value];
}

/** Prints a schema's text in single quotes, since JSON is full of double ones. */
function schemaLiteral(schema: Schema): string {
  const inner = quote(schemaText(schema)).slice(1, -1);
  return `'${inner.replace(/\\.|'/g, (found) => (found === "'" ? "\\'" : found === '\\"' ? '"' : found))}'`;
}

/** Prints a call of one of the runtime's factories, which bundlers may drop if its result is unused. */
function factoryCall(
  source: ProtocolSource,
  kind: "Protocol" | "History",
  parts: readonly string[],
  routes: string,
  typeOf?: (schema: Schema) => string,
): string {
  const { name, magicByte, versions, options } = source;
  const common = [
    `runtime: ${RUNTIME_VERSION}`,
    `name: ${quote(name)}`,
    `versions: [${versions.map(({ version }) => version).join(", ")}]`,
    `options: ${optionsLiteral(rootOf(source), options, typeOf)}`,
  ];
  const start = magicByte === undefined ? `$.${kind.toLowerCase()}(` : `$.framed${kind}(${magicByte}, `;
  const call =
    routesOf(rootOf(source), options).length > 0 ? `$.converted((parts$) => ${start}parts$), ${routes}, ` : start;
  return `/* @__PURE__ */ ${call}${block([...common, ...parts].map((part) => `${part},`))})`;
}

/** Adds `valueType` if the values have a later version's type, or else drops from `versions` those not wholly read. */
function withPinnedMembers(source: ProtocolSource, call: string): string {
  const { versions, current, valueType = current, unread = [] } = source;
  const isWidened = valueType.version !== current.version;
  if (!isWidened && unread.length === 0) return call;
  // `decode` still accepts an unread version, and reads each value that avoids the break.
  const read = versions.map(({ version }) => version).filter((version) => !unread.includes(version));
  const member = isWidened
    ? `valueType: { version: ${valueType.version}, schema: codec$.valueSchema },`
    : `versions: [${read.join(", ")}],`;
  return `/* @__PURE__ */ $.pinned(${call}, ${block(member)})`;
}

/** An enum's symbol with one of these names cannot be a property of the protocol object. */
const PROTOCOL_MEMBERS: Readonly<Record<keyof FramedProtocol<unknown>, true>> = {
  name: true,
  version: true,
  versions: true,
  schema: true,
  valueType: true,
  options: true,
  create: true,
  encode: true,
  encodeInto: true,
  decode: true,
  decodeFrom: true,
  magicByte: true,
  serialize: true,
  deserialize: true,
};

/** Prints the type and the initialiser of the protocol object. */
function protocolObject(source: ProtocolSource, declarations: Declarations): string {
  const { name, current, magicByte, options } = source;
  const root = rootOf(source);
  const plain = factoryCall(
    source,
    "Protocol",
    [`version: ${current.version}`, ...["read", "write", "fill", "schema"].map((part) => `${part}: codec$.${part}`)],
    "codec$.routes",
    (schema) => unconvertedOf(schema, options, declarations.valueName).join(" | "),
  );
  const call = withPinnedMembers(source, plain);
  const init = typeText(root, options, declarations.initName);
  const given = options.values === "avsc" ? `, ${init}` : "";
  const value = isConverted(root, options) ? typeText(root, options, declarations.valueName) : localName(name);
  const type = `$.${magicByte === undefined ? "" : "Framed"}Protocol<${value}, ${init}${given}> & codec$.Types["plain"]`;

  // The object has taken the enum's name, so it serves as the enum too.
  const isEnum = isNamed(root) && hasObject(root) && identifierFor(root.name) === name;
  if (!isEnum || root.symbols.some((symbol) => Object.hasOwn(PROTOCOL_MEMBERS, symbol))) return `: ${type} = ${call};`;
  const symbols = declarations.valueName(root);
  return `: ${type} & typeof ${symbols} = /* @__PURE__ */ $.withSymbols(${symbols}, ${call});`;
}

/** Prints the module that people read: the types, with their docs, and the protocol object. */
export function protocolModule(source: ProtocolSource, catalog: Catalog, layout: Layout): string {
  const { name, options } = source;
  const root = rootOf(source);
  const copyOf = catalog.typesOf(name);
  const declarations = new Declarations((type) => copyOf.get(type)!.names, options);
  const imports = new Imports(layout);
  imports.add(siblingOf(layout, `${name}.codec`), { name: "*", alias: "codec$", isType: false });
  importConverters(imports, options, false);

  const types: string[] = [];
  // An export list covers what no declaration exports. The protocol's own type is exported along with its object.
  const listed: Binding[] = localName(name) === name ? [] : [{ name: localName(name), alias: name, isType: false }];
  for (const copy of copyOf.values()) {
    const declared = catalog.declarationOf(copy);
    const isHere = declared.module === name;
    if (isHere) types.push(...declarations.of(copy.schema, schemasOf(catalog.copiesOf(copy))));
    for (const binding of bindingsOf(copy, declared.names, copy.names)) {
      const local = localName(binding.alias);
      if (!isHere) imports.add(siblingOf(layout, declared.module), { ...binding, alias: local });
      if ((!isHere || local !== binding.alias) && binding.alias !== name) listed.push({ ...binding, name: local });
    }
  }

  const own = [...copyOf.values()].find(isProtocolType);
  // TypeScript takes a name for deprecated only if its type and its object both are.
  const doc = jsdoc(docsOf(own ? schemasOf(catalog.copiesOf(own)) : [root].filter(isNamed)));
  if (!own) {
    types.push(declaration(doc, "type", name, ` = ${typeText(root, options, declarations.valueName)};`));
  }
  const object = declaration(doc, "const", name, protocolObject(source, declarations));
  return imports.module(...types, object, listStatement("export", listed));
}

/** Prints the module of the types that several protocols share. It loads no other module. */
export function sharedModule(catalog: Catalog, layout: Layout): string {
  const imports = new Imports(layout);
  const namesHere = (copy: TypeCopy): Names => {
    const [first] = catalog.copiesOf(copy);
    const [declared, names] = [catalog.declarationOf(first), catalog.indexNames(first)];
    for (const binding of declared.module === SHARED_MODULE ? [] : bindingsOf(first, declared.names, names)) {
      imports.add(siblingOf(layout, declared.module), { ...binding, alias: localName(binding.alias) });
    }
    return names;
  };

  const listed = new Map<string, Binding>();
  const types = catalog.declaredIn(SHARED_MODULE).flatMap((copies) => {
    const [first] = copies;
    const copyOf = catalog.typesOf(first.protocol.name);
    for (const binding of copies.flatMap((copy) => bindingsOf(copy, namesHere(copy), catalog.indexNames(copy)))) {
      const local = localName(binding.name);
      if (local !== binding.alias) listed.set(binding.alias, { ...binding, name: local });
    }
    importConverters(imports, first.protocol.options, true);
    const declarations = new Declarations((type) => namesHere(copyOf.get(type)!), first.protocol.options);
    return declarations.of(first.schema, schemasOf(copies));
  });
  return imports.module(...types, listStatement("export", [...listed.values()]));
}

/**
 * Starts a codec or history module. It imports only types from the protocol's module, so no cycle exists at run time.
 */
function startCodeModule(source: ProtocolSource, catalog: Catalog, layout: Layout): { imports: Imports; code: Code } {
  const imports = new Imports(layout);
  const copyOf = catalog.typesOf(source.name);
  imports.add(siblingOf(layout, source.name), { name: "*", alias: "types$", isType: true });
  // The default of a field that only another version has may hold types that the module does not declare.
  const nameOf = (type: NamedSchema): string =>
    copyOf.has(type) ? `types$.${copyOf.get(type)!.names.value}` : "unknown";
  // The code works on values before they are converted, which no declared type describes.
  const isConverting = source.versions.some(({ schema }) => routesOf(schema, source.options).length > 0);
  return { imports, code: new Code((schema) => (isConverting ? "any" : typeText(schema, source.options, nameOf))) };
}

/** Prints the parts of the protocol object: the codec's functions, the schema's text, and the plain form's types. */
export function codecModule(source: ProtocolSource, catalog: Catalog, layout: Layout): string {
  const { name, versions, current, valueType = current, options } = source;
  const root = valueType.schema;
  const { imports, code } = startCodeModule(source, catalog, layout);
  const parts = {
    read: printReader(code, root, versions, options),
    write: printCurrentWriter(code, root, current.schema, options),
    fill: printFiller(code, root, options),
  };
  const routes = routesOf(root, options);
  const exports = lines(
    `type Parts$ = $.ProtocolParts<${routes.length > 0 ? "unknown" : `types$.${name}`}>;`,
    Object.entries(parts).map(([part, value]) => `export const ${part}: Parts$["${part}"] = ${value};`),
    routes.length > 0 ? `export const routes: readonly $.Route[] = ${routesLiteral(routes)};` : "",
    `export const schema: string = ${schemaLiteral(current.schema)};`,
    valueType.version === current.version ? "" : `export const valueSchema: string = ${schemaLiteral(root)};`,
  );
  const copyOf = catalog.typesOf(name);
  const plain = plainTypes(root, options, (type) => copyOf.get(type)!.names.value);
  return imports.module(code.toString(), exports, plain);
}

export function historyModule(source: ProtocolSource, catalog: Catalog, layout: Layout): string {
  const { name, versions, current, valueType = current, magicByte, options } = source;
  const { imports, code } = startCodeModule(source, catalog, layout);
  const call = factoryCall(
    source,
    "History",
    [
      `write: ${printWriter(code, valueType.schema, versions, options)}`,
      `schemas: [\n${versions.map(({ schema }) => `  ${schemaLiteral(schema)},\n`).join("")}]`,
    ],
    routesLiteral(routesOf(valueType.schema, options)),
  );
  importConverters(imports, options, false);
  const isOwnType = options.values !== "avsc" && !isConverted(valueType.schema, options);
  const given = isOwnType ? `types$.${name}` : `Parameters<typeof types$.${name}.encode>[0]`;
  const type = `$.${magicByte === undefined ? "" : "Framed"}History<${given}>`;
  const doc = jsdoc({ text: `Every released schema of ${name}, and a writer for each.` });
  return imports.module(code.toString(), `${doc}export const ${name}History: ${type} = ${call};`);
}

/** Prints index.ts, which exports every protocol and every named type from the module that declares it. */
export function indexModule(protocols: readonly string[], catalog: Catalog, layout: Layout): string {
  const statements = [...protocols, SHARED_MODULE].map((module) => {
    const bindings = new Map<string, Binding>();
    if (module !== SHARED_MODULE) bindings.set(module, { name: module, alias: module, isType: false });
    for (const copy of catalog.declaredIn(module).flat()) {
      for (const binding of bindingsOf(copy, catalog.declarationOf(copy).names, catalog.indexNames(copy))) {
        if (!bindings.has(binding.alias)) bindings.set(binding.alias, binding);
      }
    }
    return listStatement("export", [...bindings.values()], siblingOf(layout, module));
  });
  return lines(statements) || "export {};";
}
