// Bundles what runs in a browser: what `avrolve report` puts into each report, and the registry's page.
import { writeFileSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";
import { bundledLicences } from "./licences.js";

const BROWSER = { bundle: true, minify: true, target: "es2022", logLevel: "warning" } satisfies BuildOptions;

export async function buildPages(): Promise<void> {
  await build({
    ...BROWSER,
    entryPoints: ["src/report/page/main.ts", "src/report/page/style.css"],
    entryNames: "report-page",
    outdir: "dist",
  });

  const { metafile } = await build({
    ...BROWSER,
    entryPoints: [
      { in: "src/registry/ui/page/main.ts", out: "page" },
      { in: "src/registry/ui/page/style.css", out: "page" },
      { in: "src/registry/ui/worker/main.ts", out: "worker" },
    ],
    outdir: "dist/ui",
    mainFields: ["module", "main"],
    metafile: true,
  });
  writeFileSync("dist/ui/licences.md", bundledLicences(metafile));
}
