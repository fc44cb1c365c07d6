// The commands that load a store into a replica, and read from it.
import {
  adminOptions,
  decodedBytesOptions,
  logicalTypesOptions,
  logOptions,
  metricsOptions,
  storeArgument,
} from "../options.js";
import { declareCommand } from "../usage/command.js";

const dataOption = { value: "DIR", default: ".avrolve/data", summary: "The replica's folder" } as const;

const readOptions = { ...logicalTypesOptions, ...decodedBytesOptions, data: dataOption } as const;

export const ingestCommand = declareCommand({
  name: "ingest",
  summary: "Load a store's pushes into a replica, verify them, and serve the newest that is whole",
  positionals: { name: storeArgument },
  options: {
    follow: { summary: "Keep running, and take each new push" },
    group: { value: "NAME", summary: "Divide the partitions among the processes that give this name" },
    source: {
      value: "LOG",
      arity: "repeated",
      summary: "Where a further source log of a hybrid store is; repeat it for each",
    },
    lead: { summary: "With --no-lead, apply only the real-time writes that others have relayed" },
    ...metricsOptions,
    data: dataOption,
    ...logOptions,
    ...adminOptions,
  },
  examples: [
    ["avrolve ingest users", "Catch up, and exit"],
    ["avrolve ingest users --follow --metrics-port 9464", "Run as a service"],
    ["avrolve ingest users --group east --log kafka://localhost:9092", "Share the work with other processes"],
  ],
});

export const getCommand = declareCommand({
  name: "get",
  summary: "Print the value that a replica serves for a key",
  positionals: {
    name: storeArgument,
    key: {
      required: true,
      mayBeEmpty: true,
      summary: "As text, or as JSON where it is a record. After --, it may start with a dash",
    },
  },
  options: readOptions,
  examples: [["avrolve get users 42", "Exits with 1 if the key is absent"]],
});

export const dumpCommand = declareCommand({
  name: "dump",
  summary: "Print every record that a replica serves, as JSON lines",
  positionals: { name: storeArgument },
  options: {
    partial: { summary: "Where the folder holds only a group member's share, print that" },
    values: { summary: "Print only the values, as push takes them" },
    ...readOptions,
  },
  examples: [["avrolve dump users --values > users.jsonl", "Export the store"]],
});
