import { readFileSync } from "node:fs";
import { compoundDatum, encodeDatum, scalarDatum } from "../../src/schema/datum.js";
import { type Datum, logicalTypeOf, type Scalar, type ScalarDatum, type Schema } from "../../src/schema/model.js";
import { parseSchema } from "../../src/schema/parse/parse.js";
import { CORPUS, hasCorpus, protocolNames, schemaTextOf, versionsOf } from "./tree.js";

export interface Workload {
  readonly name: string;
  readonly protocol: string;
  readonly writer: number;
  readonly reader: number;
  readonly messages: readonly Buffer[];
}

let seed = 1;

function below(limit: number): number {
  seed = (seed * 48271) % (2 ** 31 - 1);
  return seed % limit;
}

function sampleScalar(schema: ScalarDatum["schema"]): Scalar {
  const bytes = (length: number): Buffer => Buffer.from(Array.from({ length }, () => below(256)));
  switch (schema.type) {
    case "null":
      return null;
    case "boolean":
      return below(2) === 0;
    case "long":
      return BigInt(logicalTypeOf(schema) ? 1.7e12 + below(1e9) : below(1e6));
    case "string":
      if (!logicalTypeOf(schema)) return bytes(2 + below(12)).toString("hex");
      return [4, 2, 2, 2, 6].map((length) => bytes(length).toString("hex")).join("-");
    case "bytes":
      return bytes(below(100));
    case "fixed":
      return bytes(schema.size);
    case "enum":
      return schema.symbols[below(schema.symbols.length)]!;
    default:
      return below(200);
  }
}

function sample(schema: Schema): Datum {
  switch (schema.type) {
    case "record":
      return compoundDatum(
        schema,
        schema.fields.map(({ type }) => sample(type)),
      );
    case "union":
      return compoundDatum(schema, [sample(schema.branches[below(schema.branches.length)]!)]);
    case "array":
    case "map": {
      const keys = Array.from({ length: below(4) }, (_, index) => `key-${index}`);
      return compoundDatum(
        schema,
        keys.map(() => sample(schema.type === "map" ? schema.values : schema.items)),
        keys,
      );
    }
    default:
      return scalarDatum(schema, sampleScalar(schema));
  }
}

export function loadWorkloads(): Workload[] {
  if (hasCorpus) {
    const lines = readFileSync(`${CORPUS}/workloads.jsonl`, "utf8").trim().split("\n");
    const rows = lines.map((line) => JSON.parse(line) as Workload & { hexes: string[] });
    return rows.map((row) => ({ ...row, messages: row.hexes.map((hex) => Buffer.from(hex, "hex")) }));
  }
  return protocolNames().flatMap((protocol) => {
    const versions = versionsOf(protocol);
    const reader = versions.at(-1)!;
    return [reader, versions[0]!].map((writer) => {
      const schema = parseSchema(schemaTextOf(protocol, writer));
      const messages = Array.from({ length: 64 }, () => Buffer.from(encodeDatum(sample(schema))));
      return { name: `${protocol} v${writer}`, protocol, writer, reader, messages };
    });
  });
}
