// Classifies the errors of brokers and of the client libraries.
import { isSameTopic } from "../rules.js";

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

/** The positive codes are those of the Kafka protocol, and the negative ones are librdkafka's own. */
const CODES: Record<Exclude<ErrorKind, "transient">, readonly number[]> = {
  "no-topic": [3, 100, 103, -188],
  "too-large": [10, 12, 18, 28],
  "out-of-range": [1, -140],
  "too-few-brokers": [38],
  "against-policy": [40, 44],
  refused: [17, 23, 24, 26, 29, 30, 31, 32, 33, 34, 35, 37, 42, 58, 73, 76, 81, 87, -169, -181, -186],
};
const REFUSING_NAMES = ["KafkaJSSASLAuthenticationError", "KafkaJSNotImplemented"];
const TLS_CODES = /CERT|^ERR_(SSL|TLS|OSSL)_|^UNABLE_TO_VERIFY/;

export const CODE = {
  noTopic: 3,
  noLeader: 5,
  unknownMember: 25,
  rebalancing: 27,
  topicDenied: 29,
  unsupportedVersion: 35,
  topicExists: 36,
  repeatedSequence: 46,
  badLogin: 58,
  memberIdRequired: 79,
  otherTopic: 103,
} as const;

/**
 * These codes mean that the group has moved on without the member: it has a new generation, is rebalancing, or no
 * longer knows the member or the group.
 */
export const FENCED: readonly number[] = [22, CODE.unknownMember, CODE.rebalancing, 69];

const MESSAGES: Readonly<Record<number, string>> = {
  1: "The offset is out of range",
  3: "The broker has no such topic",
  5: "A partition has no leader",
  6: "The broker no longer leads the partition",
  7: "The broker waited for the others in vain",
  10: "The message is too large",
  12: "The offset's metadata is too large",
  14: "The group's coordinator is still loading",
  15: "The group has no coordinator",
  16: "The broker no longer coordinates the group",
  17: "The topic's name is not allowed",
  19: "Too few replicas are in sync",
  20: "Too few replicas are in sync",
  23: "The group's other members are no consumers, or offer neither the range nor the round-robin assignor",
  24: "The group's name is not allowed",
  26: "The broker does not allow this session.timeout.ms",
  28: "The commit is too large",
  29: "Not authorized to access the topic",
  30: "Not authorized to access the group",
  31: "Not authorized to access the cluster",
  32: "A timestamp is further from the broker's time than the topic allows",
  56: "The broker's disk has failed",
  73: "The broker does not delete topics",
  81: "The group is full",
  87: "The broker finds a message invalid",
  100: "The broker has no such topic",
  103: "The broker has another topic of that name",
};

/** An error code in a broker's response. If the broker sent no message, a standard one is used. */
export class BrokerError extends Error {
  readonly code: number;

  constructor(code: number, message = "") {
    super(message || (MESSAGES[code] ?? `The broker answered with error code ${code}`));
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
  if (!isSameTopic(found, wanted)) throw new BrokerError(CODE.otherTopic);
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
    const known = Object.entries(CODES).find(([, codes]) => codes.includes(code as number));
    if (known) return known[0] as ErrorKind;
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
