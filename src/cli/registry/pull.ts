// The `pull` command.
import { dirname } from "node:path";
import { type RegistryClient, RegistryError } from "../../registry/client/index.js";
import { describeGaps, describeRules } from "../../registry/sync/copy/contents.js";
import { byName, describeScope, type Gap, nameWithin, quoted, rowsOf, spelledIn } from "../../registry/sync/model.js";
import { pull, type Pulled } from "../../registry/sync/pull/pull.js";
import { type Survey, survey } from "../../registry/sync/pull/survey.js";
import { readRecord, recordFile } from "../../registry/sync/record.js";
import { protocolsBySubject } from "../../registry/sync/subjects.js";
import { count } from "../../report/terminal.js";
import { suggestOrList } from "../../schema/suggest.js";
import { addWaivers } from "../../tree/config/edit.js";
import { Transaction } from "../../tree/files/transaction.js";
import { describeVersions } from "../../tree/load/layout.js";
import { loadTree } from "../../tree/load/load.js";
import type { Tree } from "../../tree/model.js";
import { waiversForOldDefaults } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { print, tell } from "../print.js";
import { projectFrom, refuseForeign } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { pullCommand } from "./commands.js";
import { withRegistry } from "./connect.js";

/** A protocol's name is the likeliest thing to be given for a subject's. */
function adviceOn(name: string, tree: Tree, all: readonly string[]): string {
  const [subject] = [...protocolsBySubject(tree)].find(([, protocol]) => protocol.name === name) ?? [];
  if (subject === undefined || subject === name) return suggestOrList(name, all);
  return `The protocol ${name} has the subject ${quoted(subject)}.`;
}

async function surveyOf(client: RegistryClient, tree: Tree, wanted: readonly string[]): Promise<Survey> {
  // Subjects can be pulled by name from a registry that will not list them all.
  const all = await client.subjects({ deleted: true }).catch((error: unknown) => {
    if (wanted.length === 0 || !(error instanceof RegistryError) || error.retryable) throw error;
    return undefined;
  });
  if (all?.length === 0) throw new Failure(`${client.url} has no subjects. Nothing was changed.`);
  const found = await survey(client, all, wanted, readRecord(tree));
  const { subjects, leftBehind } = found.snapshot;
  const known = new Set([...subjects.keys(), ...leftBehind.map(({ subject }) => subject)]);
  const unknown = wanted.find((name) => !known.has(spelledIn(client.context, name)));
  if (unknown === undefined) return found;
  const names = (all ?? []).map((name) => nameWithin(client.context, name));
  throw new UsageError(`${client.url} has no subject ${quoted(unknown)}. ${adviceOn(unknown, tree, names)}`);
}

/**
 * Prints what the record lacks, and returns the gaps that fail the pull. A schema that is not Avro fails it only if
 * its subject was asked for by name.
 */
function tellGaps({ snapshot, foreign, writable }: Survey, isByName: boolean): string[] {
  const live = new Set(isByName ? foreign : []);
  const isFailure = ({ subject, cause }: Gap): boolean => cause === "unaddressable" || live.has(subject);
  const leftOut = (sentence: string): string => `Left out ${sentence}`;
  const notices = [...describeRules(snapshot), ...describeGaps(snapshot.leftBehind.filter((gap) => !isFailure(gap)))];
  for (const notice of notices) tell(leftOut(notice));
  if (rowsOf(snapshot).some(({ entry }) => entry.metadata?.sensitive?.length))
    tell("The record holds metadata that is marked as sensitive, since guids cover it. Mind who can read the file.");
  for (const scope of writable)
    tell(`The registry is read-only in part, and still takes changes to ${describeScope(scope)}.`);
  return describeGaps(snapshot.leftBehind.filter(isFailure)).map(leftOut);
}

/** The lock does not excuse these breaks, and a pulled version cannot be mended. Returns their number. */
function waiveUnreadable(transaction: Transaction, tree: Tree, { added }: Pulled): number {
  const protocols = byName(tree.protocols);
  const waivers = added.flatMap(({ protocol, versions, subject }) =>
    waiversForOldDefaults(tree, protocols.get(protocol)!, `Pulled as it is from ${subject}.`).filter(({ version }) =>
      versions.includes(version!),
    ),
  );
  addWaivers(transaction, tree, waivers);
  return waivers.length;
}

export async function runPull(argv: ArgumentsOf<typeof pullCommand>): Promise<void> {
  const project = projectFrom(argv, true);
  const before = loadTree(project);
  refuseForeign(before);
  const wanted = argv.subject;
  const [url, found] = await withRegistry(argv.registry, before, async (client) => {
    return [client.url, await surveyOf(client, before, wanted)] as const;
  });
  const unread = tellGaps(found, wanted.length > 0);
  const foreign = found.foreign.length;
  const { added, omissions, notices, waived } = Transaction.run(dirname(project.configFile), (transaction) => {
    const pulled = pull(transaction, loadTree(project), found, { acceptRemovals: argv.acceptRemovals ?? false });
    if (pulled.conflicts.length > 0) throw new Failure([...pulled.conflicts, "Nothing was changed."].join("\n"));
    return { ...pulled, waived: waiveUnreadable(transaction, loadTree({ ...project, source: transaction }), pulled) };
  });
  for (const notice of notices) tell(notice);
  print(
    ...added.map(
      ({ subject, protocol, versions }) => `Wrote ${protocol} ${describeVersions(versions)} from ${quoted(subject)}.`,
    ),
    ...(waived > 0 ? [`Waived ${count(waived, "old default")} that the value options give no value.`] : []),
    `Recorded ${count(found.snapshot.subjects.size, "subject")} of ${url} in ${before.display(recordFile(before))}.`,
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
