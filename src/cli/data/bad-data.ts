import { AppendError } from "../../data/container/append.js";
import { EmptyInput } from "../../data/input/detect.js";
import { InvalidVersion } from "../../data/input/schemas.js";
import { SchemaError } from "../../schema/error.js";
import { errorsAmong } from "../../tree/check/check.js";
import { DataError } from "../../wire/errors.js";
import { DATA_ADVICE, messageOf, valueLine } from "../advice.js";
import { Failure } from "../failure.js";
import { Refusal } from "../refusal.js";
import { closeInput } from "./input.js";

/** Bad data is an answer, not a crash. */
export async function reportingBadData(run: () => Promise<void>): Promise<void> {
  try {
    await run();
  } catch (error) {
    if (error instanceof DataError) throw new Failure(messageOf(error, DATA_ADVICE) + valueLine(error));
    if (error instanceof InvalidVersion) throw new Refusal(error.tree, errorsAmong(error.tree.findings), error.message);
    const isBadData = error instanceof SchemaError || error instanceof AppendError || error instanceof EmptyInput;
    throw isBadData ? new Failure(error.message) : error;
  } finally {
    closeInput();
  }
}
