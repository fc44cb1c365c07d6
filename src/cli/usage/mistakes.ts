// Says what is wrong with a command line, and what was probably meant.
import { closest, suggestOrList } from "../../schema/suggest.js";
import { UsageError } from "../../tree/usage-error.js";
import { flagLabel, labelOf, usageOf } from "./help.js";
import { type Flag, type Outline, outlineOf } from "./outline.js";
import { argumentAt, type GivenFlag, isSwitch, needsValue, type Words } from "./words.js";

/** What other tools call these commands and flags. */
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

export function mistake(command: Outline, message: string): UsageError {
  return new UsageError(`${message}\n${usageOf(command)}\nSee ${command.path} --help.`);
}

function meantAmong(word: string, names: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  const started = names.filter((name) => typed.length > 2 && name.startsWith(typed));
  return (
    names.find((name) => name === SYNONYMS.get(typed)) ?? (started.length === 1 ? started[0] : closest(word, names))
  );
}

export function unknownCommand(parent: Outline, word: string): UsageError {
  const below = parent.subcommands.flatMap((one) => outlineOf(one).subcommands);
  const switches = parent.flags.map(({ name }) => ({ name, path: `${parent.path} --${name}` }));
  const known = [...parent.subcommands, { name: "help", path: `${parent.path} help` }, ...switches, ...below];
  const meant = meantAmong(word, [...new Set(known.map(({ name }) => name))]);
  const path = known.find(({ name }) => name === meant)?.path;
  const advice = path === undefined ? "" : ` Did you mean ${path.slice(parent.path.length + 1)}?`;
  return mistake(parent, `${parent.path} has no command ${JSON.stringify(word)}.${advice}`);
}

function flagMeant({ flags }: Outline, spelling: string): string | undefined {
  const word = spelling.replace(/^-+|=.*/gs, "");
  const shown = flags.filter(({ options }) => !options.hidden);
  const choosing = shown.find(({ choices }) => choices?.includes(word));
  if (choosing) return `--${choosing.name} ${word}`;
  const negated = word.startsWith("no-") ? shown.filter(isSwitch).map(({ name }) => `no-${name}`) : [];
  const meant = meantAmong(word, [...shown.map(({ name }) => name), ...negated, "help"]);
  if (meant !== undefined) return `--${meant}`;
  const letter = shown.find((flag) => flag.letter === spelling[1]?.toLowerCase())?.letter;
  return letter && `-${letter} ${spelling.slice(2)}`.trim();
}

function badChoice(label: string, value: string, choices: readonly string[] | undefined): string | undefined {
  if (!choices || choices.includes(value)) return undefined;
  return `${label} cannot be ${JSON.stringify(value)}. ${suggestOrList(value, choices)}`;
}

function flagFault(command: Outline, { spelling, flag, values }: GivenFlag, isRepeat: boolean): string | undefined {
  if (!flag) {
    const meant = flagMeant(command, spelling);
    return `${command.path} has no option ${spelling}.${meant === undefined ? "" : ` Did you mean ${meant}?`}`;
  }
  const label = `--${flag.name}`;
  if (isSwitch(flag)) {
    return values.every((value) => ["true", "false"].includes(value)) ? undefined : `${label} takes no value.`;
  }
  if (isRepeat && !flag.options.array) return `${label} is given more than once.`;
  if (needsValue(flag) && (values.length === 0 || values.includes(""))) {
    return `${label} needs a value.${flag.choices ? ` ${suggestOrList("", flag.choices)}` : ""}`;
  }
  return values.map((value) => badChoice(label, value, flag.choices)).find(Boolean);
}

/** Which flag a stray argument was probably meant for. */
function strayAdvice({ flags, arguments: taken }: Outline, value: string): string {
  const has = (name: string): boolean => flags.some((flag) => flag.name === name);
  const numeric = /^\d+$/.test(value) ? ["count", "port"].find(has) : undefined;
  if (numeric) return ` Did you mean --${numeric} ${value}?`;
  return has("protocol") && !taken.some(({ name }) => name === "protocol")
    ? " To name a protocol, pass --protocol NAME."
    : "";
}

function argumentFault(command: Outline, value: string, index: number): string | undefined {
  const argument = argumentAt(command, index);
  if (!argument) return `${JSON.stringify(value)} is one argument too many.${strayAdvice(command, value)}`;
  if (value === "" && argument.options.type === "string") return `${labelOf(argument)} is empty.`;
  return badChoice(labelOf(argument), value, argument.choices);
}

function combinationFaults(command: Outline, { flags, positionals }: Words): string[] {
  const filled = command.arguments.slice(0, positionals.length);
  const isGiven = (name: string): boolean => flags.some(({ flag }) => flag?.name === name);
  const faultsOf = (flag: Flag): string[] => {
    const { name, options } = flag;
    if (!isGiven(name)) return options.demandOption ? [`${flagLabel(command, flag)} is missing.`] : [];
    const twin = filled.find((argument) => argument.name === name);
    return twin ? [`Give ${labelOf(twin)} or --${name}, not both.`] : [];
  };
  const lacking = command.arguments.slice(positionals.length).filter(({ isRequired }) => isRequired);
  return [...lacking.map((argument) => `${labelOf(argument)} is missing.`), ...command.flags.flatMap(faultsOf)];
}

/** Throws for the first mistake. */
export function refuseMistakes(command: Outline, words: Words): void {
  const { flags, positionals } = words;
  const fault = [
    ...flags.map((given, index) =>
      flagFault(command, given, flags.findIndex(({ flag }) => flag === given.flag) < index),
    ),
    ...positionals.map((value, index) => argumentFault(command, value, index)),
    ...combinationFaults(command, words),
  ].find(Boolean);
  if (fault !== undefined) throw mistake(command, fault);
}

/** yargs names options without their dashes. */
export function reworded(message: string): string {
  return message
    .replace(/^Arguments (\S+) and (\S+) are mutually exclusive$/, "--$1 does not go with --$2.")
    .replace(/^(?:Implications failed|Missing dependent arguments):\s+(\S+) -> (\S+).*/s, "--$1 needs --$2.");
}
