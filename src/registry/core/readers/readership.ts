// Finds the readers of a subject. A reader is stored under the name that it announced, since an alias may later change
// what that name means.
import { groupBy } from "../../../schema/groups.js";
import type { ReaderSchema } from "../../client/announce.js";
import { contextOf, DEFAULT_CONTEXT, splitSubject } from "../../client/context.js";
import type { Reader, ReaderBuild, Readership, Refusal } from "../../client/readers.js";
import type { AnnouncementRow, ReaderTables, RefusalRow } from "../../storage/reader-tables.js";
import { ANY, type Tables } from "../../storage/tables.js";
import { aliasIn, settingsInForce } from "../settings.js";
import type { Transaction } from "../transactions.js";

export interface StoredSchema extends ReaderSchema {
  /** The full names of the type, or of its branches. */
  readonly types: readonly string[];
  readonly fields: readonly string[];
}

export interface StoredBuild extends ReaderBuild {
  readonly digest: string;
  readonly schemas: readonly StoredSchema[];
}

export type StoredReader = Reader<StoredBuild>;

export class Aliases {
  private readonly targets: ReadonlyMap<string, string>;

  private constructor(targets: ReadonlyMap<string, string>) {
    this.targets = targets;
  }

  static async of(tables: Tables): Promise<Aliases> {
    const rows = await tables.settingsWithAlias();
    return new Aliases(new Map(rows.map((row) => [row.scope, aliasIn(row) ?? row.scope])));
  }

  targetOf(name: string): string {
    return this.targets.get(name) ?? name;
  }

  /** Gives every name that resolves to the subject. */
  namesOf(subject: string): string[] {
    return [...new Set([subject, ...this.targets.keys()])].filter((name) => this.targetOf(name) === subject);
  }
}

/** Whether a client that names no context looks for this subject in the others. */
async function fallsThrough(tables: Tables, subject: string): Promise<boolean> {
  return contextOf(subject) === DEFAULT_CONTEXT && !(await tables.hasVersions(subject, ANY));
}

/** Gives the subjects whose versions a reader of this name will get. There is at least one. */
export async function subjectsReadAs(
  tables: Tables,
  aliases: Aliases,
  name: string,
  anyContext: boolean,
): Promise<string[]> {
  const subject = aliases.targetOf(name);
  const sameNameSubjects =
    anyContext && (await fallsThrough(tables, subject)) ? await tables.sameNameSubjects(subject) : [];
  return sameNameSubjects.length > 0 ? sameNameSubjects : [subject];
}

function presenceOf(rows: readonly AnnouncementRow[]): ReaderBuild {
  const instances = new Set(rows.filter(({ live }) => live).map(({ instance }) => instance)).size;
  return { instances, lastSeen: new Date(rows.reduce((last, { seen }) => Math.max(last, seen), 0)).toISOString() };
}

/** Groups announcements into readers. `rows` must hold all announcements of each of those readers. */
export async function readersIn(tables: ReaderTables, rows: readonly AnnouncementRow[]): Promise<StoredReader[]> {
  const bodies = new Map<string, StoredSchema[]>();
  const readers: StoredReader[] = [];
  for (const all of groupBy(rows, (row) => JSON.stringify([row.subject, row.service, row.owner])).values()) {
    const { service, subject, owner } = all[0]!;
    // If no instance is running, the announcements that are still stored are those of the last deployment.
    const own = all.some(({ live }) => live) ? all.filter(({ live }) => live) : all;
    const builds: StoredBuild[] = [];
    for (const [digest, same] of groupBy(own, ({ build }) => build)) {
      if (!bodies.has(digest)) bodies.set(digest, JSON.parse(await tables.build(owner, digest)) as StoredSchema[]);
      builds.push({ ...presenceOf(same), digest, schemas: bodies.get(digest)! });
    }
    readers.push({ service, subject, ...(owner && { user: owner }), ...presenceOf(own), builds });
  }
  return readers;
}

export function refusalOf({ service, subject, owner, reason }: RefusalRow): Refusal {
  return { ...(service && { service, subject }), ...(owner && { user: owner }), reason };
}

/** Finds the readers of a subject that is not an alias. */
export async function readersOf(
  { tables, readers }: Transaction,
  subject: string,
): Promise<{ readers: StoredReader[]; refused: Refusal[] }> {
  const aliases = await Aliases.of(tables);
  const { name } = splitSubject(subject);
  const direct = aliases.namesOf(subject);
  const plain = name !== subject && (await fallsThrough(tables, name)) ? aliases.namesOf(name) : [];
  const found: StoredReader[] = [];
  for (const one of [...direct, ...plain]) {
    const rows = (await readers.ofSubject(one)).filter(({ anyContext }) => anyContext || direct.includes(one));
    found.push(...(await readersIn(readers, rows)));
  }
  const refused = (await readers.refusals()).filter((row) => ["", ...direct, ...plain].includes(row.subject));
  return { readers: found, refused: refused.map(refusalOf) };
}

/**
 * Finds the readers that would receive a record of one of these types. A subject named `<topic>-<full name>` is one
 * kind of record in a topic, so the readers of the whole topic count too, above all those that lack this kind.
 */
export async function readersOfTypes(
  transaction: Transaction,
  subject: string,
  types: readonly string[],
): ReturnType<typeof readersOf> {
  const own = await readersOf(transaction, subject);
  const type = types.find((name) => name !== "value" && name !== "key" && subject.endsWith(`-${name}`));
  if (type === undefined) return own;
  const ofTopic = (await Aliases.of(transaction.tables)).targetOf(`${subject.slice(0, -type.length)}value`);
  if (ofTopic === subject) return own;
  const { readers, refused } = await readersOf(transaction, ofTopic);
  return { readers: [...own.readers, ...readers], refused: [...own.refused, ...refused.filter((one) => one.subject)] };
}

/** Gives the readers with their schemas, so that a client can check its own version against them. */
export async function readership(
  transaction: Transaction,
  subject: string,
  types: readonly string[],
): Promise<Readership> {
  const { readers, refused } = await readersOfTypes(transaction, subject, types);
  const names = new Set<string>();
  for (const type of new Set(types)) for (const name of await transaction.readers.withType(type)) names.add(name);
  for (const reader of readers) names.delete(reader.subject);
  const elsewhere: StoredReader[] = [];
  for (const name of [...names].filter((one) => contextOf(one) === contextOf(subject))) {
    for (const reader of await readersIn(transaction.readers, await transaction.readers.ofSubject(name))) {
      // The reader's schemas of other types do not matter here.
      const builds = reader.builds
        .map((build) => ({
          ...build,
          schemas: build.schemas.filter((one) => one.types.some((type) => types.includes(type))),
        }))
        .filter(({ schemas }) => schemas.length > 0);
      if (builds.length > 0) elsewhere.push({ ...reader, builds });
    }
  }
  const forResponse = (reader: StoredReader): Readership["readers"][number] => ({
    ...reader,
    builds: reader.builds.map(({ instances, lastSeen, schemas }) => ({
      instances,
      lastSeen,
      schemas: readerSchemasOf(schemas),
    })),
  });
  const protectReaders = (await settingsInForce(transaction, subject)).protectsReaders;
  return { readers: readers.map(forResponse), elsewhere: elsewhere.map(forResponse), refused, protectReaders };
}

function readerSchemasOf(schemas: readonly StoredSchema[]): ReaderSchema[] {
  return schemas.map(({ schema, options }) => ({ schema, options }));
}

/** Gives each build once and in a fixed order, so that an analysis job stays the same while instances come and go. */
export function distinctBuilds(readers: readonly StoredReader[]): Map<string, ReaderSchema[]> {
  const builds = readers.flatMap((reader) => reader.builds).sort((a, b) => (a.digest < b.digest ? -1 : 1));
  return new Map(builds.map(({ digest, schemas }) => [digest, readerSchemasOf(schemas)]));
}
