import { block, Code, quote } from "../src/codec/code.js";
import { printFiller, typesWithDefaults } from "../src/codec/fill.js";
import { printReader } from "../src/codec/read.js";
import { printWriter } from "../src/codec/write.js";
import { isNamed, namedTypesOf, type Schema } from "../src/schema/model.js";
import { schemaText } from "../src/schema/print.js";
import type { VersionedSchema } from "../src/schema/versioned.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { Declarations, exported } from "./declarations.js";
import { Extras } from "./extras.js";
import { jsdoc } from "./jsdoc.js";
import { localName, nameTypes, type TypeNames } from "./type-names.js";
import { typeText } from "./type-text.js";

export interface ProtocolSource {
  readonly name: string;
  /** The released ones, in order. */
  readonly versions: readonly VersionedSchema[];
  readonly current: VersionedSchema;
  readonly magicByte: number | undefined;
  /** As `checkedOptions` gives them, with those that `values` implies. */
  readonly options: ValueOptions;
}

function importWire(specifier: string): string {
  return `import * as $ from ${quote(specifier)};`;
}

/** In single quotes, since JSON is full of double ones. */
function schemaLiteral(schema: Schema): string {
  const inner = quote(schemaText(schema)).slice(1, -1);
  return `'${inner.replace(/\\.|'/g, (found) => (found === "'" ? "\\'" : found === '\\"' ? '"' : found))}'`;
}

/** A call of one of the runtime's factories, which bundlers may drop when its result is not used. */
function factoryCall(
  extras: Extras,
  source: ProtocolSource,
  kind: "Protocol" | "History",
  parts: readonly string[],
): string {
  const { name, magicByte, versions, options } = source;
  const common = [
    `name: ${quote(name)}`,
    `versions: [${versions.map(({ version }) => version).join(", ")}]`,
    `options: ${JSON.stringify(options)}`,
  ];
  const start = magicByte === undefined ? `$.${kind.toLowerCase()}(` : `$.framed${kind}(${magicByte}, `;
  return `/* @__PURE__ */ ${extras.link(start)}${block([...common, ...parts].map((part) => `${part},`))})`;
}

function namesOf({ name, current }: ProtocolSource): TypeNames {
  return nameTypes(name, current.schema, typesWithDefaults(current.schema));
}

export function protocolModule(source: ProtocolSource, wire: string): string {
  const { name, versions, current, magicByte, options } = source;
  const root = current.schema;
  const names = namesOf(source);
  const declarations = new Declarations(names, options);
  const local = localName(name);

  const types = namedTypesOf(root).flatMap((type) => {
    const { doc, declare } = declarations.value(type);
    const typeName = names.values.get(type)!;
    const init = type.type === "record" && names.inits.has(type) ? [declarations.init(type)] : [];
    // The protocol's own type is exported along with its object.
    return [exported(doc, typeName, declare, typeName !== name), ...init];
  });
  if (!isNamed(root) || names.values.get(root) !== name) {
    types.push(exported("", name, () => `type ${local} = ${typeText(root, options, declarations.valueName)};`, false));
  }

  const code = new Code((schema) => typeText(schema, options, declarations.valueName));
  const extras = new Extras();
  const call = factoryCall(extras, source, "Protocol", [
    `version: ${current.version}`,
    `read: ${printReader(code, root, versions, options)}`,
    `write: ${printWriter(code, root, [current], options)}`,
    `fill: ${printFiller(code, root, options)}`,
    `schema: ${schemaLiteral(root)}`,
  ]);
  const init = typeText(root, options, declarations.initName);
  const given = options.values === "avsc" ? `, ${init}` : "";
  const type = `$.${magicByte === undefined ? "" : "Framed"}Protocol<${local}, ${init}${given}>`;
  const object = exported(
    jsdoc(isNamed(root) ? root.doc : ""),
    name,
    () => `const ${local}: ${type} = ${call};`,
    false,
  );
  const alias = local === name ? [] : [`export { ${local} as ${name} };`];
  return [importWire(wire), ...types, ...extras.withDeclarations(code.toString()), object, ...alias].join("\n\n");
}

export function historyModule(source: ProtocolSource, wire: string, importExtension: string): string {
  const { name, versions, current, magicByte, options } = source;
  const { values } = namesOf(source);
  const code = new Code((schema) => typeText(schema, options, (type) => `types$.${values.get(type)}`));
  const extras = new Extras();
  const call = factoryCall(extras, source, "History", [
    `write: ${printWriter(code, current.schema, versions, options)}`,
    `schemas: [\n${versions.map(({ schema }) => `  ${schemaLiteral(schema)},\n`).join("")}]`,
  ]);
  const imports = `${importWire(wire)}\nimport type * as types$ from ${quote(`./${name}${importExtension}`)};`;
  const given = options.values === "avsc" ? `Parameters<typeof types$.${name}.encode>[0]` : `types$.${name}`;
  const type = `$.${magicByte === undefined ? "" : "Framed"}History<${given}>`;
  const doc = jsdoc(`Every released schema of ${name}, and a writer for each.`);
  return [
    imports,
    ...extras.withDeclarations(code.toString()),
    `${doc}export const ${name}History: ${type} = ${call};`,
  ].join("\n\n");
}

export function indexModule(names: readonly string[], importExtension: string): string {
  const exports = names.map((name) => `export { ${name} } from ${quote(`./${name}${importExtension}`)};`);
  return exports.join("\n") || "export {};";
}
