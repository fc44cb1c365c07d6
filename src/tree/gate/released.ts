// Checks that the versions which were released at the base are unchanged.
import { altersMeaning, diffSchemas } from "../../compat/diff.js";
import { amend, type Finding } from "../../compat/finding.js";
import { checkLatest } from "../../compat/history/check.js";
import { TOLERATED_RULES } from "../../compat/rules/table.js";
import type { Schema } from "../../schema/model.js";
import { inVersion, startOf, treeFinding } from "../check/tree-rules.js";
import { isRetired } from "../config/config.js";
import { changeAdvice, retirementAdvice } from "../lock/findings.js";
import { type LockEntry, lockOf } from "../lock/lock.js";
import { findProtocol, findVersion } from "../lookup.js";
import type { Lock, Tree, Version } from "../model.js";
import type { Comparison } from "./comparison.js";
import { gateFinding, isManaged, meaningOf } from "./findings.js";

const CHANGES_NAMED = 3;

/**
 * Gives the digests that a released version may have, and none for a staged one. If the base's file differs from the
 * base's lock, the branch may match either.
 */
function allowedMeanings(base: Tree, name: string, version: Version): string[] {
  if (!version.released) return [];
  return [meaningOf(version), base.lock?.get(name)?.get(version.version)].filter((digest) => digest !== undefined);
}

/**
 * Lists the versions whose findings are inherited: those released at the base, and those taken unchanged from its tip.
 */
export function baseLock({ tree, base, tip }: Comparison): Lock {
  const entriesFrom = (side: Tree): LockEntry[] =>
    side.protocols.flatMap(({ name, versions }) =>
      versions.flatMap((released): LockEntry[] => {
        const { version } = released;
        const allowed = allowedMeanings(side, name, released);
        const meaning = meaningOf(findVersion(tree, name, version));
        if (meaning === undefined || allowed.length === 0) return [];
        if (!allowed.includes(meaning)) return side === base ? [[name, version, allowed[0]!]] : [];
        // An edit to the lock alone must still show, or it would fail every check after the merge.
        const [now, before] = [tree, side].map(({ lock }) => lock?.get(name)?.get(version));
        return [[name, version, now === undefined || now === before ? meaning : now]];
      }),
    );
  return lockOf([...entriesFrom(tip), ...entriesFrom(base)]);
}

function changed({ tree, ref }: Comparison, name: string, before: Schema | undefined, after: Version): Finding {
  const changes = before ? diffSchemas(before, after.schema!).filter(altersMeaning) : [];
  const named = changes.slice(0, CHANGES_NAMED).map(({ description }) => ` ${description}`);
  const more = changes.length > CHANGES_NAMED ? ` It has ${changes.length} changes in all.` : "";
  const [first] = changes;
  const place = first ? { ...first.location, file: first.location.file! } : inVersion(tree, after);
  const isShared = after.sharedFiles.some((file) => tree.display(file) === place.file);
  return treeFinding("released-version-changed", {
    message: `${name} v${after.version} is released at ${ref}, and its meaning has changed.${named.join("")}${more}`,
    fix: isShared
      ? `Restore the shared type, run \`avrolve promote ${name} --to ${findProtocol(tree, name)!.current}\` to give the released versions copies of it, then change it and run \`avrolve bump ${name}\`.`
      : changeAdvice(tree, name),
    path: first?.path ?? "",
    ...place,
    protocol: name,
    version: after.version,
  });
}

/** Finds where a removed version went, which is a version new to this branch that has the same meaning. */
function successorOf({ tree, base }: Comparison, name: string, gone: Version): string | undefined {
  const meaning = meaningOf(gone);
  const candidates = tree.protocols.filter((one) => one.name === name || !findProtocol(base, one.name));
  const places = candidates.flatMap((protocol) =>
    protocol.versions
      .filter((one) => meaning !== undefined && meaningOf(one) === meaning)
      .filter(({ version }) => meaningOf(findVersion(base, protocol.name, version)) !== meaning)
      .map(({ version }) => `${protocol.name} v${version}`),
  );
  return places[0];
}

function removed(comparison: Comparison, name: string, gone: Version): Finding {
  const { tree, ref } = comparison;
  const successor = successorOf(comparison, name, gone);
  const change = successor === undefined ? "is removed here" : `is renumbered here, as ${successor}`;
  return treeFinding("released-version-removed", {
    message: `${name} v${gone.version} is released at ${ref}, and ${change}. Data written with it could no longer be read.`,
    fix: `Restore ${tree.display(gone.folder)} from ${ref}.${retirementAdvice(tree, name)}`,
    file: tree.display(gone.file ?? gone.folder),
    protocol: name,
    version: gone.version,
  });
}

function withdrawn({ tree, ref }: Comparison, name: string, staged: Version): Finding {
  const { version } = staged;
  return gateFinding("released-version-withdrawn", {
    message: `${name} v${version} is released at ${ref}, and staged here: generated code would no longer read it.`,
    fix: `Lock it again: \`avrolve freeze ${name} --to ${version}\`. The pin can stay.`,
    ...inVersion(tree, staged),
    protocol: name,
    version,
  });
}

function misrecorded({ tree, ref }: Comparison, name: string, { version }: Version): Finding {
  return treeFinding("released-version-changed", {
    message: `${name} v${version} is as it was released at ${ref}, but the lock now gives it another meaning.`,
    fix: `Delete the lock's line for ${name}/v${version}, and run \`avrolve freeze ${name} --to ${version}\`.`,
    ...startOf(tree.display(tree.lockFile)),
    protocol: name,
    version,
  });
}

/** An edit that keeps the meaning may still change a Connect type's unit, or bring an invalid default. */
function editFindings({ tree, ref }: Comparison, name: string, before: Version, after: Version): Finding[] {
  const { level, options, source } = findProtocol(tree, name)!;
  // A source's edits are checked as a staged version, and not here.
  if (source || !before.schema || !after.schema || before.schema === after.schema) return [];
  const { version } = after;
  const history = [
    { version: 1, schema: before.schema, label: `v${version} at ${ref}` },
    { version: 2, schema: after.schema, label: `v${version}` },
  ];
  return checkLatest(name, history, level, options)
    .filter(({ rule, inherited }) => !inherited && (rule === "connect-type-changed" || TOLERATED_RULES.includes(rule)))
    .map((finding) => amend(finding, { version }));
}

export function removedLock({ tree, base, ref }: Comparison): Finding[] {
  if (tree.lock || tree.foreign || !base.lock?.size) return [];
  const file = tree.display(tree.lockFile);
  const message = `${ref} has a lock, and this branch has none, so a plain check no longer guards released versions.`;
  return [gateFinding("lock-removed", { message, fix: `Restore ${file} from ${ref}.`, file })];
}

export function releasedFindings(comparison: Comparison): Finding[] {
  const { tree, base } = comparison;
  return base.protocols.flatMap(({ name, versions }) =>
    versions.flatMap((before) => {
      const allowed = allowedMeanings(base, name, before);
      if (allowed.length === 0) return [];
      const after = findVersion(tree, name, before.version);
      if (!after) return isRetired(tree.config, name) ? [] : removed(comparison, name, before);
      const meaning = meaningOf(after);
      if (meaning !== undefined && !allowed.includes(meaning)) return changed(comparison, name, before.schema, after);
      const [now, then] = [tree, base].map(({ lock }) => lock?.get(name)?.get(before.version));
      if (meaning !== undefined && ![undefined, then, meaning].includes(now))
        return misrecorded(comparison, name, after);
      if (isManaged(base) && !after.released) return withdrawn(comparison, name, after);
      return editFindings(comparison, name, before, after);
    }),
  );
}
