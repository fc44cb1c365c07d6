// Rollup keeps each top-level `const` and `class` as it is, and gives a namespace plain properties. V8 needs both to
// compile the wire runtime well. esbuild and rolldown write `var` and getters instead, so esbuild only strips types.
import { chmodSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import commonjs from "@rollup/plugin-commonjs";
import { nodeResolve } from "@rollup/plugin-node-resolve";
import { dts } from "rollup-plugin-dts";
import esbuild, { minify } from "rollup-plugin-esbuild";
import license from "rollup-plugin-license";
import manifest from "./package.json" with { type: "json" };

const ENTRY_POINTS = {
  index: "src/index.ts",
  wire: "src/wire/index.ts",
  testing: "src/testing/index.ts",
  data: "src/data/index.ts",
  values: "src/values/index.ts",
  stream: "src/stream/index.ts",
  registry: "src/registry/client/index.ts",
};
const WIRE = resolve(ENTRY_POINTS.wire);
const OPTIONAL = Object.keys(manifest.optionalDependencies);

const INPUT = {
  treeshake: { moduleSideEffects: (id) => id.includes("node_modules") },
  onwarn(warning, warn) {
    if (warning.code === "UNRESOLVED_IMPORT") throw new Error(warning.message);
    // The linter finds our own circles, and test/exports.test.ts checks that the type of each result has a name.
    const isHarmless = ["CIRCULAR_DEPENDENCY", "THIS_IS_UNDEFINED", "UNUSED_EXTERNAL_IMPORT"].includes(warning.code);
    if (!isHarmless && !warning.message.includes("private shared type")) warn(warning);
  },
};
const OUTPUT = { dir: "dist", generatedCode: "es2015", hoistTransitiveImports: false, minifyInternalExports: false };
/** The runtime stays in one chunk, since V8 compiles its tables into the code only within one module. */
const CODE = { ...OUTPUT, manualChunks: { wire: [WIRE] } };
const COMMON_JS = {
  ...CODE,
  format: "cjs",
  esModule: true,
  entryFileNames: "[name].cjs",
  // Exports are plain properties, not getters.
  externalLiveBindings: false,
  // Stock jest cannot run import().
  dynamicImportInCjs: false,
};

/** src/generated imports the runtime by the package's name, as a user's generated code does. */
const ownRuntime = { name: "own-runtime", resolveId: (id) => (id === "avrolve/wire" ? WIRE : null) };
const isOtherPackage = (id) => !/^(\.|src\/|avrolve\/wire$)/.test(id) && !isAbsolute(id);
const typeScript = () => [ownRuntime, esbuild({ target: "es2022", sourceMap: false, loaders: { ".json": "json" } })];

/** Takes dependencies into the bundle, and writes their licences to a file. */
function withDependencies(licences, resolving) {
  const allow = { test: ({ licenseText }) => Boolean(licenseText), failOnViolation: true, failOnUnlicensed: true };
  // As in Node, the default export of a CommonJS module is its `module.exports`.
  const asInNode = { defaultIsModuleExports: true };
  return [nodeResolve(resolving), commonjs(asInNode), license({ thirdParty: { output: licences, allow } })];
}

/** The entry points share chunks, so that each class and each cache exists once in a module format. */
const library = {
  ...INPUT,
  input: ENTRY_POINTS,
  external: isOtherPackage,
  plugins: typeScript(),
  output: [
    { ...CODE, chunkFileNames: "shared/[name].js" },
    { ...COMMON_JS, chunkFileNames: "shared/[name].cjs" },
  ],
};

/** The command bundles its dependencies, since loading them one by one takes longer than checking a small tree. */
const command = {
  ...INPUT,
  input: { cli: "src/cli/main.ts", "registry-worker": "src/registry/core/worker.ts" },
  external: OPTIONAL,
  plugins: [
    typeScript(),
    // yargs brings three copies of a later string-width, and each is slow to load.
    withDependencies("dist/cli.licences.md", { exportConditions: ["node"], dedupe: ["string-width"] }),
    { name: "executable", writeBundle: () => chmodSync(manifest.bin.avrolve, 0o755) },
  ],
  output: {
    ...COMMON_JS,
    // The chunks lie beside the pages' files, which they find through their own URL.
    chunkFileNames: "cli-[name].cjs",
    banner: ({ name, isEntry }) => (isEntry && name === "cli" ? "#!/usr/bin/env node" : ""),
  },
};

const pages = Object.entries({
  "report-page": "src/report/page/main.ts",
  "ui/page": "src/registry/ui/page/main.ts",
  "ui/worker": "src/registry/ui/worker/main.ts",
}).map(([name, input]) => ({
  ...INPUT,
  input,
  plugins: [
    typeScript(),
    withDependencies(`dist/${name}.licences.md`, { browser: true }),
    minify({ target: "es2022" }),
  ],
  output: { file: `dist/${name}.js`, format: "iife" },
}));

/** rollup-plugin-dts forgets that avrolve/wire exports these two classes as types alone. */
const typeOnlyClasses = {
  name: "type-only-classes",
  renderChunk: (text, { facadeModuleId }) =>
    facadeModuleId === WIRE ? text.replace(/(?<=^export \{ .*)\b(Reader|Writer)\b/gm, "type $1") : null,
};

const declarations = {
  ...INPUT,
  input: ENTRY_POINTS,
  external: isOtherPackage,
  plugins: [ownRuntime, dts({ compilerOptions: { stripInternal: true } }), typeOnlyClasses],
  output: [".d.ts", ".d.cts"].map((extension) => ({
    ...OUTPUT,
    dir: "dist/types",
    entryFileNames: `[name]${extension}`,
    chunkFileNames: `shared/[hash]${extension}`,
    // Where an optional dependency is absent, its types become `any`, and the user's build goes on.
    banner: ({ imports }) => (OPTIONAL.includes(imports[0]) ? `// @ts-ignore: ${imports[0]} is optional.` : ""),
  })),
};

export default ({ configTypes }) => (configTypes ? declarations : [library, command, ...pages]);
