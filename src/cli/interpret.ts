// Decides what a command line asks for, without doing it.
import manifest from "../../package.json" with { type: "json" };
import { UsageError } from "../tree/usage-error.js";
import { GROUPS, PROGRAM } from "./program.js";
import type { Arguments } from "./usage/command.js";
import { helpOf } from "./usage/help.js";
import { refuseMistakes, refuseUnknownCommand } from "./usage/mistakes.js";
import { argumentsOf, parseLine } from "./usage/parse.js";

type Request =
  | { readonly kind: "print"; readonly text: string }
  | { readonly kind: "run"; readonly path: string; readonly argv: Arguments; readonly run: () => Promise<void> };

/** Throws a UsageError if the line has a mistake. */
export function interpret(words: readonly string[]): Request {
  const line = parseLine(PROGRAM, words);
  refuseUnknownCommand(line);
  const { command, path, saysHelp, mentions } = line;
  const help = (): string => helpOf(command, path, command === PROGRAM ? GROUPS : undefined);
  if (saysHelp || mentions.some(({ spelling }) => spelling === "--help" || spelling === "-h")) {
    return { kind: "print", text: help() };
  }
  refuseMistakes(line);
  const [{ run }, argv] = [command, argumentsOf(line)];
  if (run) return { kind: "run", path, argv, run: () => run(argv) };
  if (argv.version !== undefined) return { kind: "print", text: manifest.version };
  throw new UsageError(help());
}
