import { errorCode } from "../tree/files/disk.js";
import { reportFailure } from "./failure.js";
import { interpret } from "./interpret.js";

// A reader such as `head` may leave early. The command still finishes, and its exit code stands.
process.stdout.on("error", (error) => {
  if (errorCode(error) !== "EPIPE") process.exitCode = reportFailure(error);
});
process.stderr.on("error", () => undefined);

interpret(process.argv.slice(2))
  .then((action) => action())
  .catch((error: unknown) => {
    process.exitCode = reportFailure(error);
  });
