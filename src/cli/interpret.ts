import manifest from "../../package.json" with { type: "json" };
import { UsageError } from "../tree/usage-error.js";
import { complete, COMPLETE } from "./completion/candidates.js";
import { print } from "./print.js";
import { GROUPS, PROGRAM } from "./program.js";
import { helpOf } from "./usage/help.js";
import { refuseMistakes, unknownCommand } from "./usage/mistakes.js";
import { HELP_FLAGS, routeOf, wordsOf } from "./usage/words.js";

type Action = () => void | Promise<void>;

function printing(...lines: readonly string[]): Action {
  return () => {
    print(...lines);
  };
}

/** What a command line asks for, not yet done. Throws a UsageError. */
export async function interpret(args: readonly string[]): Promise<Action> {
  if (args[0] === COMPLETE) return () => void process.stdout.write(complete(PROGRAM, args.slice(1)));
  const { command, rest, saysHelp, stranger } = routeOf(PROGRAM, args);
  if (stranger !== undefined) throw unknownCommand(command, stranger);
  const words = wordsOf(command, rest);
  const help = (): string => helpOf(command, command === PROGRAM ? GROUPS : undefined);
  if (saysHelp || words.flags.some(({ spelling }) => HELP_FLAGS.includes(spelling))) return printing(help());
  refuseMistakes(command, words);
  if (command === PROGRAM && words.flags.length > 0) return printing(manifest.version);
  if (command.subcommands.length > 0) throw new UsageError(help());
  // Help and completion do without yargs, which is slow to load.
  const argv = (await import("./usage/parse.js")).parse(command, words);
  return () => command.module.handler(argv);
}
