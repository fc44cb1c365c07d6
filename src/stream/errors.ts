/** This repeats the built-in ErrorOptions, which a user's project lacks if it targets ES2020. */
interface Causing {
  cause?: unknown;
}

/** The codes of a MessageError. */
export type MessageErrorCode =
  | "MISSING_DATA"
  | "CORRUPT_DATA"
  | "UNREGISTERED_DATA"
  | "UNREADABLE_RECORD"
  | "READER_TOO_OLD"
  | "CONFLICTING_SCHEMA"
  | "UNREADABLE_ENVELOPE"
  | "UNKNOWN_MESSAGE_KIND"
  | "MALFORMED_RECORD_COUNT"
  | "FOREIGN_PUSH";

/**
 * The code of any StreamError. The manual explains each. A later release may add codes, and you may meet one of those
 * in a failure that such a release recorded in a log.
 */
export type StreamErrorCode =
  | LogErrorCode
  | MessageErrorCode
  | "ADMIN_HISTORY_LOST"
  | "ADMIN_OPERATION_LOST"
  | "ADMIN_VERSION_TOO_OLD"
  | "BAD_ADMIN_VERSION"
  | "BAD_CHECKPOINT"
  | "BAD_KEY_FIELD"
  | "BAD_RECORD"
  | "BAD_SCHEMA"
  | "BAD_SETTING"
  | "BAD_STORE_NAME"
  | "BAD_TICKET"
  | "CLOCK_SKEW"
  | "WRITES_TOO_OLD"
  | "COMMIT_REFUSED"
  | "EMPTY_PUSH"
  | "END_OF_PUSH_MISSING"
  | "FOREIGN_WRITES"
  | "HYBRID_LAYOUT"
  | "INCOMPATIBLE_SCHEMA"
  | "INPUT_WOULD_CHANGE"
  | "JOB_MISMATCH"
  | "KEY_CHANGED"
  | "KEY_TOO_LARGE"
  | "MIRRORED_STORE"
  | "NOTHING_SERVED"
  | "NOT_A_SOURCE"
  | "NOT_HYBRID"
  | "NO_SUCH_KEY_FIELD"
  | "NO_SUCH_SCHEMA"
  | "NO_SUCH_STORE"
  | "NO_SUCH_TASK"
  | "NO_SUCH_VERSION"
  | "PARTITION_FAILED"
  | "PARTITION_NOT_HELD"
  | "PUSH_ABORTED"
  | "PUSH_INTERRUPTED"
  | "PUSH_NOT_VERIFIED"
  | "PUSH_ROLLED_BACK"
  | "PUSH_SHRANK"
  | "PUSH_SUPERSEDED"
  | "PUSH_TIMED_OUT"
  | "REAL_TIME_FAULT"
  | "RECORD_COUNT_DEFICIT"
  | "REPLAY_INCOMPLETE"
  | "SOURCES_MISSING"
  | "STORE_CHANGED"
  | "STORE_EXISTS"
  | "TASKS_UNFINISHED"
  | "UNKNOWN_ADMIN_OPERATION"
  | "VALUE_TOO_LARGE"
  | "VERSION_RETIRED"
  | "WAIT_INTERRUPTED"
  | "WRITER_CLOSED"
  | "WRITE_INTERRUPTED"
  | "WRONG_FORMAT"
  | "WRONG_REGISTRY"
  | "WRONG_LOG";

/** The base class of the errors of logs, topics, stores, pushes and replicas. Its `code` says what went wrong. */
export class StreamError extends Error {
  override readonly name: string = "StreamError";
  readonly code: StreamErrorCode;

  constructor(code: StreamErrorCode, message: string, options?: Causing) {
    super(message, options);
    this.code = code;
  }
}

/** The codes of a LogError. */
export type LogErrorCode =
  | "LOG_UNAVAILABLE"
  | "LOG_REFUSED"
  | "LOG_FULL"
  | "LOG_CLOSED"
  | "NO_SUCH_TOPIC"
  | "MESSAGE_TOO_LARGE"
  | "OFFSET_OUT_OF_RANGE";

/** The log, whether Kafka or a folder, could not carry out a call. This does not mean that its data is bad. */
export class LogError extends StreamError {
  override readonly name = "LogError";
  declare readonly code: LogErrorCode;

  // eslint-disable-next-line @typescript-eslint/no-useless-constructor -- it narrows the code
  constructor(code: LogErrorCode, message: string, options?: Causing) {
    super(code, message, options);
  }
}

export function isLogError(error: unknown, code: LogErrorCode): error is LogError {
  return error instanceof LogError && error.code === code;
}

/** The position of a message in a log. */
export interface Place {
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  /** The id of the producer that sent it, in hex. It is undefined if the message is too damaged to tell. */
  readonly producer?: string | undefined;
}

/** A reader cannot accept a message, because it is damaged or unreadable, or because earlier ones are missing. */
export class MessageError extends StreamError implements Place {
  override readonly name: string = "MessageError";
  declare readonly code: MessageErrorCode;
  readonly topic: string;
  readonly partition: number;
  readonly offset: number;
  /** The id of the producer that sent the message, in hex. It is undefined if that cannot be told. */
  readonly producer: string | undefined;
  /** The error's message without the topic, partition and offset in front. @internal */
  declare readonly problem: string;

  constructor(
    code: MessageErrorCode,
    { topic, partition, offset, producer }: Place,
    problem: string,
    options?: Causing,
  ) {
    const by = producer === undefined ? "" : `, producer ${producer}`;
    super(code, `${topic}, partition ${partition}, offset ${offset}${by}: ${problem}`, options);
    this.topic = topic;
    this.partition = partition;
    this.offset = offset;
    this.producer = producer;
    Object.defineProperty(this, "problem", { value: problem });
  }
}

/** The producer's sequence numbers have a gap: messages that it sent before this one are not in the log. */
export class MissingDataError extends MessageError {
  override readonly name = "MissingDataError";

  constructor(place: Place, problem: string) {
    super("MISSING_DATA", place, problem);
  }
}

/** The message fails its checksum, or avrolve did not write it. */
export class CorruptDataError extends MessageError {
  override readonly name = "CorruptDataError";

  constructor(place: Place, problem: string, options?: Causing) {
    super("CORRUPT_DATA", place, problem, options);
  }
}

/** The reader has not seen the producer's first messages, so it cannot tell whether any were lost. */
export class UnregisteredDataError extends MessageError {
  override readonly name = "UnregisteredDataError";

  constructor(place: Place, problem: string) {
    super("UNREGISTERED_DATA", place, problem);
  }
}

export type IntegrityError = MissingDataError | CorruptDataError | UnregisteredDataError;
