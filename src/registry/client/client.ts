import { refuseStaleCode } from "../../codec/compile.js";
import { isGuid } from "../../data/messages/frame.js";
import { describe } from "../../wire/fault.js";
import { addressOf, type Credentials } from "./address.js";
import type { Check, ConfigChange, Identity, RegisteredSchema, RegistryConfig, RegistryMode } from "./answers.js";
import type { SchemaContent, SchemaInput, SubjectVersion } from "./answers.js";
import { CONFIG_KEYS, configFrom, contentFrom, isAliased, isConfig, isContextId, isHighestId } from "./answers.js";
import { isId, isMode, isNumber, isObject, isPlace, isSchema, isScope, isString, isVerdict } from "./answers.js";
import { isVersion, listOf, versionFrom } from "./answers.js";
import { Cache } from "./cache.js";
import { contextNamed, contextOf, DEFAULT_CONTEXT, joinSubject, namesContext, splitSubject } from "./context.js";
import {
  BAD_SCHEMA,
  NO_CONFIG,
  NO_MODE,
  NO_ROUTE,
  NO_SCHEMA,
  NO_SUBJECT,
  NO_VERSION,
  RegistryError,
  unless,
} from "./error.js";
import { type Call, send, type Transport } from "./http.js";
import { known, knownAfterSchema, refuseUnknown, wholeNumber } from "./options.js";

export interface RegistryClientOptions extends Credentials {
  /** Default: AVROLVE_REGISTRY_URL. It may hold `user:password@` and a path, which may end in `/contexts/.name`. */
  readonly url?: string | URL | undefined;
  /** Default 10,000, for each attempt. */
  readonly timeoutMillis?: number | undefined;
  /** Default 3 further attempts, after no answer or a passing failure. */
  readonly retries?: number | undefined;
  /** Default 200 before the first retry. It doubles for each further one. */
  readonly retryDelayMillis?: number | undefined;
  /** Default 1,000: how many schemas the client keeps, and how many decoders each deserializer on it. */
  readonly cacheSize?: number | undefined;
  /** Default: the global one. Wrap it to add headers, a proxy or client certificates. */
  readonly fetch?: Transport["fetch"] | undefined;
}

interface Deleted {
  /** Default false. Takes in what is soft-deleted. */
  readonly deleted?: boolean | undefined;
}

interface Normalize {
  /** Default false. Has the registry ignore the order of attributes. */
  readonly normalize?: boolean | undefined;
}

interface Permanent {
  /** Default false. Removes for good what is already soft-deleted. */
  readonly permanent?: boolean | undefined;
}

interface Inherited {
  /** Default false. Gives what is in force for a subject that has none of its own. */
  readonly defaultToGlobal?: boolean | undefined;
}

/** A shorter list is taken to be whole. Registries cut theirs at 1,000 items or more. */
const SHORTEST_PAGE = 100;
const PAGE_LIMIT = 100_000;
/** Where Apicurio cuts its list of subjects, of which its older releases give no further page. */
const USUAL_CAP = 1000;
const OPTIONS = "url username password token timeoutMillis retries retryDelayMillis cacheSize fetch".split(" ");

/** A URL's parser resolves a segment of dots, escaped or not, which would address something else. */
export function isAddressable(subject: string): boolean {
  return !/^\.{0,2}$|\p{Surrogate}/u.test(subject);
}

export function segment(subject: string): string {
  if (typeof subject === "string" && isAddressable(subject)) return encodeURIComponent(subject);
  throw new TypeError(`${describe(subject)} cannot be a subject's name in a URL.`);
}

function versionPath(subject: string, version?: number | "latest"): string {
  const versions = `/subjects/${segment(subject)}/versions`;
  if (version === undefined) return versions;
  return `${versions}/${version === "latest" ? version : wholeNumber("A version", version, 1)}`;
}

function scoped(path: string, subject: string | undefined): string {
  return subject === undefined ? path : `${path}/${segment(subject)}`;
}

function guidPath(guid: string): string {
  if (typeof guid === "string" && isGuid(guid)) return `/schemas/guids/${guid.toLowerCase()}`;
  throw new TypeError(`A schema id is a number, and a guid is a UUID, not ${describe(guid)}.`);
}

export function query(parameters: object): string {
  const pairs = Object.entries(parameters as Record<string, string | number | boolean | undefined>).flatMap(
    ([key, value]) => (value ? `${key}=${encodeURIComponent(value)}` : []),
  );
  return pairs.length === 0 ? "" : `?${pairs.join("&")}`;
}

/** Only these members: a protocol has a `version` too, which is not the registry's. */
function bodyOf(input: SchemaInput | string): SchemaInput {
  refuseStaleCode(input);
  const { schema, references, metadata }: SchemaInput = typeof input === "string" ? { schema: input } : input;
  if (typeof schema === "string") return { schema, references: references?.length ? references : undefined, metadata };
  throw new TypeError(`A schema is its text, a protocol, or { schema: text, references }, not ${describe(input)}.`);
}

/** Speaks Confluent's REST API. A schema is given as its text, a generated protocol, or `{ schema, references, metadata }`. */
export class RegistryClient {
  /** Without credentials, so fit to print. */
  readonly url: string;
  /** Where an unqualified subject, or an id, belongs: the URL's context, or else ".". */
  readonly context: string;
  /** @internal Whether the URL names a context, if only the default one. */
  readonly isPinned: boolean;
  /** @internal */
  readonly cacheSize: number;
  readonly #transport: Transport;
  readonly #schemas: Cache<string, RegisteredSchema>;
  readonly #contents: Cache<string, SchemaContent>;

  constructor(given: RegistryClientOptions | string | URL = {}) {
    if (arguments.length > 1) throw new TypeError("Give the URL among the options: new RegistryClient({ url, … }).");
    const options = typeof given === "string" || given instanceof URL ? { url: given } : given;
    refuseUnknown(options, OPTIONS);
    const { timeoutMillis = 10_000, retries = 3, retryDelayMillis = 200, cacheSize = 1000 } = options;
    this.#transport = {
      ...addressOf(options.url, options),
      fetch: options.fetch ?? ((url, init) => fetch(url, init)),
      timeoutMillis: wholeNumber("timeoutMillis", timeoutMillis, 1),
      retries: wholeNumber("retries", retries, 0),
      retryDelayMillis: wholeNumber("retryDelayMillis", retryDelayMillis, 0),
    };
    this.url = this.#transport.url;
    this.context = this.#transport.context ?? DEFAULT_CONTEXT;
    this.isPinned = this.#transport.context !== undefined;
    this.cacheSize = wholeNumber("cacheSize", cacheSize, 1);
    this.#schemas = new Cache(cacheSize);
    this.#contents = new Cache(cacheSize);
  }

  #call<T>(method: Call<T>["method"], path: string, fits: Call<T>["fits"], body?: object): Promise<T> {
    return send(this.#transport, { method, path, fits, body });
  }

  /** @internal For avrolve's own routes. With `onceWithinMillis`, there is one attempt, of at most that long. */
  send<T>(call: Call<T>, onceWithinMillis?: number): Promise<T> {
    if (onceWithinMillis === undefined) return send(this.#transport, call);
    const timeoutMillis = Math.min(onceWithinMillis, this.#transport.timeoutMillis);
    return send({ ...this.#transport, retries: 0, timeoutMillis }, call);
  }

  /** Asks for further pages until one brings nothing new, since some registries ignore the offset. */
  async #list<T>(
    path: string,
    parameters: object,
    fits: Check<T>,
    keyOf: (item: T) => unknown = (item) => item,
  ): Promise<T[]> {
    const items = new Map<unknown, T>();
    for (let offset = 0; ;) {
      const paging = offset > 0 && { offset, limit: PAGE_LIMIT };
      const page = await this.#call("GET", path + query({ ...parameters, ...paging }), listOf(fits));
      const before = items.size;
      for (const item of page) items.set(keyOf(item), item);
      if (path === "/subjects" && page.length === USUAL_CAP && items.size === before) {
        throw new RegistryError(
          `${this.url} lists ${USUAL_CAP} subjects and gives no further page, so it may have more. ` +
            "Raise its limit (in Apicurio, ccompat.max-subjects, if your release has that), or name the subjects.",
        );
      }
      offset += page.length;
      if (items.size === before || offset < SHORTEST_PAGE) return [...items.values()];
    }
  }

  /** @internal The context in which this client's requests place a subject. */
  contextOf(subject = ""): string {
    return namesContext(subject) ? contextOf(subject) : this.context;
  }

  /** @internal How this client names a subject that is spelled as the registry spells it. */
  nameOf(subject: string): string {
    return namesContext(subject) || this.context === DEFAULT_CONTEXT ? subject : `:.:${subject}`;
  }

  /** @internal The context that holds a subject's versions, which an alias may change. Undefined if it has none. */
  async homeOf(subject: string): Promise<string | undefined> {
    const last = (await this.versions(subject, { deleted: true })).at(-1);
    if (last === undefined) return undefined;
    return contextOf((await this.#call("GET", `${versionPath(subject, last)}?deleted=true`, isVersion)).subject);
  }

  /** For what the default context lacks, Confluent answers from a subject of the same name in another context. */
  async #isFromElsewhere(subject: string, { context }: SubjectVersion): Promise<boolean> {
    return context !== this.contextOf(subject) && context !== (await this.homeOf(subject));
  }

  /** Their names, such as "." and ".staging". A registry without contexts has only the first. */
  async contexts(): Promise<string[]> {
    const names = await unless([NO_ROUTE], this.#list("/contexts", {}, isString));
    return [...new Set([DEFAULT_CONTEXT, ...(names ?? []).map((name) => contextNamed(name) ?? name)])];
  }

  /** Of every context, unless the URL or the prefix names one. An unqualified prefix means the client's own. */
  async subjects(options: Deleted & { readonly prefix?: string | undefined } = {}): Promise<string[]> {
    const { deleted, prefix } = known(options, "deleted", "prefix");
    return this.#list("/subjects", { deleted, subjectPrefix: prefix }, isString);
  }

  /** In ascending order. None for an unknown subject. */
  async versions(subject: string, options: Deleted = {}): Promise<number[]> {
    const answer = this.#list(versionPath(subject), known(options, "deleted"), isNumber);
    return (await unless([NO_SUBJECT], answer))?.toSorted((a, b) => a - b) ?? [];
  }

  /** Never cached: a permanent delete frees a version's number for another schema. */
  async version(
    subject: string,
    version: number | "latest" = "latest",
    options: Deleted = {},
  ): Promise<SubjectVersion> {
    const path = versionPath(subject, version) + query(known(options, "deleted"));
    const found = versionFrom(await this.#call("GET", path, isVersion));
    if (!(await this.#isFromElsewhere(subject, found))) return found;
    const message = `The subject ${describe(subject)} of ${this.url} has no version ${version}. ${describe(found.subject)} has.`;
    throw new RegistryError(message, { status: 404, code: NO_VERSION });
  }

  /** @internal A subject's own versions, soft-deleted ones too, even where an alias hides it from the other routes. */
  async ownVersions(subject: string): Promise<SubjectVersion[]> {
    const spelled = joinSubject(this.contextOf(subject), splitSubject(subject).name);
    const parameters = { subjectPrefix: subject, deleted: true };
    const all = await this.#list("/schemas", parameters, isVersion, (one) => `${one.version} ${one.subject}`);
    return all.filter((one) => one.subject === spelled).map(versionFrom);
  }

  /** The subject's newest version whose metadata has all these properties, if there is one. */
  async versionWith(
    subject: string,
    properties: Readonly<Record<string, string>>,
    options: Deleted = {},
  ): Promise<SubjectVersion | undefined> {
    const pairs = Object.entries(properties).map(
      ([key, value]) => `key=${encodeURIComponent(key)}&value=${encodeURIComponent(value)}`,
    );
    if (known(options, "deleted").deleted) pairs.push("deleted=true");
    const path = `/subjects/${segment(subject)}/metadata?${pairs.join("&")}`;
    const found = await unless([NO_SUBJECT, NO_SCHEMA], this.#call("GET", path, isVersion));
    return found && versionFrom(found);
  }

  /**
   * Cached. Each context has ids of its own. An id is looked for in the client's context, or by way of `subject`,
   * which may be a context alone, as in ":.staging:".
   */
  schema(id: number, options?: { readonly subject?: string | undefined }): Promise<RegisteredSchema>;
  /** Cached. A guid names the same text in every context. */
  schema(guid: string): Promise<SchemaContent>;
  async schema(id: number | string, options: { readonly subject?: string | undefined } = {}): Promise<SchemaContent> {
    if (typeof id === "string") {
      const path = guidPath(id);
      return this.#contents.get(path, async () => contentFrom(await this.#call("GET", path, isSchema)));
    }
    const { subject } = known(options, "subject");
    const path = `/schemas/ids/${wholeNumber("A schema id", id, 0)}${query({ subject })}`;
    return this.#schemas.get(path, async () => {
      const answer = await this.#call("GET", path, isSchema);
      const content = contentFrom(answer);
      let holder = answer.subject;
      // Before version 8, Confluent does not say to which context a subject has led it.
      if (!holder && subject && content.references.length > 0) {
        holder = (await unless([NO_ROUTE], this.holders(id, { subject, deleted: true })))?.[0]?.subject;
      }
      return { id, context: holder ? contextOf(holder) : this.contextOf(subject), ...content };
    });
  }

  /** The versions that have an id. None for an unknown one. `subject` is as for `schema`. */
  async holders(
    id: number,
    options: Deleted & { readonly subject?: string | undefined } = {},
  ): Promise<{ subject: string; version: number }[]> {
    const path = `/schemas/ids/${wholeNumber("A schema id", id, 0)}/versions`;
    const places = this.#list(
      path,
      known(options, "deleted", "subject"),
      isPlace,
      (one) => `${one.version} ${one.subject}`,
    );
    return (await unless([NO_SCHEMA], places)) ?? [];
  }

  /** The id that a guid has in each context that holds it. */
  async ids(guid: string): Promise<{ context: string; id: number }[]> {
    return (await unless([NO_SCHEMA], this.#call("GET", `${guidPath(guid)}/ids`, listOf(isContextId)))) ?? [];
  }

  /** @internal The highest id ever issued in a context, if the registry says. `id` is any that resolves there. */
  async highestId(
    id: number,
    { subject }: { readonly subject?: string | undefined } = {},
  ): Promise<number | undefined> {
    const path = `/schemas/ids/${id}${query({ fetchMaxId: true, subject })}`;
    return (await this.#call("GET", path, isHighestId)).maxId ?? undefined;
  }

  /** @internal Gives the highest id of every context that has issued one. Only avrolve's server has this route. */
  async highestIds(): Promise<Map<string, number>> {
    const ids = await this.#call("GET", "/avrolve/highest-ids", listOf(isContextId));
    return new Map(ids.map(({ context, id }) => [context, id]));
  }

  /** The subject's version that has this schema, if there is one. */
  async lookUp(
    subject: string,
    schema: SchemaInput | string,
    options: Deleted & Normalize = {},
  ): Promise<SubjectVersion | undefined> {
    const path = `/subjects/${segment(subject)}${query(knownAfterSchema("lookUp", options, "deleted", "normalize"))}`;
    const found = await unless([NO_SUBJECT, NO_SCHEMA], this.#call("POST", path, isVersion, bodyOf(schema)));
    const version = found && versionFrom(found);
    return version && !(await this.#isFromElsewhere(subject, version)) ? version : undefined;
  }

  /** Gives the schema's id, whether it is new or not. */
  async register(subject: string, schema: SchemaInput | string, options: Normalize = {}): Promise<number> {
    return (await this.registration(subject, schema, options)).id;
  }

  /** @internal As `register`, with what else the registry says. Before version 8, Confluent may give the id alone. */
  async registration(subject: string, schema: SchemaInput | string, options: Normalize = {}): Promise<Identity> {
    const path = versionPath(subject) + query(knownAfterSchema("register", options, "normalize"));
    const answer = await this.#call("POST", path, isId, bodyOf(schema));
    return { id: answer.id, ...(isSchema(answer) && contentFrom(answer)) };
  }

  /** @internal For a subject in IMPORT mode. Gives the id that the registry answers with. */
  async import(
    subject: string,
    entry: SchemaInput & { readonly id: number; readonly version?: number; readonly guid?: string | undefined },
  ): Promise<number> {
    const { id, version, guid } = entry;
    return (await this.#call("POST", versionPath(subject), isId, { ...bodyOf(entry), id, version, guid })).id;
  }

  /** Whether `register` would accept the schema; or, with `version`, whether it is compatible with that one. */
  async compatibility(
    subject: string,
    schema: SchemaInput | string,
    options: Normalize & { readonly version?: number | "latest" | undefined } = {},
  ): Promise<{ compatible: boolean; messages: string[] }> {
    const { version, normalize } = knownAfterSchema("compatibility", options, "version", "normalize");
    const path = `/compatibility${versionPath(subject, version)}${query({ verbose: true, normalize })}`;
    const verdict = await unless([NO_SUBJECT], this.#call("POST", path, isVerdict, bodyOf(schema)));
    // The route checks even a schema that the subject has, and a registration does not.
    const isKnown =
      verdict?.is_compatible === false &&
      version === undefined &&
      (await unless([BAD_SCHEMA], this.lookUp(subject, schema, { normalize })));
    if (!verdict || isKnown) return { compatible: true, messages: [] };
    return { compatible: verdict.is_compatible, messages: verdict.messages ?? [] };
  }

  /** That of the client's context, or the own one of a subject or of a context such as ":.staging:". Empty where there is none. */
  async config(subject?: string, options: Inherited = {}): Promise<RegistryConfig> {
    const path = scoped("/config", subject) + query(known(options, "defaultToGlobal"));
    const answer = await unless([NO_SUBJECT, NO_CONFIG], this.#call("GET", path, isConfig));
    return answer ? configFrom(answer) : {};
  }

  /** Changes the members that are given, for the client's context, one subject or another context. */
  async setConfig(config: ConfigChange, subject?: string): Promise<void> {
    await this.#call("PUT", scoped("/config", subject), isObject, known(config, ...CONFIG_KEYS));
  }

  async deleteConfig(subject: string): Promise<void> {
    await this.dropConfig(subject);
  }

  /** @internal As `deleteConfig`, and says whether there was one. */
  async dropConfig(subject: string): Promise<boolean> {
    const path = `/config/${segment(subject)}`;
    return (await unless([NO_SUBJECT, NO_CONFIG], this.#call("DELETE", path, isObject))) !== undefined;
  }

  /** @internal Of every context: the subjects that are aliases of one that has a version. */
  async aliases(): Promise<string[]> {
    const parameters = { subjectPrefix: ":*:", aliases: true, latestOnly: true, deleted: true };
    const latest = await this.#list("/schemas", parameters, isAliased, ({ subject }) => subject);
    return latest.flatMap(({ aliases }) => aliases ?? []);
  }

  /** @internal The subjects and contexts that have a config or a mode. Only avrolve's server can say. */
  async scopesWithSettings(): Promise<string[]> {
    return (await this.#call("GET", "/avrolve/settings", listOf(isScope))).map(({ subject }) => subject);
  }

  /** @internal The registry's, or the subject's own: undefined where it has none. */
  async mode(subject?: string, options: Inherited = {}): Promise<RegistryMode | undefined> {
    const path = scoped("/mode", subject) + query(known(options, "defaultToGlobal"));
    const answer = await unless([NO_SUBJECT, NO_MODE], this.#call("GET", path, isMode));
    return answer?.mode as RegistryMode | undefined;
  }

  /** @internal `force` enters IMPORT mode although there are live versions. */
  async setMode(
    mode: RegistryMode,
    subject?: string,
    { force }: { readonly force?: boolean | undefined } = {},
  ): Promise<void> {
    await this.#call("PUT", scoped("/mode", subject) + query({ force }), isMode, { mode });
  }

  /** @internal */
  async deleteMode(subject: string): Promise<void> {
    await unless([NO_SUBJECT, NO_MODE], this.#call("DELETE", `/mode/${segment(subject)}`, isObject));
  }

  /** Gives the versions that were deleted. A permanent delete must follow a soft one. */
  async deleteSubject(subject: string, options: Permanent = {}): Promise<number[]> {
    return this.#call("DELETE", `/subjects/${segment(subject)}${query(known(options, "permanent"))}`, listOf(isNumber));
  }

  async deleteVersion(subject: string, version: number, options: Permanent = {}): Promise<void> {
    const path = versionPath(subject, wholeNumber("A version", version, 1)) + query(known(options, "permanent"));
    await this.#call("DELETE", path, isNumber);
  }
}
