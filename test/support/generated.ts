import { mkdirSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { buildSync } from "esbuild";
import ts from "typescript";
import { generateFiles } from "../../codegen/files.js";
import { withValueType } from "../../codegen/index.js";
import { checkedOptions } from "../../src/codec/options.js";
import * as wire from "../../src/wire/index.js";
import { project, ROOT } from "./project.js";
import { parse } from "./schemas.js";

/** `schemas` is a list of JSON values, numbered from 1, or of `{ version, schema }`. */
export function source(name, schemas, { current = undefined, magicByte = undefined, ...options } = {}) {
  const versions = schemas.map((one, index) => (one.schema ? one : { version: index + 1, schema: parse(one) }));
  const pinned = versions.find(({ version }) => version === current);
  return withValueType({
    name,
    versions,
    current: pinned ?? versions.at(-1),
    magicByte,
    options: checkedOptions(options),
  });
}

/** Writes the sources' modules into a temporary folder. */
export function generated(...sources) {
  const files = Object.fromEntries(generateFiles(sources, ".js"));
  const folder = project(files);
  return {
    files,
    load: (file = "index.ts") => load(folder.path(file)),
    errors: (more) => typeErrors(files, more),
    exports: () => exportsOf(files),
    deprecatedIn: (use) => deprecatedIn(files, use),
  };
}

/** A project that has the built package, as a user would have it installed. */
export function withPackage(files, packages = []) {
  const folder = project({ ...files, "node_modules/.keep": "" });
  symlinkSync(ROOT, join(folder.path("node_modules"), "avrolve"), "junction");
  for (const name of packages) {
    mkdirSync(dirname(folder.path(`node_modules/${name}`)), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), folder.path(`node_modules/${name}`), "junction");
  }
  return folder;
}

/** For each file and each of its exports, the file and the name of the declaration that TypeScript finds. */
export function exportsOf(files) {
  const { path } = project(files);
  const program = ts.createProgram(Object.keys(files).map(path), { noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const placeOf = (symbol) => {
    const { declarations, name } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    return `${basename(declarations[0].getSourceFile().fileName)} ${name}`;
  };
  const of = (file) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path(file))));
  return Object.fromEntries(
    Object.keys(files).map((file) => [file, Object.fromEntries(of(file).map((one) => [one.name, placeOf(one)]))]),
  );
}

/** The words of `use` that an editor strikes through, in order. */
function deprecatedIn(files, use) {
  const { folder, path } = withPackage({ ...files, "use.ts": use });
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCurrentDirectory: () => folder,
    getCompilationSettings: () => ({ strict: true, lib: ["lib.es2020.d.ts"], types: [] }),
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => [path("use.ts")],
    getScriptVersion: () => "1",
    getScriptSnapshot: (file) => ts.ScriptSnapshot.fromString(ts.sys.readFile(file)),
  });
  const found = service.getSuggestionDiagnostics(path("use.ts")).filter(({ reportsDeprecated }) => reportsDeprecated);
  return found.sort((a, b) => a.start - b.start).map(({ start, length }) => use.slice(start, start + length));
}

/** Runs a generated module on the sources of the wire runtime. */
export function load(file) {
  const options = { entryPoints: [file], bundle: true, write: false, format: "cjs", external: ["avrolve/wire"] };
  const module = { exports: {} };
  new Function("module", "require", buildSync(options).outputFiles[0].text)(module, () => wire);
  return module.exports;
}

const STRICTEST = {
  strict: true,
  allowUnreachableCode: false,
  allowUnusedLabels: false,
  erasableSyntaxOnly: true,
  exactOptionalPropertyTypes: true,
  isolatedModules: true,
  noFallthroughCasesInSwitch: true,
  noImplicitOverride: true,
  noImplicitReturns: true,
  noPropertyAccessFromIndexSignature: true,
  noUncheckedIndexedAccess: true,
  noUncheckedSideEffectImports: true,
  noUnusedLocals: true,
  noUnusedParameters: true,
  declaration: true,
  // These are TypeScript's own files. The package's declarations are still checked.
  skipDefaultLibCheck: true,
  target: "es2020",
  lib: ["es2020"],
  types: [],
  noEmit: true,
};

export const MODULE_SYSTEMS = {
  nodeNext: [{ type: "module" }, { module: "nodenext", verbatimModuleSyntax: true }],
  nodeNextCommonJs: [{}, { module: "nodenext" }],
  commonJs: [{}, { module: "commonjs", moduleResolution: "node10", ignoreDeprecations: "6.0" }],
  bundler: [{}, { module: "esnext", moduleResolution: "bundler", verbatimModuleSyntax: true }],
};

/** What tsc says of the files, against the built package. */
export function typeErrors(files, more = {}, [manifest, settings] = MODULE_SYSTEMS.nodeNext, packages = []) {
  const folder = withPackage({ ...files, ...more, "package.json": manifest }, packages);
  const { options, errors } = ts.convertCompilerOptionsFromJson({ ...STRICTEST, ...settings }, folder.folder);
  const program = ts.createProgram(Object.keys({ ...files, ...more }).map(folder.path), options);
  return [...errors, ...ts.getPreEmitDiagnostics(program)].slice(0, 20).map(({ file, start, messageText }) => {
    const line = file?.text.split("\n")[file.getLineAndCharacterOfPosition(start).line].trim().slice(0, 200);
    return `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, " ").slice(0, 300)} In: ${line}`;
  });
}
