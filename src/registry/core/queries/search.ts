import { setImmediate as nextTurn } from "node:timers/promises";
import { EVERY_CONTEXT, splitSubject } from "../../client/context.js";
import type { Query } from "../../storage/database.js";
import { NAME_KINDS, type NameKind, termOf } from "../../storage/name-index.js";
import { holdersOf, namesUnder, subjectsWith, versionsWith } from "../../storage/search.js";
import { Tables, type VersionRow } from "../../storage/tables.js";
import { ApiError, CODES } from "../errors.js";
import { MAX_NUMBER, MAX_PAGE } from "../limits.js";
import { contextIn, describeValue, rangeOf, UNSTORABLE } from "../requests/parameters.js";
import { aliasIn } from "../settings.js";
import type { Page, Texts } from "../types.js";
import { summaryOf, type VersionSummary } from "./overview.js";

export interface SubjectMatch {
  readonly subject: string;
  /** Whether all its versions are soft-deleted. */
  readonly deleted: boolean;
  readonly alias?: string;
}

export interface VersionMatch extends VersionSummary {
  readonly subject: string;
}

export interface NameMatch extends VersionMatch {
  /** A field's name, or a type's full name. */
  readonly name: string;
}

export interface Matches {
  /** The versions that hold an id or a guid. */
  readonly versions: readonly VersionMatch[];
  readonly subjects: readonly SubjectMatch[];
  readonly types: readonly NameMatch[];
  readonly fields: readonly NameMatch[];
}

/** Without a context, all contexts are searched. `only` selects one of the lists, and the page applies to each list. */
export type SearchQuery = Texts<"text" | "context" | "only"> & Page;

const KINDS: readonly string[] = ["versions", "subjects", "types", "fields"] satisfies (keyof Matches)[];
const DEFAULT_LIMIT = 100;
const MAX_TEXT_LENGTH = 1024;

interface Search {
  readonly query: Query;
  readonly contexts: readonly string[];
  readonly text: string;
}

function versionMatch(row: VersionRow): VersionMatch {
  return { subject: row.subject, ...summaryOf(row) };
}

async function* versions({ query, contexts, text }: Search): AsyncGenerator<VersionMatch> {
  const isId = /^\d+$/.test(text) && Number(text) <= MAX_NUMBER;
  // A guid that is copied from a message's header has no dashes.
  const parts = /^(\w{8})-?(\w{4})-?(\w{4})-?(\w{4})-?(\w{12})$/.exec(text)?.slice(1);
  const withGuid = parts && !isId ? await new Tables(query).withGuid(parts.join("-").toLowerCase()) : [];
  for (const key of isId ? contexts.map((context) => ({ context, id: Number(text) })) : withGuid) {
    if (contexts.includes(key.context)) for await (const row of holdersOf(query, key)) yield versionMatch(row);
  }
}

/** Yields the matching subjects. Those that start with the text come first. */
async function* subjects({ query, contexts, text }: Search): AsyncGenerator<SubjectMatch> {
  const passes = [...new Set([text, text.toLowerCase()])].map((prefix): [string, string[]] => [prefix, []]);
  if (text !== "") passes.push(["", text.split(/\s+/)]);
  const seen = new Set<string>();
  for (const [prefix, words] of passes) {
    for (const context of contexts) {
      for await (const { subject, deleted, settings } of subjectsWith(query, context, prefix, words)) {
        const alias = aliasIn(settings);
        if (seen.has(subject) || (deleted === null && !alias)) continue;
        seen.add(subject);
        yield { subject, deleted: deleted === 1, ...(alias && { alias }) };
      }
    }
  }
}

async function* names({ query, contexts, text }: Search, kind: NameKind): AsyncGenerator<NameMatch> {
  const term = termOf(text);
  for (const context of term === "" ? [] : contexts) {
    const seen = new Set<string>();
    for await (const { name } of namesUnder(query, context, kind, term)) {
      if (seen.has(name)) continue;
      seen.add(name);
      for await (const row of versionsWith(query, context, kind, name)) yield { name, ...versionMatch(row) };
    }
  }
}

/** A text such as `:.staging:orders` names its context itself. */
function textAndContextOf({ text: typed = "", context }: SearchQuery): { text: string; context: string | undefined } {
  const text = typed.trim().replace(/[\t\n\r]/g, " ");
  if (text.length > MAX_TEXT_LENGTH || UNSTORABLE.test(text)) {
    throw new ApiError(
      CODES.malformed,
      `A search takes up to ${MAX_TEXT_LENGTH} characters, and no control characters.`,
    );
  }
  if (!/^:(\.[^:]*|\*):/.test(text)) return { text, context: context && contextIn(context) };
  const named = splitSubject(text);
  return { text: named.name.trim(), context: named.context === EVERY_CONTEXT ? undefined : named.context };
}

/** A search holds no transaction, so it may or may not find what is written while it runs. */
export async function search(statement: Query, request: SearchQuery): Promise<Matches> {
  const { only, limit = 0 } = request;
  if (only !== undefined && !KINDS.includes(only)) {
    throw new ApiError(
      CODES.malformed,
      `The parameter only is one of ${KINDS.join(", ")}, not ${describeValue(only)}.`,
    );
  }
  const { text, context } = textAndContextOf(request);
  // SQLite answers on this thread, so without yielding no other request would be read until the search ends.
  const query: Query = (sql, parameters) => nextTurn().then(() => statement(sql, parameters));
  const contexts = context ? [context] : await new Tables(query).contexts();
  const [size, offset] = rangeOf({ ...request, limit: limit > 0 ? limit : DEFAULT_LIMIT }, MAX_PAGE);

  async function page<Match>(kind: keyof Matches, matches: AsyncGenerator<Match>): Promise<Match[]> {
    const found: Match[] = [];
    let skipped = 0;
    for await (const match of (only ?? kind) === kind ? matches : []) {
      if (skipped < offset) skipped++;
      else found.push(match);
      if (found.length === size) break;
    }
    return found;
  }
  const scope = { query, contexts, text };
  return {
    versions: await page("versions", versions(scope)),
    subjects: await page("subjects", subjects(scope)),
    types: await page("types", names(scope, NAME_KINDS.types)),
    fields: await page("fields", names(scope, NAME_KINDS.fields)),
  };
}
