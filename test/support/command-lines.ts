import { execFileSync } from "node:child_process";
import { splitLine } from "../../src/cli/completion/split.js";
import { ROOT } from "./project.js";

/** The arguments of each `avrolve` in a line of shell. */
export function callsIn(line) {
  const commands = [[]];
  for (const word of splitLine(line)) {
    if (/^(\||&&?|>>?|<)$/.test(word)) commands.push([]);
    else commands.at(-1).push(word);
  }
  return commands
    .map((words) => words.filter((word, index) => index > 0 || !/^(\w+=|npx$)/.test(word)))
    .filter(([name]) => name === "avrolve")
    .map(([, ...args]) => args);
}

/** Each call that the command would refuse, with its message. None is run. */
export function wrongCalls(calls) {
  const options = { cwd: ROOT, input: JSON.stringify(calls) };
  return JSON.parse(execFileSync(process.execPath, ["--import", "tsx", "test/cli/parse-lines.ts"], options));
}
