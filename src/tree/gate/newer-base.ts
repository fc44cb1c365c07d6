// Checks the sources that a branch changes against what the base has done to them since the branch left it. Otherwise
// the two would first meet in the merge, which a job that checks out the branch never sees.
import { amend, type Finding } from "../../compat/finding.js";
import { checkLatest } from "../../compat/history/check.js";
import { isTransitive } from "../../compat/level.js";
import { RULE_TABLE } from "../../compat/rules/table.js";
import { checkedDigest } from "../../schema/meaning.js";
import type { Schema } from "../../schema/model.js";
import type { VersionedSchema } from "../../schema/versions.js";
import { findingKey } from "../check/policy.js";
import type { BaseCommits } from "../git/commits.js";
import type { Git } from "../git/git.js";
import { findProtocol, validVersions } from "../lookup.js";
import type { Protocol, Tree } from "../model.js";
import { checkedProtocols } from "../sources/attribution.js";
import { type Meaning, meaningsOf } from "../sources/history.js";
import { hasSources, sourcesAt } from "../sources/past.js";
import { type InPlaceComparison, isChanged, labelOf } from "./in-place.js";

/** The other branch, with its trees at the merge base and at its latest commit. */
interface OtherBranch {
  readonly ref: string;
  readonly git: Git;
  readonly commits: BaseCommits;
  readonly base: Tree;
  readonly tip: Tree;
}

/** A union's branches count as their field, since a branch that each side added may look like a rename. */
const fieldOf = ({ path }: Finding): string => path.replace(/<[^<>]*>$/, "");
const gradedFieldOf = (finding: Finding): string => `${finding.severity} ${fieldOf(finding)}`;

/** Compares the last version with the others. It guesses no renames, since two sides' new fields would look like one. */
function pairFindings({ name, level, options }: Protocol, history: readonly VersionedSchema[]): Finding[] {
  const numbered = history.map((one, index) => ({ ...one, version: index + 1 }));
  return checkLatest(name, numbered, level, options).filter(({ rule }) => {
    const { kind, isGuess } = RULE_TABLE[rule]!;
    return kind !== "lint" && !isGuess;
  });
}

function findingsAgainst(protocol: Protocol, meanings: readonly Meaning[], ref: string): Finding[] {
  const history = validVersions(protocol.versions);
  const [latest, atBase] = [history.at(-1)!, history.at(-2)];
  const compared = new Set(history.map(({ schema }) => checkedDigest(schema)));
  const newer = meanings.filter(({ schema }) => !compared.has(checkedDigest(schema)));
  if (newer.length === 0) return [];
  const reported = new Set(
    pairFindings(protocol, history)
      .filter(({ inherited }) => !inherited)
      .map(findingKey),
  );
  const ofMergeBase = (schema: Schema): Finding[] =>
    atBase ? pairFindings(protocol, [{ version: 0, schema }, atBase]) : [];
  // The merge will take the base's changes to these fields, so the branch's version of them says nothing.
  const changedByBase = new Set(ofMergeBase(meanings[0]!.schema).map(fieldOf));
  return newer.flatMap(({ schema, commit }) => {
    const other = { version: 0, schema, label: labelOf(commit) };
    // The merge base has these too, so they come only from the branch being out of date.
    const outOfDate = new Set(ofMergeBase(schema).map(gradedFieldOf));
    return pairFindings(protocol, [other, latest]).flatMap((finding) => {
      const key = findingKey(finding);
      if (changedByBase.has(fieldOf(finding)) || outOfDate.has(gradedFieldOf(finding)) || reported.has(key)) return [];
      reported.add(key);
      return amend(finding, {
        message: `${finding.message} ${ref} has added ${other.label} since this branch left it.`,
        fix: `Merge ${ref}, and check again. ${finding.fix!}`,
      });
    });
  });
}

export function newerBaseFindings(
  inPlace: InPlaceComparison,
  { base, tip, git, commits, ref }: OtherBranch,
): Finding[] {
  const { tree } = inPlace;
  if (!hasSources(tree) || commits.tip === commits.mergeBase) return [];
  const { sources, display } = tree;
  // Where the base has version folders, the rules about version numbers do this job.
  const changed = checkedProtocols(tree)
    .filter((protocol) => protocol.inPlace && protocol.level !== "NONE" && !findProtocol(base, protocol.name))
    .filter(({ source }) => isChanged(source!, inPlace.past.before(source!)));
  if (changed.length === 0) return [];
  if (!git.hasEditsBetween(commits.mergeBase, commits.tip, sources.selection.extensions)) return [];

  const past = sourcesAt(git, commits.tip, tree, tip);
  const start = { git, commit: commits.tip, display, selection: past.context, files: past.files };
  const requests = changed.map(({ source, level }) => ({
    entry: source!,
    start: past.before(source!)?.type,
    wanted: isTransitive(level) ? Infinity : 1,
  }));
  const found = meaningsOf({ ...start, current: sources.files }, requests);
  return changed.flatMap((protocol, index) => findingsAgainst(protocol, found[index]!, ref));
}
