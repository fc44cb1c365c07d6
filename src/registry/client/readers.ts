// Calls the routes by which an avrolve registry lists and forgets the readers that have announced themselves.
import type { ReaderSchema } from "./announce.js";
import { type Check, isBoolean, isNumber, isObject, isString, listOf, objectOf, optional } from "./answers.js";
import { query, type RegistryClient, segment } from "./client.js";

/** The instances of a service that read with the same schemas. */
export interface ReaderBuild {
  /** The number of running instances. If it is 0, this is the build that the service ran last. */
  readonly instances: number;
  /** The time is in ISO 8601. */
  readonly lastSeen: string;
}

/** A service that reads a subject, as one user announced it. */
export interface Reader<Build extends ReaderBuild> extends ReaderBuild {
  readonly service: string;
  /** The subject as it was announced, before following any alias. */
  readonly subject: string;
  /** This is absent if the server has no credentials. */
  readonly user?: string;
  /** The builds that are running, or else those that ran last. The oldest comes first. */
  readonly builds: readonly Build[];
}

export interface Reach {
  /** The versions that the reader can and cannot read. Both are absent if the check exceeds the server's limits. */
  readonly versions?: readonly number[];
  readonly unreadable?: readonly number[];
  /** The fields that it reads, as `Record.field`. This is absent for a reader without a schema, which reads all. */
  readonly fields?: readonly string[];
}

/** A reader whose announcement the registry refused. An entry without a service and a subject stands for many. */
export interface Refusal {
  readonly service?: string;
  readonly subject?: string;
  readonly user?: string;
  readonly reason: string;
}

export type ListedReader = Reader<ReaderBuild & Reach> & Reach;

export interface ReaderList {
  readonly readers: readonly ListedReader[];
  readonly refused: readonly Refusal[];
  /** The value of the parameter `after` that fetches the next page. */
  readonly next?: string;
}

export type KnownReader = Reader<ReaderBuild & { readonly schemas: readonly ReaderSchema[] }>;

export interface Readership {
  readonly readers: readonly KnownReader[];
  /** The readers of the requested types under other subjects of the same context. */
  readonly elsewhere: readonly KnownReader[];
  /** Whether the server refuses a version that one of `readers` cannot read. */
  readonly protectReaders: boolean;
  readonly refused: readonly Refusal[];
}

export interface ForgetRequest {
  readonly service: string;
  readonly subject?: string | undefined;
  /** An empty name selects what was announced without credentials. By default every user is meant. */
  readonly user?: string | undefined;
}

export interface ForgetResult {
  readonly subjects: readonly string[];
  /** The number of instances that were running, and so will announce themselves again. */
  readonly instances: number;
}

type Sender = Pick<RegistryClient, "send">;

const presence = { instances: isNumber, lastSeen: isString };
const numbers = optional(listOf(isNumber));
const reach = { versions: numbers, unreadable: numbers, fields: optional(listOf(isString)) };
const identity = { service: isString, subject: isString, user: optional(isString), ...presence };
const refused = listOf(objectOf({ reason: isString }));
const listedReader = objectOf({ ...identity, ...reach, builds: listOf(objectOf({ ...presence, ...reach })) });
const schemas = listOf(objectOf({ schema: isString, options: isObject }));
const knownReaders = listOf(objectOf({ ...identity, builds: listOf(objectOf({ ...presence, schemas })) }));
const isList = objectOf({ readers: listOf(listedReader), refused, next: optional(isString) }) as Check<ReaderList>;
const isReadership = objectOf({
  readers: knownReaders,
  elsewhere: knownReaders,
  refused,
  protectReaders: isBoolean,
}) as Check<Readership>;
const isForgotten = objectOf({ subjects: listOf(isString), instances: isNumber });

/** Lists the readers of one subject, or else those of every context, unless the URL names a context. */
export async function listReaders(client: Sender, subject?: string): Promise<ReaderList> {
  const readers: ListedReader[] = [];
  for (let after: string | undefined; ;) {
    const path = `/avrolve/readers${query({ subject, after })}`;
    const page: ReaderList = await client.send({ method: "GET", path, fits: isList });
    readers.push(...page.readers);
    if (!page.next) return { readers, refused: page.refused };
    after = page.next;
  }
}

/** Fetches the readers of a subject with their schemas, and the readers of `types`, which are full names. */
export function readershipOf(client: Sender, subject: string, types: readonly string[]): Promise<Readership> {
  const wanted = types.map((type) => `type=${encodeURIComponent(type)}`).join("&");
  const path = `/avrolve/readers/${segment(subject)}${wanted && `?${wanted}`}`;
  return client.send({ method: "GET", path, fits: isReadership });
}

export function forgetReader(client: Sender, which: ForgetRequest): Promise<ForgetResult> {
  const path = `/avrolve/readers${query(which)}${which.user === "" ? "&user=" : ""}`;
  return client.send({ method: "DELETE", path, fits: isForgotten });
}
