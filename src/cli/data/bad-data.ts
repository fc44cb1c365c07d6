import { JsonError } from "../../data/json/error.js";
import { SchemaError } from "../../schema/error.js";
import { DecodeError, EncodeError } from "../../wire/errors.js";
import { Failure } from "../failure.js";
import { closeInput } from "./input.js";

/** Bad data is an answer, not a crash. Advice on the library's options is turned into advice on flags. */
export async function reportingBadData(run: () => Promise<void>): Promise<void> {
  try {
    await run();
  } catch (error) {
    if (![DecodeError, EncodeError, JsonError, SchemaError].some((type) => error instanceof type)) throw error;
    const { message } = error as Error;
    throw new Failure(
      message
        .replace('set logicalTypes to "raw"', "pass --logical-types raw")
        .replace("maxBlockBytes", "--max-block-bytes"),
    );
  } finally {
    closeInput();
  }
}
