import type { RegistryMode } from "../client/answers.js";
import { mapFewAtOnce } from "../client/few-at-once.js";
import type { RegistryClient } from "../client/index.js";
import { quoted } from "./model.js";

/** A run that changes a registry. */
export interface Session {
  readonly client: RegistryClient;
  /** Looked at between steps, so that whatever was changed for one step is put back. */
  readonly signal: AbortSignal;
  /** Gets a line for each step, as soon as it is done. */
  readonly report: (line: string) => void;
  readonly warn: (line: string) => void;
}

export interface Modes {
  readonly own: RegistryMode | undefined;
  readonly effective: RegistryMode;
}

export async function readModes(client: RegistryClient, subjects: readonly string[]): Promise<Map<string, Modes>> {
  if (subjects.length === 0) return new Map();
  const general = (await client.mode()) ?? "READWRITE";
  const modes = await mapFewAtOnce(subjects, async (subject) => {
    const own = await client.mode(subject);
    return [subject, { own, effective: general === "READONLY_OVERRIDE" ? general : (own ?? general) }] as const;
  });
  return new Map(modes);
}

export function modeObstacle(subject: string, { effective }: Modes): string {
  const advice = effective === "IMPORT" ? "Finish the import that is under way." : "Have it set to READWRITE.";
  return `The subject ${quoted(subject)} is in ${effective} mode, and takes no new version. ${advice}`;
}
