import { dirname } from "node:path";
import { isAddressable, type RegistryClient } from "../../registry/client/client.js";
import { type Entry, highestIdOf, idsOf, quoted, type Snapshot, type Subject } from "../../registry/sync/model.js";
import { pull, type Pulled } from "../../registry/sync/pull.js";
import { recordFile } from "../../registry/sync/record.js";
import { readSnapshot } from "../../registry/sync/snapshot.js";
import { protocolsBySubject } from "../../registry/sync/subjects.js";
import { count } from "../../report/count.js";
import { suggestOrList } from "../../schema/suggest.js";
import { describeVersions } from "../../tree/layout.js";
import { loadTree } from "../../tree/load.js";
import { protocolNamed } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { Transaction } from "../../tree/transaction.js";
import { UsageError } from "../../tree/usage-error.js";
import { addWaivers } from "../../tree/waiver-edit.js";
import { unreadableHistory } from "../../tree/workflow.js";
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

interface Reading {
  readonly snapshot: Snapshot;
  /** A sentence for each thing that was to be pulled and cannot be. */
  readonly omissions: readonly string[];
  /** How many live versions are of another format, which is no failure unless their subject was asked for. */
  readonly foreign: number;
}

const some = ({ length }: readonly Entry[], subject: string): string =>
  `${count(length, "version")} of ${quoted(subject)}`;

const foreignIn = ({ versions }: Subject): Entry[] => versions.filter(({ schemaType }) => schemaType !== undefined);

function avroOnly({ versions, ...subject }: Subject): Subject {
  const avro = versions.filter(({ schemaType }) => schemaType === undefined);
  const bound = avro.filter(({ hasContract }) => hasContract);
  if (bound[0])
    tell(
      `Left out the metadata and rules of ${some(bound, subject.name)}. In a copy, no rule encrypts or migrates a field.`,
    );
  return { ...subject, versions: avro };
}

async function avroSubjects(client: RegistryClient, tree: Tree, wanted: readonly string[]): Promise<Reading> {
  const all = await client.subjects({ deleted: true });
  if (all.length === 0) throw new Failure(`${client.url} has no subjects. Nothing was changed.`);
  const unknown = wanted.find((name) => !all.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`${client.url} has no subject ${quoted(unknown)}. ${adviceOn(unknown, tree, all)}`);
  const names = wanted.length > 0 ? wanted : all;
  const omissions = names
    .filter((one) => !isAddressable(one))
    .map((name) => `Left out ${quoted(name)}, which no URL can name.`);

  const snapshot = await readSnapshot(client, names.filter(isAddressable));
  const [anyId] = idsOf(snapshot);
  const issued = anyId === undefined ? undefined : await client.highestId(anyId);
  const highestId = highestIdOf({ ...snapshot, highestId: issued });
  const kept = Array.from(snapshot.subjects.values(), avroOnly).filter(({ versions }) => versions.length > 0);
  let foreign = 0;
  for (const subject of snapshot.subjects.values()) {
    const others = foreignIn(subject);
    if (!others[0]) continue;
    const sentence = `Left out ${some(others, subject.name)}: ${others[0].schemaType!} is not Avro.`;
    const live = others.filter(({ deleted }) => !deleted).length;
    if (wanted.length > 0 && live > 0) omissions.push(sentence);
    else tell(sentence);
    foreign += live;
  }
  const subjects = new Map(kept.map((subject) => [subject.name, subject]));
  return { snapshot: { ...snapshot, highestId, subjects }, omissions, foreign };
}

/** The lock does not excuse these breaks, and a pulled version cannot be mended. Returns their number. */
function waiveUnreadable(transaction: Transaction, tree: Tree, { added }: Pulled): number {
  const waivers = added.flatMap(({ protocol, versions, subject }) =>
    unreadableHistory(tree, protocolNamed(tree, protocol), `Pulled as it is from ${subject}.`).filter(({ version }) =>
      versions.includes(version!),
    ),
  );
  addWaivers(transaction, tree, waivers);
  return waivers.length;
}

export async function run(argv: PullArguments): Promise<void> {
  const project = projectFrom(argv, true);
  const before = loadTree(project);
  refuseForeign(before);
  const [url, { snapshot, omissions: unread, foreign }] = await withRegistry(argv.registry, before, async (client) => {
    return [client.url, await avroSubjects(client, before, argv.subject ?? [])] as const;
  });
  const { added, omissions, waived } = Transaction.run(dirname(project.configFile), (transaction) => {
    const pulled = pull(transaction, loadTree(project), snapshot);
    if (pulled.conflicts.length > 0) throw new Failure([...pulled.conflicts, "Nothing was changed."].join("\n"));
    return { ...pulled, waived: waiveUnreadable(transaction, loadTree({ ...project, source: transaction }), pulled) };
  });
  print(
    ...added.map(
      ({ subject, protocol, versions }) => `Wrote ${protocol} ${describeVersions(versions)} from ${quoted(subject)}.`,
    ),
    ...(waived > 0 ? [`Waived ${count(waived, "old default")} that the value options give no value.`] : []),
    `Recorded ${count(snapshot.subjects.size, "subject")} of ${url} in ${before.display(recordFile(before))}.`,
  );
  const missing = [...unread, ...omissions];
  if (missing.length > 0) {
    const advice =
      "Delete what is named above from the registry once its data is gone, or pull the other subjects by name.";
    throw new Failure([...missing, `The pull is incomplete. ${advice}`].join("\n"));
  }
  if (foreign > 0) print(`The tree has all that is Avro, and lacks ${count(foreign, "version")} in other formats.`);
  if (added.length > 0) print("Next: `avrolve generate` writes the code.");
  else if (foreign === 0) print("The tree is up to date.");
}
