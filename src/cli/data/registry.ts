// Finds the schemas of Confluent frames, for `decode --registry`.
import type { RegistryLookup } from "../../data/input/schemas.js";
import { confluentFrame, HEADER_SIZES } from "../../data/messages/frame.js";
import { NO_SCHEMA, RegistryError } from "../../registry/client/error.js";
import { findSchema } from "../../registry/client/find.js";
import { ruleFor } from "../../registry/client/serde/rules.js";
import { describeType } from "../../schema/describe.js";
import { UsageError } from "../../tree/usage-error.js";
import { Fault } from "../../wire/fault.js";
import { tell } from "../print.js";
import { clientAt } from "../registry/connect.js";

const HEADER_ADVICE = "If a Kafka header names the schema, pass its id or guid as --schema-id";

/** `isGiven` says that the ids come from --schema-id, and not from the input. */
export function schemasOfRegistry(url: string, isGiven: boolean): RegistryLookup["find"] {
  const client = clientAt(url);
  return async (id) => {
    if (typeof id === "number" && id < 0) {
      throw new Fault(`the schema id is ${id}, which no registry gives. ${HEADER_ADVICE}`, 1, "WRONG_HEADER");
    }
    try {
      const { schema, ruleSet } = await findSchema(client, id);
      const rule = ruleFor("READ", ruleSet);
      if (rule) tell(`warning: schema ${id} has ${rule}. Its values are shown as they are, encrypted or not.`);
      const name = `${describeType(schema)} (${typeof id === "number" ? "id" : "guid"} ${id})`;
      if (schema.type !== "bytes") return { schema, name, id };
      const start = isGiven ? 0 : HEADER_SIZES[confluentFrame(id).framing];
      throw new Fault(`schema ${id} is bytes, so all that follows the header is the value, and is not Avro`, start);
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      throw error.code === NO_SCHEMA && !isGiven
        ? new Fault(`${error.message} ${HEADER_ADVICE}`, 1, "UNKNOWN_SCHEMA")
        : new UsageError(error.message);
    }
  };
}
