// Kafka Connect and Debezium say what a number or a string stands for in attributes of their own, which Avro ignores.
import { timestampText, timeText } from "../wire/logical/clock.js";
import { member, membersOf, printJson, stringMember } from "./json.js";
import { type Conversion, define, type Digits, type LogicalDefinition, timeOfDay, timestamp } from "./logical-type.js";
import { isPrimitive, type Schema } from "./model.js";

export interface ConnectType {
  /** The value of `connect.name`, such as `io.debezium.time.MicroTimestamp`. */
  readonly name: string | undefined;
  /** Those of `connect.parameters` that may bear on what a value means, in the order of their keys. */
  readonly parameters: ReadonlyMap<string, string>;
}

export const CONNECT_DECIMAL = "org.apache.kafka.connect.data.Decimal";
export const VARIABLE_SCALE_DECIMAL = "io.debezium.data.VariableScaleDecimal";

/** These describe the source's column, a value's bounds or the converter's own bookkeeping. */
const DESCRIPTIVE = /^(__debezium\.|io\.confluent\.|connect\.|(allowed|length|precision|isset)$)/;

/**
 * Gives the Connect type of a primitive or a fixed. On a record or an enum, `connect.name` only repeats the type's own
 * name.
 */
export function connectTypeOf(schema: Schema): ConnectType | undefined {
  if (schema.json.kind !== "object" || !(isPrimitive(schema) || schema.type === "fixed")) return undefined;
  const declared = stringMember(schema.json, "connect.name");
  const name = schema.type === "fixed" && declared === schema.fullName ? undefined : declared;
  const parameters = membersOf(member(schema.json, "connect.parameters"))
    .filter(({ key }) => !DESCRIPTIVE.test(key))
    .map(({ key, value }) => [key, value.kind === "string" ? value.text : printJson(value)] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return name === undefined && parameters.length === 0 ? undefined : { name, parameters: new Map(parameters) };
}

/** Gives a text that is equal for equal Connect types, and empty where there is none. */
export function connectText(schema: Schema): string {
  const type = connectTypeOf(schema);
  return type ? JSON.stringify([type.name, ...type.parameters]) : "";
}

/** Defines a time or timestamp whose values are text. Every count has a text, so nothing is lost. */
function asText(
  counted: LogicalDefinition,
  conversion: Omit<Conversion, "type" | "kind">,
  text: (count: bigint) => string,
): LogicalDefinition {
  return {
    ...counted,
    conversion: { type: "string", kind: "string", ...conversion },
    valid: { kind: "all" },
    example: (below) => text(counted.example(below) as bigint),
  };
}

function timeAsText(digits: Digits): LogicalDefinition {
  const text = (count: bigint): string => timeText(count, digits);
  return asText(
    timeOfDay(digits, BigInt),
    {
      read: ["readTimeText", digits],
      write: ["writeTimeText", digits],
      fromUnderlying: ["timeText", digits],
      toUnderlying: ["timeCount", digits],
      note: `A time, such as "${text(0n)}".`,
    },
    text,
  );
}

function timestampAsText(digits: Digits, zone: "UTC" | "local"): LogicalDefinition {
  const isLocal = zone === "local";
  const text = (count: bigint): string => timestampText(count, digits, isLocal);
  return asText(
    timestamp(digits, zone),
    {
      read: ["readTimestampText", digits, isLocal],
      write: ["writeTimestampText", digits, isLocal],
      fromUnderlying: ["timestampText", digits, isLocal],
      toUnderlying: ["timestampCount", digits, isLocal],
      note: `A timestamp${isLocal ? " in no time zone" : ""}, such as "${text(0n)}".`,
    },
    text,
  );
}

/** The names that count something, each with the type that it annotates. Debezium's timestamps are in no time zone. */
const TEMPORAL_TYPES = new Map<string, readonly ["int" | "long", () => LogicalDefinition]>([
  ["org.apache.kafka.connect.data.Date", ["int", () => define({ name: "date" })]],
  ["org.apache.kafka.connect.data.Time", ["int", () => timeAsText(3)]],
  ["org.apache.kafka.connect.data.Timestamp", ["long", () => timestampAsText(3, "UTC")]],
  ["io.debezium.time.Date", ["int", () => define({ name: "date" })]],
  ["io.debezium.time.Time", ["int", () => timeAsText(3)]],
  ["io.debezium.time.MicroTime", ["long", () => timeAsText(6)]],
  ["io.debezium.time.NanoTime", ["long", () => timeAsText(9)]],
  ["io.debezium.time.Timestamp", ["long", () => timestampAsText(3, "local")]],
  ["io.debezium.time.MicroTimestamp", ["long", () => timestampAsText(6, "local")]],
  ["io.debezium.time.NanoTimestamp", ["long", () => timestampAsText(9, "local")]],
]);

export function unitOfConnectName(name: string): string | undefined {
  return TEMPORAL_TYPES.get(name)?.[1]().unit;
}

/** What the option `connectTypes` makes of a date, a time or a timestamp. */
export function connectDefinitionOf({ type, json }: Schema): LogicalDefinition | undefined {
  const [annotated, definition] = TEMPORAL_TYPES.get(stringMember(json, "connect.name") ?? "") ?? [];
  return annotated === type ? definition?.() : undefined;
}
