// The commands that read, write and make up Avro data.
import {
  blockBytesOptions,
  configOption,
  decodedBytesOptions,
  jsonOption,
  logicalTypesOptions,
  protocolsOption,
} from "../options.js";
import { declareCommand } from "../usage/command.js";

const FRAMINGS = ["bare", "magic", "single-object", "confluent", "container"] as const;

const commonOptions = {
  version: { value: "VERSION", summary: "The protocol's version (default: the current one)" },
  schema: {
    value: "FILE",
    arity: "repeated",
    summary: "An .avsc file or a container, in place of a protocol; may be repeated",
  },
  json: jsonOption,
  output: { value: "FILE", letter: "o", summary: "The file to write (default: standard output)" },
  config: configOption,
  protocols: protocolsOption,
} as const;

const binaryOptions = {
  protocol: {
    value: "PROTOCOL",
    letter: "p",
    conflicts: "schema",
    summary: "The protocol of the tree that describes the data",
  },
  ...commonOptions,
  ...logicalTypesOptions,
  "connect-types": {
    summary: "Kafka Connect's and Debezium's times and decimals are text; --no-connect-types overrides the config",
  },
} as const;

export const decodeCommand = declareCommand({
  name: "decode",
  summary: "Print Avro data as JSON, one value a line",
  positionals: {
    file: { value: "FILE", variadic: true, summary: "Containers, or messages (default, or -: standard input)" },
  },
  options: {
    ...binaryOptions,
    reader: {
      value: "VERSION|FILE",
      summary: "A version, or an .avsc file, to read the data as (default: as it was written)",
    },
    registry: {
      value: "URL",
      summary: "The registry that has the schemas of Confluent frames (default: AVROLVE_REGISTRY_URL)",
    },
    "schema-id": { value: "N", summary: "The registry's id or guid for bare values, as a Kafka header has it" },
    framing: {
      value: "FRAMING",
      choices: FRAMINGS,
      summary: "What is around the values (default: told from the first bytes)",
    },
    hex: { conflicts: "base64", summary: "The input is hex, which may stand in place of the file" },
    base64: { summary: "The same, for base64" },
    "keep-going": {
      conflicts: "explain",
      summary: "Report a bad message, and go on with the next. In hex or base64, each line is a message",
    },
    explain: { summary: "Show which bytes are which field, and where a bad message goes wrong" },
    ...blockBytesOptions,
    ...decodedBytesOptions,
  },
  examples: [
    ["avrolve decode events.avro", "A container needs nothing else"],
    ["avrolve decode part-*.avro -o all.jsonl", "Several files, in turn"],
    ["avrolve decode order.bin -p Order --version 1 --reader 2", "Bare binary of v1, as v2 reads it"],
    ["avrolve decode orders.bin --registry http://localhost:8081", "Confluent frames, each by its schema id"],
    ["avrolve decode --hex 170102020261 --explain", "Which bytes of a framed message are which field"],
  ],
});

export const encodeCommand = declareCommand({
  name: "encode",
  summary: "Write JSON records as Avro messages or a container",
  positionals: { file: { value: "FILE", summary: "JSON lines, or one array (default, or -: standard input)" } },
  options: {
    ...binaryOptions,
    framing: {
      value: "FRAMING",
      choices: FRAMINGS,
      summary: "What to put around the values (default: container for -o *.avro; else magic, if set; else bare)",
    },
    codec: {
      value: "CODEC",
      choices: ["null", "deflate", "snappy", "zstandard"],
      summary: "Write a container with this compression",
    },
    append: { summary: "Add to the container that -o names, in its codec and, by default, its schema" },
    "sync-marker": {
      value: "MARKER",
      summary: "32 hex digits, with which two runs write the same container (default: random)",
    },
    "schema-id": { value: "N", summary: "Write Confluent frames with this id" },
    hex: { conflicts: "base64", summary: "Write hex, one message a line" },
    base64: { summary: "The same, for base64" },
    ...decodedBytesOptions,
  },
  examples: [
    ["avrolve encode orders.jsonl -p Order -o orders.avro --codec zstandard", "A compressed container"],
    ["avrolve encode more.jsonl -o orders.avro --append", "More records for a container"],
    ["avrolve encode order.json --schema order.avsc --schema-id 7 --hex", "Confluent frames, as hex"],
  ],
});

export const randomCommand = declareCommand({
  name: "random",
  summary: "Print sample records as JSON, one a line",
  positionals: { protocol: { value: "PROTOCOL", summary: "A protocol's name" } },
  options: {
    protocol: { value: "PROTOCOL", letter: "p", conflicts: "schema", summary: "The same as the argument" },
    ...commonOptions,
    count: { value: "N", letter: "n", summary: "How many records (default: 10)" },
    seed: { value: "N", summary: "A whole number; the same one gives the same records" },
    edges: { summary: "Draw awkward values: 64-bit extremes, NaN, empty and astral text" },
  },
  examples: [
    ["avrolve random Order -n 3 --seed 1", "The same three records every time"],
    ["avrolve random Order -n 1000 | avrolve encode -p Order -o orders.avro", "A container of test data"],
  ],
});
