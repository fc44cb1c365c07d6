// How `check` and `generate` grow with a tree, beside the growth of the tree itself.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printTable } from "./measure.js";
import { type TypeJson, withMoreFields, withMoreVersions } from "./scaled-trees.js";
import { avrolve, CLI, protocolNames, schemaTextOf, versionsOf } from "./tree.js";

type Figures = Record<string, number>;

const MEGABYTE = 2 ** 20;

function writeTree(folder: string, derive: (history: TypeJson[]) => TypeJson[]): Figures {
  let [versions, pairs, bytes] = [0, 0, 0];
  for (const name of protocolNames()) {
    const history = derive(versionsOf(name).map((version) => JSON.parse(schemaTextOf(name, version)) as TypeJson));
    versions += history.length;
    pairs += history.length * (history.length - 1);
    history.forEach((schema, index) => {
      const [home, text] = [join(folder, "protocols", name, `v${index + 1}`), JSON.stringify(schema)];
      mkdirSync(home, { recursive: true });
      writeFileSync(join(home, `${name}.avsc`), text);
      bytes += text.length;
    });
  }
  return { versions, "pairs of versions": pairs, "schemas, MB": bytes / MEGABYTE };
}

/** CPU time, which other work on the machine disturbs less than it does the clock. */
function costOf(folder: string, command: string): Figures {
  const [probe, result] = [join(folder, "probe.cjs"), join(folder, "usage.json")];
  const save = `require("node:fs").writeFileSync(${JSON.stringify(result)}, JSON.stringify(process.resourceUsage()))`;
  writeFileSync(probe, `process.on("exit", () => ${save});`);
  execFileSync(process.execPath, ["--require", probe, CLI, command], { cwd: folder, stdio: "ignore" });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(result, "utf8")) as NodeJS.ResourceUsage;
  return { [`${command}, CPU s`]: (userCPUTime + systemCPUTime) / 1e6, [`${command}, peak MB`]: maxRSS / 1024 };
}

function measureTree(folder: string, derive: (history: TypeJson[]) => TypeJson[]): Figures {
  const work = writeTree(folder, derive);
  avrolve(folder, "init");
  const out = join(folder, "src", "generated");
  rmSync(out, { recursive: true, force: true });
  const costs = { ...costOf(folder, "check"), ...costOf(folder, "generate") };
  const modules = readdirSync(out).filter((file) => !file.endsWith(".history.ts"));
  const largest = Math.max(...modules.map((file) => statSync(join(out, file)).size));
  return { ...work, ...costs, "largest module, KB": largest / 1024 };
}

export function benchScale(scratch: string): void {
  const original = measureTree(join(scratch, "original"), (history) => history);
  const larger = [
    measureTree(join(scratch, "versions"), withMoreVersions),
    measureTree(join(scratch, "fields"), withMoreFields),
  ];
  const print = (figure: number): string => figure.toFixed(figure < 100 ? 1 : 0);
  printTable([
    ["", "as it is", "10 x versions", "growth", "10 x fields", "growth"],
    ...Object.entries(original).map(([name, base]) => [
      name,
      print(base),
      ...larger.flatMap((figures) => [print(figures[name]!), (figures[name]! / base).toFixed(1)]),
    ]),
  ]);
}
