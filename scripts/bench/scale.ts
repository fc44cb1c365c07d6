// Measures how `check` and `generate` grow with a tree. The larger trees are derived from real histories.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { avrolve, CLI } from "./built.js";
import { printTable } from "./measure.js";
import { protocolNames, schemaTextOf, versionsOf } from "./tree.js";

interface FieldJson {
  name: string;
  type: TypeJson;
  doc?: string;
  default?: unknown;
  aliases?: string[];
}

interface ObjectJson {
  type: string;
  name?: string;
  namespace?: string;
  doc?: string;
  fields?: FieldJson[];
  items?: TypeJson;
  values?: TypeJson;
}

type TypeJson = string | TypeJson[] | ObjectJson;
type RecordJson = ObjectJson & { name: string; fields: FieldJson[] };

const FACTOR = 10;

function recordsIn(type: TypeJson | undefined): RecordJson[] {
  if (type === undefined || typeof type === "string") return [];
  if (Array.isArray(type)) return type.flatMap(recordsIn);
  if (!type.fields) return recordsIn(type.items ?? type.values);
  return [type as RecordJson, ...type.fields.flatMap((field) => recordsIn(field.type))];
}

/** Gives the same type for a second use, with each definition replaced by its name. */
function reuse(type: TypeJson): TypeJson {
  if (typeof type === "string") return type;
  if (Array.isArray(type)) return type.map(reuse);
  if (["record", "enum", "fixed"].includes(type.type)) return [type.namespace, type.name].filter(Boolean).join(".");
  if (type.items) return { ...type, items: reuse(type.items) };
  return type.values ? { ...type, values: reuse(type.values) } : type;
}

/** Repeats every field of every record ten times, and so each change and each break as well. */
function withMoreFields(history: readonly TypeJson[]): TypeJson[] {
  return history.map((original) => {
    const schema = structuredClone(original);
    for (const record of recordsIn(schema)) {
      const copies = Array.from({ length: FACTOR - 1 }, (_, copy) =>
        record.fields.map((field) => ({
          ...field,
          name: `${field.name}_${copy}`,
          type: reuse(field.type),
          ...(field.doc && { doc: `${field.doc} (${copy})` }),
          ...(field.aliases && { aliases: field.aliases.map((alias) => `${alias}_${copy}`) }),
        })),
      );
      record.fields.push(...copies.flat());
    }
    return schema;
  });
}

type Edit = (record: RecordJson, step: number) => void;

function adding(type: TypeJson, value: unknown): Edit {
  return ({ fields }, step) => {
    fields.push({ name: `added${step}`, type, default: value, doc: `A setting that step ${step} brought.` });
  };
}

/** These nine edits of one record lie between two real versions. One is a hazard, and one removes a field. */
const EDITS: readonly Edit[] = [
  adding(["null", "string"], null),
  adding("boolean", false),
  (record, step) => (record.doc = `Reworded in step ${step}.`),
  adding("long", 0),
  ({ fields }) => (fields.at(-1)!.default = -1),
  adding({ type: "map", values: "string" }, {}),
  adding("int", 0),
  ({ fields }) => fields.splice(-2, 1),
  (record, step) => (record.doc = `Reworded in step ${step}.`),
];

/** Each real version, with its breaks, is followed by nine that make one small change each. The changes last. */
function withMoreVersions(history: readonly TypeJson[]): TypeJson[] {
  const made: { name: string; edit: Edit; step: number }[] = [];
  return history.flatMap((original, index) => {
    const schema = structuredClone(original);
    const records = new Map(recordsIn(schema).map((record) => [record.name, record]));
    for (const { name, edit, step } of made) if (records.has(name)) edit(records.get(name)!, step);
    const record = [...records.values()][index % records.size]!;
    const versions = [structuredClone(schema)];
    for (const edit of EDITS) {
      const step = made.length;
      made.push({ name: record.name, edit, step });
      edit(record, step);
      versions.push(structuredClone(schema));
    }
    return versions;
  });
}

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

/** Measures CPU time, which other work on the machine disturbs less than it does the clock. */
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
