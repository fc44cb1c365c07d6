// Every command, by job.
import type { Argv, CommandModule } from "yargs";
import { bumpCommand } from "./bump.js";
import { checkCommand } from "./check.js";
import { completionCommand } from "./completion/command.js";
import { decodeCommand, encodeCommand, randomCommand } from "./data/commands.js";
import { diffCommand } from "./diff.js";
import { freezeCommand } from "./freeze.js";
import { generateCommand } from "./generate.js";
import { importCommand } from "./import.js";
import { initCommand } from "./init.js";
import { pinCommand } from "./pin.js";
import { promoteCommand } from "./promote.js";
import { withServeCommands } from "./registry/serve-commands.js";
import { withSyncCommands } from "./registry/sync-commands.js";
import { renumberCommand } from "./renumber.js";
import { reportCommand } from "./report.js";
import { statusCommand } from "./status.js";
import { withStreamCommands } from "./stream/index.js";
import { unlockCommand } from "./unlock.js";
import type { Group } from "./usage/help.js";
import { type Builder, commandsOf, type Outline, outlineOf } from "./usage/outline.js";
import { verifyCommand } from "./verify.js";

const NAME = "avrolve";

const JOBS: Readonly<Record<string, Builder>> = {
  "Set up": (cli) => cli.command(initCommand).command(importCommand).command(completionCommand),
  "Check and generate": (cli) => cli.command(checkCommand).command(generateCommand).command(verifyCommand),
  "Change a protocol": (cli) =>
    cli
      .command(bumpCommand)
      .command(freezeCommand)
      .command(promoteCommand)
      .command(pinCommand)
      .command(unlockCommand)
      .command(renumberCommand),
  Inspect: (cli) => cli.command(statusCommand).command(diffCommand).command(reportCommand),
  Data: (cli) => cli.command(decodeCommand).command(encodeCommand).command(randomCommand),
  "Schema registry": (cli) => withSyncCommands(withServeCommands(cli)),
  Stores: withStreamCommands,
};

export const GROUPS: readonly Group[] = Object.entries(JOBS).map(([title, builder]) => ({
  title,
  commands: commandsOf(NAME, builder),
}));

const root: CommandModule = {
  command: NAME,
  builder: (cli: Argv) =>
    cli
      .option("version", { type: "boolean", describe: "Print avrolve's version" })
      .example("$0 init && $0 generate", "Adopt ./protocols or start an example, and write its code")
      .example("$0 check --base origin/main", "Stop unsafe changes in CI"),
  handler: () => undefined,
};
const description = "Checks versioned Avro schemas against each other, and generates TypeScript from them";

export const PROGRAM: Outline = {
  ...outlineOf({ name: NAME, path: NAME, description, module: root }),
  subcommands: GROUPS.flatMap(({ commands }) => commands),
};
