// Answers the completion scripts. People save those, so the request and the answer must keep their form.
import { homedir } from "node:os";
import { LEVELS } from "../../compat/level.js";
import { stringsAt } from "../../tree/config/config.js";
import { disk } from "../../tree/files/disk.js";
import { gitAround } from "../../tree/gate/git.js";
import { nameFault, scanLayout } from "../../tree/load/layout.js";
import { loadTree, locateTree } from "../../tree/load/load.js";
import { configAt } from "../project.js";
import type { Argument, Flag, Outline } from "../usage/outline.js";
import { placeholderOf } from "../usage/values.js";
import { argumentAt, givenFlag, isSwitch, routeOf, type Words, wordsOf } from "../usage/words.js";
import { splitLine } from "./split.js";

export const COMPLETE = "__complete";

interface Offer {
  /** Each may have a description, after a tab. None needs quoting. */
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

function valueOf({ flags }: Words, name: string): string | undefined {
  return flags.find(({ flag }) => flag?.name === name)?.values[0]?.replace(/^~(?=\/|$)/, homedir);
}

/** It waits for no other command and writes nothing. A tree's protocols are known by the folders' names alone. */
function protocolsAtHand(given: Words): readonly { name: string; versions: readonly { version: number }[] }[] {
  const [config, protocols] = [valueOf(given, "config"), valueOf(given, "protocols")];
  try {
    const configFile = config === undefined ? undefined : configAt(config);
    const project = { cwd: process.cwd(), configFile, overrides: { protocols } };
    const { protocolsFolder, display, configJson } = locateTree(project);
    if (stringsAt(configJson, "sources").length > 0) return loadTree(project).protocols;
    return scanLayout(protocolsFolder, disk, display).protocols.filter(({ name }) => !nameFault(name));
  } catch {
    // The command itself says what is wrong with the project.
    return [];
  }
}

function versionsAtHand(given: Words, typed: string): string[] {
  const name = valueOf(given, "protocol") ?? given.positionals[0];
  const versions = protocolsAtHand(given).find((protocol) => protocol.name === name)?.versions ?? [];
  return versions.map(({ version }) => `${typed.startsWith("v") ? "v" : ""}${version}`);
}

/** Branches, remote branches and tags. Git allows names that a shell would need quoted, and those are left out. */
function refsAtHand(): string[] {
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

function valuesFor(command: Outline, slot: Flag | Argument | undefined, given: Words, typed: string): Offer {
  if (!slot) return { words: [] };
  if (slot.choices) return { words: slot.choices };
  const kinds = placeholderOf(command, slot).split("|");
  if (kinds.includes("LEVEL")) return { words: Object.keys(LEVELS) };
  if (kinds.includes("REF")) return { words: refsAtHand() };
  const paths = kinds.map((kind) => PATHS[kind]).find(Boolean);
  if (kinds.includes("PROTOCOL")) {
    const names = protocolsAtHand(given).map(({ name }) => name);
    return { words: names.filter((name) => !given.positionals.includes(name)), paths };
  }
  return { words: kinds.includes("VERSION") ? versionsAtHand(given, typed) : [], paths };
}

function flagsFor({ flags }: Outline, given: Words): string[] {
  const isSpent = (flag: Flag): boolean => !flag.options.array && given.flags.some((one) => one.flag === flag);
  const spellings = flags
    .filter((flag) => !flag.options.hidden && !isSpent(flag))
    .flatMap((flag) => {
      const { describe = "" } = flag.options;
      const hasNegative = isSwitch(flag) && describe.includes(`--no-${flag.name}`);
      return [flag.name, ...(hasNegative ? [`no-${flag.name}`] : [])].map((name) => `--${name}\t${describe}`);
    });
  return [...spellings, "--help\tShow the options and examples"];
}

function offerFor(program: Outline, before: readonly string[], typed: string): Offer {
  const { command, rest, saysHelp, stranger } = routeOf(program, before);
  if (stranger !== undefined) return { words: [] };
  const given = wordsOf(command, rest);
  if (!given.isLiteral && /^-(?!\d)/.test(typed)) {
    const { spelling, flag, values } = givenFlag(typed, command.flags);
    if (values[0] === undefined) return { words: flagsFor(command, given) };
    const offer = valuesFor(command, flag, given, values[0]);
    return { ...offer, words: offer.words.map((word) => `${spelling}=${word}`) };
  }
  if (command.subcommands.length > 0) {
    const help = command === program && !saysHelp ? ["help\tShow a command's options and examples"] : [];
    return { words: [...command.subcommands.map(({ name, description }) => `${name}\t${description}`), ...help] };
  }
  if (saysHelp) return { words: [] };
  return valuesFor(command, given.open ?? argumentAt(command, given.positionals.length), given, typed);
}

/**
 * The request is a shell's name and the words up to the cursor; from bash, whose own words end at every = and :, the
 * line. The answer is `files`, `folders`, or `words` and then one a line.
 */
export function complete(program: Outline, [shell, ...request]: readonly string[]): string {
  const all = shell === "bash" ? splitLine(request[0] ?? "").slice(1) : request;
  const typed = all.at(-1) ?? "";
  const { words, paths } = offerFor(program, all.slice(0, -1), typed);
  const fitting = words.filter((word) => word.toLowerCase().startsWith(typed.toLowerCase()));
  return `${(fitting.length === 0 && paths ? [paths] : ["words", ...fitting]).join("\n")}\n`;
}
