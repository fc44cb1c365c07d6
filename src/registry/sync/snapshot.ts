// Reads subjects and configs from a registry.
import { isDeepStrictEqual } from "node:util";
import { LEVELS } from "../../compat/level.js";
import { groupBy } from "../../schema/groups.js";
import { UsageError } from "../../tree/usage-error.js";
import { isAddressable, type RegistryClient } from "../client/client.js";
import { mapConcurrently } from "../client/concurrency.js";
import { contextOf, GLOBAL_CONTEXT, splitSubject } from "../client/context.js";
import { hasCode, ifOffered, NO_ROUTE, NO_SUBJECT, NO_VERSION, unless } from "../client/error.js";
import type { RegistryConfig, SubjectVersion } from "../client/index.js";
import {
  byName,
  type Context,
  type Entry,
  type Gap,
  homeOf,
  quoted,
  rowsOf,
  type Snapshot,
  spelledIn,
  type Subject,
  targetOf,
  without,
} from "./model.js";

/** Apicurio lists no more versions of a subject than this, whatever page is asked for. */
const VERSIONS_CAP = 500;

/**
 * Names a context in a request. It gives undefined for the client's own, so that a registry without contexts
 * understands it.
 */
export function scopeOf(client: RegistryClient, context: string): string | undefined {
  return context === client.context ? undefined : `:${context}:`;
}

/** Names a subject in a request, or a context that is given as `:.name:`. */
export function addressOf(client: RegistryClient, scope: string): string | undefined {
  const { context, name } = splitSubject(scope);
  return name === "" ? scopeOf(client, context) : client.nameOf(scope);
}

async function readConfig(
  client: RegistryClient,
  scope: string | undefined,
  defaultToGlobal: boolean,
): Promise<RegistryConfig | undefined> {
  const config = await client.config(scope, { defaultToGlobal });
  if (config.compatibility !== undefined && !Object.hasOwn(LEVELS, config.compatibility))
    throw new UsageError(`${client.url} has the level ${quoted(config.compatibility)}, which avrolve does not know.`);
  // Apicurio 2 says NONE for a subject that inherits its level, whatever it is asked. It is known by its lack of modes.
  if (
    scope !== undefined &&
    isDeepStrictEqual(config, { compatibility: "NONE" }) &&
    (await lacksModes(client, scope))
  ) {
    return defaultToGlobal ? readConfig(client, undefined, true) : undefined;
  }
  return Object.keys(config).length > 0 ? config : undefined;
}

function lacksModes(client: RegistryClient, scope: string): Promise<boolean> {
  return client.mode(scope).then(
    () => false,
    (error: unknown) => hasCode(error, [NO_ROUTE]),
  );
}

/** Whether the registry stores an import as it is sent, as avrolve's does. Others reprint it, and may normalize it. */
export async function importsVerbatim(client: RegistryClient): Promise<boolean> {
  return (await ifOffered(client.scopesWithSettings())) !== undefined;
}

/**
 * Reads the config that applies to a scope. It drops the alias, which is never inherited, although Confluent accepts
 * one for a context.
 */
export async function configInForce(
  client: RegistryClient,
  scope: string | undefined,
): Promise<RegistryConfig | undefined> {
  return without(await readConfig(client, scope, true), ["alias"]);
}

/**
 * Reads a scope's own config. A registry may answer with a default if there is none, which shows if it differs from the
 * effective config.
 */
export async function ownConfig(
  client: RegistryClient,
  scope: string | undefined,
): Promise<RegistryConfig | undefined> {
  const own = await readConfig(client, scope, false);
  return own && isDeepStrictEqual(own, await readConfig(client, scope, true)) ? own : undefined;
}

function entryOf(found: SubjectVersion, isLive: boolean): Entry {
  const { version, id, guid, schemaType, ruleSet, references, metadata, schema } = found;
  return {
    version,
    id,
    ...(guid !== undefined && { guid }),
    ...(!isLive && { deleted: true }),
    ...(schemaType !== "AVRO" && { schemaType }),
    ...(ruleSet && { hasContract: true }),
    ...(references.length > 0 && { references }),
    ...(metadata && { metadata }),
    schema,
  };
}

/** Tells for each version number whether that version is live. */
async function listVersions(client: RegistryClient, subject: string): Promise<Map<number, boolean>> {
  // With the calls in this order, a version that is registered between them does not pass for a deleted one.
  const numbers = await client.versions(subject, { deleted: true });
  const live = new Set(numbers.length > 0 ? await client.versions(subject) : []);
  const versions = new Map(numbers.map((number) => [number, live.has(number)]));
  if (numbers.length !== VERSIONS_CAP) return versions;
  const find = (version: number | "latest", deleted: boolean): Promise<SubjectVersion | undefined> =>
    unless([NO_SUBJECT, NO_VERSION], client.version(subject, version, { deleted }));
  const latest = (await find("latest", false))?.version ?? 0;
  for (let number = numbers.at(-1)! + 1; ; number++) {
    if (await find(number, true)) versions.set(number, (await find(number, false)) !== undefined);
    else if (number > latest) return versions;
  }
}

async function readSubjects(client: RegistryClient, names: readonly string[], gaps: Gap[]): Promise<Subject[]> {
  const odd = names.find((name) => !isAddressable(name));
  if (odd !== undefined) throw new UsageError(`No URL can name the subject ${quoted(odd)}. Choose another name.`);
  const outlines = await mapConcurrently(names, async (name) => {
    const address = client.nameOf(name);
    const config = await ownConfig(client, address);
    // An alias may hide a subject, whose ids still resolve.
    const hidden = config?.alias ? await client.ownVersions(address) : undefined;
    const versions = (hidden ?? []).map((one) => entryOf(one, !one.deleted));
    return { name, config, versions, listed: hidden ? [] : [...(await listVersions(client, address))] };
  });
  const places = outlines.flatMap((outline) => outline.listed.map((version) => [outline, ...version] as const));
  await mapConcurrently(places, async ([{ name, versions }, version, isLive]) => {
    const answer = client.version(client.nameOf(name), version, { deleted: true });
    // Apicurio withholds the versions of a subject that is deleted as a whole.
    const found = await unless(isLive ? [] : [NO_SUBJECT, NO_VERSION], answer);
    if (found) versions.push(entryOf(found, isLive));
    else gaps.push({ subject: name, version, cause: "unreadable" });
  });
  return outlines.map(({ name, config, versions }) => ({
    name,
    ...(config && { config }),
    versions: versions.sort((a, b) => a.version - b.version),
  }));
}

/** Reads each context's config through one of its subjects, since credentials may be limited to some subjects. */
async function inheritedConfigs(client: RegistryClient, subjects: Iterable<Subject>): Promise<Context[]> {
  const inheriting = groupBy(
    [...subjects].filter(({ config }) => !config),
    ({ name }) => contextOf(name),
  );
  return mapConcurrently([...inheriting], async ([name, own]) => {
    const subject = own.find(({ versions }) => versions.length > 0) ?? own[0]!;
    const config = await configInForce(client, client.nameOf(subject.name));
    // Karapace says nothing of a subject that it lacks.
    return { name, config: config ?? (await ifOffered(configInForce(client, scopeOf(client, name)))) };
  });
}

/**
 * Reads these subjects, and those that they reach through references and aliases. A subject that the registry lacks has
 * no versions. Each context gets its effective config, wherever that is set.
 */
export async function readSnapshot(client: RegistryClient, names: Iterable<string>): Promise<Snapshot> {
  const subjects = new Map<string, Subject>();
  const leftBehind: Gap[] = [];
  for (let wanted = Array.from(names, (name) => spelledIn(client.context, name)); wanted.length > 0;) {
    const found = { subjects: byName(await readSubjects(client, [...new Set(wanted)], leftBehind)) };
    for (const [name, subject] of found.subjects) subjects.set(name, subject);
    wanted = [
      ...rowsOf(found).flatMap(({ subject, entry }) => (entry.references ?? []).map((one) => targetOf(subject, one))),
      ...Array.from(found.subjects.keys(), (name) => homeOf(found, name)),
    ].filter((name) => !subjects.has(name));
  }
  return { contexts: byName(await inheritedConfigs(client, subjects.values())), subjects, leftBehind };
}

/** Adds these contexts to a snapshot, and puts each config at the scope where it is set, if the registry says. */
export async function withScopes(
  client: RegistryClient,
  snapshot: Snapshot,
  more: Iterable<string>,
): Promise<Snapshot> {
  const global = await ifOffered(configInForce(client, scopeOf(client, GLOBAL_CONTEXT)));
  const names = new Set([...Array.from(snapshot.subjects.keys(), contextOf), ...more]);
  names.delete(GLOBAL_CONTEXT);
  const contexts = await mapConcurrently([...names], async (name): Promise<Context> => {
    const scope = scopeOf(client, name);
    const inForce = (await ifOffered(configInForce(client, scope))) ?? snapshot.contexts.get(name)?.config;
    const isInherited = isDeepStrictEqual(inForce, global) && !(await ifOffered(ownConfig(client, scope)));
    return { name, ...(inForce && !isInherited && { config: inForce }) };
  });
  return {
    ...snapshot,
    contexts: byName([...(global ? [{ name: GLOBAL_CONTEXT, config: global }] : []), ...contexts]),
  };
}
