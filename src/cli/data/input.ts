// Opens the file or the standard input that a command reads, and reports bad data in it.
import { statSync } from "node:fs";
import { AppendError } from "../../data/container/append.js";
import { EmptyInput } from "../../data/input/detect.js";
import { InvalidVersion } from "../../data/input/schemas.js";
import type { ByteSource } from "../../data/source.js";
import { SchemaError } from "../../schema/error.js";
import { errorsIn } from "../../tree/check/check.js";
import { UsageError } from "../../tree/usage-error.js";
import { DataError } from "../../wire/errors.js";
import { DATA_ADVICE, messageOf, valueLine } from "../advice.js";
import { Failure, Refusal } from "../failure.js";

export interface NamedSource {
  readonly source: ByteSource;
  readonly name: string;
}

let readsStandardInput = false;

export function inputOf(file: string | undefined): NamedSource {
  if (file === undefined && process.stdin.isTTY) throw new UsageError("Name a file, or pipe the data in.");
  if (file === undefined || file === "-") {
    readsStandardInput = true;
    return { source: process.stdin, name: "standard input" };
  }
  if (statSync(file).isDirectory()) throw new UsageError(`${file} is a folder. Name a file.`);
  return { source: file, name: file };
}

/** Input that is still open would keep the process waiting. */
export function closeInput(): void {
  if (readsStandardInput) process.stdin.destroy();
}

/** Runs a data command so that bad data exits with 1 and a message, and not with a stack. */
export async function reportingBadData(run: () => Promise<void>): Promise<void> {
  try {
    await run();
  } catch (error) {
    if (error instanceof DataError) throw new Failure(messageOf(error, DATA_ADVICE) + valueLine(error));
    if (error instanceof InvalidVersion) throw new Refusal(error.tree, errorsIn(error.tree.findings), error.message);
    const isBadData = error instanceof SchemaError || error instanceof AppendError || error instanceof EmptyInput;
    throw isBadData ? new Failure(error.message) : error;
  } finally {
    closeInput();
  }
}
