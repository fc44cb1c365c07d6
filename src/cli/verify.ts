import type { CommandModule } from "yargs";
import { formatOption, historyOption, type TreeArguments, treeOptions, valued } from "./options.js";

export type VerifyArguments = TreeArguments & {
  readonly protocol: readonly string[] | undefined;
  readonly runs: string | undefined;
  readonly seed: string | undefined;
  readonly base: string | undefined;
  readonly format: "text" | "json";
};

export const verifyCommand: CommandModule<object, VerifyArguments> = {
  command: "verify [protocol..]",
  describe: "Prove on random data that the versions read each other",
  builder: (yargs) =>
    yargs
      .positional("protocol", { type: "string", array: true, describe: "The protocols (default: all)" })
      .option("runs", {
        ...valued,
        describe: "Random values for each version (default: 100, or fewer in a long history)",
      })
      .option("seed", { ...valued, describe: "Repeats an earlier run (default: a new one)" })
      .option("base", historyOption)
      .option("format", formatOption)
      .options(treeOptions)
      .hide("out")
      .example("$0 verify", "Every protocol, staged versions too")
      .example("$0 verify Order --runs 1000 --seed 42", "One protocol, on more data, the same each time"),
  handler: async (argv) => {
    const { verify } = await import("./verify-run.js");
    verify(argv);
  },
};
