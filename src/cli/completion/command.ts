import type { CommandModule } from "yargs";
import { print } from "../print.js";
import { SCRIPTS } from "./scripts.js";

type Shell = keyof typeof SCRIPTS;

export const completionCommand: CommandModule<object, { readonly shell: Shell }> = {
  command: "completion <shell>",
  describe: "Print the script that gives a shell tab completion",
  builder: (yargs) =>
    yargs
      .positional("shell", { choices: Object.keys(SCRIPTS) as Shell[], demandOption: true, describe: "Your shell" })
      .example("$0 completion bash >> ~/.bashrc", "For bash 4 or later")
      .example("$0 completion zsh >> ~/.zshrc", "For zsh")
      .example("$0 completion fish > ~/.config/fish/completions/avrolve.fish", "For fish"),
  handler: ({ shell }) => {
    print(SCRIPTS[shell]);
  },
};
