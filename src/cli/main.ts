// The entry point of the `avrolve` command.
import { errorCode } from "../tree/files/disk.js";
import { reportFailure } from "./failure.js";
import { interpret } from "./interpret.js";
import { print } from "./print.js";
import { PROGRAM } from "./program.js";

async function main(words: readonly string[]): Promise<void> {
  // The completion scripts call this, with a line that is not finished.
  if (words[0] === "__complete") {
    const { complete } = await import("./completion/candidates.js");
    process.stdout.write(complete(PROGRAM, words.slice(1)));
    return;
  }
  const request = interpret(words);
  if (request.kind === "print") print(request.text);
  else await request.run();
}

// A reader such as `head` may leave early. The command still finishes, and its exit code stands.
process.stdout.on("error", (error) => {
  if (errorCode(error) !== "EPIPE") process.exitCode = reportFailure(error);
});
process.stderr.on("error", () => undefined);

main(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = reportFailure(error);
});
