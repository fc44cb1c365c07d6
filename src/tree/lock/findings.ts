import { join } from "node:path";
import type { Finding } from "../../compat/finding.js";
import { inVersion, startOf, treeFinding } from "../check/tree-rules.js";
import { isRetired } from "../config/config.js";
import { findProtocol } from "../lookup.js";
import type { Lock, Protocol, Tree, Version } from "../model.js";
import { digestOf, entriesOf } from "./lock.js";

/** Gives the fix for a released version that was edited. */
export function changeAdvice(tree: Tree, protocol: string): string {
  const { source } = findProtocol(tree, protocol) ?? {};
  const place = source ? tree.display(source.type.path) : `a new version: \`avrolve bump ${protocol}\``;
  return `Restore it, and make the change in ${place}.`;
}

function changed(tree: Tree, protocol: string, { version, file, sharedFiles }: Version): Finding {
  const { display } = tree;
  const shared = sharedFiles.length > 0 ? ` It takes types from ${sharedFiles.map(display).join(", ")}.` : "";
  return treeFinding("released-version-changed", {
    message: `${protocol} v${version} is locked, and its meaning has changed.${shared}`,
    fix: `${changeAdvice(tree, protocol)} If it was never merged: avrolve unlock ${protocol} ${version}`,
    ...startOf(display(file!)),
    protocol,
    version,
  });
}

/** Gives the advice to retire a protocol if all its versions are gone, as a sentence to follow a finding's fix. */
export function retirementAdvice(tree: Tree, protocol: string): string {
  if (findProtocol(tree, protocol)?.versions.some(({ isSource }) => !isSource)) return "";
  return ` If nothing reads ${protocol} any more, say so in the config: "retired": { "${protocol}": "<the reason>" }.`;
}

function removed(tree: Tree, protocol: string, version: number): Finding {
  const { display, protocolsFolder } = tree;
  const folder = display(join(protocolsFolder, protocol, `v${version}`));
  return treeFinding("released-version-removed", {
    message: `${protocol} v${version} is locked, and its folder is gone.`,
    fix: `Restore ${folder}.${retirementAdvice(tree, protocol)} If it was never merged: avrolve unlock ${protocol} ${version}`,
    file: folder,
    protocol,
    version,
  });
}

function unlocked({ display }: Tree, { name, current, pinned, versions, inPlace }: Protocol): Finding[] {
  if (inPlace) {
    const message = `${name} has no locked version, so generated code will not read its data once it changes.`;
    const place = inVersion({ display }, versions.at(-1)!);
    return [
      treeFinding("released-version-unlocked", {
        message,
        fix: `Lock it: avrolve promote ${name}`,
        ...place,
        protocol: name,
      }),
    ];
  }
  return versions
    .filter(({ released, locked }) => released && !locked)
    .map(({ version, file, folder }) =>
      treeFinding("released-version-unlocked", {
        message: `${name} v${version} is released, but the lock lacks it.`,
        fix: `Lock it: avrolve promote ${name}${pinned ? ` --to ${current}` : ""}`,
        ...inVersion({ display }, { file, folder }),
        protocol: name,
        version,
      }),
    );
}

/** Reports the versions that differ from `lock`, and the released ones that the tree's own lock lacks. */
export function lockFindings(tree: Tree, lock: Lock | undefined): Finding[] {
  const present = new Map(
    tree.protocols.flatMap(({ name, versions }) =>
      versions.filter(({ isSource }) => !isSource).map((one) => [`${name}/${one.version}`, one] as const),
    ),
  );
  const departures = entriesOf(lock).flatMap(([protocol, number, digest]) => {
    const version = present.get(`${protocol}/${number}`);
    if (!version) return isRetired(tree.config, protocol) ? [] : [removed(tree, protocol, number)];
    return version.schema && digestOf(version.schema) !== digest ? [changed(tree, protocol, version)] : [];
  });
  // A team that keeps the versions of some sources means to keep those of a new one too.
  const keepsSources = tree.protocols.some(({ source, inPlace }) => source && !inPlace);
  const lockable = tree.lock ? tree.protocols.filter(({ inPlace }) => !inPlace || keepsSources) : [];
  return [...departures, ...lockable.flatMap((protocol) => unlocked(tree, protocol))];
}
