// Reads all that a pull records: besides the subjects, their aliases and modes, and each context's highest id.
import { groupBy } from "../../../schema/groups.js";
import { isAddressable, type RegistryClient } from "../../client/client.js";
import { mapConcurrently } from "../../client/concurrency.js";
import { contextOf, DEFAULT_CONTEXT, GLOBAL_CONTEXT, splitSubject } from "../../client/context.js";
import { ifOffered, RegistryError } from "../../client/error.js";
import { byName, type Context, type Gap, rowsOf, type Snapshot, spelledIn, type Subject } from "../model.js";
import { isReadOnly } from "../session.js";
import { readSnapshot, scopeOf, withScopes } from "../snapshot.js";

export interface Survey {
  /** The context of the URL. */
  readonly context: string;
  /** The snapshot has only Avro schemas, and no subject that lacks both versions and a config. */
  readonly snapshot: Snapshot;
  /** Whether the survey would have found this subject. */
  readonly covers: (subject: string) => boolean;
  /** The registry's subjects that were not asked for. This is undefined if the registry would not list them. */
  readonly unread: readonly string[] | undefined;
  /** The subject of each live version that is not Avro. */
  readonly foreign: readonly string[];
  /** If some context is read-only, these are the contexts and subjects that can still change. */
  readonly writable: readonly string[];
  /** Whether a context or a subject is in IMPORT mode, as during a restore. */
  readonly isImporting: boolean;
}

interface Listing {
  /** The subjects and contexts that have a config or have issued an id, as far as the registry can list them. */
  readonly scopes: readonly string[];
  readonly gaps: readonly Gap[];
  /** The contexts that Confluent's route lists. It is undefined if that was not needed, or was refused. */
  readonly contexts?: readonly string[] | undefined;
  /** The highest id of every context that has issued one. Only avrolve's server reports these. */
  readonly highestIds?: ReadonlyMap<string, number> | undefined;
}

async function listScopes(client: RegistryClient): Promise<Listing> {
  const own = await ifOffered(client.scopesWithSettings());
  const highestIds = own && (await ifOffered(client.highestIds()));
  const contexts = highestIds ? undefined : await ifOffered(client.contexts());
  const ofContexts = Array.from(highestIds?.keys() ?? contexts ?? [], (name) => `:${name}:`);
  if (own) return { scopes: [...ofContexts, ...own], gaps: [], contexts, highestIds };
  const gaps: Gap[] = [];
  const aliases = client.aliases().catch((error: unknown) => {
    if (error instanceof RegistryError && [401, 403].includes(error.status ?? 0))
      gaps.push({ subject: `:${client.context}:`, cause: "unlisted" });
    throw error;
  });
  return { scopes: [...ofContexts, ...((await ifOffered(aliases)) ?? [])], gaps, contexts };
}

/**
 * Confluent reports a context's highest id only together with a schema of that context. So a context without schemas
 * may have issued any ids, and a copy could issue them again. The default context is listed even if it was never used.
 */
function contextsWithUnknownIds({ contexts, highestIds }: Listing, found: Snapshot): string[] {
  if (highestIds || !contexts) return [];
  const used = rowsOf(found).map(({ subject }) => contextOf(subject));
  // In a registry without contexts, every id belongs to the default one, whatever the subject's name.
  const withSchemas = new Set(used.map((name) => (contexts.includes(name) ? name : DEFAULT_CONTEXT)));
  return contexts.filter((name) => name !== GLOBAL_CONTEXT && !withSchemas.has(name));
}

function scopesWithConfigs({ contexts, subjects }: Snapshot): string[] {
  const namesOf = (scopes: Iterable<Context>): string[] =>
    [...scopes].flatMap(({ name, config }) => (config ? name : []));
  return [...namesOf(contexts.values()).map((name) => `:${name}:`), ...namesOf(subjects.values())];
}

async function withHighestIds(
  client: RegistryClient,
  snapshot: Snapshot,
  { highestIds }: Listing,
): Promise<Map<string, Context>> {
  const rows = groupBy(rowsOf(snapshot), ({ subject }) => contextOf(subject));
  const contexts = await mapConcurrently([...snapshot.contexts.values()], async (context) => {
    const ids = rows.get(context.name)?.map(({ entry }) => entry.id);
    if (!ids) return highestIds?.has(context.name) ? { ...context, highestId: highestIds.get(context.name) } : context;
    const issued = await client.highestId(ids[0]!, { subject: scopeOf(client, context.name) });
    return { ...context, highestId: ids.reduce((highest, id) => Math.max(highest, id), issued ?? 0) };
  });
  return byName(contexts);
}

async function readModes(
  client: RegistryClient,
  snapshot: Snapshot,
): Promise<Pick<Survey, "writable" | "isImporting"> & { subjects: Subject[] }> {
  const names = [...snapshot.contexts.keys()].filter((name) => name !== GLOBAL_CONTEXT);
  const general = await mapConcurrently(names, (name) =>
    ifOffered(client.mode(scopeOf(client, name), { defaultToGlobal: true })),
  );
  const writable = names.filter((_, index) => !isReadOnly(general[index])).map((name) => `:${name}:`);
  const modes = new Set(general);
  const subjects = await mapConcurrently([...snapshot.subjects.values()], async (subject): Promise<Subject> => {
    const mode = await ifOffered(client.mode(client.nameOf(subject.name)));
    if (mode === undefined) return subject;
    modes.add(mode);
    if (!isReadOnly(mode)) writable.push(subject.name);
    return isReadOnly(mode) ? { ...subject, mode } : subject;
  });
  return { subjects, writable: general.some(isReadOnly) ? writable.sort() : [], isImporting: modes.has("IMPORT") };
}

/**
 * Surveys a registry. `all` are its subjects, soft-deleted ones too. Without `wanted`, it reads them all, and also asks
 * for each config in the `earlier` record, since not every registry can list those.
 */
export async function survey(
  client: RegistryClient,
  all: readonly string[] | undefined,
  wanted: readonly string[] = [],
  earlier?: Snapshot,
): Promise<Survey> {
  const { context } = client;
  const names = new Set((wanted.length > 0 ? wanted : (all ?? [])).map((name) => spelledIn(context, name)));
  const unread = all?.filter((name) => !names.has(spelledIn(context, name)));
  const isWhole = unread?.length === 0;
  const isInScope = (name: string): boolean => context === DEFAULT_CONTEXT || contextOf(name) === context;
  const listing: Listing = isWhole ? await listScopes(client) : { scopes: [], gaps: [] };
  const scopes = [...listing.scopes, ...(isWhole && earlier ? scopesWithConfigs(earlier) : [])].filter(isInScope);
  for (const scope of scopes) if (splitSubject(scope).name !== "") names.add(scope);

  const read = await readSnapshot(client, [...names].filter(isAddressable));
  const found = await withScopes(client, read, scopes.map(contextOf));
  const { subjects, ...modes } = await readModes(client, found);
  const others = rowsOf(found).filter(({ entry }) => entry.schemaType !== undefined);
  const leftBehind: Gap[] = [
    ...[...names].filter((name) => !isAddressable(name)).map((subject) => ({ subject, cause: "unaddressable" })),
    ...listing.gaps,
    ...contextsWithUnknownIds(listing, found)
      .map((name) => ({ subject: `:${name}:`, cause: "empty" }))
      .filter(({ subject }) => isInScope(subject)),
    ...found.leftBehind,
    ...others.map(({ subject, entry: { version, id, schemaType } }) => ({ subject, version, id, cause: schemaType! })),
  ];
  const avro = subjects.flatMap((subject) => {
    const versions = subject.versions.filter(({ schemaType }) => schemaType === undefined);
    const isForeign = versions.length === 0 && subject.versions.length > 0 && !subject.config?.alias;
    if (isForeign || (versions.length === 0 && !subject.config)) return [];
    // A registry without contexts takes such a name for a plain one.
    const isPlain = context === DEFAULT_CONTEXT && listing.contexts?.includes(contextOf(subject.name)) === false;
    return { ...subject, ...(isPlain && versions.length > 0 && { beforeContexts: true as const }), versions };
  });
  return {
    context,
    snapshot: { contexts: await withHighestIds(client, found, listing), subjects: byName(avro), leftBehind },
    covers: (name) => found.subjects.has(name) || (isWhole && isInScope(name)),
    unread,
    foreign: others.filter(({ entry }) => !entry.deleted).map(({ subject }) => subject),
    ...modes,
  };
}
