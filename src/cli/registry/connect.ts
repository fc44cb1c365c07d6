// Finds the registry that a command names, and makes its client.
import { RegistryClient, RegistryError } from "../../registry/client/index.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { namedRegistry } from "../values.js";

/** On the command line, a bad URL is the user's mistake. */
export function clientAt(url: string): RegistryClient {
  try {
    return new RegistryClient(url);
  } catch (error) {
    throw error instanceof TypeError ? new UsageError(error.message) : error;
  }
}

export function registryUrl(flag: string | undefined, { config, display, configFile }: Tree): string {
  const url = namedRegistry(flag, config);
  if (url === undefined) {
    throw new UsageError(
      `Name the registry: pass --registry URL, set AVROLVE_REGISTRY_URL, or add "registry" to ${display(configFile)}.`,
    );
  }
  return url;
}

/** Runs an action with the registry's client. If the registry fails, the command exits with 2. */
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
