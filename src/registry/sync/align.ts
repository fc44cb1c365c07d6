// Pairs a protocol's versions with a subject's. A registry numbers versions itself, so they pair by meaning.
import type { Schema } from "../../schema/model.js";
import type { VersionedSchema } from "../../schema/versions.js";
import { digestOf } from "../../tree/lock/lock.js";
import type { LiveVersion } from "./live-schemas.js";

export interface Pairing {
  /** The version's number in the registry. */
  readonly version: number;
  readonly schema: Schema;
  /** The version's number in the tree. It is that of its partner, or else the one that it would take. */
  readonly place: number;
  /** A "duplicate" has no partner, but means the same as some version of the tree. */
  readonly state: "paired" | "duplicate" | "unknown";
}

/** Gives one pairing for each live and valid version, in order. */
export function align(local: readonly VersionedSchema[], remote: readonly LiveVersion[]): Pairing[] {
  const live = remote.flatMap(({ version, schema, deleted }) => (schema && !deleted ? [{ version, schema }] : []));
  const liveMeanings = new Set(live.map(({ schema }) => digestOf(schema)));
  const meaningAt = new Map(local.map(({ version, schema }) => [version, digestOf(schema)]));
  const agreed = new Set(
    live.filter((one) => meaningAt.get(one.version) === digestOf(one.schema)).map((one) => one.version),
  );
  const unpaired = new Map(Array.from(meaningAt.values(), (meaning): [string, number[]] => [meaning, []]));
  for (const [version, meaning] of meaningAt) if (!agreed.has(version)) unpaired.get(meaning)!.push(version);

  const isRepeat = (place: number): boolean => {
    const meaning = meaningAt.get(place);
    return (
      meaning !== undefined &&
      liveMeanings.has(meaning) &&
      local.some((one) => one.version < place && digestOf(one.schema) === meaning)
    );
  };

  let offset = 0;
  return live.map(({ version, schema }): Pairing => {
    const candidates = unpaired.get(digestOf(schema));
    const partner = agreed.has(version) ? version : candidates?.shift();
    if (partner !== undefined) {
      offset = partner - version;
      return { version, schema, place: partner, state: "paired" };
    }
    if (candidates) return { version, schema, place: version + offset, state: "duplicate" };
    // A version that repeats an earlier one took no number in the registry.
    while (isRepeat(version + offset)) offset++;
    return { version, schema, place: version + offset, state: "unknown" };
  });
}
