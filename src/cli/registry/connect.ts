import { RegistryClient } from "../../registry/client/client.js";
import { UsageError } from "../../tree/usage-error.js";

/** On the command line, a bad URL is the user's mistake. */
export function clientAt(url: string): RegistryClient {
  try {
    return new RegistryClient(url);
  } catch (error) {
    throw error instanceof TypeError ? new UsageError(error.message) : error;
  }
}
