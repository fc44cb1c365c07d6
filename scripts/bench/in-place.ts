// Measures what a transitive level costs on schemas that are edited in place, beside the same check at FULL.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { avrolve } from "./built.js";
import { median, millisOf, printTable } from "./measure.js";

const [FILES, SHARED, FIELDS, ROUNDS] = [200, 10, 15, 9];
const TYPES = ["string", "long", "int", "boolean", "double"];

/** The first files hold shared types, and each of the others uses one. Every edit has added an optional field. */
function schemaText(file: number, edits: number): string {
  const doc = (name: string): string => `What the ${name} of this record is, in a sentence of the usual length.`;
  const field = (name: string, type: unknown): object => ({ name, type, doc: doc(name) });
  const fields = [
    ...Array.from({ length: FIELDS }, (_, index) => field(`field${index}`, TYPES[(file + index) % TYPES.length])),
    ...(file < SHARED ? [] : [field("part", `Type${file % SHARED}`)]),
    ...Array.from({ length: edits }, (_, index) => ({ ...field(`added${index}`, ["null", "string"]), default: null })),
  ];
  return `${JSON.stringify({ type: "record", name: `Type${file}`, namespace: "shop", fields }, null, 2)}\n`;
}

const pathOf = (file: number): string => `schemas/Type${file}.avsc`;

/** Each commit after the first edits the next file in turn. Returns how often each was edited. */
function makeRepository(folder: string, commits: number): number[] {
  const edits = new Array<number>(FILES).fill(0);
  const commit = (files: readonly number[]): string => {
    const texts = files.map((file) => [pathOf(file), schemaText(file, edits[file]!)] as const);
    const changes = texts.map(([path, text]) => `M 644 inline ${path}\ndata ${text.length}\n${text}`);
    return `commit refs/heads/main\ncommitter Bench <bench@example.invalid> 0 +0000\ndata 0\n${changes.join("")}\n`;
  };
  const stream = [commit([...edits.keys()])];
  for (let index = 1; index < commits; index++) {
    edits[index % FILES]!++;
    stream.push(commit([index % FILES]));
  }
  mkdirSync(folder, { recursive: true });
  const git = (args: readonly string[], input = ""): unknown => execFileSync("git", args, { cwd: folder, input });
  git(["init", "--quiet", "--initial-branch", "main"]);
  git(["fast-import", "--quiet"], stream.join(""));
  git(["switch", "--quiet", "--force", "--create", "change", "main"]);
  return edits;
}

/** Gives medians in milliseconds. The two levels take turns, since a shared machine changes its speed. */
function timeLevels(folder: string): [full: number, transitive: number, ratio: number] {
  const time = (level: string): number =>
    millisOf(() => {
      avrolve(folder, "check", "schemas", "--base", "main", "--level", level);
    });
  const rounds = Array.from({ length: ROUNDS }, () => [time("FULL"), time("FULL_TRANSITIVE")] as const);
  return [
    median(rounds.map(([full]) => full)),
    median(rounds.map(([, transitive]) => transitive)),
    median(rounds.map(([full, transitive]) => transitive / full)),
  ];
}

export function benchInPlace(scratch: string): void {
  const branches: [title: string, files: number[]][] = [
    ["one record", [FILES - 1]],
    ["one shared type", [0]],
    ["every file", Array.from({ length: FILES }, (_, file) => file)],
  ];
  const rows = [1000, 2000, 4000].flatMap((commits) => {
    const folder = join(scratch, String(commits));
    const edits = makeRepository(folder, commits);
    return branches.map(([title, files]) => {
      execFileSync("git", ["checkout", "--quiet", "."], { cwd: folder });
      for (const file of files) writeFileSync(join(folder, pathOf(file)), schemaText(file, edits[file]! + 1));
      const [full, transitive, ratio] = timeLevels(folder);
      return [title, String(commits), full.toFixed(0), transitive.toFixed(0), ratio.toFixed(2)];
    });
  });
  printTable([[`${FILES} files; the branch edits`, "commits", "FULL, ms", "FULL_TRANSITIVE, ms", "ratio"], ...rows]);
}
