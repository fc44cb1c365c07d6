// Whatever holds the wire runtime is bundled by rollup. V8 compiles the runtime's tables into the code that uses them
// only if they are constants that are not exported, and esbuild turns each top-level `const` into a `var`.
import { existsSync } from "node:fs";
import { dirname, isAbsolute, resolve, sep } from "node:path";
import { transform } from "esbuild";
import { type InputOption, type OutputOptions, type Plugin, rollup, type RollupBuild, type RollupLog } from "rollup";

export const WIRE = resolve("src/wire");

export function isInWire(file: string): boolean {
  return file.startsWith(WIRE + sep);
}

/** The source file that an import names, unless it names another package. */
export function sourceFile(specifier: string, folder: string): string | undefined {
  if (specifier === "avrolve/wire") return resolve(WIRE, "index.ts");
  if (!specifier.startsWith(".") && !isAbsolute(specifier)) return undefined;
  const typeScript = resolve(folder, specifier.replace(/\.js$/, ".ts"));
  return existsSync(typeScript) ? typeScript : resolve(folder, specifier);
}

const tsconfigRaw = { compilerOptions: { useDefineForClassFields: false, verbatimModuleSyntax: true } };

const typeScript: Plugin = {
  name: "typescript",
  resolveId: (specifier, importer) => sourceFile(specifier, dirname(importer ?? ".")) ?? false,
  transform: async (text, sourcefile) =>
    (await transform(text, { loader: "ts", target: "es2022", sourcefile, tsconfigRaw })).code,
  // createRequire takes a path as well.
  resolveImportMeta: (property, { format }) => (format === "cjs" && property === "url" ? "__filename" : null),
};

export function failOnWarning({ code, message }: RollupLog): void {
  if (code !== "CIRCULAR_DEPENDENCY" && code !== "UNUSED_EXTERNAL_IMPORT") throw new Error(message);
}

export function bundle(input: InputOption, ...plugins: Plugin[]): Promise<RollupBuild> {
  return rollup({
    input,
    plugins: [...plugins, typeScript],
    treeshake: { moduleSideEffects: false },
    onwarn: failOnWarning,
  });
}

export const COMMON_JS: OutputOptions = {
  format: "cjs",
  esModule: true,
  exports: "named",
  generatedCode: "es2015",
  // Exports are plain properties, not getters.
  externalLiveBindings: false,
  // Stock jest cannot run import(), so optional dependencies are loaded with require.
  dynamicImportInCjs: false,
};
