// The commands that work on a project's schemas.
import { FORMATS } from "../../report/format.js";
import { configOption, formatOption, protocolsOption } from "../options.js";
import { declareCommand } from "../usage/command.js";

/** Every command here takes all four, so that a script can pass the same to each. Each hides those that it ignores. */
const treeOptions = {
  config: configOption,
  protocols: protocolsOption,
  out: { value: "DIR", summary: "The folder for generated code, in place of the config's" },
  level: { value: "LEVEL", summary: "The compatibility level of every protocol" },
} as const;

const hiddenOut = { out: { ...treeOptions.out, hidden: true } } as const;
const hiddenLevel = { level: { ...treeOptions.level, hidden: true } } as const;

const protocolArgument = { value: "PROTOCOL", required: true, summary: "A protocol's name" } as const;
const protocolsArgument = {
  value: "PROTOCOL",
  required: true,
  variadic: true,
  summary: "One or more protocols",
} as const;
const historyOption = {
  value: "REF",
  summary: "For sources: the git branch that has the earlier versions (default: HEAD)",
} as const;
const toOption = { value: "VERSION", summary: "Stop at this version" } as const;
const ignoreReaderOption = {
  value: "SERVICE",
  arity: "list",
  summary: "Go ahead even if this service cannot read what is written",
} as const;

export const initCommand = declareCommand({
  name: "init",
  summary: "Set up a project: on schemas where they are, on a tree, or on an example",
  options: {
    sources: {
      value: "PATH",
      arity: "list",
      conflicts: "from",
      summary: "Folders, files or globs of schemas that are edited in place",
    },
    history: { summary: "Also build locked version folders from the sources' git history" },
    from: { value: "DIR", summary: "A folder of loose .avsc files to copy into a tree" },
    ...treeOptions,
  },
  examples: [
    ["avrolve init --sources schemas", "Use the schemas below ./schemas where they are"],
    ["avrolve init --sources schemas --history", "The same, with code that reads every earlier version"],
    ["avrolve init", "Adopt ./protocols"],
    ["avrolve init --from schemas", "Make a tree of the .avsc files below ./schemas"],
  ],
});

export const importCommand = declareCommand({
  name: "import",
  summary: "Bring a schema into the tree, as a new protocol or a staged next version",
  positionals: {
    file: { value: "FILE", summary: "An .avsc, .avpr or .avdl file, or a container (default, or -: standard input)" },
  },
  options: {
    type: { value: "NAME", summary: "Which of the file's types (default: the outermost)" },
    protocol: { value: "PROTOCOL", letter: "p", summary: "The protocol, new or not (default: by the type's name)" },
    union: { conflicts: "type", summary: "Take a file that lists types as their union" },
    replace: { summary: "Overwrite the highest version, if it is staged" },
    ...treeOptions,
    ...hiddenOut,
  },
  examples: [
    ["avrolve import order.avsc", "Add Order v1, or stage Order's next version"],
    ["avrolve import shop.avdl --type Invoice", "Take one type of an IDL file, with those that it uses"],
    ["avrolve import events.avro -p Event", "Take a container's schema"],
    ["curl -s localhost:8081/subjects/orders-value/versions/1/schema | avrolve import", "Take one from a pipe"],
  ],
});

export const checkCommand = declareCommand({
  name: "check",
  summary: "Check that schemas are valid, and that no change breaks a reader",
  positionals: {
    path: {
      value: "PATH",
      variadic: true,
      summary: "Schema files or folders that are edited in place (default: the project)",
    },
  },
  options: {
    base: { value: "REF", summary: "The git branch, tag or commit that this work will join" },
    registry: {
      value: "URL",
      arity: "optional",
      summary: "Also check against a schema registry: this URL, or with none the configured one",
    },
    "ignore-reader": ignoreReaderOption,
    format: { value: "FORMAT", choices: FORMATS, default: "text", summary: "The output's format" },
    witnesses: { default: false, summary: "Show a value and its bytes for each break" },
    inherited: { default: false, summary: "List the notes on what is history one by one" },
    ...treeOptions,
    ...hiddenOut,
    config: { value: "FILE", arity: "list", summary: "One or more configs (default: the nearest)" },
  },
  examples: [
    ["avrolve check schemas --base origin/main", "In CI: compare each type in ./schemas with itself on main"],
    ["avrolve check --base origin/main", "The same for the project, whose released versions must not change"],
    [
      "avrolve check --registry http://localhost:8081",
      "Also refuse what that registry, or a reader known to it, would",
    ],
    ["avrolve check --config services/*/avrolve.json", "Check a monorepo's trees in one run"],
  ],
});

export const generateCommand = declareCommand({
  name: "generate",
  summary: "Write TypeScript types and codecs for the released versions",
  options: {
    check: { summary: "Write nothing, and fail if the code is stale" },
    watch: { summary: "Generate again whenever a schema, the config or the lock changes" },
    ...treeOptions,
  },
  examples: [["avrolve generate --check", "In CI: fail if someone forgot to generate"]],
});

export const verifyCommand = declareCommand({
  name: "verify",
  summary: "Prove on random data that the versions read each other",
  positionals: { protocol: { value: "PROTOCOL", variadic: true, summary: "The protocols (default: all)" } },
  options: {
    runs: { value: "N", summary: "Random values for each version (default: 100, or fewer in a long history)" },
    seed: { value: "N", summary: "Repeats an earlier run (default: a new one)" },
    base: historyOption,
    format: formatOption,
    ...treeOptions,
    ...hiddenOut,
  },
  examples: [
    ["avrolve verify", "Every protocol, staged versions too"],
    ["avrolve verify Order --runs 1000 --seed 42", "One protocol, on more data, the same each time"],
  ],
});

export const bumpCommand = declareCommand({
  name: "bump",
  summary: "Stage a new version: copy the highest, and pin the current one",
  positionals: { protocol: protocolsArgument },
  options: { ...treeOptions, ...hiddenOut, ...hiddenLevel },
  examples: [["avrolve bump Order", "Copy Order v1 to v2, and go on writing v1"]],
});

export const freezeCommand = declareCommand({
  name: "freeze",
  summary: "Lock the staged versions: code reads them, and still writes the pinned one",
  positionals: { protocol: protocolsArgument },
  options: { to: toOption, ...treeOptions },
  examples: [["avrolve freeze Order", "Read Order's staged version, before anyone writes it"]],
});

export const promoteCommand = declareCommand({
  name: "promote",
  summary: "Lock the highest version and drop the pin: code writes it",
  positionals: { protocol: protocolsArgument },
  options: {
    to: toOption,
    registry: {
      value: "URL",
      arity: "optional",
      summary: "Refuse unless the readers known to this registry, or the configured one, can read it",
    },
    "ignore-reader": ignoreReaderOption,
    ...treeOptions,
  },
  examples: [
    ["avrolve promote Order --registry http://localhost:8081", "Only if every known reader is ready"],
    ["avrolve promote Order Invoice", "Promote both, or neither"],
    ["avrolve promote Order --to 2", "Write v2, and leave v3 staged"],
  ],
});

export const pinCommand = declareCommand({
  name: "pin",
  summary: "Roll back: code writes an older version, and still reads the locked ones",
  positionals: {
    protocol: protocolArgument,
    version: { value: "VERSION", required: true, summary: "The version to write" },
  },
  options: treeOptions,
  examples: [["avrolve pin Order 1", "Write Order v1 again"]],
});

export const unlockCommand = declareCommand({
  name: "unlock",
  summary: "Take back a release that was never merged, and stage it again",
  positionals: {
    protocol: protocolArgument,
    version: { value: "VERSION", summary: "The lowest version to unlock (default: the highest locked)" },
  },
  options: treeOptions,
  examples: [["avrolve unlock Order", "Undo the last freeze or promote of Order"]],
});

export const renumberCommand = declareCommand({
  name: "renumber",
  summary: "Move this branch's change off a version number that another branch has taken",
  options: {
    base: { value: "REF", required: true, summary: "The branch that has the number" },
    "into-staged": { default: false, summary: "Join its staged version, in place of adding one" },
    ...treeOptions,
  },
  examples: [["avrolve renumber --base origin/main", "Both added v23: main's stays, and v24 holds both changes"]],
});

export const statusCommand = declareCommand({
  name: "status",
  summary: "List what each protocol writes, reads and has staged",
  options: { format: formatOption, ...treeOptions, ...hiddenOut },
  examples: [["avrolve status --format json", "The same, for a script"]],
});

export const diffCommand = declareCommand({
  name: "diff",
  summary: "List the changes between two versions or two files, by field path",
  positionals: {
    protocol: { value: "PROTOCOL|FILE", required: true, summary: "A protocol's name, or the older file" },
    from: { value: "VERSION|FILE", required: true, summary: "A version, or the newer file" },
    to: { value: "VERSION", summary: "Another version" },
  },
  options: { format: formatOption, ...treeOptions, ...hiddenOut, ...hiddenLevel },
  examples: [
    ["avrolve diff Order 1 2", "What v2 changes"],
    ["avrolve diff old/order.avsc order.avsc", "What one schema file changes in another"],
  ],
});

export const reportCommand = declareCommand({
  name: "report",
  summary: "Write an HTML page of each protocol's history and of who reads whom",
  positionals: { file: { value: "FILE", summary: "Where the page goes (default: avrolve-report.html)" } },
  options: {
    output: { value: "FILE", letter: "o", summary: "The same as the argument" },
    base: historyOption,
    ...treeOptions,
    ...hiddenOut,
    force: { default: false, summary: "Replace a file that is not a report" },
  },
  examples: [["avrolve report site/schemas.html", "Write the page to site/schemas.html"]],
});
