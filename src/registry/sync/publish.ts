// Registers the versions that a plan has pending.
import { schemaText } from "../../schema/print.js";
import { RegistryError } from "../client/index.js";
import { quoted } from "./model.js";
import { nameIn, type Plan } from "./plan.js";
import type { Session } from "./session.js";

export function isIncompatible(error: unknown): boolean {
  return error instanceof RegistryError && error.status === 409;
}

/** The level is NONE for this one request. That is said beforehand, so that the log of a killed run shows it. */
async function registerUnchecked({ client, warn }: Session, subject: string, text: string): Promise<number> {
  const { compatibility } = await client.config(subject);
  const before = compatibility ?? "the registry's";
  warn(`Setting the level of ${quoted(subject)} to NONE for one version, then back to ${before}.`);
  try {
    await client.setConfig({ compatibility: "NONE" }, subject);
    return await client.register(subject, text);
  } finally {
    const undoing = compatibility ? client.setConfig({ compatibility }, subject) : client.deleteConfig(subject);
    await undoing.catch((error: unknown) => {
      warn(`The level of ${quoted(subject)} may still be NONE. Set it back to ${before}.`);
      throw error;
    });
  }
}

export async function publish(session: Session, plan: Plan, { withBreaks = false } = {}): Promise<void> {
  const { client, signal, report } = session;
  const { subject, pending } = plan;
  for (const { version, schema } of pending) {
    signal.throwIfAborted();
    const text = schemaText(schema);
    const id = await client.register(subject, text).catch((error: unknown) => {
      if (withBreaks && isIncompatible(error)) return registerUnchecked(session, subject, text);
      throw error;
    });
    report(`Registered ${nameIn(plan, version)} under ${quoted(subject)}, with the id ${id}.`);
  }
}
