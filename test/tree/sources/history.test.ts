// The walk back through git parses little and remembers much. Here it is held to parsing every commit afresh.
import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { parseSchema } from "../../../src/index.js";
import { loadTree } from "../../../src/tree/load/load.js";
import { digestOf } from "../../../src/tree/lock/lock.js";
import { withGitHistory } from "../../../src/tree/sources/committed.js";
import { record } from "../../support/schemas.js";
import { workingTree } from "../gate/repository.js";

/** Each may use those after it. */
const NAMES = ["Alpha", "Beta", "Gamma", "Delta"];
const FILES = ["a.avsc", "b.avsc", "c.avsc", "x/a.avsc", "x/d.avsc"];

const name = fc.constantFrom(...NAMES);
const edit = fc.oneof(
  fc.record({ kind: fc.constant("field"), name, count: fc.nat(2) }),
  fc.record({ kind: fc.constant("use"), name, other: name }),
  fc.record({ kind: fc.constant("move"), name, file: fc.constantFrom(...FILES) }),
  fc.record({ kind: fc.constant("delete"), name }),
  fc.record({ kind: fc.constant("damage"), name }),
);

function edited(types, { kind, name, count, other, file }) {
  const type = { ...types[name], isDeleted: kind === "delete" && !types[name].isDeleted };
  if (kind === "field") type.count = count;
  if (kind === "move") type.file = file;
  if (kind === "damage") type.isDamaged = !type.isDamaged;
  if (kind === "use") type.uses = NAMES.indexOf(other) > NAMES.indexOf(name) ? other : undefined;
  return { ...types, [name]: type };
}

function jsonOf(name, { count, uses }) {
  const fields = Array.from({ length: count + 1 }, (_, index) => [`${name}${index}`, "int"]);
  return record(name, { ...Object.fromEntries(fields), ...(uses && { part: uses }) });
}

/** A file with a damaged type is no JSON, so all of its types are lost. */
function filesOf(types) {
  const present = Object.entries(types).filter(([, { isDeleted }]) => !isDeleted);
  return FILES.flatMap((file) => {
    const own = present.filter(([, type]) => type.file === file);
    const isDamaged = own.some(([, type]) => type.isDamaged);
    const text = JSON.stringify(own.map(([name, type]) => jsonOf(name, type))) + (isDamaged ? "}" : "");
    return own.length > 0 ? [{ file, text, readable: isDamaged ? [] : own }] : [];
  });
}

function meaningIn(types, wanted) {
  const texts = new Map(
    filesOf(types).flatMap(({ readable }) =>
      readable.map(([name, type]) => [name, JSON.stringify(jsonOf(name, type))]),
    ),
  );
  try {
    return texts.has(wanted) ? [digestOf(parseSchema(texts.get(wanted), { references: [...texts.values()] }))] : [];
  } catch {
    return [];
  }
}

/** Whether one commit gives a file's only type another name, which makes the two one type. */
function hasRename(before, after) {
  const soleTypes = (types) =>
    new Map(filesOf(types).flatMap(({ file, readable }) => (readable.length === 1 ? [[file, readable[0][0]]] : [])));
  const [then, now] = [before, after].map(soleTypes);
  return [...now].some(([file, name]) => then.has(file) && then.get(file) !== name);
}

test("git's history of a type is every meaning that it had, whatever happened to its files", () => {
  const start = Object.fromEntries(NAMES.map((name, index) => [name, { file: FILES[index], count: 0 }]));
  const commits = fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 4, maxLength: 14 });
  const property = fc.property(commits, (edits) => {
    const states = [start];
    for (const step of edits) states.push(step.reduce(edited, states.at(-1)));
    const mended = Object.entries(states.at(-1)).map(([name, type]) => [
      name,
      { ...type, isDeleted: false, isDamaged: false },
    ]);
    states.push(Object.fromEntries(mended));
    fc.pre(!states.slice(1).some((types, index) => hasRename(states[index], types)));

    const repo = workingTree({ "avrolve.json": { sources: ["schemas"], messages: NAMES } });
    const stream = states.map((types) => {
      const files = filesOf(types).map(
        ({ file, text }) => `M 644 inline schemas/${file}\ndata ${text.length}\n${text}\n`,
      );
      return `commit refs/heads/main\ncommitter Test <test@example.invalid> 0 +0000\ndata 0\ndeleteall\n${files.join("")}\n`;
    });
    repo.git("init", "--initial-branch", "main");
    execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.folder, input: stream.join("") });
    repo.git("checkout", "--force", "main");

    for (const { name, versions } of withGitHistory(loadTree({ cwd: repo.folder }), "main").protocols) {
      const expected = states.flatMap((types) => meaningIn(types, name)).filter((one, at, all) => one !== all[at - 1]);
      expect([name, ...versions.map(({ schema }) => digestOf(schema))]).toEqual([name, ...expected]);
    }
  });
  fc.assert(property, { seed: 12, numRuns: 60 });
});
