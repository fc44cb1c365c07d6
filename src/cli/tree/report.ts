// The `report` command.
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import { isReport, reportDocument } from "../../report/html/document.js";
import { reportDisplay } from "../../report/html/origin.js";
import { pageData } from "../../report/html/page-data.js";
import { checkTree } from "../../tree/check/check.js";
import { disk, ifPresent, pathFrom } from "../../tree/files/disk.js";
import { Transaction } from "../../tree/files/transaction.js";
import { loadTree } from "../../tree/load/load.js";
import { requireProtocols } from "../../tree/lookup.js";
import { withGitHistory } from "../../tree/sources/committed.js";
import { UsageError } from "../../tree/usage-error.js";
import { print } from "../print.js";
import { projectFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { reportCommand } from "./commands.js";

const DEFAULT_FILE = "avrolve-report.html";

const readAsset = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8");

export function runReport(argv: ArgumentsOf<typeof reportCommand>): void {
  const { output, file = output ?? DEFAULT_FILE, force, out } = argv;
  if (output !== undefined && output !== file) throw new UsageError("Give FILE or --output, not both.");
  if (file === "-")
    throw new UsageError("A report is not written to standard output. Name a file, such as report.html.");
  if (out !== undefined && /\.html?$/i.test(out)) {
    throw new UsageError(`--out is the folder for generated code. To name the report, run \`avrolve report ${out}\`.`);
  }
  const target = resolve(file);
  if (/[\\/]$/.test(file) || ifPresent(() => statSync(target))?.isFile() === false) {
    throw new UsageError(`${JSON.stringify(file)} is not a file. Name the report itself, such as report.html.`);
  }
  const existing = force ? undefined : disk.read(target);
  if (existing?.length && !isReport(existing)) {
    throw new UsageError(`${file} exists and is not a report. Name another file, or replace it with --force.`);
  }

  const project = projectFrom(argv);
  const loaded = loadTree({ ...project, display: reportDisplay(project) });
  // An error about a missing tree is for the terminal, so it names the folder as the user did.
  requireProtocols({ ...loaded, display: (path) => pathFrom(project.cwd, path) });
  const tree = withGitHistory(loaded, argv.base);
  const data = pageData(tree, checkTree(tree), manifest.version);
  const html = reportDocument(data, { script: readAsset("report-page.js"), style: readAsset("report-page.css") });
  Transaction.run(dirname(tree.configFile), (transaction) => {
    transaction.write(target, html);
  });
  print(`Wrote ${file}. The check: ${data.verdict}`);
}
