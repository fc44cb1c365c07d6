// The `completion` command, and the scripts that it prints.
// Each script hands the words before the cursor to `avrolve __complete`, and evaluates neither them nor the answer.
// Paths are left to the shell, which knows how to quote them.
import { print } from "../print.js";
import { type ArgumentsOf, declareCommand } from "../usage/command.js";

const bash = `# Tab completion for avrolve.
_avrolve() {
  local kind line
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r line; do
      line=\${line%%$'\\t'*}
      [[ $2 == -*=* ]] || line=\${line#-*=}
      COMPREPLY+=("$line")
    done
  } < <("$1" __complete bash "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
  return 0
}
complete -F _avrolve avrolve`;

const SHELL_PIECE = /(\s+)|'([^']*)'?|"((?:\\.|[^"])*)"?|\\(.?)|([^\s'"\\]+)/gs;

/** Splits the line that the bash script sends into words, and expands nothing. A last space gives an empty word. */
export function splitLine(line: string): string[] {
  const words = [""];
  for (const [, space, single, double, escaped, plain] of line.trimStart().matchAll(SHELL_PIECE)) {
    if (space) words.push("");
    else words.push(words.pop()! + (single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain!));
  }
  return words;
}

const zsh = `#compdef avrolve
# Tab completion for avrolve.
_avrolve() {
  setopt local_options extended_glob
  local -a answer described
  answer=("\${(@f)$("\${(Q)words[1]}" __complete zsh "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)}")
  compset -P 1 '-*='
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    words)
      described=("\${(@)\${(@)answer[2,-1]/$'\\t'/:}#--[a-z-]##=}")
      _describe avrolve described
      ;;
    *) return 1 ;;
  esac
}
if [[ $funcstack[1] == _avrolve ]]; then
  _avrolve "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _avrolve avrolve
fi`;

const fish = `# Tab completion for avrolve.
function __avrolve_complete
    set -l words (commandline -opc)
    set -l token (commandline -ct)
    type -q -- $words[1]; or return
    set -l answer ($words[1] __complete fish $words[2..] "$token" 2>/dev/null)
    # For a command that it does not know, fish completes paths.
    switch "$answer[1]"
        case files
            complete -C "__avrolve_paths $token"
        case folders
            complete -C "__avrolve_paths $token" | string match -er '/$'
        case words
            string join \\n -- $answer[2..]
    end
end
complete -c avrolve -f -k -a '(__avrolve_complete)'`;

export const completionCommand = declareCommand({
  name: "completion",
  summary: "Print the script that gives a shell tab completion",
  positionals: { shell: { choices: ["bash", "zsh", "fish"], required: true, summary: "Your shell" } },
  examples: [
    ["avrolve completion bash >> ~/.bashrc", "For bash 4 or later"],
    ["avrolve completion zsh >> ~/.zshrc", "For zsh"],
    ["avrolve completion fish > ~/.config/fish/completions/avrolve.fish", "For fish"],
  ],
});

export function printScript({ shell }: ArgumentsOf<typeof completionCommand>): void {
  print({ bash, zsh, fish }[shell]);
}
