// The writer and the consumer as a service gets them: on its own topics, and for a generated protocol.
import { describe } from "../wire/fault.js";
import type { Protocol } from "../wire/protocol.js";
import { requireLog, requireProtocol } from "./arguments.js";
import type { Log } from "./log/log.js";
import { type Consumer, openConsumer as openAnyConsumer } from "./read/consumer.js";
import type { ConsumerOptions } from "./read/consumer-options.js";
import { openWriter as openAnyWriter, type Writable, type Writer, type WriterOptions } from "./write/writer.js";

/** One stray message would stop a store's readers, and a store's topic also holds pushes that are never served. */
function check(log: Log, topic: string, protocol: object): void {
  requireLog(log);
  if (typeof topic !== "string") throw new TypeError(`The topic is a name, not ${describe(topic)}.`);
  if (/^avrolve[._]/.test(topic)) {
    throw new TypeError(`Topics named like ${topic} belong to stores. Use push and openReplica, or another name.`);
  }
  requireProtocol(protocol, ["version"]);
}

/** Writes a generated protocol's values to a topic. */
export async function openWriter<T, K = string>(
  log: Log,
  topic: string,
  protocol: Writable<T>,
  options?: WriterOptions<K>,
): Promise<Writer<T, K>> {
  check(log, topic, protocol);
  return openAnyWriter(log, topic, protocol, options);
}

/** Reads a topic as a generated protocol's value type: each record once, in order within its partition. */
export async function openConsumer<T, K = string>(
  log: Log,
  topic: string,
  protocol: Protocol<T, never>,
  options?: ConsumerOptions<K>,
): Promise<Consumer<T, K>> {
  check(log, topic, protocol);
  return openAnyConsumer(log, topic, protocol, options);
}
