// What publishing a protocol to a subject would do.
import type { Level } from "../../compat/level.js";
import type { VersionedSchema } from "../../schema/versioned.js";
import { digestOf } from "../../tree/lock.js";
import { validVersions } from "../../tree/lookup.js";
import type { Protocol } from "../../tree/model.js";
import { reprint } from "../core/reprint.js";
import { align, type Pairing } from "./align.js";
import { type LiveVersion, versionsOf } from "./live-schemas.js";
import { levelOf, type Snapshot } from "./model.js";

/** Schemas that a registry stores as one text are one version to it. */
const AS_STORED = { normalize: false, inline: true };

export interface Place {
  readonly protocol: Protocol;
  readonly subject: string;
  /** The one version that the subject is for. Absent where it is for them all. */
  readonly only?: number;
}

export interface Plan extends Place {
  readonly level: Level;
  readonly remote: readonly LiveVersion[];
  readonly pairings: readonly Pairing[];
  /** To be registered, in order. */
  readonly pending: readonly VersionedSchema[];
  /** Not live, and not to be registered. */
  readonly skipped: readonly { readonly version: number; readonly cause: "deleted" | "overtaken" }[];
}

/** With `staged`, as if every version were released. */
export function planFor(place: Place, snapshot: Snapshot, { staged = false } = {}): Plan {
  const { protocol, subject, only } = place;
  const versions = protocol.versions.filter(({ version }) => version === (only ?? version));
  const remote = versionsOf(snapshot, subject);
  const pairings = align(validVersions(versions), remote);
  const paired = new Set(pairings.filter(({ state }) => state === "paired").map(({ place }) => place));
  const highest = Math.max(...paired);
  const liveMeanings = new Set(pairings.map(({ schema }) => digestOf(schema)));
  // A subject that was deleted as a whole starts afresh.
  const deleted = remote.every((one) => one.deleted) ? [] : remote.filter((one) => one.deleted);
  const deletedMeanings = new Set(deleted.map(({ schema }) => schema && digestOf(schema)));
  const texts = new Set(pairings.map(({ schema }) => reprint(schema, AS_STORED)));

  const pending: VersionedSchema[] = [];
  const skipped: Plan["skipped"][number][] = [];
  for (const { version, schema } of validVersions(versions.filter(({ released }) => staged || released))) {
    const [text, meaning] = [reprint(schema, AS_STORED), digestOf(schema)];
    const isLive = paired.has(version) || texts.has(text) || (version < highest && liveMeanings.has(meaning));
    texts.add(text);
    if (isLive) continue;
    if (deletedMeanings.has(meaning) && !liveMeanings.has(meaning)) skipped.push({ version, cause: "deleted" });
    else if (version < highest) skipped.push({ version, cause: "overtaken" });
    else pending.push({ version, schema });
  }
  return { ...place, level: levelOf(snapshot, subject), remote, pairings, pending, skipped };
}
