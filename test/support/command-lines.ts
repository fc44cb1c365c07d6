import { execFileSync } from "node:child_process";
import { splitLine } from "../../src/cli/completion/scripts.js";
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

/** For each call: its `command` and `argv`, the text that it `prints`, or the `message` that refuses it. None is run. */
export function parseCalls(calls) {
  const options = { cwd: ROOT, input: JSON.stringify(calls), maxBuffer: Infinity };
  return JSON.parse(execFileSync(process.execPath, ["--import", "tsx", "test/cli/parse-lines.ts"], options));
}

/** Each call that the command would refuse, with its message. */
export function wrongCalls(calls) {
  return parseCalls(calls).flatMap(({ message }, index) =>
    message === undefined ? [] : { args: calls[index], message },
  );
}
