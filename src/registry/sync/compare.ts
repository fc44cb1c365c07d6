import type { Finding } from "../../compat/finding.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { ownSettings } from "../../tree/settings.js";
import type { RegistryClient } from "../client/index.js";
import { versionSubject } from "../client/subject.js";
import { findingsOf } from "./findings.js";
import { type Place, type Plan, planFor } from "./plan.js";
import { readSnapshot } from "./snapshot.js";
import { protocolsBySubject } from "./subjects.js";

/** One plan for each subject of these protocols. */
export async function readPlans(
  client: RegistryClient,
  tree: Tree,
  options: { readonly protocols?: readonly Protocol[]; readonly staged?: boolean },
): Promise<Plan[]> {
  const places = [...protocolsBySubject(tree, options.protocols)].flatMap(([subject, protocol]): Place[] => {
    const singles = ownSettings(tree.config, protocol).versionSubjects && !protocol.inPlace ? protocol.versions : [];
    return [
      { subject, protocol },
      ...singles.map(({ version }) => ({ subject: versionSubject(subject, version), protocol, only: version })),
    ];
  });
  const snapshot = await readSnapshot(
    client,
    places.map(({ subject }) => subject),
  );
  return places.map((place) => planFor(place, snapshot, options));
}

/** Staged versions count too: the gate is there to speak up before a version is released. */
export async function checkAgainstRegistry(client: RegistryClient, tree: Tree): Promise<Finding[]> {
  return findingsOf(tree, await readPlans(client, tree, { staged: true }));
}
