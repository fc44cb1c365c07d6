// The index of the names of fields and types. `avrolve_names` says which schemas have a name. `avrolve_terms` says
// under which terms a name is found, once for all those schemas, so a name that is already known costs one row.
// The terms are stored, so a change to `termsOf` or `namesIn` needs a migration that builds the index again.
import { parse as parseLeniently } from "jsonc-parser";
import { visible } from "../../report/terminal.js";
import { isPrimitiveType } from "../../schema/model.js";
import { namespaceOf, qualify } from "../../schema/names.js";
import type { Parameter, Query, Work } from "./database.js";
import type { SchemaKey } from "./schema-row.js";

export const NAME_KINDS = { fields: 0, types: 1 } as const;
export type NameKind = (typeof NAME_KINDS)[keyof typeof NAME_KINDS];

type Indexed = SchemaKey & { readonly body: string };

/** A name and a term must fit into one entry of a PostgreSQL index, together with a context's name. */
const MAX_NAME_CHARACTERS = 256;
const MAX_TERM_CHARACTERS = 64;
/** A name is found from its start, and from this many of its last words. */
const MAX_LATER_WORDS = 8;
const ROWS_AT_ONCE = 100;

/** `HTTPStatus_code2` has the words http, status, code and 2. */
function wordsOf(text: string): string[] {
  const words = text.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lt}\p{Lm}\p{Lo}\p{M}]+|\p{N}+/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}

function joined(words: readonly string[]): string {
  const term = words.join("");
  return term.length > MAX_TERM_CHARACTERS ? Array.from(term).slice(0, MAX_TERM_CHARACTERS).join("") : term;
}

/** Gives the search term of a text. The text matches the names that have a term which starts with it. */
export function termOf(text: string): string {
  return joined(wordsOf(text));
}

/** `customerOrderId` has the terms customerorderid, orderid and id. */
function termsOf(name: string): string[] {
  const words = wordsOf(name);
  const starts = [...words.keys()].filter((start) => start === 0 || start >= words.length - MAX_LATER_WORDS);
  return starts.map((start) => joined(words.slice(start)));
}

/** An imported name may hold characters that PostgreSQL cannot store. A long name keeps its end, the short name. */
function storable(name: string): string {
  const text = visible(name);
  return text.length > MAX_NAME_CHARACTERS ? Array.from(text).slice(-MAX_NAME_CHARACTERS).join("") : text;
}

function jsonOf(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    // An imported text may have comments, and a damaged one must not stop a migration.
    return parseLeniently(body);
  }
}

/** Lists the fields of a text, and the types that it defines or refers to. It does not need the referenced texts. */
function namesIn(body: string): [NameKind, string][] {
  const [fields, types] = [new Set<string>(), new Set<string>()];
  const pending: [json: unknown, namespace: string][] = [[jsonOf(body), ""]];
  for (const [json, enclosing] of pending) {
    if (typeof json === "string") {
      if (!isPrimitiveType(json)) types.add(qualify(json, enclosing));
    } else if (Array.isArray(json)) {
      for (const branch of json) pending.push([branch, enclosing]);
    } else if (typeof json === "object" && json !== null) {
      const { type, name, namespace, items, values, fields: list } = json as Record<string, unknown>;
      if (type !== "record" && type !== "error" && type !== "enum" && type !== "fixed") {
        pending.push([type === "array" ? items : type === "map" ? values : type, enclosing]);
        continue;
      }
      const own = typeof name === "string" && qualify(name, typeof namespace === "string" ? namespace : enclosing);
      if (own) types.add(own);
      const isRecord = (type === "record" || type === "error") && Array.isArray(list);
      for (const field of isRecord ? (list as ({ name?: unknown; type?: unknown } | null)[]) : []) {
        if (typeof field?.name === "string") fields.add(field.name);
        pending.push([field?.type, own ? namespaceOf(own) : enclosing]);
      }
    }
  }
  const ofKind = (kind: NameKind, names: Set<string>): [NameKind, string][] =>
    Array.from(names, (name) => [kind, storable(name)]);
  return [...ofKind(NAME_KINDS.fields, fields), ...ofKind(NAME_KINDS.types, types)];
}

/** Inserts rows in batches. Both tables of the index have four columns. */
async function insert(query: Query, table: string, rows: readonly (readonly Parameter[])[]): Promise<void> {
  for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
    const some = rows.slice(start, start + ROWS_AT_ONCE);
    const places = some.map((_, row) => `($${4 * row + 1}, $${4 * row + 2}, $${4 * row + 3}, $${4 * row + 4})`);
    await query(`INSERT INTO ${table} VALUES ${places.join()} ON CONFLICT DO NOTHING`, some.flat());
  }
}

export async function indexNames(query: Query, schemas: readonly Indexed[]): Promise<void> {
  const names = schemas.flatMap(({ context, id, body }) =>
    namesIn(body).map(([kind, name]) => [context, kind, name, id] as const),
  );
  const distinct = new Map(names.map((row) => [JSON.stringify(row.slice(0, 3)), row]));
  const terms = [...distinct.values()].flatMap(([context, kind, name]) =>
    termsOf(name).map((term) => [context, kind, term, name]),
  );
  await insert(query, "avrolve_names", names);
  await insert(query, "avrolve_terms", terms);
}

/** Removes a schema from the index. A name's terms are removed with the last schema that has the name. */
export async function unindexNames(query: Query, { context, id }: SchemaKey): Promise<void> {
  for (const kind of Object.values(NAME_KINDS)) {
    await query(
      `DELETE FROM avrolve_terms WHERE context = $1 AND kind = $3 AND name IN (
        SELECT name FROM avrolve_names n WHERE id = $2 AND context = $1 AND kind = $3 AND (
          SELECT id FROM avrolve_names WHERE context = $1 AND kind = $3 AND name = n.name AND id <> $2 LIMIT 1) IS NULL)`,
      [context, id, kind],
    );
  }
  await query("DELETE FROM avrolve_names WHERE context = $1 AND id = $2", [context, id]);
}

async function indexEverySchema(query: Query): Promise<void> {
  const sql = `SELECT context, id, body FROM avrolve_schemas WHERE (id, context) > ($1, $2)
    ORDER BY id, context LIMIT ${ROWS_AT_ONCE}`;
  for (let last: SchemaKey | undefined = { id: -1, context: "" }; last;) {
    const schemas: Indexed[] = await query(sql, [last.id, last.context]);
    await indexNames(query, schemas);
    last = schemas.at(-1);
    // SQLite's driver frees its memory between turns of the event loop.
    await new Promise(setImmediate);
  }
}

/** Gives the steps of layout 2 that build the index. */
export function nameIndexSteps(text: string): (string | Work<void>)[] {
  return [
    `CREATE TABLE avrolve_names (
      context ${text} NOT NULL, kind INTEGER NOT NULL, name ${text} NOT NULL, id INTEGER NOT NULL,
      PRIMARY KEY (name, context, kind, id))`,
    "CREATE INDEX avrolve_names_by_id ON avrolve_names (id, context, kind)",
    `CREATE TABLE avrolve_terms (
      context ${text} NOT NULL, kind INTEGER NOT NULL, term ${text} NOT NULL, name ${text} NOT NULL,
      PRIMARY KEY (context, kind, term, name))`,
    "CREATE INDEX avrolve_terms_by_name ON avrolve_terms (name, context, kind)",
    indexEverySchema,
  ];
}
