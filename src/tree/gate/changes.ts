// Lists what a branch or a staged version changes, field by field, for a reviewer to read.
import { type Change, diffSchemas } from "../../compat/diff.js";
import type { Schema } from "../../schema/model.js";
import { nameOf } from "../../schema/versions.js";
import { SharedTypes } from "../load/shared-types.js";
import { findProtocol, findVersion } from "../lookup.js";
import type { Protocol, Tree } from "../model.js";
import { reachedBy } from "../sources/attribution.js";
import { comparableOf, Owners } from "../sources/entries.js";
import { NEW_VERSION } from "../sources/load.js";
import type { Comparison } from "./comparison.js";

/** What one protocol, or one type that protocols share, has changed. */
export interface ProtocolChanges {
  readonly protocol: string;
  readonly status: "changed" | "added" | "removed";
  /** The two sides in words, such as "v1" and "v2", or "main" and "the new version". */
  readonly from?: string | undefined;
  readonly to?: string | undefined;
  readonly changes: readonly Change[];
  /** The protocols that use it, where it is a shared type. */
  readonly reaches?: readonly string[] | undefined;
}

function changed(protocol: string, from: string, to: string, changes: readonly Change[]): ProtocolChanges[] {
  return changes.length > 0 ? [{ protocol, status: "changed", from, to, changes }] : [];
}

/** Compares a version with itself at the base if the base has it, and otherwise with the version before it. */
function ofVersions({ name, versions }: Protocol, comparison: Comparison | undefined): ProtocolChanges[] {
  if (comparison && !findProtocol(comparison.base, name)) return [{ protocol: name, status: "added", changes: [] }];
  return versions.flatMap((version, index) => {
    const { schema, released } = version;
    const atBase = comparison && findVersion(comparison.base, name, version.version);
    const before = atBase ?? versions[index - 1];
    if (!schema || !before?.schema || before.schema === schema || (released && !comparison)) return [];
    const from = atBase ? `${nameOf(before)} at ${comparison.ref}` : nameOf(before);
    return changed(name, from, nameOf(version), diffSchemas(before.schema, schema));
  });
}

/** A change to a shared type is listed once, under that type. */
function ofSources({ tree, ref, inPlace }: Comparison): ProtocolChanges[] {
  if (!tree.sources || !inPlace) return [];
  const { entries } = tree.sources;
  const owners = new Owners(entries);
  const listed = entries
    .filter(({ type }) => !type.isNested)
    .flatMap((entry): ProtocolChanges[] => {
      const [protocol, before] = [entry.shortName, inPlace.past.before(entry)];
      const [then, now] = [before && comparableOf(before), comparableOf(entry)];
      if (!before) return [{ protocol, status: "added", changes: [] }];
      const own = (then && now ? diffSchemas(then, now) : []).filter(
        ({ location }) => (owners.at(location) ?? entry) === entry,
      );
      const reaches = reachedBy(entry);
      return changed(protocol, ref, NEW_VERSION, own).map((one) => ({
        ...one,
        ...(reaches.length > 0 && { reaches }),
      }));
    });
  return [
    ...listed,
    ...inPlace.removed.map(({ shortName }): ProtocolChanges => ({
      protocol: shortName,
      status: "removed",
      changes: [],
    })),
  ];
}

function ofSharedTypes({ tree, base, ref }: Comparison): ProtocolChanges[] {
  if (tree.sharedFiles.length === 0) return [];
  const [then, now] = [base, tree].map((side) => new SharedTypes(side).types()) as [
    Map<string, Schema>,
    Map<string, Schema>,
  ];
  return [...now].flatMap(([name, schema]) => {
    const before = then.get(name);
    const own = (before ? diffSchemas(before, schema) : []).filter(
      ({ location }) => location.file === schema.location.file,
    );
    return changed(name, ref, NEW_VERSION, own);
  });
}

/** Lists the changes since the base. Without a comparison, lists those of the staged versions. */
export function changesOf(tree: Tree, comparison: Comparison | undefined): ProtocolChanges[] {
  const numbered = tree.protocols.filter(({ source, inPlace }) => (comparison ? !source : !inPlace));
  const own = numbered.flatMap((protocol) => ofVersions(protocol, comparison));
  if (!comparison) return own;
  const gone = comparison.base.protocols.filter(({ name }) => !findProtocol(tree, name));
  return [
    ...own,
    ...gone.map(({ name }): ProtocolChanges => ({ protocol: name, status: "removed", changes: [] })),
    ...ofSharedTypes(comparison),
    ...ofSources(comparison),
  ];
}
