// A consumer that cannot read a message reports the fault, sends a dead letter, or waits for its registry.
import { copyOf } from "../../wire/native.js";
import { readHeaders } from "../confluent/headers.js";
import { isLogError, LogError, type MessageError } from "../errors.js";
import type { Header, Log, LoggedMessage } from "../log/log.js";
import { createTopic, requireTopic } from "../topics.js";
import { delay, waitFor } from "../waiting.js";
import type { RawMessage, ReadOptions } from "./consumer-options.js";

/** This is well above most topics' limit, since a dead letter is larger than the message that it copies. */
const MAX_DEAD_LETTER_BYTES = 8 * 2 ** 20;
const MAX_CAUSE_LENGTH = 2000;
const CAUSE_HEADER_PREFIX = "avrolve.error.";
const FIRST_RETRY_MILLIS = 100;
const LONGEST_RETRY_MILLIS = 5000;

interface DeadLetterTopic {
  readonly name: string;
  readonly partitionCount: number;
}

function rawMessageOf({ key, value, headers, timestamp }: LoggedMessage): RawMessage {
  return {
    key: key && copyOf(key),
    value: value && copyOf(value),
    headers: readHeaders(headers),
    timestamp: new Date(timestamp),
  };
}

export class FaultHandler {
  private readonly log: Log;
  private readonly topic: string;
  private readonly options: ReadOptions;
  private readonly deadLetterTopic: DeadLetterTopic | undefined;
  /** The message that is being read. */
  private message: LoggedMessage | undefined;
  /** The fault that makes this message a dead letter, if there is one. */
  private deadLetterCause: MessageError | undefined;
  private hasWarned = false;

  private constructor(log: Log, topic: string, options: ReadOptions, deadLetterTopic?: DeadLetterTopic) {
    this.log = log;
    this.topic = topic;
    this.options = options;
    this.deadLetterTopic = deadLetterTopic;
  }

  /** Creates the dead-letter topic if the options name one that is missing. */
  static async open(log: Log, topic: string, options: ReadOptions): Promise<FaultHandler> {
    const name = options.deadLetterTopic;
    if (name === undefined) return new FaultHandler(log, topic, options);
    if (!(await log.extents(name))) await createTopic(log, name, 1, MAX_DEAD_LETTER_BYTES);
    const extents = await requireTopic(log, name, "It was deleted as the consumer opened.");
    return new FaultHandler(log, topic, options, { name, partitionCount: extents.length });
  }

  /** Names the message to which the faults that are reported next belong. */
  begin(message: LoggedMessage): void {
    this.message = message;
    this.deadLetterCause = undefined;
  }

  /** Throws the fault, unless `onFault` or the dead-letter topic takes it. */
  readonly report = (fault: MessageError): void => {
    const onFault: ((fault: MessageError, message: RawMessage) => unknown) | undefined = this.options.onFault;
    const isDeadLetter = this.deadLetterTopic && (fault.code === "UNREADABLE_RECORD" || fault.code === "CORRUPT_DATA");
    if (!onFault && !isDeadLetter) throw fault;
    if (isDeadLetter) this.deadLetterCause = fault;
    const result = onFault?.(fault, rawMessageOf(this.message!)) as Partial<Promise<unknown>> | null | undefined;
    if (typeof result?.then !== "function") return;
    void result.then(undefined, () => undefined);
    throw new TypeError("onFault decides whether reading goes on, so it cannot be async.", { cause: fault });
  };

  /** If this is true, the consumer must wait for `sendDeadLetter` before it moves past the message. */
  get hasDeadLetter(): boolean {
    return this.deadLetterCause !== undefined;
  }

  /** Copies the message to the dead-letter topic, with its cause in added headers. */
  async sendDeadLetter(): Promise<void> {
    const { name, partitionCount } = this.deadLetterTopic!;
    const { key, value, headers, timestamp } = this.message!;
    const { code, message, problem, topic, partition, offset } = this.deadLetterCause!;
    const { group, onEvent } = this.options;
    const facts = { code, message: problem.slice(0, MAX_CAUSE_LENGTH), topic, partition, offset, timestamp, group };
    const cause = Object.entries(facts).flatMap(([fact, text]): Header[] =>
      text === undefined ? [] : [[CAUSE_HEADER_PREFIX + fact, Buffer.from(String(text))]],
    );
    try {
      await this.log.append(name, partition % partitionCount, [{ key, value, headers: [...headers, ...cause] }]);
    } catch (error) {
      if (!isLogError(error, "MESSAGE_TOO_LARGE")) throw error;
      const advice = `It is too large for ${name}, so raise that topic's max.message.bytes.`;
      throw new LogError(error.code, `${message} ${advice}`, { cause: error });
    }
    if (!this.hasWarned) process.emitWarning(`${message} It went to ${name}, as will any more, without a warning.`);
    this.hasWarned = true;
    onEvent?.({ type: "deadLetter", topic, partition, offset, code });
  }

  /** Repeats a request to a registry, with backoff, while its error is retryable. It rejects once `signal` aborts. */
  readonly withRetries = async <T>(request: () => Promise<T>, signal: AbortSignal): Promise<T> => {
    const { onEvent } = this.options;
    for (let millis = FIRST_RETRY_MILLIS; ; millis = Math.min(2 * millis, LONGEST_RETRY_MILLIS)) {
      try {
        return await waitFor(request(), { signal });
      } catch (caught) {
        const error = caught as Error & { readonly retryable?: boolean };
        if (!error.retryable) throw error;
        if (onEvent) onEvent({ type: "retry", store: this.topic, error });
        else if (millis === FIRST_RETRY_MILLIS)
          process.emitWarning(`The consumer waits for its registry. ${error.message}`);
      }
      await delay(millis, signal);
      signal.throwIfAborted();
    }
  };
}
