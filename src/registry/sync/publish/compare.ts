import type { Finding } from "../../../compat/finding.js";
import { ownSettings } from "../../../tree/config/settings.js";
import { withReferenced } from "../../../tree/load/references.js";
import type { Protocol, Tree } from "../../../tree/model.js";
import { UsageError } from "../../../tree/usage-error.js";
import type { RegistryClient } from "../../client/index.js";
import { versionSubject } from "../../client/subject.js";
import { readSnapshot } from "../snapshot.js";
import { protocolsBySubject } from "../subjects.js";
import { findingsOf } from "./findings.js";
import { type Destination, type Plan, planFor } from "./plan.js";
import { checkReaders, type ReaderGate } from "./reader-gate.js";
import { link } from "./references.js";

/** Refuses a reference to a type that is only a part of others, since that has no subject to refer to. */
function refuseEmbedded({ config, sources, display, configFile }: Tree, protocols: readonly Protocol[]): void {
  const embedded = new Set(sources?.isConfigured ? sources.embedded.map(({ name }) => name) : []);
  for (const protocol of protocols) {
    const name = ownSettings(config, protocol).references?.find((other) => embedded.has(other));
    if (name === undefined) continue;
    throw new UsageError(
      `${protocol.name} refers to ${name}, which is only a part of other types. To give it a subject, list it under "messages" in ${display(configFile)}.`,
    );
  }
}

/** Makes a plan for each subject of these protocols, and of the protocols that they refer to. */
export async function readPlans(
  client: RegistryClient,
  tree: Tree,
  options: { readonly protocols?: readonly Protocol[]; readonly staged?: boolean },
): Promise<Plan[]> {
  const protocols = withReferenced(tree, options.protocols ?? tree.protocols);
  refuseEmbedded(tree, protocols);
  const destinations = [...protocolsBySubject(tree, protocols)].flatMap(([subject, protocol]): Destination[] => {
    const singles = ownSettings(tree.config, protocol).versionSubjects && !protocol.inPlace ? protocol.versions : [];
    return [
      { subject, protocol },
      ...singles.map(({ version }) => ({ subject: versionSubject(subject, version), protocol, only: version })),
    ];
  });
  const snapshot = await readSnapshot(
    client,
    destinations.map(({ subject }) => subject),
  );
  const plans = destinations.map((place) => planFor(place, snapshot, { ...options, context: client.context }));
  link(tree, plans, snapshot);
  return plans;
}

/** Checks a tree against a registry. Staged versions count too, so that a problem shows before they are released. */
export async function checkAgainstRegistry(
  client: RegistryClient,
  tree: Tree,
  gate: ReaderGate = {},
): Promise<Finding[]> {
  const plans = await readPlans(client, tree, { staged: true });
  return [...findingsOf(tree, plans), ...(await checkReaders(client, tree, plans, gate))];
}
