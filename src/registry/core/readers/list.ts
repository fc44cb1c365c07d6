// Lists the readers, each with the versions that it can read and the fields that it uses.
import { groupBy } from "../../../schema/groups.js";
import { contextOf, splitSubject } from "../../client/context.js";
import type { ListedReader, Reach, ReaderList } from "../../client/readers.js";
import type { Source } from "../analysis/stored-form.js";
import { ApiError, CODES } from "../errors.js";
import { ReferenceReader } from "../references.js";
import { resolveAlias } from "../settings.js";
import type { Transaction, Transactions } from "../transactions.js";
import {
  Aliases,
  distinctBuilds,
  readersIn,
  readersOf,
  refusalOf,
  type StoredBuild,
  type StoredReader,
  subjectsReadAs,
} from "./readership.js";

const SUBJECTS_A_PAGE = 50;
const LATEST_VERSIONS = 150;

interface Group {
  readonly readers: readonly StoredReader[];
  /** The oldest version comes first. */
  readonly versions: readonly (Source & { readonly version: number })[];
}

async function groupOf({ tables }: Transaction, subject: string, readers: readonly StoredReader[]): Promise<Group> {
  const references = new ReferenceReader(tables);
  const versions = [];
  for (const entry of readers.length > 0 ? await tables.newest(subject, [LATEST_VERSIONS, 0]) : []) {
    versions.unshift({ ...(await references.stored(entry)), version: entry.version });
  }
  return { readers, versions };
}

/** Tells by each build's digest whether it can read each version, unless that check exceeds the limits. */
async function verdictsOn(transactions: Transactions, group: Group): Promise<Map<string, boolean[]> | undefined> {
  const [source, ...later] = group.versions;
  const builds = distinctBuilds(group.readers);
  try {
    const verdicts =
      source && (await transactions.analyse({ kind: "reach", source, later, builds: [...builds.values()] }));
    return new Map([...builds.keys()].map((digest, index) => [digest, verdicts?.[index] ?? []]));
  } catch (error) {
    // The readers must still be listed, so that someone can choose which to forget.
    if (error instanceof ApiError && error.code === CODES.tooLarge) return undefined;
    throw error;
  }
}

async function listGroup(transactions: Transactions, group: Group): Promise<ListedReader[]> {
  const verdicts = await verdictsOn(transactions, group);
  const numbers = group.versions.map(({ version }) => version);
  const reachOf = (builds: readonly StoredBuild[]): Reach => {
    const isRead = (_: number, index: number): boolean => builds.every(({ digest }) => verdicts!.get(digest)![index]);
    const fields = builds.flatMap(({ schemas }) => schemas.flatMap((schema) => schema.fields));
    return {
      ...(verdicts && { versions: numbers.filter(isRead), unreadable: numbers.filter((one, at) => !isRead(one, at)) }),
      ...(builds.every(({ schemas }) => schemas.length > 0) && { fields: [...new Set(fields)] }),
    };
  };
  return group.readers.map(({ builds, ...reader }) => ({
    ...reader,
    ...reachOf(builds),
    builds: builds.map((build) => ({ instances: build.instances, lastSeen: build.lastSeen, ...reachOf([build]) })),
  }));
}

/** Groups the readers that announced this name by the subject that it resolves to for them. */
async function groupsUnder(transaction: Transaction, aliases: Aliases, name: string): Promise<Group[]> {
  const rows = await transaction.readers.ofSubject(name);
  const inAnyContext = new Set(rows.filter(({ anyContext }) => anyContext).map(({ service }) => service));
  const groups: Group[] = [];
  const readers = await readersIn(transaction.readers, rows);
  for (const [anyContext, same] of groupBy(readers, ({ service }) => inAnyContext.has(service))) {
    const [home] = await subjectsReadAs(transaction.tables, aliases, name, anyContext);
    groups.push(await groupOf(transaction, home!, same));
  }
  return groups;
}

/** Lists the readers of `scope`, which is a subject, a context, or undefined for all contexts. */
export async function listReaders(
  transactions: Transactions,
  scope: string | undefined,
  after = "",
): Promise<ReaderList> {
  if (scope !== undefined && splitSubject(scope).name !== "") {
    const { group, refused } = await transactions.read(async (transaction) => {
      const subject = await resolveAlias(transaction.tables, scope);
      const found = await readersOf(transaction, subject);
      return { group: await groupOf(transaction, subject, found.readers), refused: found.refused };
    });
    return { readers: await listGroup(transactions, group), refused };
  }
  const isWithin = (subject: string): boolean => scope === undefined || contextOf(subject) === contextOf(scope);
  const { names, aliases, refusals } = await transactions.read(async ({ tables, readers }) => ({
    names: await readers.subjects(after, SUBJECTS_A_PAGE),
    aliases: await Aliases.of(tables),
    refusals: await readers.refusals(),
  }));
  const readers: ListedReader[] = [];
  for (const name of names.filter(isWithin)) {
    for (const group of await transactions.read((transaction) => groupsUnder(transaction, aliases, name))) {
      readers.push(...(await listGroup(transactions, group)));
    }
  }
  const refused = refusals.filter(({ subject }) => subject === "" || isWithin(subject)).map(refusalOf);
  return { readers, refused, ...(names.length === SUBJECTS_A_PAGE && { next: names.at(-1)! }) };
}
