import { dirname } from "node:path";
import { isAddressable, type RegistryClient } from "../../registry/client/client.js";
import { type Entry, highestIdOf, idsOf, quoted, type Snapshot, type Subject } from "../../registry/sync/model.js";
import { pull } from "../../registry/sync/pull.js";
import { recordFile } from "../../registry/sync/record.js";
import { readSnapshot } from "../../registry/sync/snapshot.js";
import { protocolsBySubject } from "../../registry/sync/subjects.js";
import { count } from "../../report/count.js";
import { suggestOrList } from "../../schema/suggest.js";
import { describeVersions } from "../../tree/layout.js";
import { loadTree } from "../../tree/load.js";
import type { Tree } from "../../tree/model.js";
import { Transaction } from "../../tree/transaction.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { print, tell } from "../print.js";
import { projectFrom, refuseForeign } from "../project.js";
import { withRegistry } from "./sync-client.js";
import type { PullArguments } from "./sync-commands.js";

/** A protocol's name is the likeliest thing to be given for a subject's. */
function adviceOn(name: string, tree: Tree, all: readonly string[]): string {
  const [subject] = [...protocolsBySubject(tree)].find(([, protocol]) => protocol.name === name) ?? [];
  if (subject === undefined || subject === name) return suggestOrList(name, all);
  return `The protocol ${name} has the subject ${quoted(subject)}.`;
}

function avroOnly({ versions, ...subject }: Subject): Subject {
  const some = ({ length }: readonly Entry[]): string => `${count(length, "version")} of ${quoted(subject.name)}`;
  const foreign = versions.filter(({ schemaType }) => schemaType !== undefined);
  if (foreign[0]) tell(`Left out ${some(foreign)}: ${foreign[0].schemaType!} is not Avro.`);
  const avro = versions.filter(({ schemaType }) => schemaType === undefined);
  const bound = avro.filter(({ hasContract }) => hasContract);
  if (bound[0])
    tell(`Left out the metadata and rules of ${some(bound)}. In a copy, no rule encrypts or migrates a field.`);
  return { ...subject, versions: avro };
}

async function avroSubjects(client: RegistryClient, tree: Tree, wanted: readonly string[]): Promise<Snapshot> {
  const all = await client.subjects({ deleted: true });
  if (all.length === 0) throw new Failure(`${client.url} has no subjects. Nothing was changed.`);
  const unknown = wanted.find((name) => !all.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`${client.url} has no subject ${quoted(unknown)}. ${adviceOn(unknown, tree, all)}`);
  const names = wanted.length > 0 ? wanted : all;
  for (const name of names.filter((one) => !isAddressable(one)))
    tell(`Left out ${quoted(name)}, which no URL can name.`);

  const snapshot = await readSnapshot(client, names.filter(isAddressable));
  const [anyId] = idsOf(snapshot);
  const issued = anyId === undefined ? undefined : await client.highestId(anyId);
  const highestId = highestIdOf({ ...snapshot, highestId: issued });
  const kept = Array.from(snapshot.subjects.values(), avroOnly).filter(({ versions }) => versions.length > 0);
  return { ...snapshot, highestId, subjects: new Map(kept.map((subject) => [subject.name, subject])) };
}

export async function run(argv: PullArguments): Promise<void> {
  const project = projectFrom(argv, true);
  const before = loadTree(project);
  refuseForeign(before);
  const [url, snapshot] = await withRegistry(argv.registry, before, async (client) => {
    return [client.url, await avroSubjects(client, before, argv.subject ?? [])] as const;
  });
  const { added, notices } = Transaction.run(dirname(project.configFile), (transaction) => {
    const pulled = pull(transaction, loadTree(project), snapshot);
    if (pulled.conflicts.length > 0) throw new Failure([...pulled.conflicts, "Nothing was changed."].join("\n"));
    return pulled;
  });
  tell(...notices);
  print(
    ...added.map(
      ({ subject, protocol, versions }) => `Wrote ${protocol} ${describeVersions(versions)} from ${quoted(subject)}.`,
    ),
    `Recorded ${count(snapshot.subjects.size, "subject")} of ${url} in ${before.display(recordFile(before))}.`,
    added.length > 0 ? "Next: `avrolve generate` writes the code." : "The tree is up to date.",
  );
}
