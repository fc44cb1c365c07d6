// Lets a command stop in good order on Ctrl-C and the like.
import { reportFailure } from "./failure.js";

/** These signals ask a command to stop in good order. */
export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

type Work = (signal: AbortSignal) => Promise<void>;

/** Runs work that a signal aborts, and returns that signal. A second signal ends the process at once, which is safe. */
export async function untilSignal(
  work: Work,
  reasonOf: (name: NodeJS.Signals) => unknown = (name) => name,
): Promise<NodeJS.Signals | undefined> {
  const stop = new AbortController();
  let received: NodeJS.Signals | undefined;
  const release = (): void => {
    for (const name of SIGNALS) process.off(name, onSignal);
  };
  const onSignal = (name: NodeJS.Signals): void => {
    release();
    received = name;
    stop.abort(reasonOf(name));
  };
  for (const name of SIGNALS) process.on(name, onSignal);
  await work(stop.signal).finally(release);
  return received;
}

/** Runs work that fails on a signal. The failure is printed, and the signal then ends the process. */
export async function interruptibly(reasonOf: (name: NodeJS.Signals) => Error, work: Work): Promise<void> {
  const failures: unknown[] = [];
  const received = await untilSignal(
    (signal) => work(signal).catch((error: unknown) => void failures.push(error)),
    reasonOf,
  );
  if (failures.length === 0) return;
  if (!received) throw failures[0];
  process.exitCode = reportFailure(failures[0]);
  process.kill(process.pid, received);
}

/** Runs work that must clean up even after a second signal, which comes when npm passes on a Ctrl-C. */
export async function ignoringSignals(work: () => Promise<void>): Promise<void> {
  const ignore = (): void => undefined;
  for (const name of SIGNALS) process.on(name, ignore);
  try {
    await work();
  } finally {
    for (const name of SIGNALS) process.off(name, ignore);
  }
}
