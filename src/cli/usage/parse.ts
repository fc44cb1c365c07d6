// Finds the command that a line names, and has yargs parse the rest. It refuses nothing, since completion reads
// unfinished lines through it too.
import { Parser } from "yargs/helpers";
import {
  type Arguments,
  type Command,
  isRepeatable,
  isSwitch,
  type Named,
  needsValue,
  type Option,
  optionsOf,
  positionalsOf,
} from "./command.js";

/** A word that names an option. yargs' result does not say how an option was spelled, or how often. */
export interface Mention {
  /** The word without its value, such as `--no-follow` or `-o`. */
  readonly spelling: string;
  /** It is undefined if the command has no such option. */
  readonly option: Named<Option> | undefined;
  /** The value within the word, as in `--out=gen`. */
  readonly attached: string | undefined;
  /** Whether the word is an option that would take the next word as its value. */
  readonly awaitsValue: boolean;
}

export interface CommandLine {
  /** The deepest command that the line names. */
  readonly command: Command;
  /** That command as it is typed, such as "avrolve store create". */
  readonly path: string;
  /** Whether `help` stands where a command belongs. Anywhere else it is a value like any other. */
  readonly saysHelp: boolean;
  /** A word that stands where a command belongs, and is none. */
  readonly unknownCommand: string | undefined;
  /** `lacksValue` says that the option awaits a value, and that none follows it. */
  readonly mentions: readonly (Mention & { readonly lacksValue: boolean })[];
  /** The values of each option, by its name, exactly as they were typed. */
  readonly values: ReadonlyMap<string, readonly string[]>;
  readonly positionals: readonly string[];
}

/** By default yargs makes numbers of digits and objects of dotted names, and takes --dryRun for --dry-run. */
const CONFIGURATION = {
  "camel-case-expansion": false,
  "dot-notation": false,
  "parse-numbers": false,
  "parse-positional-numbers": false,
  // This is what keeps an argument such as -1e3 from being read as the options -1, -e and -3.
  "unknown-options-as-args": true,
};

/** A lone dash is standard input, and -20 is a version. */
function isOptionWord(word: string): boolean {
  return /^-\D/.test(word);
}

export function mentionIn(word: string, options: readonly Named<Option>[]): Mention {
  const [, spelling = word, attached] = /^(--[^=]+|-\w)=(.*)$/s.exec(word) ?? [];
  const named = options.find(({ name, letter }) => spelling === `--${name}` || (letter && spelling === `-${letter}`));
  const option = named ?? options.find((one) => spelling === `--no-${one.name}` && !needsValue(one));
  return { spelling, option, attached, awaitsValue: named !== undefined && !isSwitch(named) && attached === undefined };
}

function optionsBelow({ subcommands = [] }: Command): Named<Option>[] {
  return subcommands.flatMap((one) => [...optionsOf(one), ...optionsBelow(one)]);
}

type Route = Pick<CommandLine, "command" | "path" | "saysHelp" | "unknownCommand">;

/** Takes the commands' names out of the words. Options may stand before the command that they belong to. */
function route(program: Command, words: readonly string[]): Route & { readonly rest: string[] } {
  let [command, path, saysHelp] = [program, program.name, false];
  const rest: string[] = [];
  for (const [index, word] of words.entries()) {
    const next = command.subcommands?.find(({ name }) => name === word);
    const isValue = (): boolean => index > 0 && mentionIn(words[index - 1]!, optionsBelow(command)).awaitsValue;
    if (!command.subcommands || isOptionWord(word) || isValue()) rest.push(word);
    else if (next) [command, path] = [next, `${path} ${word}`];
    else if (word === "help") saysHelp = true;
    else return { command, path, saysHelp, unknownCommand: word, rest };
  }
  return { command, path, saysHelp, unknownCommand: undefined, rest };
}

/**
 * Every option is declared by the most words that it takes. Declared as a string or an array, it would lose the quotes
 * around its value, and as a boolean it would swallow an argument that is "true". Unknown options come back among the
 * positionals, and are left out of them here.
 */
function parseOptions(words: string[], options: readonly Named<Option>[]): Pick<CommandLine, "values" | "positionals"> {
  const wordsTaken = (option: Option): number => (isSwitch(option) ? 0 : option.arity === "list" ? Infinity : 1);
  const parsed = Parser(words, {
    configuration: CONFIGURATION,
    narg: Object.fromEntries(options.map((option) => [option.name, wordsTaken(option)])),
    alias: Object.fromEntries(options.map(({ name, letter }) => [name, letter ?? []])),
  });
  const valuesOf = (name: string): string[] =>
    [parsed[name] as unknown].flat().filter((one) => typeof one === "string");
  return {
    values: new Map(options.map(({ name }) => [name, valuesOf(name)])),
    positionals: parsed._.map(String).filter((word) => !isOptionWord(word)),
  };
}

export function parseLine(program: Command, words: readonly string[]): CommandLine {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  // yargs reads -n1000 as -n=1000, but would not read -n1_000 so.
  const beforeEnd = words.slice(0, end).map((word) => word.replace(/^-[a-z](?=\d)/i, "$&="));
  const { rest, ...found } = route(program, beforeEnd);
  const options = optionsOf(found.command);
  const { values, positionals } = parseOptions(rest, options);
  const mentions = rest.flatMap((word, index) => {
    if (!isOptionWord(word)) return [];
    const [mention, next] = [mentionIn(word, options), rest[index + 1]];
    return { ...mention, lacksValue: mention.awaitsValue && (next === undefined || isOptionWord(next)) };
  });
  return { ...found, mentions, values, positionals: [...positionals, ...words.slice(end + 1)] };
}

export function mentionsOf({ mentions }: CommandLine, name: string): CommandLine["mentions"] {
  return mentions.filter(({ option }) => option?.name === name);
}

function valueOf(line: CommandLine, option: Named<Option>): unknown {
  const last = mentionsOf(line, option.name).at(-1);
  if (!last) return option.default;
  const values = line.values.get(option.name)!;
  if (isRepeatable(option)) return values;
  return values[0] ?? (last.spelling !== `--no-${option.name}` && last.attached !== "false");
}

/** The handler's arguments, for a line that has no mistake. */
export function argumentsOf(line: CommandLine): Arguments {
  const options = optionsOf(line.command).map((option) => [option.name, valueOf(line, option)] as const);
  const positionals = positionalsOf(line.command).map(
    ({ name, variadic }, index) => [name, variadic ? line.positionals.slice(index) : line.positionals[index]] as const,
  );
  const given = [...options, ...positionals].filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [Parser.camelCase(name), value]));
}
