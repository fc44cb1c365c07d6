// Answers the completion scripts. People save those, so the request and the answer must keep their form.
import { homedir } from "node:os";
import { LEVELS } from "../../compat/level.js";
import { stringsAt } from "../../tree/config/config.js";
import { disk } from "../../tree/files/disk.js";
import { gitAround } from "../../tree/git/git.js";
import { protocolNameProblem, scanLayout } from "../../tree/load/layout.js";
import { loadTree, locateTree } from "../../tree/load/load.js";
import { configAt } from "../project.js";
import { type Command, isRepeatable, isSwitch, optionsOf, type Parameter, positionalAt } from "../usage/command.js";
import { type CommandLine, mentionIn, mentionsOf, parseLine } from "../usage/parse.js";
import { splitLine } from "./scripts.js";

interface Offer {
  /** A word may be followed by a tab and its description. No word needs quoting. */
  readonly words: readonly string[];
  /** What the shell completes where no word fits. */
  readonly paths?: "files" | "folders" | undefined;
}

const PATHS: Readonly<Record<string, Offer["paths"]>> = {
  FILE: "files",
  PATH: "files",
  DIR: "folders",
  LOG: "folders",
};

function valueOf({ values }: CommandLine, name: string): string | undefined {
  return values.get(name)?.[0]?.replace(/^~(?=\/|$)/, homedir);
}

/** Lists the protocols without taking the project's lock. For a tree, only the folders' names are read. */
function projectProtocols(line: CommandLine): readonly { name: string; versions: readonly { version: number }[] }[] {
  const [config, protocols] = [valueOf(line, "config"), valueOf(line, "protocols")];
  try {
    const configFile = config === undefined ? undefined : configAt(config);
    const project = { cwd: process.cwd(), configFile, overrides: { protocols } };
    const { protocolsFolder, display, configJson } = locateTree(project);
    if (stringsAt(configJson, "sources").length > 0) return loadTree(project).protocols;
    return scanLayout(protocolsFolder, disk, display).protocols.filter(({ name }) => !protocolNameProblem(name));
  } catch {
    // The command itself says what is wrong with the project.
    return [];
  }
}

function protocolVersions(line: CommandLine, typed: string): string[] {
  const name = valueOf(line, "protocol") ?? line.positionals[0];
  const versions = projectProtocols(line).find((protocol) => protocol.name === name)?.versions ?? [];
  return versions.map(({ version }) => `${typed.startsWith("v") ? "v" : ""}${version}`);
}

/** Lists branches, remote branches and tags, except those whose names a shell would need quoted. */
function gitRefs(): string[] {
  try {
    const refs = gitAround(process.cwd()).query([
      "for-each-ref",
      "--format=%(refname:lstrip=2)",
      "refs/heads",
      "refs/remotes",
      "refs/tags",
    ]);
    return refs?.split("\n").filter((ref) => /^\w[\w./+-]*$/.test(ref)) ?? [];
  } catch {
    return [];
  }
}

function valuesFor(slot: Parameter | undefined, line: CommandLine, typed: string): Offer {
  if (!slot) return { words: [] };
  if (slot.choices) return { words: slot.choices };
  const kinds = slot.value?.split("|") ?? [];
  if (kinds.includes("LEVEL")) return { words: Object.keys(LEVELS) };
  if (kinds.includes("REF")) return { words: gitRefs() };
  const paths = kinds.map((kind) => PATHS[kind]).find(Boolean);
  if (kinds.includes("PROTOCOL")) {
    const names = projectProtocols(line).map(({ name }) => name);
    return { words: names.filter((name) => !line.positionals.includes(name)), paths };
  }
  return { words: kinds.includes("VERSION") ? protocolVersions(line, typed) : [], paths };
}

function optionsFor(line: CommandLine): string[] {
  const spellings = optionsOf(line.command)
    .filter((option) => !option.hidden && (isRepeatable(option) || mentionsOf(line, option.name).length === 0))
    .flatMap((option) => {
      const { name, summary } = option;
      const hasNegative = isSwitch(option) && summary.includes(`--no-${name}`);
      return [name, ...(hasNegative ? [`no-${name}`] : [])].map((one) => `--${one}\t${summary}`);
    });
  return [...spellings, "--help\tShow the options and examples"];
}

function offerFor(program: Command, before: readonly string[], typed: string): Offer {
  const line = parseLine(program, before);
  const { command, saysHelp, unknownCommand, mentions, positionals } = line;
  if (unknownCommand !== undefined) return { words: [] };
  const takesOptions = !before.includes("--");
  if (takesOptions && /^-(?!\d)/.test(typed)) {
    const { spelling, option, attached } = mentionIn(typed, optionsOf(command));
    if (attached === undefined) return { words: optionsFor(line) };
    const offer = valuesFor(option, line, attached);
    return { ...offer, words: offer.words.map((word) => `${spelling}=${word}`) };
  }
  if (command.subcommands) {
    const help = command === program && !saysHelp ? ["help\tShow a command's options and examples"] : [];
    return { words: [...command.subcommands.map(({ name, summary }) => `${name}\t${summary}`), ...help] };
  }
  if (saysHelp) return { words: [] };
  const last = takesOptions ? mentions.at(-1) : undefined;
  const isValue = last !== undefined && (last.lacksValue || last.option?.arity === "list");
  return valuesFor(isValue ? last.option : positionalAt(command, positionals.length), line, typed);
}

/**
 * The request is a shell's name and the words up to the cursor. bash sends the line instead, since it splits words at
 * every = and :. The answer is `files`, `folders`, or `words` followed by one word a line.
 */
export function complete(program: Command, [shell, ...request]: readonly string[]): string {
  const all = shell === "bash" ? splitLine(request[0] ?? "").slice(1) : request;
  const typed = all.at(-1) ?? "";
  const { words, paths } = offerFor(program, all.slice(0, -1), typed);
  const fitting = words.filter((word) => word.toLowerCase().startsWith(typed.toLowerCase()));
  return `${(fitting.length === 0 && paths ? [paths] : ["words", ...fitting]).join("\n")}\n`;
}
