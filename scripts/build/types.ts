import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { type Plugin, rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import manifest from "../../package.json" with { type: "json" };
import { entryFiles } from "./entries.js";
import { failOnWarning } from "./rollup.js";

async function emitDeclarations(folder: string): Promise<void> {
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  const child = spawn(process.execPath, [tsc, "-p", "tsconfig.build.json", "--outDir", folder], { stdio: "inherit" });
  const [status] = (await once(child, "exit")) as [number | null];
  if (status !== 0) throw new Error("tsc could not write the declarations.");
}

/** Where an optional dependency is absent, its types become `any`, and the user's build goes on. */
const absentPackages: Plugin = {
  name: "absent-packages",
  renderChunk: (text) =>
    text.replace(/^import .* from '(.+)';$/gm, (line, name: string) =>
      name in manifest.optionalDependencies ? `// @ts-ignore: ${name} is optional\n${line}` : line,
    ),
};

/** A class that an entry exports as a type alone is not there at run time, which rollup-plugin-dts forgets. */
const typeOnlyExports: Plugin = {
  name: "type-only-exports",
  renderChunk(text, { isEntry, facadeModuleId }) {
    if (!isEntry) return null;
    const source = readFileSync(facadeModuleId!, "utf8");
    const lists = source.match(/(?<=^export type \{)[^}]*|(?<=[{,] type )\w+/gm) ?? [];
    const types = new Set(lists.join().match(/\w+/g));
    const marked = (one: string): string =>
      types.has(one.split(" ").at(-1)!) && !one.startsWith("type ") ? `type ${one}` : one;
    return text.replace(/(?<=^export \{ ).*?(?= \})/gm, (list) => list.split(", ").map(marked).join(", "));
  },
};

/** Only the declarations that an entry point's exports reach. */
export async function buildTypes(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "avrolve-types-"));
  try {
    await emitDeclarations(folder);
    const types = await rollup({
      input: entryFiles((source) => join(folder, `${source}.d.ts`)),
      external: (specifier) => !/^(\.|avrolve\/wire$)/.test(specifier) && !isAbsolute(specifier),
      treeshake: { moduleSideEffects: false },
      plugins: [
        { name: "self", resolveId: (id) => (id === "avrolve/wire" ? join(folder, "src/wire/index.d.ts") : null) },
        dts({ respectExternal: true }),
        absentPackages,
        typeOnlyExports,
      ],
      onwarn(warning) {
        // A parameter's type needs no name. test/exports.test.ts checks that each result's type has one.
        if (!warning.message.includes("private shared type")) failOnWarning(warning);
      },
    });
    for (const extension of [".d.ts", ".d.cts"]) {
      await types.write({
        dir: "dist/types",
        entryFileNames: `[name]${extension}`,
        chunkFileNames: `shared/[hash]${extension}`,
        hoistTransitiveImports: false,
        minifyInternalExports: false,
      });
    }
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
