// Classifies the errors of brokers and of the client libraries.
import { isSameTopic } from "../checks.js";

/** What a client's error means for the caller. Any error that is not recognised is "transient", and is retried. */
type ErrorKind =
  "no-topic" | "too-large" | "out-of-range" | "too-few-brokers" | "against-policy" | "refused" | "transient";

interface ClientError {
  readonly name?: string;
  readonly message?: string;
  readonly code?: number | string;
  readonly cause?: ClientError;
  readonly errors?: readonly ClientError[];
  readonly partitions?: readonly { readonly error?: ClientError }[];
}

interface KnownError {
  readonly code: number;
  readonly kind?: ErrorKind;
  readonly message?: string;
}

/** The known errors, by their names in Kafka's protocol. Those with negative codes are librdkafka's own. */
export const ERROR = {
  OFFSET_OUT_OF_RANGE: { code: 1, kind: "out-of-range", message: "The offset is out of range" },
  UNKNOWN_TOPIC_OR_PARTITION: { code: 3, kind: "no-topic", message: "The broker has no such topic" },
  LEADER_NOT_AVAILABLE: { code: 5, message: "A partition has no leader" },
  NOT_LEADER_OR_FOLLOWER: { code: 6, message: "The broker no longer leads the partition" },
  REQUEST_TIMED_OUT: { code: 7, message: "The broker waited for the others in vain" },
  MESSAGE_TOO_LARGE: { code: 10, kind: "too-large", message: "The message is too large" },
  OFFSET_METADATA_TOO_LARGE: { code: 12, kind: "too-large", message: "The offset's metadata is too large" },
  COORDINATOR_LOAD_IN_PROGRESS: { code: 14, message: "The group's coordinator is still loading" },
  COORDINATOR_NOT_AVAILABLE: { code: 15, message: "The group has no coordinator" },
  NOT_COORDINATOR: { code: 16, message: "The broker no longer coordinates the group" },
  INVALID_TOPIC_EXCEPTION: { code: 17, kind: "refused", message: "The topic's name is not allowed" },
  RECORD_LIST_TOO_LARGE: { code: 18, kind: "too-large" },
  NOT_ENOUGH_REPLICAS: { code: 19, message: "Too few replicas are in sync" },
  NOT_ENOUGH_REPLICAS_AFTER_APPEND: { code: 20, message: "Too few replicas are in sync" },
  ILLEGAL_GENERATION: { code: 22 },
  INCONSISTENT_GROUP_PROTOCOL: {
    code: 23,
    kind: "refused",
    message: "The group's other members are no consumers, or offer neither the range nor the round-robin assignor",
  },
  INVALID_GROUP_ID: { code: 24, kind: "refused", message: "The group's name is not allowed" },
  UNKNOWN_MEMBER_ID: { code: 25 },
  INVALID_SESSION_TIMEOUT: { code: 26, kind: "refused", message: "The broker does not allow this session.timeout.ms" },
  REBALANCE_IN_PROGRESS: { code: 27 },
  INVALID_COMMIT_OFFSET_SIZE: { code: 28, kind: "too-large", message: "The commit is too large" },
  TOPIC_AUTHORIZATION_FAILED: { code: 29, kind: "refused", message: "Not authorized to access the topic" },
  GROUP_AUTHORIZATION_FAILED: { code: 30, kind: "refused", message: "Not authorized to access the group" },
  CLUSTER_AUTHORIZATION_FAILED: { code: 31, kind: "refused", message: "Not authorized to access the cluster" },
  INVALID_TIMESTAMP: {
    code: 32,
    kind: "refused",
    message: "A timestamp is further from the broker's time than the topic allows",
  },
  UNSUPPORTED_SASL_MECHANISM: { code: 33, kind: "refused" },
  ILLEGAL_SASL_STATE: { code: 34, kind: "refused" },
  UNSUPPORTED_VERSION: { code: 35, kind: "refused" },
  TOPIC_ALREADY_EXISTS: { code: 36 },
  INVALID_PARTITIONS: { code: 37, kind: "refused" },
  INVALID_REPLICATION_FACTOR: { code: 38, kind: "too-few-brokers" },
  INVALID_CONFIG: { code: 40, kind: "against-policy" },
  INVALID_REQUEST: { code: 42, kind: "refused" },
  POLICY_VIOLATION: { code: 44, kind: "against-policy" },
  OUT_OF_ORDER_SEQUENCE_NUMBER: { code: 45 },
  DUPLICATE_SEQUENCE_NUMBER: { code: 46 },
  INVALID_PRODUCER_EPOCH: { code: 47 },
  KAFKA_STORAGE_ERROR: { code: 56, message: "The broker's disk has failed" },
  SASL_AUTHENTICATION_FAILED: { code: 58, kind: "refused" },
  UNKNOWN_PRODUCER_ID: { code: 59 },
  GROUP_ID_NOT_FOUND: { code: 69 },
  TOPIC_DELETION_DISABLED: { code: 73, kind: "refused", message: "The broker does not delete topics" },
  UNSUPPORTED_COMPRESSION_TYPE: { code: 76, kind: "refused" },
  MEMBER_ID_REQUIRED: { code: 79 },
  GROUP_MAX_SIZE_REACHED: { code: 81, kind: "refused", message: "The group is full" },
  INVALID_RECORD: { code: 87, kind: "refused", message: "The broker finds a message invalid" },
  UNKNOWN_TOPIC_ID: { code: 100, kind: "no-topic", message: "The broker has no such topic" },
  INCONSISTENT_TOPIC_ID: { code: 103, kind: "no-topic", message: "The broker has another topic of that name" },
  _AUTO_OFFSET_RESET: { code: -140, kind: "out-of-range" },
  _ASSIGNMENT_LOST: { code: -142 },
  _AUTHENTICATION: { code: -169, kind: "refused" },
  _SSL: { code: -181, kind: "refused" },
  _INVALID_ARG: { code: -186, kind: "refused" },
  _UNKNOWN_TOPIC: { code: -188, kind: "no-topic" },
} satisfies Record<string, KnownError>;

const BY_CODE = new Map<unknown, KnownError>(Object.values(ERROR).map((error) => [error.code, error]));
const REFUSING_NAMES = ["KafkaJSSASLAuthenticationError", "KafkaJSNotImplemented"];
const TLS_CODES = /CERT|^ERR_(SSL|TLS|OSSL)_|^UNABLE_TO_VERIFY/;

/** These codes mean that the group has moved on without the member. */
export const FENCED: readonly number[] = [
  ERROR.ILLEGAL_GENERATION.code,
  ERROR.UNKNOWN_MEMBER_ID.code,
  ERROR.REBALANCE_IN_PROGRESS.code,
  ERROR.GROUP_ID_NOT_FOUND.code,
];

/** An error code in a broker's response. If the broker sent no message, a standard one is used. */
export class BrokerError extends Error {
  readonly code: number;

  constructor(code: number, message = "") {
    super(message || (BY_CODE.get(code)?.message ?? `The broker answered with error code ${code}`));
    this.code = code;
  }
}

export function expectSuccess<T extends { readonly error: number; readonly message?: string | undefined }>(
  answer: T,
): T {
  if (answer.error !== 0) throw new BrokerError(answer.error, answer.message);
  return answer;
}

/** A mismatch is retried briefly, like a missing topic, since this broker may be the last to learn of a new topic. */
export function expectTopicId(found: string, wanted: string): void {
  if (!isSameTopic(found, wanted)) throw new BrokerError(ERROR.INCONSISTENT_TOPIC_ID.code);
}

/** Lists an error and its causes, wherever each client library keeps them. */
function chainOf(error: unknown): ClientError[] {
  if (typeof error !== "object" || error === null) return [];
  const { cause, errors, partitions } = error as ClientError;
  return [error, ...chainOf(errors?.[0] ?? partitions?.[0]?.error ?? cause)];
}

export function hasCode(error: unknown, codes: readonly number[]): boolean {
  return chainOf(error).some(({ code }) => codes.includes(code as number));
}

export function errorKind(error: unknown): ErrorKind {
  for (const { name = "", code } of chainOf(error)) {
    if (REFUSING_NAMES.includes(name) || TLS_CODES.test(String(code))) return "refused";
    const kind = BY_CODE.get(code)?.kind;
    if (kind) return kind;
  }
  return "transient";
}

/** Returns the innermost cause's message, without a final full stop. */
export function reasonOf(error: unknown): string {
  const { message, code } = chainOf(error).findLast((each) => each.message) ?? {};
  // kafkajs gives no detail if every address of a host refuses the connection.
  const detail = message?.endsWith(": ") ? String(code) : "";
  return `${message ?? String(error)}${detail}`.trim().replace(/\.$/, "");
}
