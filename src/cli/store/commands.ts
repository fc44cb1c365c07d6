// The commands that manage stores, and write records to them.
import {
  adminOptions,
  blockBytesOptions,
  decodedBytesOptions,
  formatOption,
  jsonOption,
  logicalTypesOptions,
  logOptions,
  storeArgument,
} from "../options.js";
import { declareCommand } from "../usage/command.js";

const recordsArgument = { value: "FILE", summary: "The records (default, or -: standard input)" } as const;
const schemaVersionOption = {
  value: "N",
  summary: "The store's value schema to write with (default: the newest)",
} as const;

const settingOptions = {
  schema: { value: "FILE", summary: "An .avsc file or a container with the values' schema, a record" },
  partitions: { value: "N", summary: "How many partitions each push writes, up to 1024" },
  "verify-counts": { summary: "Fail a push that arrives short (a new store does); with --no-verify-counts, only warn" },
  retain: { value: "N", summary: "How many ready versions to keep, the serving one included (a new store: 2)" },
  "max-message-bytes": { value: "BYTES", summary: "Larger values are sent in chunks (a new store: 1000000)" },
  "producer-max-age": {
    value: "TIME",
    summary: "When readers forget a silent producer: 12h, 7d, or never (a new store)",
  },
  "max-shrink": { value: "SHRINK", summary: "Refuse a push that has this much fewer keys: 20%, or off (a new store)" },
  rewind: {
    value: "TIME",
    summary: "Take real-time writes, and replay this much of them into each push: 2h, 7d, or off",
  },
  source: {
    value: "LOG",
    arity: "repeated",
    summary: "Add a log that takes real-time writes; repeat it for more",
  },
  "discard-old-writes": { summary: "Delete what an earlier store of this name left in a new source" },
  snapshots: { summary: "Have leaders write integrity snapshots, which make a takeover quick" },
  "snapshot-bytes": {
    value: "BYTES",
    summary: "Real-time bytes between a partition's snapshots (a new store: 32 MiB)",
  },
  ...logOptions,
  ...adminOptions,
} as const;

const inputOptions = {
  json: jsonOption,
  ...logicalTypesOptions,
  "accept-changes": { summary: "Take input whose values the store's schema alters or drops" },
  ...blockBytesOptions,
  ...decodedBytesOptions,
} as const;

export const storeCommand = declareCommand({
  name: "store",
  summary: "Create, change, inspect and delete stores",
  examples: [["avrolve store status", "List the stores of the log"]],
});

export const storeCreateCommand = declareCommand({
  name: "create",
  summary: "Create a store",
  positionals: { name: storeArgument },
  options: {
    ...settingOptions,
    schema: { ...settingOptions.schema, required: true },
    partitions: { ...settingOptions.partitions, required: true },
  },
  examples: [
    ["avrolve store create users --schema User.avsc --partitions 4", "A store that verifies record counts"],
    ["avrolve store create users --schema User.avsc --partitions 4 --rewind 1d", "One that takes real-time writes"],
  ],
});

export const storeUpdateCommand = declareCommand({
  name: "update",
  summary: "Change a store's settings, or add a value schema",
  positionals: { name: storeArgument },
  options: {
    ...settingOptions,
    "remove-source": {
      value: "SOURCE",
      arity: "repeated",
      summary: "Take no more real-time writes from this log, given by its location or id; repeat it for more",
    },
    "accept-changes": { summary: "Add a schema even if it changes what stored values mean", needs: "schema" },
  },
  examples: [
    ["avrolve store update users --schema User.avsc", "Add a schema, if it passes against the earlier ones"],
    ["avrolve store update users --no-verify-counts", "Only warn of a push that arrives short"],
  ],
});

export const storeStatusCommand = declareCommand({
  name: "status",
  summary: "Show a store's settings and versions, or those of every store",
  positionals: { name: { summary: "The store's name" } },
  options: {
    source: {
      value: "LOG",
      arity: "repeated",
      summary: "A further log whose real-time writes are to be counted; repeat it for each",
    },
    format: formatOption,
    ...logOptions,
  },
  examples: [["avrolve store status users --format json", "For a script"]],
});

export const storeRollbackCommand = declareCommand({
  name: "rollback",
  summary: "Serve a retained version again, on every replica and mirror",
  positionals: { name: storeArgument },
  options: {
    to: {
      value: "VERSION",
      summary: "The ready version to serve, older or newer (default: the one before the served one)",
    },
    ...logOptions,
    ...adminOptions,
  },
  examples: [
    ["avrolve store rollback users", "Undo the last push"],
    ["avrolve store rollback users --to 7", "Go back further, or forward again"],
  ],
});

export const storeDeleteCommand = declareCommand({
  name: "delete",
  summary: "Delete a store with its topics, and free its name",
  positionals: { name: storeArgument },
  options: {
    yes: { summary: "Confirm it" },
    source: {
      value: "LOG",
      arity: "repeated",
      summary: "A further log that took real-time writes; repeat it to name them all",
    },
    "lost-source": { value: "SOURCE", arity: "repeated", summary: "The id of such a log that is gone for good" },
    ...logOptions,
    ...adminOptions,
  },
  examples: [["avrolve store delete users --yes", "Run it again if it was stopped"]],
});

export const storeRepairCommand = declareCommand({
  name: "repair",
  summary: "List the damaged or lost messages of the admin topic, which stop every store command",
  options: { skip: { summary: "Have every reader go on without them, for good" }, ...logOptions },
  examples: [["avrolve store repair --skip", "Go on without them"]],
});

export const pushCommand = declareCommand({
  name: "push",
  summary: "Write JSON lines or an Avro container as a new version of a store",
  positionals: { name: storeArgument, file: recordsArgument },
  options: {
    key: { value: "FIELD", required: true, summary: "The field of each record that is its key" },
    wait: { summary: "Wait until a replica has verified every partition" },
    destination: {
      value: "LOG",
      arity: "repeated",
      summary: "Wait for this log, which the store is mirrored to, in place of --log. Repeat it for each",
    },
    timeout: { value: "TIME", summary: "Wait, for this long at most: seconds, or 500ms, 10m, 2h (default: 10m)" },
    "schema-version": schemaVersionOption,
    "allow-empty": { summary: "Let an input without records replace an earlier push" },
    "allow-shrink": { summary: "Let this push shrink the store by more than its --max-shrink" },
    "new-key": { summary: "Let the key be another field or type than the current version's" },
    "take-over": { summary: "Push to a mirror's copy, which no mirror can then write to again" },
    "without-replay": {
      summary: "Take over a hybrid store whose real-time writes are in the input",
    },
    ...inputOptions,
    job: { value: "NAME", summary: "Names a push that several tasks share; give each new push a new name" },
    task: { value: "N", summary: "Which task of the job this is, from 0" },
    tasks: { value: "N", summary: "How many tasks the job has" },
    ...logOptions,
    ...adminOptions,
  },
  examples: [
    ["avrolve push users users.jsonl --key id --wait", "Push, and fail unless a replica receives it whole"],
    ["avrolve push users users.jsonl --key id --destination east --destination west", "Wait for two mirrored logs"],
    ["avrolve push users part-0.avro --key id --job 2031-05-04 --task 0 --tasks 8", "One of eight tasks"],
  ],
});

export const writeCommand = declareCommand({
  name: "write",
  summary: "Write JSON lines or an Avro container to a hybrid store, as real-time writes",
  positionals: { name: storeArgument, file: recordsArgument },
  options: {
    delete: {
      value: "KEY",
      arity: "repeated",
      summary: "Delete this key, typed as for get, and read no records; repeat it for more",
    },
    source: { value: "LOG", summary: "The source log to write to (default: the one that holds the store)" },
    "schema-version": schemaVersionOption,
    ...inputOptions,
    ...logOptions,
  },
  examples: [
    ["avrolve write users changes.jsonl", "Set each record's key to it"],
    ["avrolve write users --delete 42", "Delete a key"],
  ],
});
