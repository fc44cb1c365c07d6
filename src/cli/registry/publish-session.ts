// Runs the steps of a `publish`, and says how far it got if it is stopped.
import { type RegistryClient, RegistryError } from "../../registry/client/index.js";
import { isAgainstLevel } from "../../registry/sync/publish/publish.js";
import type { Session } from "../../registry/sync/session.js";
import { count } from "../../report/terminal.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { print, tell } from "../print.js";
import { SIGNALS } from "../signals.js";

export const NOTHING = "Nothing was published.";

/**
 * A first signal stops the run after the current step, and a second of its kind stops it at once. `onBreak` is the
 * advice to print if the registry refuses a version as incompatible.
 */
export async function inSession(
  client: RegistryClient,
  total: number,
  action: (session: Session) => Promise<void>,
  onBreak?: string,
): Promise<void> {
  const controller = new AbortController();
  const interrupt = (): void => {
    controller.abort(new Error("Interrupted."));
  };
  let done = 0;
  const report = (line: string): void => {
    done++;
    print(line);
  };
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    await action({ client, signal: controller.signal, report, warn: tell });
  } catch (error) {
    if (!(error instanceof RegistryError) && error !== controller.signal.reason) throw error;
    const advice = onBreak !== undefined && isAgainstLevel(error) ? ` ${onBreak}` : "";
    const message = `${(error as Error).message}\nStopped after ${done} of ${count(total, "change")}. The same command goes on from there.${advice}`;
    const isRefusal = error instanceof RegistryError && [409, 422].includes(error.status ?? 0);
    throw isRefusal ? new Failure(message) : new UsageError(message);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

export function refuseFor(reasons: readonly string[]): void {
  if (reasons.length > 0) throw new Failure([...reasons, NOTHING].join("\n"));
}
