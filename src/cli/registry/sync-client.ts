import type { Finding } from "../../compat/finding.js";
import { type RegistryClient, RegistryError } from "../../registry/client/index.js";
import { checkAgainstRegistry } from "../../registry/sync/compare.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { clientAt } from "./connect.js";

/** The environment wins over the config, which a branch can edit. */
function registryUrl(flag: string | undefined, { config, display, configFile }: Tree): string {
  const url = [flag, process.env.AVROLVE_REGISTRY_URL?.trim(), config.registry].find(Boolean);
  if (url === undefined) {
    throw new UsageError(
      `Name the registry: pass --registry URL, set AVROLVE_REGISTRY_URL, or add "registry" to ${display(configFile)}.`,
    );
  }
  return url;
}

/** A registry that fails is no bug of ours: the command could not run. */
export async function withRegistry<T>(
  flag: string | undefined,
  tree: Tree,
  action: (client: RegistryClient) => Promise<T>,
): Promise<T> {
  try {
    return await action(clientAt(registryUrl(flag, tree)));
  } catch (error) {
    throw error instanceof RegistryError ? new UsageError(error.message) : error;
  }
}

export function registryFindings(flag: string | undefined, tree: Tree): Promise<{ url: string; findings: Finding[] }> {
  return withRegistry(flag, tree, async (client) => ({
    url: client.url,
    findings: await checkAgainstRegistry(client, tree),
  }));
}
