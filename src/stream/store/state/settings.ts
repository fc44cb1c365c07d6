import type { StoreSettings } from "../../../generated/AdminOperation.js";
import { MIN_MAX_MESSAGE_BYTES } from "../../arguments.js";
import { MAX_MESSAGE_BYTES } from "../../log/checks.js";
import { SEGMENT_MILLIS } from "../../write/producer.js";

/** Partitions are limited because each gets a report in the admin topic, which every command reads. */
const MAX_PARTITIONS = 1024;
const MAX_TASKS = 4096;
const MAX_REWIND_MILLIS = 36_500 * 86_400_000;
/** A producer that is forgotten within a segment would look unregistered. */
const MIN_PRODUCER_AGE_MILLIS = 2 * SEGMENT_MILLIS;

type Settings = Partial<StoreSettings> & { readonly partitionCount: number | null; readonly taskCount?: number };

function rangeProblem(
  what: string,
  value: number | bigint | null | undefined,
  min: number,
  max: number,
): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (Number.isInteger(Number(value)) && value >= min && value <= max) return undefined;
  return `${what} is a whole number from ${min} to ${max}, not ${value}.`;
}

function shrinkProblem(percent: number | null | undefined): string | undefined {
  if (percent === undefined || percent === null) return undefined;
  if (Number.isFinite(percent) && percent >= 0 && percent < 100) return undefined;
  return `The greatest shrink is a percentage from 0 to below 100, not ${percent}.`;
}

/** Returns the first problem with a store's or a push's settings. A setting that is absent is not checked. */
export function settingsProblem(settings: Settings): string | undefined {
  const { partitionCount, taskCount, retainedVersionCount, maxMessageBytes, producerMaxAgeMillis, hybrid } = settings;
  return (
    rangeProblem("The number of partitions", partitionCount, 1, MAX_PARTITIONS) ??
    rangeProblem("The number of tasks", taskCount, 1, MAX_TASKS) ??
    rangeProblem("The number of retained versions", retainedVersionCount, 1, 2 ** 31 - 1) ??
    rangeProblem("The size of the largest message", maxMessageBytes, MIN_MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES) ??
    shrinkProblem(settings.maxShrinkPercent) ??
    rangeProblem("The rewind time in ms", hybrid?.rewindMillis, 0, MAX_REWIND_MILLIS) ??
    rangeProblem("The bytes between snapshots", hybrid?.snapshotIntervalBytes, 1, Number.MAX_SAFE_INTEGER) ??
    rangeProblem(
      "A producer's maximum age in ms",
      producerMaxAgeMillis,
      MIN_PRODUCER_AGE_MILLIS,
      Number.MAX_SAFE_INTEGER,
    )
  );
}
