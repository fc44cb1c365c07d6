import { getSystemErrorMap } from "node:util";
import { MissingDependencyError } from "../optional.js";
import { pathFrom } from "../tree/files/disk.js";
import { UsageError } from "../tree/usage-error.js";
import { tell } from "./print.js";
import { Refusal, tellFindings } from "./refusal.js";

const READING = ["scandir", "stat", "lstat", "read", "realpath"];

/** The command ran, and the answer is no. It is printed without a stack, and exits with 1. */
export class Failure extends Error {
  override readonly name = "Failure";
}

function explain(error: unknown): string {
  if (error instanceof UsageError || error instanceof MissingDependencyError) return error.message;
  const { errno, syscall, path, stack } = error as NodeJS.ErrnoException;
  if (errno === undefined || syscall === undefined) return `This is a bug in avrolve.\n${stack ?? String(error)}`;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? `error ${errno}`;
  if (path === undefined) return `Cannot ${syscall}: ${reason}.`;
  const isDraft = path.endsWith(".avrolve-draft");
  const verb = READING.includes(syscall) || (syscall === "open" && !isDraft) ? "open" : "write";
  const file = pathFrom(process.cwd(), path).replace(/\.([^/]+)\.avrolve-draft$/, "$1");
  return `Cannot ${verb} ${file}: ${reason}.`;
}

/** Says why a command stopped, and gives its exit code. */
export function reportFailure(error: unknown): number {
  if (error instanceof Refusal) {
    tellFindings(error.tree, error.findings);
    tell(error.message);
    return 1;
  }
  if (error instanceof Failure) {
    tell(error.message);
    return 1;
  }
  tell(explain(error));
  return 2;
}
