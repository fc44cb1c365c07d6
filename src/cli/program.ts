// The table of commands. It joins each declaration to its handler, in the groups and the order that help shows.
import { completionCommand, printScript } from "./completion/scripts.js";
import * as data from "./data/commands.js";
import * as registry from "./registry/commands.js";
import * as replica from "./replica/commands.js";
import * as store from "./store/commands.js";
import * as stream from "./stream/commands.js";
import * as tree from "./tree/commands.js";
import { type Command, withHandler } from "./usage/command.js";
import type { Groups } from "./usage/help.js";

export const GROUPS: Groups = {
  "Set up": [
    withHandler(tree.initCommand, async () => (await import("./tree/init.js")).runInit),
    withHandler(tree.importCommand, async () => (await import("./tree/import.js")).runImport),
    withHandler(completionCommand, () => Promise.resolve(printScript)),
  ],
  "Check and generate": [
    withHandler(tree.checkCommand, async () => (await import("./tree/check.js")).runCheck),
    withHandler(tree.generateCommand, async () => (await import("./tree/generate.js")).runGenerate),
    withHandler(tree.verifyCommand, async () => (await import("./tree/verify.js")).runVerify),
  ],
  "Change a protocol": [
    withHandler(tree.bumpCommand, async () => (await import("./tree/bump.js")).runBump),
    withHandler(tree.freezeCommand, async () => (await import("./tree/release.js")).runFreeze),
    withHandler(tree.promoteCommand, async () => (await import("./tree/release.js")).runPromote),
    withHandler(tree.pinCommand, async () => (await import("./tree/pin-unlock.js")).runPin),
    withHandler(tree.unlockCommand, async () => (await import("./tree/pin-unlock.js")).runUnlock),
    withHandler(tree.renumberCommand, async () => (await import("./tree/renumber.js")).runRenumber),
  ],
  Inspect: [
    withHandler(tree.statusCommand, async () => (await import("./tree/status.js")).runStatus),
    withHandler(tree.diffCommand, async () => (await import("./tree/diff.js")).runDiff),
    withHandler(tree.reportCommand, async () => (await import("./tree/report.js")).runReport),
  ],
  Data: [
    withHandler(data.decodeCommand, async () => (await import("./data/decode.js")).runDecode),
    withHandler(data.encodeCommand, async () => (await import("./data/encode.js")).runEncode),
    withHandler(data.randomCommand, async () => (await import("./data/random.js")).runRandom),
  ],
  "Schema registry": [
    withHandler(registry.serveCommand, async () => (await import("./registry/serve.js")).runServe),
    {
      ...registry.credentialsCommand,
      subcommands: [
        withHandler(registry.credentialsAddCommand, async () => (await import("./registry/credentials.js")).runAdd),
        withHandler(
          registry.credentialsRemoveCommand,
          async () => (await import("./registry/credentials.js")).runRemove,
        ),
      ],
    },
    withHandler(registry.publishCommand, async () => (await import("./registry/publish.js")).runPublish),
    withHandler(registry.pullCommand, async () => (await import("./registry/pull.js")).runPull),
    withHandler(registry.readersCommand, async () => (await import("./registry/readers.js")).runReaders),
  ],
  Stores: [
    {
      ...store.storeCommand,
      subcommands: [
        withHandler(store.storeCreateCommand, async () => (await import("./store/settings.js")).runCreate),
        withHandler(store.storeUpdateCommand, async () => (await import("./store/settings.js")).runUpdate),
        withHandler(store.storeStatusCommand, async () => (await import("./store/status.js")).runStatus),
        withHandler(store.storeRollbackCommand, async () => (await import("./store/undo.js")).runRollback),
        withHandler(store.storeDeleteCommand, async () => (await import("./store/undo.js")).runDelete),
        withHandler(store.storeRepairCommand, async () => (await import("./store/undo.js")).runRepair),
      ],
    },
    withHandler(store.pushCommand, async () => (await import("./store/push.js")).runPush),
    withHandler(store.writeCommand, async () => (await import("./store/write.js")).runWrite),
    withHandler(replica.ingestCommand, async () => (await import("./replica/ingest.js")).runIngest),
    withHandler(replica.getCommand, async () => (await import("./replica/read.js")).runGet),
    withHandler(replica.dumpCommand, async () => (await import("./replica/read.js")).runDump),
    withHandler(stream.mirrorCommand, async () => (await import("./stream/mirror.js")).runMirror),
    withHandler(stream.tailCommand, async () => (await import("./stream/tail.js")).runTail),
  ],
};

export const PROGRAM: Command = {
  name: "avrolve",
  summary: "Checks versioned Avro schemas against each other, and generates TypeScript from them",
  options: { version: { summary: "Print avrolve's version" } },
  examples: [
    ["avrolve init && avrolve generate", "Adopt ./protocols or start an example, and write its code"],
    ["avrolve check --base origin/main", "Stop unsafe changes in CI"],
  ],
  subcommands: Object.values(GROUPS).flat(),
};
