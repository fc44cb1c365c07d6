// What a command declares to yargs, as plain data for help, suggestions and completion.
import type { Argv, CommandModule, Options } from "yargs";

export interface Flag {
  readonly name: string;
  /** Its one-letter form. */
  readonly letter: string | undefined;
  readonly choices: readonly string[] | undefined;
  readonly options: Readonly<Options>;
}

export interface Argument {
  readonly name: string;
  readonly isRequired: boolean;
  readonly isVariadic: boolean;
  readonly choices: readonly string[] | undefined;
  readonly options: Readonly<Options>;
}

interface Example {
  readonly line: string;
  readonly description: string;
}

export interface Command {
  readonly name: string;
  /** As it is typed: "avrolve store create". */
  readonly path: string;
  readonly description: string;
  readonly module: CommandModule;
}

export interface Outline extends Command {
  readonly arguments: readonly Argument[];
  readonly flags: readonly Flag[];
  readonly examples: readonly Example[];
  readonly subcommands: readonly Command[];
}

export type Builder = (cli: Argv) => unknown;

interface Declarations {
  readonly positionals: Map<string, Options>;
  readonly options: Map<string, Options>;
  readonly examples: Example[];
  readonly modules: CommandModule[];
}

/** Runs a builder on a stand-in that takes notes, since yargs has no public way to ask what was declared. */
function declarationsOf(builder: Builder): Declarations {
  const declared: Declarations = { positionals: new Map(), options: new Map(), examples: [], modules: [] };
  const amend = (names: string | readonly string[], more: Options): void => {
    for (const name of [names].flat()) declared.options.set(name, { ...declared.options.get(name), ...more });
  };
  const notes: Readonly<Record<string, unknown>> = {
    positional: (name: string, options: Options) => declared.positionals.set(name, options),
    option: amend,
    options: (all: Record<string, Options>) => {
      for (const [name, options] of Object.entries(all)) amend(name, options);
    },
    demandOption: (names: string | string[]) => {
      amend(names, { demandOption: true });
    },
    hide: (name: string) => {
      amend(name, { hidden: true });
    },
    example: (line: string, description: string) =>
      declared.examples.push({ line: line.replaceAll("$0", "avrolve"), description }),
    command: (module: CommandModule) => declared.modules.push(module),
  };
  const standIn: Argv = new Proxy({} as Argv, {
    get:
      (_target, method: string) =>
      (...args: unknown[]) => {
        (notes[method] as ((...args: unknown[]) => unknown) | undefined)?.(...args);
        return standIn;
      },
  });
  builder(standIn);
  return declared;
}

function commandOf(parent: string, module: CommandModule): Command {
  const name = String(module.command).split(" ")[0]!;
  return { name, path: `${parent} ${name}`, description: module.describe || "", module };
}

export function commandsOf(parent: string, builder: Builder): Command[] {
  return declarationsOf(builder).modules.map((module) => commandOf(parent, module));
}

export function outlineOf(command: Command): Outline {
  const { positionals, options, examples, modules } = declarationsOf(command.module.builder as Builder);
  const [, ...patterns] = String(command.module.command).split(" ");
  return {
    ...command,
    arguments: patterns.map((pattern) => {
      const name = pattern.replace(/[<>[\].]/g, "");
      const options = positionals.get(name) ?? {};
      const [isRequired, isVariadic] = [pattern.startsWith("<"), pattern.includes("..")];
      return { name, isRequired, isVariadic, choices: options.choices?.map(String), options };
    }),
    flags: Array.from(options, ([name, options]) => ({
      name,
      letter: [options.alias].flat()[0],
      choices: options.choices?.map(String),
      options,
    })),
    examples,
    subcommands: modules.map((module) => commandOf(command.path, module)),
  };
}
