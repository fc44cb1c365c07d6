// Has yargs turn a command's words into its handler's arguments.
import yargs, { type ArgumentsCamelCase, type Argv } from "yargs";
import { mistake, reworded } from "./mistakes.js";
import type { Outline } from "./outline.js";
import { isSwitch, type Words } from "./words.js";

/**
 * yargs reads meaning into a value: it drops a dash and whatever follows `--`, strips quotes, makes numbers, and lets a
 * switch swallow "true". So a value travels behind a character that no command line can hold.
 */
const SHIELD = "\0";

function unshielded(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unshielded);
  return typeof value === "string" && value.startsWith(SHIELD) ? value.slice(1) : value;
}

function shieldedWords({ flags, positionals }: Words): string[] {
  const options = flags.flatMap(({ spelling, flag, values }) =>
    values.length === 0
      ? [spelling]
      : values.map((value) => `--${flag!.name}=${isSwitch(flag!) ? "" : SHIELD}${value}`),
  );
  return [...positionals.map((value) => SHIELD + value), ...options];
}

/** yargs lays out a help page after every command, in case it fails. We never print it, and it is slow. */
function skipHelpCache(cli: Argv): void {
  const internals = cli as Argv & { getInternalMethods(): { getUsageInstance(): { cacheHelpMessage: () => void } } };
  internals.getInternalMethods().getUsageInstance().cacheHelpMessage = () => undefined;
}

export function parse(command: Outline, words: Words): ArgumentsCamelCase {
  const cli = yargs([command.name, ...shieldedWords(words)])
    .help(false)
    .version(false)
    .detectLocale(false)
    .exitProcess(false)
    .command({ ...command.module, handler: () => undefined })
    .middleware((argv) => {
      for (const [key, value] of Object.entries(argv)) argv[key] = unshielded(value);
    }, true)
    .fail((message: string | null, error: Error | undefined) => {
      if (error && error.name !== "YError") throw error;
      throw mistake(command, reworded(message ?? error?.message ?? ""));
    });
  skipHelpCache(cli);
  return cli.parseSync();
}
