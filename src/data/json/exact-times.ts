// A timestamp-millis is a Date in code, and a Date has a narrower range than a long: databases write "infinity" beyond
// it. On the way between Avro and JSON no Date is needed, so there the count itself is carried.
import { childrenOf, isAnonymous, isNamed, type LogicalType, logicalTypeOf } from "../../schema/model.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse.js";
import { schemaText } from "../../schema/print.js";

const exactTimes = new WeakMap<Schema, LogicalType>();
const copies = new WeakMap<Schema, Schema>();

function timestampsIn(root: Schema): Schema[] {
  const types = isNamed(root) ? namedTypesOf(root) : [root, ...namedTypesOf(root)];
  const within = (type: Schema): Schema[] =>
    logicalTypeOf(type)?.name === "timestamp-millis"
      ? [type]
      : childrenOf(type).flatMap((child) => (isNamed(child) ? [] : within(child)));
  return types.flatMap(within);
}

function copyOf(schema: Schema): Schema {
  const copy = parseStoredSchema(schemaText(schema));
  const originals = namedTypesOf(schema);
  for (const [index, { json }] of namedTypesOf(copy).entries()) {
    if (json.kind === "object" && isAnonymous(originals[index]!)) json.isAnonymous = true;
  }
  for (const type of timestampsIn(copy)) {
    exactTimes.set(type, logicalTypeOf(type)!);
    Object.assign(type, { logicalType: undefined });
  }
  return copy;
}

/** The same schema, with the same text and JSON, for which codecs take each timestamp-millis as a plain long. */
export function withExactTimes(schema: Schema): Schema {
  if (!copies.has(schema)) copies.set(schema, timestampsIn(schema).length === 0 ? schema : copyOf(schema));
  return copies.get(schema)!;
}

/** The logical type that `withExactTimes` hid from the codecs. */
export function exactTimeOf(schema: Schema): LogicalType | undefined {
  return exactTimes.get(schema);
}
