// Prints how each command line on standard input is parsed, and runs none. It is a program because jest cannot
// load yargs.
import { text } from "node:stream/consumers";
import { interpret } from "../../src/cli/interpret.js";
import { UsageError } from "../../src/tree/usage-error.js";

function outcomeOf(args) {
  try {
    const request = interpret(args);
    return request.kind === "run" ? { command: request.path, argv: request.argv } : { prints: request.text };
  } catch (error) {
    if (error instanceof UsageError) return { message: error.message };
    throw error;
  }
}

console.log(JSON.stringify(JSON.parse(await text(process.stdin)).map(outcomeOf)));
