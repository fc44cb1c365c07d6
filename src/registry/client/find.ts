// Finds the schema that an id or a guid means to a client, which depends on the context.
import type { Schema } from "../../schema/model.js";
import { layoutDifference } from "../../schema/same-bytes.js";
import type { RegisteredSchema } from "./answers.js";
import type { RegistryClient } from "./client.js";
import { mapConcurrently } from "./concurrency.js";
import { DEFAULT_CONTEXT, joinSubject, namesContext, splitSubject } from "./context.js";
import { NO_ROUTE, NO_SCHEMA, NO_VERSION, RegistryError, unless } from "./error.js";
import { parseRegistered, textsReferencedBy } from "./references.js";

export interface FoundSchema extends Pick<RegisteredSchema, "guid" | "ruleSet" | "context"> {
  /** The id or guid that was asked for. */
  readonly id: number | string;
  readonly schema: Schema;
}

type Candidate = Omit<RegisteredSchema, "id"> & { readonly id: number | string };

/**
 * Gives the context whose ids a subject's messages carry. That is the one that holds the subject, or else the one that
 * it or the URL names. It is undefined for a plain name that the default context lacks, which Confluent looks for in
 * the others.
 */
export async function contextFor(client: RegistryClient, subject = ""): Promise<string | undefined> {
  const named = client.contextOf(subject);
  if (splitSubject(subject).name === "") return named;
  return (await client.contextHolding(subject)) ?? (namesContext(subject) || client.isPinned ? named : undefined);
}

/** Whether the default context has the id under a subject that belongs to no topic, as with the record strategy. */
async function hasRecordSubject(client: RegistryClient, id: number): Promise<boolean> {
  const holders = (await unless([NO_ROUTE], client.holders(id, { deleted: true }))) ?? [];
  return holders.some(({ subject }) => !/-(key|value)$/.test(subject));
}

async function candidatesForId(client: RegistryClient, id: number, subject = ""): Promise<Candidate[]> {
  const ask = (by: string): Promise<RegisteredSchema | undefined> =>
    unless([NO_SCHEMA], client.schema(id, { subject: by }));
  const [named, { name }] = [client.contextOf(subject), splitSubject(subject)];
  const first = await ask(subject);
  if (first?.context === named) return [first];
  // A qualified subject must hold the id itself. For a plain one, the registry has already searched every context.
  if (!first && (name === "" || named === DEFAULT_CONTEXT)) return [];
  const context = await contextFor(client, subject);
  if (first && first.context === context) return [first];
  // The registry gives the first context that has the id under this name, and there may be more.
  const places =
    context === undefined
      ? (await client.contexts()).filter((one) => one !== DEFAULT_CONTEXT).map((one) => joinSubject(one, name))
      : [client.nameOf(joinSubject(context))];
  if (context === undefined && (await hasRecordSubject(client, id))) places.unshift("");
  return (await mapConcurrently(places, ask)).filter((one) => one !== undefined);
}

/** Gives the guid's schema once for each context that holds it, or just once if the context makes no difference. */
async function holdersOf(client: RegistryClient, guid: string): Promise<Candidate[]> {
  try {
    const content = await unless([NO_SCHEMA], client.schema(guid));
    if (!content) return [];
    // A guid covers the names of references, which lead to other types in each context.
    const places = content.references.length > 0 ? await unless([NO_ROUTE], client.ids(guid)) : undefined;
    return (places ?? [client]).map(({ context }) => ({ ...content, id: guid, context }));
  } catch (error) {
    // Confluent always answers 500 once the first context that had the guid has purged its schema.
    const places = error instanceof RegistryError && error.code === 500 && (await unless([NO_ROUTE], client.ids(guid)));
    if (!places) throw error;
    const found = await mapConcurrently(places, ({ context, id }) =>
      unless([NO_SCHEMA], client.schema(id, { subject: client.nameOf(joinSubject(context)) })),
    );
    return found.filter((one) => one !== undefined);
  }
}

/** Gives the guid's schema with its references resolved in the reader's own context, which may once have held it. */
async function resolvedIn(client: RegistryClient, context: string, holder: Candidate): Promise<Candidate[]> {
  const targets = await unless([NO_VERSION], textsReferencedBy(client, holder.references, context));
  return targets ? [{ ...holder, context }] : [];
}

async function candidatesForGuid(client: RegistryClient, guid: string, subject = ""): Promise<Candidate[]> {
  const holders = await holdersOf(client, guid);
  if (holders.length < 2 && !holders[0]?.references.length) return holders;
  const own = await contextFor(client, subject);
  if (own === undefined) {
    const versions = await mapConcurrently(holders, ({ context }) =>
      client.versions(joinSubject(context, subject), { deleted: true }),
    );
    const withSubject = holders.filter((_, index) => versions[index]!.length > 0);
    if (withSubject.length > 0) return withSubject;
  }
  const holder = holders.find(({ context }) => context === (own ?? DEFAULT_CONTEXT));
  if (holder) return [holder];
  return own === undefined || own === DEFAULT_CONTEXT
    ? holders
    : [...holders, ...(await resolvedIn(client, own, holders[0]!))];
}

/**
 * Fetches and parses the schema of an id or a guid. `subject` may be just a context. It throws if the id could mean
 * schemas that differ.
 */
export async function findSchema(client: RegistryClient, id: number | string, subject?: string): Promise<FoundSchema> {
  const what = `${typeof id === "number" ? "id" : "guid"} ${id}`;
  const candidates = await (typeof id === "number"
    ? candidatesForId(client, id, subject)
    : candidatesForGuid(client, id, subject));
  const [schema, ...others] = await mapConcurrently(candidates, (one) => parseRegistered(client, one));
  if (!schema) {
    const where = typeof id === "number" && subject ? ` in the context of ${JSON.stringify(subject)}` : "";
    throw new RegistryError(`${client.url} has no schema with ${what}${where}.`, { status: 404, code: NO_SCHEMA });
  }
  if (others.some((other) => layoutDifference(schema, other) !== undefined)) {
    const contexts = candidates.map(({ context }) => context);
    throw new RegistryError(
      `The ${what} means different schemas in the contexts ${contexts.join(", ")} of ${client.url}. ` +
        `Name the right one at the end of the URL, as in /contexts/${contexts.find((one) => one !== DEFAULT_CONTEXT)}, or /contexts/:.: for the default one.`,
    );
  }
  return { ...(candidates.find(({ ruleSet }) => ruleSet) ?? candidates[0]!), id, schema };
}
