// Reads and writes single-partition topics in which only the latest message matters.
import { copyOf } from "../../wire/native.js";
import { crc32 } from "../bytes.js";
import { MAX_MESSAGE_BYTES } from "../log/checks.js";
import type { Log, Message } from "../log/log.js";
import { createTopic } from "../topics.js";

/**
 * Parses the last `retained` messages, newest first, and returns the first result. A message is skipped if `parse`
 * returns undefined or throws.
 */
export async function readLatest<T>(
  log: Log,
  topic: string,
  retained: number,
  parse: (message: Message) => T | undefined,
): Promise<T | undefined> {
  const { start, end } = (await log.extents(topic))?.[0] ?? { start: 0, end: 0 };
  for (let offset = end - 1; offset >= Math.max(start, end - retained); offset--) {
    for await (const { messages } of log.read(topic, new Map([[0, offset]]))) {
      try {
        const parsed = messages[0] && parse(messages[0]);
        if (parsed !== undefined) return parsed;
      } catch {
        // The message is damaged or foreign, so try the one before.
      }
      break;
    }
  }
  return undefined;
}

/** Appends the message, and removes all but the last `retained`. */
export async function writeLatest(log: Log, topic: string, retained: number, message: Message): Promise<void> {
  const extent = (await log.extents(topic))?.[0];
  if (!extent) await createTopic(log, topic, 1, MAX_MESSAGE_BYTES);
  await log.append(topic, 0, [message]);
  const before = (extent?.end ?? 0) + 1 - retained;
  if (extent && before > extent.start) await log.trim(topic, new Map([[0, before]]));
}

function checksumKey(value: Uint8Array): Buffer {
  return Buffer.from(crc32(value).toString(16));
}

/** Makes a message whose key is the checksum of its value. */
export function checksummedMessage(value: Uint8Array): Message {
  return { key: copyOf(checksumKey(value)), value, headers: [] };
}

/** Returns the value of a message that `checksummedMessage` made, or undefined if the message is damaged. */
export function verifiedValue({ key, value }: Message): Uint8Array | undefined {
  return key && value && checksumKey(value).equals(key) ? value : undefined;
}
