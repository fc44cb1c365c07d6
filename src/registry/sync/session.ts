import type { RegistryMode } from "../client/answers.js";
import { mapConcurrently } from "../client/concurrency.js";
import { splitSubject } from "../client/context.js";
import { NO_ROUTE, unless } from "../client/error.js";
import type { RegistryClient } from "../client/index.js";
import { describeScope, quoted } from "./model.js";
import { addressOf } from "./snapshot.js";

/** A run that changes a registry. */
export interface Session {
  readonly client: RegistryClient;
  /** The signal is checked only between steps, so that whatever a step changed temporarily is restored. */
  readonly signal: AbortSignal;
  /** This is called with a line for each step, as soon as the step is done. */
  readonly report: (line: string) => void;
  readonly warn: (line: string) => void;
}

export interface Modes {
  readonly own: RegistryMode | undefined;
  readonly effective: RegistryMode;
}

export function isReadOnly(mode: RegistryMode | undefined): boolean {
  return mode?.startsWith("READONLY") ?? false;
}

/** Reads modes one subject at a time, since credentials may allow no more. A context is given as `:.name:`. */
export async function readModes(client: RegistryClient, subjects: readonly string[]): Promise<Map<string, Modes>> {
  const modes = await mapConcurrently(subjects, async (subject) => {
    const address = addressOf(client, subject);
    const own = await unless([NO_ROUTE], client.mode(address));
    const effective = await unless([NO_ROUTE], client.mode(address, { defaultToGlobal: true }));
    return [subject, { own, effective: effective ?? own ?? "READWRITE" }] as const;
  });
  return new Map(modes);
}

export function modeObstacle(subject: string, { effective }: Modes): string {
  const advice = effective === "IMPORT" ? "Finish the import that is under way." : "Have it set to READWRITE.";
  const scope =
    splitSubject(subject).name === "" ? `The config of ${describeScope(subject)}` : `The subject ${quoted(subject)}`;
  return `${scope} is in ${effective} mode, and takes no change. ${advice}`;
}
