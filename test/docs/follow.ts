// Follows a page as a reader would, block by block. test/docs/README.md describes the markers.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect } from "@jest/globals";
import { buildSync } from "esbuild";
import { parseProperties } from "../../src/stream/log/kafka/properties.js";
import { Settings } from "../../src/stream/log/kafka/settings.js";
import { configFrom, parseConfigJson } from "../../src/tree/config/config.js";
import { Shell } from "./shell.js";

/** In what a page shows, `…` stands for any text. */
const sourceOf = (shown) => shown.replace(/[^\w\s…]/g, "\\$&").replaceAll("…", "[^]*?");
const outputLike = (shown) => expect.stringMatching(new RegExp(`^${sourceOf(shown)}$`));

/** Each command of a block: its line, the exit code that its comment names, and the output that a session shows. */
export function commandsOf({ language, text }) {
  const pattern = {
    sh: /^(?![#\n])((?:.*\\\n)*.*)\n/gm,
    console: /^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm,
    yaml: /(?:run:|-) ((?:npx )?avrolve .*)/g,
  }[language];
  return Array.from(text.matchAll(pattern), ([, line, shown]) => {
    const [command, comment = ""] = line.replaceAll("\\\n", "").split(/ +# /);
    return { command, status: Number(/\bexits with (\d)/.exec(comment)?.[1] ?? 0), shown };
  });
}

async function runCommands(block, shell) {
  const commands = commandsOf(block);
  expect(commands).not.toEqual([]);
  let all = "";
  for (const { command, status, shown } of commands) {
    if (command.endsWith(" &")) {
      await shell.start(command.slice(0, -2));
      continue;
    }
    const result = shell.run(command);
    const output = shown === undefined ? result.output : outputLike(shown);
    if (result.status !== status) throw new Error(`${command} exited with ${result.status}:\n${result.output}`);
    expect({ command, output: result.output }).toEqual({ command, output });
    all += result.output;
  }
  return all;
}

/** Saves a block beside what `src` holds now, for the type check and to run. */
function saveProgram({ place, text, marks }, shell) {
  const file = join(shell.folder, "../programs", `line-${place.split(":")[1]}`, "example.ts");
  const claims = text.replace(/^( *)(.+); \/\/ => (.+)$/gm, "$1deepStrictEqual<unknown>($2, $3);");
  const program = `import { deepStrictEqual } from "node:assert"; ${claims}`;
  write(file, marks["no-run"] ? program : shell.localize(program));
  const sources = join(shell.folder, "src");
  if (existsSync(sources)) cpSync(sources, dirname(file), { recursive: true });
  return file;
}

function runProgram(file, shell) {
  const outfile = file.replace(/ts$/, "mjs");
  const options = { bundle: true, packages: "external", format: "esm", platform: "node", logLevel: "silent" };
  buildSync({ ...options, entryPoints: [file], outfile });
  const { status, output } = shell.run(`"$NODE" "${outfile}"`);
  if (status !== 0) throw new Error(output);
  return output;
}

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function applyDiff(diff, file) {
  const sideWithout = (sign) => diff.replace(new RegExp(`^\\${sign}.*\\n`, "gm"), "").replace(/^./gm, "");
  const text = readFileSync(file, "utf8");
  expect(text).toContain(sideWithout("+"));
  write(
    file,
    text.replace(sideWithout("+"), () => sideWithout("-")),
  );
}

function expectExcerpt({ language, text }, file) {
  // The formatter lays JSON out anew.
  const tidy = (each) => (language === "json" ? each.replace(/\s/g, "") : each);
  expect(tidy(readFileSync(file, "utf8"))).toMatch(new RegExp(sourceOf(tidy(text))));
}

/** Gives what the block printed, if it ran. */
async function followBlock(block, { shell, printed, programs }) {
  const { language, text, marks } = block;
  const unknown = Object.keys(marks).filter((mark) => !["file", "from", "no-run", "sketch", "hidden"].includes(mark));
  if (unknown.length > 0) throw new Error(`There is no marker ${unknown[0]}.`);
  if (marks.from) return expectExcerpt(block, join(shell.folder, marks.from));
  if (language === "json" && (marks.file ?? "avrolve.json") === "avrolve.json") {
    configFrom(parseConfigJson(Buffer.from(text), "avrolve.json"), [], true);
    if (!marks.file) return;
  }
  if (marks.file) {
    const file = join(shell.folder, marks.file);
    return language === "diff" ? applyDiff(text, file) : write(file, shell.localize(text));
  }
  switch (language) {
    case "sh":
    case "console":
    case "yaml":
      // Another test parses those that are not run.
      return marks["no-run"] ? undefined : runCommands(block, shell);
    case "ts":
      programs.push(saveProgram(block, shell));
      return marks["no-run"] ? undefined : runProgram(programs.at(-1), shell);
    case "properties":
      // A file may hold any key, but a location only those that are known.
      for (const key of parseProperties(text).keys()) new Settings(`kafka://broker?${key}=\${env:VALUE}`);
      return;
    case "text":
      return marks.sketch ? undefined : expect(printed).toEqual(outputLike(text));
    default:
      throw new Error(`Nothing tests a block of the language "${language}".`);
  }
}

/** A hidden program just before a shown one is its beginning. */
function withPreludes(blocks) {
  const isPrelude = (index) =>
    blocks[index]?.language === "ts" && blocks[index].marks.hidden && blocks[index + 1]?.language === "ts";
  return blocks
    .map((block, index) => (isPrelude(index - 1) ? { ...block, text: blocks[index - 1].text + block.text } : block))
    .filter((_, index) => !isPrelude(index));
}

/** Gives the files of the page's programs. */
export async function follow({ name, blocks }, space) {
  const shell = new Shell(space, basename(name, ".md"));
  const state = { shell, printed: undefined, programs: [] };
  let failedJobs;
  try {
    for (const block of withPreludes(blocks)) {
      state.printed = await followBlock(block, state).catch((error) => {
        throw new Error(`${block.place}: ${error.message}`);
      });
    }
  } finally {
    failedJobs = await shell.close();
  }
  expect(failedJobs).toEqual([]);
  return state.programs;
}
