// Prints what is wrong with each command line on standard input, and runs none. A program, since jest cannot load yargs.
import { text } from "node:stream/consumers";
import { interpret } from "../../src/cli/interpret.js";

const faults = [];
for (const args of JSON.parse(await text(process.stdin))) {
  await interpret(args).catch((error) => faults.push({ args, message: error.message }));
}
console.log(JSON.stringify(faults));
