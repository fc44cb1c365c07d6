// The rule for Kafka Connect's and Debezium's semantic types, which Avro's schema resolution ignores.
import { CONNECT_DECIMAL, type ConnectType, connectTypeOf, unitOfConnectName } from "../../schema/connect.js";
import { define } from "../../schema/logical-type.js";
import type { LogicalType } from "../../schema/model.js";
import type { ScalarPlan } from "../../schema/plan.js";
import { type Check, rolesOf, typesAt } from "../pair/issue.js";

type Scalar = ScalarPlan["reader"];

/** These types have no conversion, but a change between them is still a change of unit. */
const DURATIONS = new Map([
  ["io.debezium.time.MicroDuration", "a duration in microseconds"],
  ["io.debezium.time.NanoDuration", "a duration in nanoseconds"],
]);

/** Describes a value's unit, by its Connect type or else its logical type. */
function unitOf(connect: ConnectType | undefined, logical: LogicalType | undefined): string | undefined {
  if (connect?.name === undefined ? logical?.name === "decimal" : connect.name === CONNECT_DECIMAL) {
    const scale = connect?.parameters.get("scale") ?? (logical?.name === "decimal" ? logical.scale : undefined);
    return scale === undefined ? "a decimal of no scale" : `a decimal of scale ${scale}`;
  }
  if (connect?.name === undefined) return logical && define(logical).unit;
  return unitOfConnectName(connect.name) ?? DURATIONS.get(connect.name);
}

interface Change {
  readonly attribute: "connect.name" | "connect.parameters";
  readonly reader: string;
  readonly writer: string;
}

function changeIn({ reader, writer }: ScalarPlan): Change | undefined {
  const [read, written] = [connectTypeOf(reader), connectTypeOf(writer)];
  if (!read && !written) return undefined;
  const [readUnit, writtenUnit] = [unitOf(read, reader.logicalType), unitOf(written, writer.logicalType)];
  const describe = ({ type, logicalType }: Scalar, connect: ConnectType | undefined, unit?: string): string =>
    (connect?.name ?? logicalType?.name ?? `a plain ${type}`) + (unit === undefined ? "" : ` (${unit})`);
  const isRenamed = read?.name !== written?.name;
  // A name without a unit, such as that of JSON text, may be added or removed, since the value's meaning stays.
  const isReplaced = isRenamed && read?.name !== undefined && written?.name !== undefined && readUnit === undefined;
  if (readUnit !== writtenUnit || isReplaced) {
    return {
      attribute: isRenamed ? "connect.name" : "connect.parameters",
      reader: describe(reader, read, readUnit),
      writer: describe(writer, written, writtenUnit),
    };
  }
  for (const [key, value] of read?.parameters ?? []) {
    const former = written?.parameters.get(key) ?? value;
    if (former === value) continue;
    const having = (one: string): string => `with the parameter ${key} = ${JSON.stringify(one)}`;
    return {
      attribute: "connect.parameters",
      reader: `${describe(reader, read)} ${having(value)}`,
      writer: `${describe(writer, written)} ${having(former)}`,
    };
  }
  return undefined;
}

export const connectTypeChanged: Check<"scalar"> = (plan, place, report) => {
  const [read, written] = [plan.reader.logicalType, plan.writer.logicalType];
  // If one logical type replaces another, logical-type-changed reports it.
  const change = read && written && read.name !== written.name ? undefined : changeIn(plan);
  if (!change) return;
  report({
    ...typesAt(place, change.attribute),
    causeKeys: [plan.writer.type],
    explain: (view) => {
      const { own, otherSide } = rolesOf(view);
      return {
        message: `${view.slot} is ${change.writer} in ${view.writer} and ${change.reader} in ${view.reader}. Avro does not look at "${change.attribute}", so the value is read unconverted, and taken for what it is not.`,
        fix: `Keep ${change[otherSide]} in ${own}, and add a field with a new name and a default for the new meaning. If a connector emits the schema, look at what changed in its column or its settings.`,
      };
    },
  });
};
