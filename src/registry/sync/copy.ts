// Carries out a copy. Only the subjects concerned enter IMPORT mode, so the rest of the registry stays in service.
import type { Level } from "../../compat/level.js";
import { mapFewAtOnce } from "../client/few-at-once.js";
import { RegistryError } from "../client/index.js";
import type { CopyPlan, Step } from "./copy-plan.js";
import { quoted } from "./model.js";
import { reserve } from "./reserve.js";
import type { Session } from "./session.js";

export function describeLevel(subject: string | undefined, level: Level): string {
  return `${subject === undefined ? "the registry's level" : `the level of ${quoted(subject)}`} to ${level}`;
}

export function describeStep({ subject, entry: { version, id } }: Step): string {
  return `version ${version} of ${quoted(subject)}, with the id ${id}`;
}

async function take({ client, report }: Session, step: Step): Promise<void> {
  const { action, subject, entry } = step;
  if (action === "delete") {
    await client.deleteVersion(subject, entry.version);
    report(`Soft-deleted ${describeStep(step)}.`);
    return;
  }
  const id = await client.import(subject, entry);
  if (id !== entry.id) throw new RegistryError(`The registry answered ${describeStep(step)}, with the id ${id}.`);
  report(`Imported ${describeStep(step)}.`);
}

/** Tries every subject, whichever fails. */
async function leaveImportMode({ client, warn }: Session, { modes }: CopyPlan, subjects: string[]): Promise<void> {
  const failures = await mapFewAtOnce(subjects, async (subject) => {
    const { own } = modes.get(subject)!;
    try {
      await (own === undefined || own === "IMPORT" ? client.deleteMode(subject) : client.setMode(own, subject));
      return [];
    } catch (error) {
      warn(`The subject ${quoted(subject)} may still be in IMPORT mode, which the next run ends.`);
      return [error as Error];
    }
  });
  const [failure] = failures.flat();
  if (failure) throw failure;
}

export async function copy(session: Session, plan: CopyPlan): Promise<void> {
  const { client, signal, report } = session;
  const { levels, reserved, steps, modes } = plan;
  const lastSteps = new Map(steps.filter(({ action }) => action === "import").map((step) => [step.subject, step]));
  // Those that a killed run left in IMPORT mode are taken over.
  const entered = new Set([...modes].filter(([, { own }]) => own === "IMPORT").map(([subject]) => subject));
  try {
    for (const [subject, compatibility] of levels) {
      signal.throwIfAborted();
      await client.setConfig({ compatibility }, subject);
      report(`Set ${describeLevel(subject, compatibility)}.`);
    }
    if (reserved !== undefined) {
      signal.throwIfAborted();
      await reserve(client, reserved);
      report(`Reserved the ids up to ${reserved}.`);
    }
    for (const step of steps) {
      signal.throwIfAborted();
      const { action, subject } = step;
      if (action === "import" && !entered.has(subject) && modes.get(subject)!.effective !== "IMPORT") {
        entered.add(subject);
        // Without force, entering would purge the subject's soft-deleted versions.
        await client.setMode("IMPORT", subject, { force: true });
      }
      await take(session, step);
      if (lastSteps.get(subject) === step && entered.delete(subject)) await leaveImportMode(session, plan, [subject]);
    }
  } finally {
    await leaveImportMode(session, plan, [...entered]);
  }
}
