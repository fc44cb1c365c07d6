/** Ids and versions are int32. */
export const MAX_NUMBER = 2 ** 31 - 1;
export const MAX_SCHEMA_BYTES = 2 * 1024 * 1024;
/** This is short enough for a PostgreSQL index. */
export const MAX_SUBJECT_BYTES = 1024;
export const MAX_REFERENCE_DEPTH = 100;
/** The most schemas that one schema may refer to, directly or not. */
export const MAX_REFERENCES = 1000;
/** The most characters that those schemas may have together. */
export const MAX_REFERENCED_LENGTH = 16 * 1024 * 1024;
/** The most rows in one response of `schemas` and `referencedBy`. */
export const MAX_PAGE = 1000;
/** The time allowed for parsing and checking the schemas of one request. */
export const TIME_LIMIT_MS = 10_000;

const MIB = 1024 * 1024;

/** The read role is enough to announce a reader, so each user's storage is limited, and so is how fast it grows. */
export const READER_LIMITS = {
  /** How long an instance may be silent before it counts as gone. */
  timeoutMillis: 30_000,
  /** These two limits apply to a single announcement. */
  schemasEach: 100,
  bytesEach: MAX_SCHEMA_BYTES,
  /** The remaining limits apply to each user. An announcement stands for one instance that reads one subject. */
  announcements: 50_000,
  announcementsAMinute: 10_000,
  bytes: 256 * MIB,
  bytesAMinute: 32 * MIB,
  buildsOfSubject: 500,
};

export type ReaderLimits = Readonly<typeof READER_LIMITS>;
