// Lists subjects and schemas. These lists have no size limit, so they are read in batches as the client takes them. A
// slow client then holds neither much memory nor a transaction.
import { EVERY_CONTEXT, joinSubject } from "../../client/context.js";
import { ALL, type Tables, type VersionRow } from "../../storage/tables.js";
import { ApiError, CODES } from "../errors.js";
import { MAX_NUMBER, MAX_PAGE } from "../limits.js";
import { pageOf, prefixOf, rangeOf, visibilityOf } from "../requests/parameters.js";
import { aliasesUnder } from "../settings.js";
import type { Transactions } from "../transactions.js";
import type { Flags, Lists, Page, SubjectVersion, Texts } from "../types.js";
import { answerOf } from "./answers.js";

const SUBJECTS_AT_ONCE = 1000;
/** A batch of schemas ends once it has this many characters. */
const SCHEMAS_AT_ONCE = 256 * 1024;

export type SubjectsQuery = Texts<"subjectPrefix"> & Flags<"deleted" | "deletedOnly"> & Page;
export type SchemasQuery = Texts<"subjectPrefix" | "ruleType" | "resourceType"> &
  Lists<"associationType" | "lifecycle"> &
  Flags<"deleted" | "latestOnly" | "aliases"> &
  Page;

export async function* listSubjects(transactions: Transactions, query: SubjectsQuery): AsyncGenerator<string[]> {
  const prefix = prefixOf(query.subjectPrefix ?? joinSubject(EVERY_CONTEXT));
  let [left, offset] = rangeOf(query);
  for (let after: string | undefined; left > 0; offset = 0) {
    const range = [Math.min(left, SUBJECTS_AT_ONCE), offset] as const;
    const names = await transactions.read(({ tables }) => tables.subjects(prefix, visibilityOf(query), range, after));
    yield names;
    left = names.length < range[0] ? 0 : left - names.length;
    after = names.at(-1);
  }
}

/** Whether the filters exclude everything. No schema here has a rule or an association. */
function excludesEverything({ ruleType, resourceType, associationType = [], lifecycle = [] }: SchemasQuery): boolean {
  const needsAssociation = resourceType !== undefined || associationType.length + lifecycle.length > 0;
  return Boolean(ruleType) || (needsAssociation && !lifecycle.includes("NONE"));
}

type ListedVersion = VersionRow & { readonly aliases?: string[] };

async function versionsListed(tables: Tables, query: SchemasQuery): Promise<ListedVersion[]> {
  const { subjectPrefix = "", latestOnly } = query;
  const prefix = prefixOf(subjectPrefix);
  const visibility = visibilityOf(query);
  const [limit, offset] = rangeOf(query, MAX_PAGE);
  const aliases = query.aliases ? await aliasesUnder(tables, subjectPrefix) : undefined;
  if (!aliases?.size) return tables.versionsUnder(prefix, visibility, [limit, offset], latestOnly);
  // An alias that has the prefix adds its target to the list, whatever the target's name is.
  const rows = await tables.versionsUnder(prefix, visibility, [Math.min(offset + limit, MAX_NUMBER), 0], latestOnly);
  const all: ListedVersion[] = rows.filter(({ subject }) => !aliases.has(subject));
  for (const [subject, names] of aliases) {
    for (const row of (await tables.versions(subject, visibility, ALL)).slice(latestOnly ? -1 : 0)) {
      all.push({ ...row, aliases: names });
    }
  }
  all.sort((a, b) => Buffer.compare(Buffer.from(a.subject), Buffer.from(b.subject)) || a.version - b.version);
  return pageOf(all, query, MAX_PAGE);
}

export async function* listSchemas(transactions: Transactions, query: SchemasQuery): AsyncGenerator<SubjectVersion[]> {
  if (excludesEverything(query)) return;
  let rows: ListedVersion[] | undefined;
  do {
    yield await transactions.read(async ({ tables }) => {
      rows ??= (await versionsListed(tables, query)).reverse();
      const batch: SubjectVersion[] = [];
      for (let length = 0; length < SCHEMAS_AT_ONCE && rows.length > 0;) {
        const { aliases, ...row } = rows.pop()!;
        const entry = await tables.entry(row);
        // A page that is cut short would pass for the last one.
        if (entry?.id !== row.id)
          throw new ApiError(CODES.timeout, "A version was purged while it was listed. Try again.");
        batch.push({ ...answerOf({ ...entry, ...row }), ...(aliases && { aliases }) });
        length += entry.body.length + entry.refs.length + (entry.metadata?.length ?? 0);
      }
      return batch;
    });
  } while (rows!.length > 0);
}
