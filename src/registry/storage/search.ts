// The SQL statements of a search. Each looks at a bounded number of rows, and matches are yielded one by one. So a
// search stops once its page is full, and other requests run between its statements.
import { contextOf, joinSubject } from "../client/context.js";
import type { Query } from "./database.js";
import type { NameKind } from "./name-index.js";
import type { SchemaKey } from "./schema-row.js";
import { LAST_CHARACTER, type SettingsRow, type VersionRow } from "./tables.js";

const PAGE = 100;
/** One statement compares the subjects of this many versions with the words. */
const SLICE = 4000;
/** SQL filters by this much of the text. The rest is compared only in the subjects that pass. */
const [MAX_PATTERNS, MAX_PATTERN_CHARACTERS] = [4, 32];
const HIGHEST = 2 ** 31 - 1;

interface SubjectRow {
  readonly subject: string;
  /** This is null if the subject has no versions. */
  readonly deleted: 0 | 1 | null;
  /** This is present only if the settings may hold an alias. */
  readonly settings?: SettingsRow;
}

/** Yields all rows of a query. `fetch` gives the PAGE rows that follow `last`. */
async function* paged<Row>(fetch: (last: Row | undefined) => Promise<Row[]>): AsyncGenerator<Row> {
  for (let last: Row | undefined; ;) {
    const rows = await fetch(last);
    yield* rows;
    if (rows.length < PAGE) return;
    last = rows.at(-1);
  }
}

export function holdersOf(query: Query, { context, id }: SchemaKey): AsyncGenerator<VersionRow> {
  return paged((last) =>
    query(
      `SELECT subject, version, context, id, deleted FROM avrolve_versions
      WHERE id = $1 AND context = $2 AND (subject, version) > ($3, $4) ORDER BY subject, version LIMIT ${PAGE}`,
      [id, context, last?.subject ?? "", last?.version ?? 0],
    ),
  );
}

/**
 * Yields the names that have a term with this prefix, in the order of the terms, so an exact match comes first. A name
 * may be yielded once for each of its terms.
 */
export function namesUnder(
  query: Query,
  context: string,
  kind: NameKind,
  prefix: string,
): AsyncGenerator<{ name: string }> {
  return paged<{ term: string; name: string }>((last) =>
    query(
      `SELECT term, name FROM avrolve_terms WHERE context = $1 AND kind = $2 AND (term, name) > ($3, $4) AND term < $5
      ORDER BY term, name LIMIT ${PAGE}`,
      [context, kind, last?.term ?? prefix, last?.name ?? "", prefix + LAST_CHARACTER],
    ),
  );
}

/**
 * Yields each subject's newest live version that has the name, and a soft-deleted one if it is newer. The newest
 * schemas come first.
 */
export async function* versionsWith(
  query: Query,
  context: string,
  kind: NameKind,
  name: string,
): AsyncGenerator<VersionRow> {
  const hasName = "FROM avrolve_names WHERE name = $3 AND context = $1 AND kind = $2";
  // These are scalar subqueries, which neither engine turns into a join over a whole table.
  const newer = `SELECT w.version FROM avrolve_versions w
    WHERE w.subject = v.subject AND w.version > v.version AND w.deleted <= v.deleted
    AND (SELECT id ${hasName} AND id = w.id) IS NOT NULL ORDER BY w.version LIMIT 1`;
  const rows = paged<VersionRow & { newer: number | null }>((last) =>
    query(
      `SELECT subject, version, context, id, deleted, (${newer}) AS newer FROM avrolve_versions v
      WHERE id IN (SELECT id ${hasName} AND id <= $4 ORDER BY id DESC LIMIT ${PAGE + 1}) AND context = $1
      AND (id, subject, version) < ($4, $5, $6) ORDER BY id DESC, subject DESC, version DESC LIMIT ${PAGE}`,
      [context, kind, name, last?.id ?? HIGHEST, last?.subject ?? LAST_CHARACTER + LAST_CHARACTER, last?.version ?? 0],
    ),
  );
  for await (const row of rows) if (row.newer === null) yield row;
}

/** Makes a LIKE pattern. The engines change the case of ASCII letters only, so any other letter becomes a wildcard. */
function patternOf(word: string): string {
  const characters = Array.from(word).slice(0, MAX_PATTERN_CHARACTERS);
  return `%${characters.map((one) => (one > "~" ? "_" : one.toLowerCase().replace(/[%_!]/, "!$&"))).join("")}%`;
}

/** Yields in order a context's subjects and aliases that start with `prefix` and hold every word, in any case. */
export async function* subjectsWith(
  query: Query,
  context: string,
  prefix: string,
  words: readonly string[],
): AsyncGenerator<SubjectRow> {
  const patterns = words.slice(0, MAX_PATTERNS).map(patternOf);
  const holdsWords = (column: string): string =>
    patterns.map((_, index) => `AND LOWER(${column}) LIKE $${index + 3} ESCAPE '!'`).join(" ");
  const end = joinSubject(context, prefix) + LAST_CHARACTER;
  for (let from = joinSubject(context, prefix); ;) {
    const [edge] = await query<{ subject: string }>(
      `SELECT subject FROM avrolve_versions WHERE subject BETWEEN $1 AND $2 ORDER BY subject LIMIT 1 OFFSET ${SLICE}`,
      [from, end],
    );
    const subjects = await query<SubjectRow>(
      `SELECT subject, MIN(deleted) AS deleted FROM avrolve_versions WHERE subject BETWEEN $1 AND $2
      ${holdsWords("subject")} AND context = $${patterns.length + 3} GROUP BY subject ORDER BY subject LIMIT ${PAGE}`,
      [from, edge?.subject ?? end, ...patterns, context],
    );
    const to = subjects[PAGE - 1]?.subject ?? edge?.subject ?? end;
    const aliases = await query<SettingsRow>(
      `SELECT scope, config, mode FROM avrolve_settings WHERE scope BETWEEN $1 AND $2 ${holdsWords("scope")}
      AND config LIKE '%"alias"%' ORDER BY scope`,
      [from, to, ...patterns],
    );
    const rows = new Map(subjects.map((row) => [row.subject, row]));
    for (const settings of aliases) {
      const { scope } = settings;
      if (contextOf(scope) === context)
        rows.set(scope, { subject: scope, deleted: null, ...rows.get(scope), settings });
    }
    const matches = [...rows.values()].filter(({ subject }) =>
      words.every((word) => subject.toLowerCase().includes(word.toLowerCase())),
    );
    yield* matches.sort((a, b) => (a.subject < b.subject ? -1 : 1));
    if (to === end) return;
    // No subject holds a control character, so this skips `to` and nothing else.
    from = `${to}\x01`;
  }
}
