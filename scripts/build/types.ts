import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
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
      ],
      onwarn(warning) {
        // A parameter's type needs no name. test/package.test.ts checks that each result's type has one.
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
