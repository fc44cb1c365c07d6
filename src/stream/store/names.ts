// Names the topics of stores. All start with "avrolve.", so that retiring a version never deletes a user's topic.

/** The admin topic has one partition, so that all readers see the same order. */
export const ADMIN_TOPIC = "avrolve.admin";
/** No store's topic has this name, since each of those has a second dot. */
export const SNAPSHOT_TOPIC = "avrolve.admin-snapshots";

export function versionTopic(storeName: string, storeVersion: number): string {
  return `avrolve.${storeName}.v${storeVersion}`;
}

export function realTimeTopic(storeName: string): string {
  return `avrolve.${storeName}.rt`;
}

/** Names the topic at a mirror's destination that holds the mirror's lag reports. */
export function mirrorReportTopic(storeName: string): string {
  return `avrolve.${storeName}.mirror`;
}

/**
 * Returns the store that a topic belongs to. Mirrors' checkpoint topics belong to none, even a store named "mirror".
 */
export function storeOfTopic(topic: string): string | undefined {
  return /^avrolve\.(?!mirror\.[\da-f]{32}$)([^.]+)\./.exec(topic)?.[1];
}

/**
 * Checks a name that becomes part of topic and file names. It may have no dot, which Kafka confuses with an underscore.
 */
export function storeNameProblem(name: string, what = "store"): string | undefined {
  if (/^[a-z\d][\w-]{0,99}$/i.test(name)) return undefined;
  const rule = "up to 100 ASCII letters, digits, dashes and underscores, and starts with a letter or a digit";
  return `${JSON.stringify(name)} cannot name a ${what}. A name has ${rule}.`;
}
