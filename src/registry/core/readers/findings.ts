// Checks a new version against the known readers of its subject.
import { amend, type Finding } from "../../../compat/finding.js";
import { groupBy } from "../../../schema/groups.js";
import type { Candidate } from "../registration/candidate.js";
import type { Transaction } from "../transactions.js";
import { distinctBuilds, readersOfTypes } from "./readership.js";
import { describeLoss, describeReaders, describeRefusal, type Named, NEW_SCHEMA } from "./wording.js";

const OVERRIDE = 'To register it nonetheless, set "protectReaders" to false in the subject\'s config.';

/** Any error among these findings refuses the version. There are errors only if the subject's readers are protected. */
export async function findingsOfReaders(transaction: Transaction, candidate: Candidate): Promise<Finding[]> {
  const { subject, source, settings, reader: references } = candidate;
  const { types } = transaction.analyse({ kind: "reader", source });
  const { readers, refused } = await readersOfTypes(transaction, subject, types);
  const [severity, override] = settings.protectsReaders
    ? (["error", ` ${OVERRIDE}`] as const)
    : (["warning", ""] as const);
  const unknown = refused.map((refusal): Finding => ({
    rule: "registry-readers-unknown",
    severity,
    message: `Not every reader is known. ${describeRefusal(refusal)}`,
    path: "",
    fix: `Let it announce itself, or forget it.${override}`,
  }));
  const builds = distinctBuilds(readers);
  if (builds.size === 0) return unknown;

  const latest = await transaction.tables.latest(subject);
  const previous = latest && (await references.stored(latest));
  const verdicts = transaction.analyse({ kind: "readers", source, previous, builds: [...builds.values()] });
  const byDigest = new Map([...builds.keys()].map((digest, index) => [digest, verdicts[index]!]));
  const results = readers.flatMap(({ service, user, builds: own }) =>
    own.map((build) => ({ named: { ...build, service, user }, ...byDigest.get(build.digest)! })),
  );
  const namesIn = (same: readonly { named: Named }[]): Named[] => same.map(({ named }) => named);
  const breaks = results.flatMap(({ named, breaks: own }) => own.map((finding) => ({ named, finding })));
  const losses = results.flatMap(({ named, lost }) => lost.map((field) => ({ named, field })));
  return [
    ...[...groupBy(breaks, ({ finding }) => `${finding.path} ${finding.message}`).values()].map((same) =>
      amend(same[0]!.finding, {
        rule: "registry-reader-breaks",
        severity,
        message: `It cannot be read by ${describeReaders(namesIn(same))}. ${same[0]!.finding.message}`,
        fix: `First deploy a build that reads it there, or forget a service that is gone.${override}`,
      }),
    ),
    ...[...groupBy(losses, ({ field }) => field)].map(([field, same]): Finding => ({
      rule: "registry-field-in-use",
      severity: "warning",
      message: describeLoss(NEW_SCHEMA, field, namesIn(same)),
      path: "",
      fix: "Make sure that they can do without it.",
    })),
    ...unknown,
  ];
}

/** Gives a line for each reason why a protected reader stands in the way of the candidate. */
export async function incompatibilitiesWithReaders(transaction: Transaction, candidate: Candidate): Promise<string[]> {
  if (!candidate.settings.protectsReaders) return [];
  return (await findingsOfReaders(transaction, candidate))
    .filter(({ severity }) => severity === "error")
    .map(({ rule, path, message, fix }) => `${path && `At ${path}: `}${message} Fix: ${fix!} [${rule}]`);
}
