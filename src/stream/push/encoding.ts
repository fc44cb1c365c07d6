// Which of a store's value schemas a push's records are of, and how they become bytes.
import { compileCodec } from "../../codec/compile.js";
import type { StoreMetaValue } from "../../generated/StoreMetaValue.js";
import { pathOf, type ValueOptions } from "../../wire/codec.js";
import { EncodeError } from "../../wire/errors.js";
import { Fault } from "../../wire/fault.js";
import type { Protocol } from "../../wire/protocol.js";
import { requireProtocol } from "../arguments.js";
import { StreamError } from "../errors.js";
import { shortSchema } from "../versions.js";
import type { Layout } from "./layout.js";
import { strayCheck } from "./strays.js";

export const BAD_RECORD = "BAD_RECORD";

/** A generated protocol whose `encode` takes `T`. */
export type RecordProtocol<T> = Pick<Protocol<T>, "schema" | "encode" | "options">;

type Encode = (value: unknown) => Uint8Array;

interface Choice {
  readonly protocol?: RecordProtocol<never> | undefined;
  readonly valueSchemaVersion?: number | undefined;
  readonly valueOptions?: ValueOptions | undefined;
}

/** The store's number for a protocol's schema, which need not be the protocol's own. */
export function versionOfProtocol(
  { storeName, valueSchemas }: StoreMetaValue,
  protocol: RecordProtocol<never>,
): number {
  const known = valueSchemas.findLast((each) => shortSchema(each) === shortSchema(protocol));
  if (known) return known.version;
  const problem = `None of the value schemas of ${storeName} is the writer's, so no replica could read its records.`;
  throw new StreamError("NO_SUCH_SCHEMA", `${problem} Add it: avrolve store update ${storeName} --schema FILE`);
}

/** Undefined where the options leave it open. */
export function chosenVersion(store: StoreMetaValue, options: Choice): number | undefined {
  const { protocol } = options;
  if (protocol === undefined) return options.valueSchemaVersion;
  requireProtocol(protocol, ["encode"]);
  const rival = (["valueSchemaVersion", "valueOptions"] as const).find((name) => options[name] !== undefined);
  if (rival) throw new TypeError(`The option \`protocol\` decides \`${rival}\`. Give only one of them.`);
  return versionOfProtocol(store, protocol);
}

/** For a program's records, of which nothing says that they were made for this schema. */
export function strictEncoder(
  storeName: string,
  { schema, valueSchemaVersion }: Layout,
  options: ValueOptions,
): Encode {
  const { encode } = compileCodec(schema, options);
  const refuseStrays = strayCheck(schema, options);
  const advice =
    `The push uses value schema ${valueSchemaVersion} of ${storeName}. For records of another schema, pass their ` +
    "generated protocol as the option `protocol`, or begin the push with `valueSchemaVersion`.";
  return (value) => {
    try {
      const bytes = encode(value);
      refuseStrays(value);
      return bytes;
    } catch (cause) {
      if (cause instanceof Fault) {
        const problem = `${cause.message}${cause.path && ` (at ${pathOf(cause)})`}, so its value would be lost.`;
        const adding = `To add a schema: avrolve store update ${storeName} --schema FILE`;
        throw new StreamError(BAD_RECORD, `${problem} ${advice} ${adding}`);
      }
      const isMissing = cause instanceof EncodeError && cause.actual === "undefined" && cause.path !== "";
      throw isMissing ? new StreamError(BAD_RECORD, `${cause.message}. ${advice}`, { cause }) : cause;
    }
  };
}
