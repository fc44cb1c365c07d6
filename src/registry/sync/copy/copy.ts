// Carries out a copy, and verifies it. Only the subjects concerned enter IMPORT mode, so the rest of the registry stays
// in service.
import { mapConcurrently } from "../../client/concurrency.js";
import { contextOf, splitSubject } from "../../client/context.js";
import { NO_ROUTE, NO_SCHEMA, unless } from "../../client/error.js";
import { type RegistryClient, RegistryError } from "../../client/index.js";
import { isSameSchema } from "../live-schemas.js";
import {
  describeId,
  describeRow,
  describeScope,
  guidOf,
  idKey,
  quoted,
  type Row,
  rowsOf,
  type Snapshot,
} from "../model.js";
import type { Session } from "../session.js";
import { configure, describeConfigStep } from "./configs.js";
import { type CopyPlan, holderOf, planCopy, type Step, type VersionStep } from "./plan.js";
import { reserve } from "./reserve.js";

const VERBS = {
  import: ["import", "Imported"],
  delete: ["soft-delete", "Soft-deleted"],
  configure: ["set", "Set"],
  reserve: ["reserve", "Reserved"],
} as const;

function objectOf(step: Step): string {
  if (step.action === "configure") return describeConfigStep(step);
  if (step.action !== "reserve") return `${describeRow(step)}, with the id ${step.entry.id}`;
  return `the ids up to ${step.id} in ${describeScope(`:${contextOf(step.subject)}:`)}`;
}

/** Describes a step, as in `import version 1 of "orders-value", with the id 7`. */
export function describeStep(step: Step): string {
  return `${VERBS[step.action][0]} ${objectOf(step)}`;
}

async function importVersion(client: RegistryClient, step: VersionStep): Promise<void> {
  // If it is given the guid of the text, avrolve's server stores the text unchanged.
  const id = await client.import(client.nameOf(step.subject), { ...step.entry, guid: guidOf(step.entry) });
  if (id !== step.entry.id) throw new RegistryError(`The registry answered ${objectOf(step)}, with the id ${id}.`);
}

function execute(client: RegistryClient, step: Step): Promise<void> {
  switch (step.action) {
    case "configure":
      return configure(client, step);
    case "reserve":
      return reserve(client, step);
    case "import":
      return importVersion(client, step);
    case "delete":
      return client.deleteVersion(client.nameOf(step.subject), step.entry.version);
  }
}

/** Restores the modes of these subjects. It tries all of them, even if one fails. */
async function leaveImportMode({ client, warn }: Session, { modes }: CopyPlan, subjects: string[]): Promise<void> {
  const failures = await mapConcurrently(subjects, async (subject) => {
    const [{ own }, address] = [modes.get(subject)!, client.nameOf(subject)];
    try {
      await (own === undefined || own === "IMPORT" ? client.deleteMode(address) : client.setMode(own, address));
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
  const { steps, modes } = plan;
  const lastSteps = new Map(steps.filter(({ action }) => action === "import").map((step) => [step.subject, step]));
  // Subjects that a killed run left in IMPORT mode are taken over. A context's mode was set by someone else, and stays.
  const entered = new Set(
    [...modes].filter(([name, { own }]) => own === "IMPORT" && splitSubject(name).name !== "").map(([name]) => name),
  );
  try {
    for (const step of steps) {
      signal.throwIfAborted();
      const { action, subject } = step;
      if (action === "import" && !entered.has(subject) && modes.get(subject)!.effective !== "IMPORT") {
        entered.add(subject);
        // Without force, entering would purge the subject's soft-deleted versions.
        await client.setMode("IMPORT", client.nameOf(subject), { force: true });
      }
      await execute(client, step);
      report(`${VERBS[action][1]} ${objectOf(step)}.`);
      if (lastSteps.get(subject) === step && entered.delete(subject)) await leaveImportMode(session, plan, [subject]);
    }
  } finally {
    await leaveImportMode(session, plan, [...entered]);
  }
}

interface Verification {
  readonly ids: number;
  readonly guids: number;
  /** How many guids no copy could give the registry, because it has no guids or has those versions with rules. */
  readonly unsupportedGuids: number;
  /** A sentence for each thing in which the registry differs from the record. */
  readonly mismatches: readonly string[];
}

/** Asks for every id and guid, as a consumer would, and then checks that a second copy would have nothing to do. */
export async function verifyCopy(client: RegistryClient, record: Snapshot): Promise<Verification> {
  const rows = [...new Map(rowsOf(record).map((row) => [idKey(row), row])).values()];
  const holders = await mapConcurrently(rows, (row) => holderOf(client, row));
  const ofIds = rows.flatMap((row, index) => {
    const holder = holders[index];
    if (holder && isSameSchema(record, row, holder)) return [];
    if (holder && isSameSchema(record, { ...row, entry: { ...row.entry, guid: undefined } }, holder)) {
      return `The registry has respelled ${describeRow(row)}. Its id resolves, but its guid is now ${holder.guid!}.`;
    }
    return `The registry has ${holder ? "another" : "no"} schema under ${describeId(row)}, which is ${describeRow(row)}.`;
  });

  const byGuid = new Map(rows.flatMap((row): [string, Row][] => (row.entry.guid ? [[row.entry.guid, row]] : [])));
  const hasGuids = holders.some((holder) => holder?.guid !== undefined);
  const withRules = new Set(rows.filter((_, index) => holders[index]?.ruleSet));
  const asked = [...byGuid].filter(([, row]) => hasGuids && !withRules.has(row));
  const ofGuids = await mapConcurrently(asked, async ([guid, row]) => {
    const found = await unless([NO_SCHEMA, NO_ROUTE], client.schema(guid));
    if (found && isSameSchema(record, row, found)) return [];
    return [
      `The registry has ${found ? "another" : "no"} schema under the guid ${guid}, which is ${describeRow(row)}.`,
    ];
  });

  const { steps } = await planCopy(client, record);
  // Reservations are not verified, since not every registry reports its highest id, or does so for an empty context.
  const remaining = steps.filter(({ action }) => action !== "reserve");
  return {
    ids: rows.length,
    guids: ofGuids.length,
    unsupportedGuids: byGuid.size - ofGuids.length,
    mismatches: [
      ...ofIds,
      ...ofGuids.flat(),
      ...remaining.map((step) => `The registry did not ${describeStep(step)}.`),
    ],
  };
}
