// Plans what publishing a protocol to a subject would do.
import type { Level } from "../../../compat/level.js";
import { checkedDigest } from "../../../schema/meaning.js";
import type { NamedSchema, Schema } from "../../../schema/model.js";
import type { VersionedSchema } from "../../../schema/versions.js";
import { own } from "../../../tree/config/config.js";
import { digestOf } from "../../../tree/lock/lock.js";
import { validVersions } from "../../../tree/lookup.js";
import type { Protocol } from "../../../tree/model.js";
import { NEW_VERSION } from "../../../tree/sources/load.js";
import { DEFAULT_CONTEXT } from "../../client/context.js";
import type { SchemaMetadata, SchemaReference } from "../../client/index.js";
import { reprint } from "../../core/analysis/reprint.js";
import { align, type Pairing } from "../align.js";
import { hasWrongContextTypes, type LiveVersion, versionsOf, withTreeDefaults } from "../live-schemas.js";
import { configOf, homeOf, levelOf, type Snapshot, spelledIn } from "../model.js";

/** Gives the text that a registry would store. Schemas with the same text are one version to it. */
export function storedText(schema: Schema): string {
  return reprint(schema, { normalize: false });
}

export interface Destination {
  readonly protocol: Protocol;
  readonly subject: string;
  /** The only version that the subject is for. This is absent if it is for all versions. */
  readonly only?: number;
}

/** Names a version, as in "Order v2". A protocol that is edited in place has no number of its own. */
export function nameIn({ protocol }: Destination, version: number): string {
  return protocol.inPlace ? protocol.name : `${protocol.name} v${version}`;
}

export interface Plan extends Destination {
  /** The subject as the registry spells it, after any alias. */
  readonly home: string;
  readonly level: Level;
  /** Whether the registry refuses invalid names and defaults there. */
  readonly validates: boolean;
  /** The versions that a new one is not checked against, as they are of another compatibility group. */
  readonly inOtherGroup: ReadonlySet<number>;
  /** The references of the subject's latest version. */
  readonly references: readonly SchemaReference[];
  readonly remote: readonly LiveVersion[];
  readonly pairings: readonly Pairing[];
  /** The live versions that the tree has with types of the wrong context. */
  readonly wrongContext?: ReadonlySet<number>;
  /** The versions that are to be registered, in order. */
  readonly pending: readonly VersionedSchema[];
  /** What each pending version refers to. `link` fills this in, once all plans are known. */
  readonly links: Map<VersionedSchema, Links>;
  /** The versions that are not live and are not to be registered. */
  readonly skipped: readonly { readonly version: number; readonly cause: "deleted" | "overtaken" }[];
}

/** A subject that can be referred to. */
interface ReferableSubject {
  /** The name is qualified outside the default context. */
  readonly subject: string;
  /** The subject that a new version goes to, which is another one if an alias hides this one. */
  readonly home: string;
  /** This is absent if no protocol that is being published has the subject. */
  readonly plan?: Plan | undefined;
}

/** A version that a subject has, or is to get. */
export interface ReferableVersion extends ReferableSubject {
  readonly schema: Schema;
  readonly types: ReadonlyMap<string, NamedSchema>;
  /** The version's number in the registry, if it is live. */
  readonly live?: number;
  /** The tree's version, if it is yet to be registered. */
  readonly pending?: VersionedSchema;
  /** The version's number in the tree, if it is not live and code does not write it yet. */
  readonly unreleased?: number;
}

export interface Link extends ReferableVersion {
  readonly name: string;
}

export interface Links {
  readonly links: readonly Link[];
  /** The types that are inlined, because no version of the referenced subject has them in this form. */
  readonly inlined: readonly (ReferableSubject & { readonly type: string })[];
}

type PlanBase = Omit<Plan, "remote" | "pairings" | "pending" | "skipped">;

function planBaseOf(place: Destination, snapshot: Snapshot, context: string): PlanBase {
  const home = homeOf(snapshot, spelledIn(context, place.subject));
  const { compatibilityGroup: key, defaultMetadata, overrideMetadata, validateNewSchemas } = configOf(snapshot, home);
  const live = (snapshot.subjects.get(home)?.versions ?? []).filter(({ deleted }) => !deleted);
  const latest = live.at(-1);
  const groupIn = (metadata: SchemaMetadata | undefined): string | undefined =>
    key === undefined ? undefined : own(metadata?.properties, key);
  // A new version inherits the metadata of the latest.
  const group = groupIn(overrideMetadata) ?? groupIn(latest?.metadata) ?? groupIn(defaultMetadata);
  return {
    ...place,
    home,
    level: levelOf(snapshot, home),
    validates: validateNewSchemas !== false,
    inOtherGroup: new Set(live.filter(({ metadata }) => groupIn(metadata) !== group).map(({ version }) => version)),
    references: latest?.references ?? [],
    links: new Map(),
  };
}

/** Without version folders, the subject's own versions are the history, and the source comes after them. */
function inPlacePlan(place: PlanBase, snapshot: Snapshot): Plan {
  const remote = versionsOf(snapshot, place.home);
  const pairings = align([], remote).map((one): Pairing => ({ ...one, state: "duplicate" }));
  const plan = { ...place, remote, pairings, pending: [], skipped: [] };
  const schema = place.protocol.source?.schema;
  if (!schema) return plan;
  const same = remote.filter((one) => one.schema && checkedDigest(one.schema) === checkedDigest(schema));
  if (same.some(({ deleted }) => !deleted)) return plan;
  const version = (remote.at(-1)?.version ?? 0) + 1;
  // A subject that was deleted as a whole starts afresh.
  if (same.length > 0 && pairings.length > 0) return { ...plan, skipped: [{ version, cause: "deleted" }] };
  return { ...plan, pending: [{ version, schema, label: NEW_VERSION }] };
}

/**
 * A version above the current one waits for `promote`: it would become the subject's latest, which producers with
 * use.latest.version write. With `staged`, the plan is as if every version were promoted.
 */
export function planFor(
  given: Destination,
  snapshot: Snapshot,
  { staged = false, context = DEFAULT_CONTEXT } = {},
): Plan {
  const place = planBaseOf(given, snapshot, context);
  const { protocol, home, only } = place;
  if (protocol.inPlace) return inPlacePlan(place, snapshot);
  const versions = protocol.versions.filter(({ version }) => version === (only ?? version));
  const remote = withTreeDefaults(validVersions(versions), versionsOf(snapshot, home));
  const pairings = align(validVersions(versions), remote);
  const paired = new Set(pairings.filter(({ state }) => state === "paired").map(({ place }) => place));
  const highest = Math.max(...paired);
  const liveMeanings = new Set(pairings.map(({ schema }) => digestOf(schema)));
  // A subject that was deleted as a whole starts afresh.
  const deleted = remote.every((one) => one.deleted) ? [] : remote.filter((one) => one.deleted);
  const deletedMeanings = new Set(deleted.map(({ schema }) => schema && digestOf(schema)));
  const texts = new Set(pairings.map(({ schema }) => storedText(schema)));

  const pending: VersionedSchema[] = [];
  const skipped: Plan["skipped"][number][] = [];
  for (const { version, schema } of validVersions(
    versions.filter((one) => staged || one.version <= protocol.current),
  )) {
    const [text, meaning] = [storedText(schema), digestOf(schema)];
    const isLive = paired.has(version) || texts.has(text) || (version < highest && liveMeanings.has(meaning));
    texts.add(text);
    if (isLive) continue;
    if (deletedMeanings.has(meaning) && !liveMeanings.has(meaning)) skipped.push({ version, cause: "deleted" });
    else if (version < highest) skipped.push({ version, cause: "overtaken" });
    else pending.push({ version, schema });
  }
  const wrongContext = pairings.filter(
    ({ state, version, place }) =>
      state === "unknown" &&
      hasWrongContextTypes(snapshot, home, version, versions.find((one) => one.version === place)?.schema),
  );
  return {
    ...place,
    remote,
    pairings,
    wrongContext: new Set(wrongContext.map(({ version }) => version)),
    pending,
    skipped,
  };
}
