// Registers the versions that plans have pending.
import { schemaText } from "../../../schema/print.js";
import type { VersionedSchema } from "../../../schema/versions.js";
import { contextOf } from "../../client/context.js";
import { NO_METHOD, unless } from "../../client/error.js";
import { type RegistryClient, RegistryError, type SchemaInput, type SchemaReference } from "../../client/index.js";
import { READERS_HEADING } from "../../core/readers/wording.js";
import { nameWithin, quoted } from "../model.js";
import type { Session } from "../session.js";
import { configInForce, ownConfig } from "../snapshot.js";
import { type Link, nameIn, type Plan } from "./plan.js";
import { registrationsOf } from "./references.js";

/** Whether a lower level would avoid the error. It would not if a reader stands in the way. */
export function isAgainstLevel(error: unknown): boolean {
  return error instanceof RegistryError && error.status === 409 && !error.message.includes(READERS_HEADING);
}

/** Sets the level to NONE for one registration. It warns beforehand, so that the log of a killed run shows it. */
async function registerUnchecked(
  { client, warn }: Session,
  { subject, home }: Plan,
  input: SchemaInput,
): Promise<number> {
  const address = client.nameOf(home);
  const own = await ownConfig(client, address);
  const inForce = own ?? (await configInForce(client, address));
  const compatibility = inForce?.compatibility ?? "BACKWARD";
  const before = own ? compatibility : "the registry's";
  warn(`Setting the level of ${quoted(subject)} to NONE for one version, then back to ${before}.`);
  let isOwn = own !== undefined;
  try {
    // Apicurio gives its default level as the subject's own. Only a delete shows whether there is one.
    if (own && Object.keys(own).length === 1) isOwn = (await unless([NO_METHOD], client.dropConfig(address))) ?? true;
    // A subject's config counts whole, so a new one must repeat what the subject inherited.
    await client.setConfig({ ...(!own && inForce), compatibility: "NONE" }, address);
    return await client.register(subject, input);
  } finally {
    // The level goes back first in any case, since Apicurio ignores the delete of a config that says NONE. Its release 2
    // cannot delete one at all, and keeps the level as the subject's own.
    await client
      .setConfig({ compatibility }, address)
      .then(() => (isOwn ? undefined : unless([NO_METHOD], client.deleteConfig(address))))
      .catch((error: unknown) => {
        warn(`The level of ${quoted(subject)} may still be NONE. Set it back to ${before}.`);
        throw error;
      });
  }
}

/** Finds the number of the version that has an id, since not every registry answers a registration with it. */
async function versionWithId(client: RegistryClient, subject: string, id: number): Promise<number> {
  for (const version of (await client.versions(subject)).toReversed())
    if ((await client.version(subject, version)).id === id) return version;
  throw new RegistryError(`The subject ${quoted(subject)} of ${client.url} no longer has the id ${id}.`);
}

/** Registers the pending versions of these plans, and the versions of other subjects that they refer to. */
export async function publish(session: Session, plans: readonly Plan[], { withBreaks = false } = {}): Promise<void> {
  const { client, signal, report } = session;
  // For each version that this run has registered, a function gives its number in the registry.
  const registered = new Map<VersionedSchema, () => Promise<number>>();
  const referenceTo = async (from: Plan, { name, subject, live, pending }: Link): Promise<SchemaReference> => ({
    name,
    subject: nameWithin(contextOf(from.home), subject),
    version: live ?? (await registered.get(pending!)!()),
  });
  for (const { plan, pending } of registrationsOf(plans)) {
    signal.throwIfAborted();
    // If the config waives the wait for a promotion, the type is inlined.
    const links = (plan.links.get(pending)?.links ?? []).filter(({ unreleased }) => unreleased === undefined);
    const references = await Promise.all(links.map((link) => referenceTo(plan, link)));
    const definedElsewhere = links.flatMap(({ types }) => [...types.keys()]);
    const input = { schema: schemaText(pending.schema, { definedElsewhere }), references };
    const id = await client.register(plan.subject, input).catch((error: unknown) => {
      if (withBreaks && isAgainstLevel(error)) return registerUnchecked(session, plan, input);
      throw error;
    });
    let version: Promise<number> | undefined;
    registered.set(pending, () => (version ??= versionWithId(client, plan.subject, id)));
    const targets = references.map(({ subject, version }) => `version ${version} of ${quoted(subject)}`);
    const referring = targets.length > 0 ? ` It refers to ${targets.join(" and ")}.` : "";
    report(`Registered ${nameIn(plan, pending.version)} under ${quoted(plan.subject)}, with the id ${id}.${referring}`);
  }
}
