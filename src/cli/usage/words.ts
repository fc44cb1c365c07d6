// Tells which word of a command line is which, before yargs sees it and while it is still being typed.
import { type Argument, type Command, type Flag, type Outline, outlineOf } from "./outline.js";

export const HELP_FLAGS = ["--help", "-h"];

interface Route {
  /** The deepest command that the words name. */
  readonly command: Outline;
  /** The other words, in order. */
  readonly rest: readonly string[];
  /** Whether `help` stood where a command belongs. Anywhere else it is a value like any other. */
  readonly saysHelp: boolean;
  /** What stood where a command belongs, and is none. */
  readonly stranger: string | undefined;
}

export interface GivenFlag {
  /** As it was typed, without its value. */
  readonly spelling: string;
  /** Undefined where the command has no such flag. */
  readonly flag: Flag | undefined;
  readonly values: string[];
}

export interface Words {
  readonly flags: readonly GivenFlag[];
  readonly positionals: readonly string[];
  /** The flag whose value a further word would be. */
  readonly open: Flag | undefined;
  /** Whether `--` has ended the flags. */
  readonly isLiteral: boolean;
}

/** A lone dash is standard input, and -20 is a version. */
function isFlag(word: string): boolean {
  return /^-[^\d]/.test(word);
}

function firstUse(commands: readonly Command[], flagWord: string): Flag | undefined {
  for (const command of commands) {
    const { flags, subcommands } = outlineOf(command);
    const flag = givenFlag(flagWord, flags).flag ?? firstUse(subcommands, flagWord);
    if (flag) return flag;
  }
  return undefined;
}

/** Flags may stand before the command that they belong to. */
export function routeOf(program: Outline, words: readonly string[]): Route {
  const queue = [...words];
  const early: string[] = [];
  let [command, saysHelp] = [program, false];
  while (command.subcommands.length > 0 && queue.length > 0 && queue[0] !== "--") {
    const word = queue.shift()!;
    const next = command.subcommands.find(({ name }) => name === word);
    if (next) command = outlineOf(next);
    else if (word === "help") saysHelp = true;
    else if (!isFlag(word)) return { command, rest: [...early, ...queue], saysHelp, stranger: word };
    else {
      const flag = word.includes("=") ? undefined : firstUse(command.subcommands, word);
      const hasValue = flag !== undefined && !isSwitch(flag) && !isFlag(queue[0] ?? "--");
      early.push(hasValue ? `${word}=${queue.shift()!}` : word);
    }
  }
  return { command, rest: [...early, ...queue], saysHelp, stranger: undefined };
}

export function isSwitch({ options }: Flag): boolean {
  return options.type === "boolean";
}

/** A flag with no type may stand alone, as `check --registry` does. */
export function needsValue(flag: Flag): boolean {
  return !isSwitch(flag) && (flag.options.type !== undefined || flag.choices !== undefined);
}

export function givenFlag(word: string, flags: readonly Flag[]): GivenFlag {
  const [, spelling = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-\w)(?:=|(?=\d))(.*)$/s.exec(word) ?? [];
  const flag = flags.find(
    (one) =>
      spelling === `--${one.name}` ||
      (one.letter !== undefined && spelling === `-${one.letter}`) ||
      (word === `--no-${one.name}` && !needsValue(one)),
  );
  return { spelling, flag, values: value === undefined ? [] : [value] };
}

function takesMore({ flag, spelling, values }: GivenFlag): boolean {
  if (!flag || isSwitch(flag) || spelling === `--no-${flag.name}`) return false;
  return values.length === 0 || (flag.options.array === true && flag.options.nargs === undefined);
}

export function wordsOf({ flags: declared }: Outline, words: readonly string[]): Words {
  const flags: GivenFlag[] = [];
  const positionals: string[] = [];
  let open: GivenFlag | undefined;
  let isLiteral = false;
  for (const word of words) {
    if (!isLiteral && word === "--") [isLiteral, open] = [true, undefined];
    else if (!isLiteral && isFlag(word)) {
      open = givenFlag(word, declared);
      flags.push(open);
    } else (open?.values ?? positionals).push(word);
    if (open && !takesMore(open)) open = undefined;
  }
  return { flags, positionals, open: open?.flag, isLiteral };
}

export function argumentAt(command: Outline, index: number): Argument | undefined {
  return command.arguments[index] ?? command.arguments.find(({ isVariadic }) => isVariadic);
}
