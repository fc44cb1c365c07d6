// The commands that copy and print a log's topics.
import { adminOptions, decodedBytesOptions, logicalTypesOptions, logOptions, metricsOptions } from "../options.js";
import { declareCommand } from "../usage/command.js";

export const mirrorCommand = declareCommand({
  name: "mirror",
  summary: "Copy stores or plain topics to another log, from where the last run stopped",
  positionals: { names: { required: true, variadic: true, summary: "The stores, or the topics" } },
  options: {
    from: {
      value: "LOG",
      required: true,
      summary: "The source. A folder, or kafka://host:port, with ?config=client.properties for TLS and SASL",
    },
    to: { value: "LOG", required: true, summary: "The destination, with settings of its own" },
    follow: { summary: "Keep running, and copy whatever comes" },
    topic: { summary: "The names are of plain topics, and not of stores" },
    "max-message-bytes": { value: "BYTES", needs: "topic", summary: "For the topics that it makes (default: 64 MiB)" },
    ...metricsOptions,
    ...adminOptions,
  },
  examples: [
    ["avrolve mirror users --from .avrolve/log --to kafka://east:9092", "Catch up, and exit"],
    ["avrolve mirror orders refunds --topic --from kafka://a:9092 --to kafka://b:9092 --follow", "Run as a service"],
  ],
});

export const tailCommand = declareCommand({
  name: "tail",
  summary: "Print a topic's records as JSON, one a line",
  positionals: { topic: { required: true, summary: "The topic's name" } },
  options: {
    ...logOptions,
    registry: {
      value: "URL",
      summary: "The registry of a topic in Confluent's format (default: AVROLVE_REGISTRY_URL)",
    },
    from: {
      value: "START",
      summary: "start, end, an offset, a time, or an age such as 10m (default: end; with --no-follow, start)",
    },
    follow: { summary: "With --no-follow, stop at the end of the topic" },
    partition: { value: "N", arity: "repeated", summary: "Read only this partition; repeat it for more" },
    ...logicalTypesOptions,
    ...decodedBytesOptions,
  },
  examples: [
    ["avrolve tail orders --log kafka://broker:9092 --registry http://localhost:8081", "New records, as they come"],
    ["avrolve tail orders --from 10m --no-follow", "The last ten minutes"],
  ],
});
