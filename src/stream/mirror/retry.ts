import { LogError } from "../errors.js";
import { Bell } from "../waiting.js";
import type { MirrorOptions } from "./copy.js";

const RETRY_MILLIS = 1000;

/** A mirror that follows starts again from its checkpoint where a log could not be reached. */
export async function outlastingOutages(
  name: string,
  { follow, signal, onEvent }: MirrorOptions,
  work: () => Promise<void>,
): Promise<void> {
  while (!signal?.aborted) {
    try {
      await work();
      return;
    } catch (error) {
      if (!follow || !(error instanceof LogError) || error.code !== "LOG_UNAVAILABLE") throw error;
      onEvent?.({ type: "retry", store: name, error });
      await new Bell().wait(signal, RETRY_MILLIS);
    }
  }
}
