// Says what is wrong with a command line, and what was probably meant.
import { basename } from "node:path";
import { closest, suggestOrList } from "../../schema/suggest.js";
import { CONFIG_NAME } from "../../tree/config/types.js";
import { UsageError } from "../../tree/usage-error.js";
import {
  type Command,
  isRepeatable,
  isSwitch,
  needsValue,
  optionsOf,
  type Parameter,
  positionalAt,
  positionalsOf,
} from "./command.js";
import { optionLabel, usageOf } from "./help.js";
import { type CommandLine, mentionsOf } from "./parse.js";

/** What other tools call these commands and options. */
const SYNONYMS = new Map([
  ["lint", "check"],
  ["validate", "check"],
  ["breaking", "check"],
  ["build", "generate"],
  ["compile", "generate"],
  ["rollback", "pin"],
  ["unpin", "promote"],
  ["release", "promote"],
  ["list", "status"],
  ["ls", "status"],
  ["against", "base"],
]);

function usageError({ command, path }: CommandLine, message: string): UsageError {
  return new UsageError(`${message}\n${usageOf(command, path)}\nSee ${path} --help.`);
}

function meantAmong(word: string, names: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const started = names.filter((name) => typed.length > 2 && name.startsWith(typed));
  return (
    names.find((name) => name === SYNONYMS.get(typed)) ?? (started.length === 1 ? started[0] : closest(word, names))
  );
}

function didYouMean(meant: string | undefined): string {
  return meant === undefined ? "" : ` Did you mean ${meant}?`;
}

/** The word may also be meant for an option, or for a command one level down. */
function commandMeant(parent: Command, word: string): string | undefined {
  const { subcommands = [] } = parent;
  const known = [
    ...subcommands.map(({ name }) => ({ name, typed: name })),
    { name: "help", typed: "help" },
    ...optionsOf(parent).map(({ name }) => ({ name, typed: `--${name}` })),
    ...subcommands.flatMap((one) => one.subcommands?.map(({ name }) => ({ name, typed: `${one.name} ${name}` })) ?? []),
  ];
  const meant = meantAmong(word, [...new Set(known.map(({ name }) => name))]);
  return known.find(({ name }) => name === meant)?.typed;
}

export function refuseUnknownCommand(line: CommandLine): void {
  const { command, path, unknownCommand: word } = line;
  if (word === undefined) return;
  throw usageError(line, `${path} has no command ${JSON.stringify(word)}.${didYouMean(commandMeant(command, word))}`);
}

function optionMeant(command: Command, spelling: string): string | undefined {
  const word = spelling.replace(/^-+|=.*/gs, "");
  const shown = optionsOf(command).filter(({ hidden }) => !hidden);
  const choosing = shown.find(({ choices }) => choices?.includes(word));
  if (choosing) return `--${choosing.name} ${word}`;
  const negated = word.startsWith("no-") ? shown.filter(isSwitch).map(({ name }) => `no-${name}`) : [];
  const meant = meantAmong(word, [...shown.map(({ name }) => name), ...negated, "help"]);
  if (meant !== undefined) return `--${meant}`;
  const letter = shown.find((option) => option.letter === spelling[1]?.toLowerCase())?.letter;
  return letter && `-${letter} ${spelling.slice(2)}`.trim();
}

function badChoice(label: string, value: string, { choices }: Parameter): string | undefined {
  if (!choices || choices.includes(value)) return undefined;
  return `${label} cannot be ${JSON.stringify(value)}. ${suggestOrList(value, choices)}`;
}

function optionMistake(line: CommandLine, mention: CommandLine["mentions"][number]): string | undefined {
  const { spelling, option, attached, lacksValue } = mention;
  if (!option) return `${line.path} has no option ${spelling}.${didYouMean(optionMeant(line.command, spelling))}`;
  const label = `--${option.name}`;
  if (spelling === `--no-${option.name}` && attached !== undefined) return `${spelling} takes no value.`;
  if (isSwitch(option)) return [undefined, "true", "false"].includes(attached) ? undefined : `${label} takes no value.`;
  if (!isRepeatable(option) && mentionsOf(line, option.name).length > 1) return `${label} is given more than once.`;
  const values = line.values.get(option.name)!;
  if (needsValue(option) && (lacksValue || values.includes(""))) {
    return `${label} needs a value.${option.choices ? ` ${suggestOrList("", option.choices)}` : ""}`;
  }
  return values.map((value) => badChoice(label, value, option)).find(Boolean);
}

/** Names the option that a surplus argument was probably meant for. */
function surplusAdvice({ options = {}, positionals = {} }: Command, value: string): string {
  const numeric = /^\d+$/.test(value) ? ["count", "port"].find((name) => name in options) : undefined;
  if (numeric) return didYouMean(`--${numeric} ${value}`);
  return "protocol" in options && !("protocol" in positionals) ? " To name a protocol, pass --protocol NAME." : "";
}

function argumentMistake(command: Command, value: string, index: number): string | undefined {
  const positional = positionalAt(command, index);
  if (!positional) return `${JSON.stringify(value)} is one argument too many.${surplusAdvice(command, value)}`;
  const label = positional.name.toUpperCase();
  return (
    badChoice(label, value, positional) ?? (value === "" && !positional.mayBeEmpty ? `${label} is empty.` : undefined)
  );
}

/** A shell pattern after --config gives the other configs as arguments, which `report` would take for its output. */
function surplusConfig(line: CommandLine): string | undefined {
  const option = mentionsOf(line, "config")[0]?.option;
  const isSurplus = option && !isRepeatable(option) && line.positionals.some((word) => basename(word) === CONFIG_NAME);
  return isSurplus ? `${line.path} takes one config. Run it once for each.` : undefined;
}

/** Finds what is missing, and what does not go together. A positional counts as the option of the same name. */
function combinationMistakes(line: CommandLine): string[] {
  const positionals = positionalsOf(line.command);
  const isArgument = (name: string): boolean =>
    positionals.slice(0, line.positionals.length).some((one) => one.name === name);
  const isOption = (name: string): boolean => mentionsOf(line, name).length > 0;
  const isGiven = (name: string): boolean => isArgument(name) || isOption(name);
  const missing = positionals.filter(({ name, required }) => required && !isArgument(name));
  return [
    ...missing.map(({ name }) => `${name.toUpperCase()} is missing.`),
    ...optionsOf(line.command).flatMap((option) => {
      const { name, required, needs, conflicts } = option;
      if (!isGiven(name)) return required ? `${optionLabel(option)} is missing.` : [];
      if (isArgument(name) && isOption(name)) return `Give ${name.toUpperCase()} or --${name}, not both.`;
      if (needs !== undefined && !isGiven(needs)) return `--${name} needs --${needs}.`;
      return conflicts !== undefined && isGiven(conflicts) ? `--${name} does not go with --${conflicts}.` : [];
    }),
  ];
}

/** Throws a UsageError for the first mistake. */
export function refuseMistakes(line: CommandLine): void {
  const mistake = [
    ...line.mentions.map((mention) => optionMistake(line, mention)),
    surplusConfig(line),
    ...line.positionals.map((value, index) => argumentMistake(line.command, value, index)),
    ...combinationMistakes(line),
  ].find(Boolean);
  if (mistake !== undefined) throw usageError(line, mistake);
}
