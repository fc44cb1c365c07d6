// Tells an avrolve registry which subjects a service reads and with which schemas, and keeps that announcement alive.
import { type SchemaSource, targetOf } from "../../codec/compile.js";
import { groupBy } from "../../schema/groups.js";
import type { Schema } from "../../schema/model.js";
import { schemaText } from "../../schema/print.js";
import type { ValueOptions } from "../../wire/codec.js";
import { describe } from "../../wire/fault.js";
import { isNumber, isObject, objectOf, type SchemaInput } from "./answers.js";
import { type RegistryClient, segment } from "./client.js";
import { namesContext, splitSubject } from "./context.js";
import { hasCode, NO_INSTANCE, READER_REFUSED, RegistryError, unless } from "./error.js";
import { subjectOf, type SubjectOptions } from "./subject.js";

export interface Announcing {
  /**
   * Tells the registry that this reader has stopped, if it has a `service`. The promise never rejects, and you need not
   * await it. If you never call this, the registry notices shortly after the process has ended.
   */
  readonly close: () => Promise<void>;
}

/** A schema that a reader decodes with. Its options decide which defaults have a value, and so what it can read. */
export interface ReaderSchema extends Pick<SchemaInput, "schema" | "references"> {
  readonly options: Omit<ValueOptions, "converters">;
}

export interface Announcement {
  readonly service: string;
  /** With no schema, values are read as they were written. With several, a record is read by the one of its name. */
  readonly schemas: readonly ReaderSchema[];
  /** Whether the reader falls back to a subject of this name in another context, if the default context lacks it. */
  readonly anyContext: boolean;
}

export const MAX_SERVICE_LENGTH = 255;

/** The renewal interval that applies until the registry names its own. */
const RENEW_MILLIS = 10_000;
const MIN_RENEW_MILLIS = 20;
const FIRST_RETRY_MILLIS = 250;
/** The retry interval for a registry that has never accepted the announcement, and most likely lacks the route. */
const NO_ROUTE_RETRY_MILLIS = 60_000;
/** A pending request keeps the process from exiting, so its timeout is short, and longer only after a failure. */
const TIMEOUT_MILLIS = 2000;
const RETRY_TIMEOUT_MILLIS = 5000;
const TOO_LARGE = 413;

interface NodeProcess {
  readonly on?: (event: "beforeExit", listener: () => void) => unknown;
  readonly off?: NodeProcess["on"];
  readonly emitWarning?: (message: string, options: { code: string }) => void;
}

const nodeProcess = (): NodeProcess | undefined => (globalThis as { process?: NodeProcess }).process;
const isLease = objectOf({ renewMillis: isNumber });
const randomId = (): string => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("-");

/** The readers that share a client count as one instance of their service. */
const instanceIds = new WeakMap<RegistryClient, string>();
const activeHeartbeats = new Set<Heartbeat>();

/** Withdraws all announcements when the process runs out of work, so that the registry need not wait for a timeout. */
function withdrawAll(): void {
  for (const heartbeat of activeHeartbeats) void heartbeat.withdraw();
}

/** Retries failed announcements once the registry has answered, so that a short job does not end unannounced. */
export function announceAgain(client: RegistryClient): void {
  for (const heartbeat of activeHeartbeats) if (heartbeat.client === client) heartbeat.retryNow();
}

class Heartbeat {
  readonly client: RegistryClient;
  private readonly subject: string;
  private readonly announcement: Announcement;
  private readonly id = randomId();
  private readonly startedAt = performance.now();
  /** This is undefined until the registry has accepted the announcement once. */
  private renewMillis: number | undefined;
  /** Whether the registry accepted the last request, and the announcement has not been withdrawn since. */
  private isAnnounced = false;
  private failures = 0;
  private hasWarned = false;
  private hasRetriedEarly = false;
  /** This is undefined while a beat is in progress. */
  private timer: ReturnType<typeof setTimeout> | undefined;
  private currentBeat: Promise<void>;

  constructor(client: RegistryClient, subject: string, announcement: Announcement) {
    this.client = client;
    this.subject = subject;
    this.announcement = announcement;
    if (!instanceIds.has(client)) instanceIds.set(client, randomId());
    if (activeHeartbeats.size === 0) nodeProcess()?.on?.("beforeExit", withdrawAll);
    activeHeartbeats.add(this);
    this.currentBeat = this.beat();
  }

  async stop(): Promise<void> {
    activeHeartbeats.delete(this);
    if (activeHeartbeats.size === 0) nodeProcess()?.off?.("beforeExit", withdrawAll);
    clearTimeout(this.timer);
    await this.currentBeat;
    await this.withdraw();
  }

  /** Withdraws the announcement. Unless the heartbeat is stopped too, the next beat announces it again. */
  async withdraw(): Promise<void> {
    if (!this.isAnnounced) return;
    this.isAnnounced = false;
    await this.client
      .send({ method: "DELETE", path: this.path(), fits: isObject }, TIMEOUT_MILLIS)
      .catch(() => undefined);
  }

  /** Retries a failed announcement early. It does so only once, since the registry may lack the route. */
  retryNow(): void {
    if (this.isAnnounced || this.hasRetriedEarly || this.timer === undefined) return;
    this.hasRetriedEarly = true;
    clearTimeout(this.timer);
    this.currentBeat = this.beat();
  }

  private path(): string {
    return `/avrolve/readers/${segment(this.subject)}/${this.id}`;
  }

  private async renewOrAnnounce(): Promise<number> {
    const { client, announcement } = this;
    const call = { path: this.path(), fits: isLease };
    const millis = this.failures > 0 ? RETRY_TIMEOUT_MILLIS : TIMEOUT_MILLIS;
    const renewed = this.isAnnounced && (await unless([NO_INSTANCE], client.send({ ...call, method: "POST" }, millis)));
    if (renewed) return renewed.renewMillis;
    // The registry may hear of an old instance after a newer one. Clocks differ, so an age is sent and not a time.
    const ageMillis = Math.round(performance.now() - this.startedAt);
    const body = { ...announcement, instance: instanceIds.get(client), ageMillis };
    return (await client.send({ ...call, method: "PUT", body }, millis)).renewMillis;
  }

  private async beat(): Promise<void> {
    this.timer = undefined;
    let delay: number;
    try {
      delay = Math.min(Math.max(await this.renewOrAnnounce(), MIN_RENEW_MILLIS), NO_ROUTE_RETRY_MILLIS);
      this.renewMillis = delay;
      this.isAnnounced = true;
      this.hasRetriedEarly = false;
      this.failures = 0;
    } catch (error) {
      this.isAnnounced = false;
      delay = this.delayAfter(error);
    }
    if (!activeHeartbeats.has(this)) return;
    // The random part spreads out a fleet that started together.
    this.timer = setTimeout(() => void (this.currentBeat = this.beat()), delay * (1 - Math.random() / 5));
    (this.timer as { unref?: () => void }).unref?.();
  }

  private delayAfter(error: unknown): number {
    const usual = this.renewMillis ?? RENEW_MILLIS;
    const backOff = Math.min(FIRST_RETRY_MILLIS * 2 ** this.failures++, usual);
    if (hasCode(error, [READER_REFUSED, TOO_LARGE])) {
      const message = `The registry does not know that ${this.announcement.service} reads ${this.subject}. ${error.message}`;
      if (!this.hasWarned) nodeProcess()?.emitWarning?.(message, { code: "AVROLVE_READER_REFUSED" });
      this.hasWarned = true;
      return usual;
    }
    // A proxy may answer anything while the registry behind it restarts.
    const lacksRoute = error instanceof RegistryError && !error.retryable && this.renewMillis === undefined;
    return lacksRoute ? NO_ROUTE_RETRY_MILLIS : backOff;
  }
}

/** Equal announcements of one client share a heartbeat, so that creating the same reader repeatedly costs nothing. */
const sharedHeartbeats = new WeakMap<RegistryClient, Map<string, { readonly heartbeat: Heartbeat; users: number }>>();

function serviceName(given: unknown): string {
  if (typeof given !== "string" || given === "") {
    throw new TypeError(`service is a name, such as "billing", not ${describe(given)}.`);
  }
  // The name may come from a consumer group, which allows any text, so it is repaired instead of refused.
  return given.slice(0, MAX_SERVICE_LENGTH).replace(/[\p{Control}\p{Surrogate}]/gu, "\ufffd");
}

function readerSchema(source: SchemaSource, values: ValueOptions): { written?: Schema; sent: ReaderSchema } {
  const withoutConverters = (options: ValueOptions): ValueOptions =>
    Object.fromEntries(Object.entries(options).filter(([name]) => name !== "converters"));
  const { schema: text, references } = Object(source) as Partial<SchemaInput>;
  if (typeof text === "string" && references?.length) {
    return { sent: { schema: text, references, options: withoutConverters(values) } };
  }
  // A frozen build reads with its value type, which may be a later version than the one that it writes.
  const { schema, written, options } = targetOf(source, values);
  return { written, sent: { schema: schemaText(schema, { docs: false }), options: withoutConverters(options) } };
}

function startHeartbeat(client: RegistryClient, subject: string, announcement: Announcement): () => Promise<void> {
  const all = sharedHeartbeats.get(client) ?? new Map<string, { readonly heartbeat: Heartbeat; users: number }>();
  const key = JSON.stringify([subject, announcement]);
  const shared = all.get(key) ?? { heartbeat: new Heartbeat(client, subject, announcement), users: 0 };
  sharedHeartbeats.set(client, all.set(key, shared));
  shared.users++;
  return async () => {
    if (--shared.users > 0) return;
    all.delete(key);
    await shared.heartbeat.stop();
  };
}

/**
 * Announces one reader of a topic's values, or with `key` of its keys, until it is closed. `sources` are the protocols
 * or schemas that it chooses among by a record's name: none for a reader that takes values as they were written.
 * Without a `service` it does nothing. It throws only for bad options.
 */
export function announceReader(
  client: RegistryClient,
  sources: readonly SchemaSource[],
  options: SubjectOptions & { readonly service?: string | undefined },
  values: ValueOptions = {},
): Announcing {
  if (options.service === undefined) return { close: () => Promise.resolve() };
  const service = serviceName(options.service);
  const subjectFor = (written?: Schema): string => {
    const subject = subjectOf(written, options);
    // A reader without a schema reads every record, whatever subjects their names make.
    if (subject !== undefined && (splitSubject(subject).name !== "" || sources.length === 0)) return subject;
    throw new TypeError(`Say what the service ${describe(service)} reads, with topic or subject.`);
  };
  const schemas = sources.map((source) => readerSchema(source, values));
  const bySubject = groupBy(schemas, ({ written }) => subjectFor(written));
  const subjects = sources.length > 0 ? [...bySubject.keys()] : [subjectFor()];
  const stops = subjects
    .filter((subject) => splitSubject(subject).name !== "")
    .map((subject) =>
      startHeartbeat(client, subject, {
        service,
        schemas: (bySubject.get(subject) ?? []).map(({ sent }) => sent),
        anyContext: !client.isPinned && !namesContext(subject),
      }),
    );
  let closed: Promise<unknown> | undefined;
  return {
    close: async () => {
      await (closed ??= Promise.all(stops.map((stop) => stop())));
    },
  };
}
