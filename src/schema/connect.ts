// Kafka Connect and Debezium say what a number or a string stands for in attributes of their own, which Avro ignores.
import { member, membersOf, printJson, stringMember } from "./json.js";
import { isPrimitive, type Schema } from "./model.js";

export interface ConnectType {
  /** The value of `connect.name`, such as `io.debezium.time.MicroTimestamp`. */
  readonly name: string | undefined;
  /** Those of `connect.parameters` that may bear on what a value means, in the order of their keys. */
  readonly parameters: ReadonlyMap<string, string>;
}

/** These describe the source's column, a value's bounds or the converter's own bookkeeping. */
const DESCRIPTIVE = /^(__debezium\.|io\.confluent\.|connect\.|(allowed|length|precision|isset)$)/;

/** Only of a primitive or a fixed: on a record or an enum, `connect.name` repeats the type's own name. */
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

/** Equal for equal Connect types, and empty where there is none. */
export function connectText(schema: Schema): string {
  const type = connectTypeOf(schema);
  return type ? JSON.stringify([type.name, ...type.parameters]) : "";
}
