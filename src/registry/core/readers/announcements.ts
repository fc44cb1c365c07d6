// Stores the announcements of readers, and ends those that fall silent. None of this changes the database's generation,
// and read-only modes do not apply, since they protect only schemas.
import { groupBy } from "../../../schema/groups.js";
import { contextOf, splitSubject } from "../../client/context.js";
import type { ForgetRequest, ForgetResult } from "../../client/readers.js";
import {
  type AnnouncementKey,
  type AnnouncementRow,
  digestOf,
  type ReaderKey,
  type ReaderTables,
} from "../../storage/reader-tables.js";
import type { Source } from "../analysis/stored-form.js";
import { ApiError, CODES } from "../errors.js";
import type { ReaderLimits } from "../limits.js";
import { ReferenceReader } from "../references.js";
import type { AnnouncementBody } from "../requests/bodies.js";
import type { Transactions } from "../transactions.js";
import { Aliases, type StoredSchema, subjectsReadAs } from "./readership.js";

const MINUTE_MILLIS = 60_000;
/** How long a permanently refused reader marks the list of readers as incomplete. That reader may be a weekly job. */
const REFUSAL_MILLIS = 8 * 24 * 60 * MINUTE_MILLIS;
/** The most refusals that are stored for a user. Any further ones share a single entry. */
const MAX_REFUSALS = 100;
const SILENT_AT_ONCE = 500;

interface Rejection {
  readonly reason: string;
  /** Whether a later attempt may succeed. */
  readonly isTemporary?: boolean;
}

interface Build {
  readonly body: string;
  readonly types: readonly string[];
}

const readerKeyOf = ({ subject, owner, service }: ReaderKey): string => JSON.stringify([subject, owner, service]);

/**
 * Picks the announcements that represent a service once no instance is running. These are the ones that started last,
 * since that is what is deployed, whichever instance stopped last. One that ran for more than `graceMillis` after those
 * counts too, since the later start may have been a trial that was rolled back.
 */
function lastDeployment(rows: readonly AnnouncementRow[], graceMillis: number): AnnouncementRow[] {
  if (rows.length === 0) return [];
  const last = rows.reduce((best, row) => (row.started > best.started ? row : best));
  return rows.filter(
    ({ started, seen, instance }) =>
      started === last.started || (instance === last.instance && seen > last.started) || seen > last.seen + graceMillis,
  );
}

export class Announcements {
  private readonly transactions: Transactions;
  private readonly limits: ReaderLimits;
  /** Renewals that arrive during a write are collected here, and share the next write. */
  private batch: { readonly keys: AnnouncementKey[]; readonly renewed: Promise<boolean[]> } | undefined;
  private writing: Promise<unknown> = Promise.resolve();
  /** The uninterrupted period in which this server could have heard from a reader, by the database's clock. */
  private listening: { readonly since: number; readonly until: number } | undefined;

  constructor(transactions: Transactions, limits: ReaderLimits) {
    this.transactions = transactions;
    this.limits = limits;
  }

  get lease(): { renewMillis: number } {
    return { renewMillis: Math.ceil(this.limits.timeoutMillis / 3) };
  }

  async announce(key: AnnouncementKey, sent: AnnouncementBody): Promise<void> {
    const build = await this.buildOf(key.subject, sent);
    const reader = { ...key, service: sent.service };
    const rejection = await this.write(async (tables, now) => {
      const refused = "reason" in build ? build : await this.store(tables, reader, sent, build, now);
      await (refused ? this.recordRefusal(tables, reader, refused, now) : tables.removeRefusal(reader));
      return refused;
    });
    if (rejection)
      throw new ApiError(rejection.isTemporary ? CODES.readersTooFast : CODES.readerRefused, rejection.reason);
  }

  async renew(key: AnnouncementKey): Promise<void> {
    if (!this.batch) {
      const keys: AnnouncementKey[] = [];
      const renewed = this.writing.then(() => {
        this.batch = undefined;
        return this.write(async (tables, now) => {
          const found: boolean[] = [];
          for (const one of keys) {
            found.push((await tables.announcement(one))?.live === 1);
            if (found.at(-1)) await tables.mark(one, 1, now);
          }
          return found;
        });
      });
      this.batch = { keys, renewed };
      this.writing = renewed.catch(() => undefined);
    }
    const index = this.batch.keys.push(key) - 1;
    if ((await this.batch.renewed)[index]) return;
    throw new ApiError(CODES.noInstance, "There is no such announcement. Send it again, with PUT.");
  }

  end(key: AnnouncementKey): Promise<void> {
    return this.write(async (tables, now) => {
      const row = await tables.announcement(key);
      if (!row?.live) return;
      await tables.mark(row, 0, now);
      await this.prune(tables, row);
    });
  }

  /** Removes a service's announcements and refusals. `subject` may be just a context. */
  forget({ service, subject, user }: ForgetRequest): Promise<ForgetResult> {
    return this.transactions.writeReaders(async ({ tables, readers }) => {
      const aliases = await Aliases.of(tables);
      const isMeant = (row: ReaderKey): boolean =>
        row.service === service &&
        row.owner === (user ?? row.owner) &&
        (subject === undefined ||
          (splitSubject(subject).name === ""
            ? contextOf(row.subject) === contextOf(subject)
            : aliases.targetOf(row.subject) === aliases.targetOf(subject)));
      const rows = (await readers.ofService(service)).filter(isMeant);
      const refusals = await readers.refusals();
      const forgotten = [...rows, ...refusals.filter(isMeant)];
      if (forgotten.length === 0)
        throw new ApiError(CODES.noReader, `No such reader is known: ${JSON.stringify(service)}.`);
      for (const row of rows) await readers.remove(row);
      // The user has room again. A reader that is still refused will be recorded anew.
      const owners = new Set(forgotten.map(({ owner }) => owner));
      for (const one of refusals)
        if (isMeant(one) || (!one.service && owners.has(one.owner))) await readers.removeRefusal(one);
      const instances = new Set(rows.filter(({ live }) => live).map(({ instance }) => instance)).size;
      return { subjects: [...new Set(forgotten.map((row) => row.subject))], instances };
    });
  }

  /** Sweeps regularly, until the returned function is called. Only the first of a run of failures is reported. */
  watch(onFailure: (error: unknown) => void): () => Promise<void> {
    let sweeping: Promise<void> | undefined;
    let isFailing = false;
    const attempt = async (): Promise<void> => {
      try {
        await this.sweep();
        isFailing = false;
      } catch (error) {
        if (!isFailing) onFailure(error);
        isFailing = true;
      }
      sweeping = undefined;
    };
    sweeping = attempt();
    const timer = setInterval(() => void (sweeping ??= attempt()), this.lease.renewMillis / 4).unref();
    return async () => {
      clearInterval(timer);
      await sweeping;
    };
  }

  /**
   * Ends the announcements that have been silent for the timeout. Silence counts only while this server could have
   * heard them: after an outage, an old instance must not seem gone just because a new one was heard first.
   */
  private async sweep(): Promise<void> {
    const { timeoutMillis } = this.limits;
    try {
      const { now, isDue } = await this.transactions.read(async ({ readers }) => {
        const at = await readers.now();
        const due = [...(await readers.silent(at - timeoutMillis, 1)), ...(await readers.expiredRefusals(at))];
        return { now: at, isDue: due.length > 0 };
      });
      const { listening } = this;
      const since = listening && Math.abs(now - listening.until) < timeoutMillis / 2 ? listening.since : now;
      this.listening = { since, until: now };
      if (!isDue || now - since < timeoutMillis) return;
      await this.write(async (tables) => {
        const silent = await tables.silent(now - timeoutMillis, SILENT_AT_ONCE);
        for (const row of silent) await tables.mark(row, 0, row.seen);
        for (const [row] of groupBy(silent, readerKeyOf).values()) await this.prune(tables, row!);
        for (const refusal of await tables.expiredRefusals(now)) await tables.removeRefusal(refusal);
      });
    } catch (error) {
      this.listening = undefined;
      throw error;
    }
  }

  private async write<T>(work: (tables: ReaderTables, now: number) => Promise<T>): Promise<T> {
    try {
      return await this.transactions.writeReaders(async ({ readers }) => work(readers, await readers.now()));
    } catch (error) {
      this.listening = undefined;
      throw error;
    }
  }

  /** Prepares a reader's schemas for storage. Referenced types are inlined, so that they outlive their subjects. */
  private async buildOf(subject: string, { schemas, anyContext }: AnnouncementBody): Promise<Build | Rejection> {
    const { schemasEach, bytesEach } = this.limits;
    const tooLarge = { reason: `A reader may have ${schemasEach} schemas, of ${bytesEach} bytes in all.` };
    if (schemas.length > schemasEach) return tooLarge;
    const stored: StoredSchema[] = [];
    let bytes = 0;
    try {
      for (const { schema, references = [], options } of schemas) {
        const source: Source =
          references.length === 0
            ? { text: schema, references: [] }
            : await this.transactions.read(async ({ tables }) => {
                const [home] = await subjectsReadAs(tables, await Aliases.of(tables), subject, anyContext);
                return new ReferenceReader(tables).source(contextOf(home!), schema, references);
              });
        const parsed = await this.transactions.analyse({ kind: "reader", source });
        stored.push({ ...parsed, options });
        bytes += Buffer.byteLength(parsed.schema);
        if (bytes > bytesEach) return tooLarge;
      }
    } catch (error) {
      if (!(error instanceof ApiError) || error.status >= 500) throw error;
      return { reason: error.message.slice(0, 500).replace(/[\p{Control}\p{Surrogate}]/gu, " ") };
    }
    const body = JSON.stringify(stored);
    // The names of the fields are stored too, and each repeats the name of its record.
    return Buffer.byteLength(body) > 2 * bytesEach ? tooLarge : { body, types: stored.flatMap(({ types }) => types) };
  }

  private async store(
    tables: ReaderTables,
    key: AnnouncementKey & ReaderKey,
    { instance, anyContext, ageMillis }: AnnouncementBody,
    { body, types }: Build,
    now: number,
  ): Promise<Rejection | undefined> {
    const build = digestOf(body);
    const known = await tables.announcement(key);
    if (known?.build === build && known.service === key.service) {
      await tables.mark(key, 1, now);
      return undefined;
    }
    const isNew = !(await tables.hasBuild(key.owner, build));
    const rejection = await this.checkQuotas(tables, key, build, isNew ? Buffer.byteLength(body) : 0, now);
    if (rejection) return rejection;
    if (known) await tables.remove(known);
    if (!(await tables.hasBuild(key.owner, build))) await tables.addBuild(key.owner, body, types, now);
    const times = { started: now - ageMillis, seen: now };
    await tables.add({ ...key, instance, build, anyContext: anyContext ? 1 : 0, live: 1, ...times });
    await this.prune(tables, key);
    return undefined;
  }

  private async checkQuotas(
    tables: ReaderTables,
    { subject, owner }: ReaderKey,
    build: string,
    bytes: number,
    now: number,
  ): Promise<Rejection | undefined> {
    const { limits } = this;
    const full = (what: string): Rejection => ({
      reason: `A user may have ${what}. Forget the services that are gone: avrolve readers --forget SERVICE`,
    });
    const count = await tables.usage("announcements", owner, now - MINUTE_MILLIS);
    const size = bytes > 0 ? await tables.usage("builds", owner, now - MINUTE_MILLIS) : { total: 0, recent: 0 };
    const builds = new Set([build, ...(await tables.buildsOf(subject, owner))]);
    if (count.total >= limits.announcements) return full(`${limits.announcements} announcements`);
    if (size.total + bytes > limits.bytes) return full(`${limits.bytes} bytes of readers' schemas`);
    if (builds.size > limits.buildsOfSubject) return full(`${limits.buildsOfSubject} different readers of a subject`);
    if (count.recent < limits.announcementsAMinute && size.recent + bytes <= limits.bytesAMinute) return undefined;
    const rate = `${limits.announcementsAMinute} announcements and ${limits.bytesAMinute} bytes of schemas a minute`;
    return { reason: `A user may add ${rate}. The reader will try again.`, isTemporary: true };
  }

  /** Records a refused reader, so that nobody takes the list of readers for complete. */
  private async recordRefusal(tables: ReaderTables, key: ReaderKey, rejection: Rejection, now: number): Promise<void> {
    const others = (await tables.refusals()).filter(
      (one) => one.owner === key.owner && readerKeyOf(one) !== readerKeyOf(key),
    );
    const noted = others.length < MAX_REFUSALS ? key : { owner: key.owner, subject: "", service: "" };
    // A named refusal is removed when its reader is accepted. The shared entry is not, so it must expire.
    const millis = rejection.isTemporary && noted !== key ? this.limits.timeoutMillis : REFUSAL_MILLIS;
    await tables.putRefusal({ ...noted, reason: rejection.reason }, now + millis);
  }

  private async prune(tables: ReaderTables, reader: ReaderKey): Promise<void> {
    const rows = await tables.ofReader(reader);
    const lastDeployed = new Set<AnnouncementRow>(lastDeployment(rows, this.limits.timeoutMillis));
    for (const row of rows) if (!row.live && !lastDeployed.has(row)) await tables.remove(row);
  }
}
