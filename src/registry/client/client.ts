import { refuseStaleCode } from "../../codec/compile.js";
import { isGuid } from "../../data/messages/frame.js";
import { describe } from "../../wire/fault.js";
import { addressOf, type Credentials } from "./address.js";
import type { Check, ConfigChange, Identity, RegisteredSchema, RegistryConfig, RegistryMode } from "./answers.js";
import type { SchemaContent, SchemaInput, SubjectVersion } from "./answers.js";
import { CONFIG_KEYS, configFrom, contentFrom, isAliased, isConfig, isContextId, isHighestId } from "./answers.js";
import { isId, isMode, isNumber, isObject, isVersionKey, isSchema, isScope, isString, isVerdict } from "./answers.js";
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
import { checkOptions, checkSchemaOptions, refuseUnknown, wholeNumber } from "./options.js";

export interface RegistryClientOptions extends Credentials {
  /**
   * The registry's URL. It may hold `user:password@`, and a path that may end in `/contexts/.name`. Default: the
   * environment variable AVROLVE_REGISTRY_URL.
   */
  readonly url?: string | URL | undefined;
  /** How long each attempt at a request may take. Default: 10,000. */
  readonly timeoutMillis?: number | undefined;
  /** How often a request is retried after no response or a temporary failure. Default: 3. */
  readonly retries?: number | undefined;
  /** The delay before the first retry. It doubles for each further one. Default: 200. */
  readonly retryDelayMillis?: number | undefined;
  /** How many schemas the client caches, and how many decoders each of its deserializers caches. Default: 1,000. */
  readonly cacheSize?: number | undefined;
  /** Sends the requests. Replace it to add headers, a proxy or client certificates. Default: the global `fetch`. */
  readonly fetch?: Transport["fetch"] | undefined;
}

interface DeletedOption {
  /** Whether to include soft-deleted subjects and versions. Default: false. */
  readonly deleted?: boolean | undefined;
}

interface NormalizeOption {
  /** Whether the registry normalizes the schema, so that the order of attributes does not matter. Default: false. */
  readonly normalize?: boolean | undefined;
}

interface PermanentOption {
  /** Whether to delete permanently what is already soft-deleted. Default: false. */
  readonly permanent?: boolean | undefined;
}

interface InheritedOption {
  /** Whether to return the inherited setting if the subject has none of its own. Default: false. */
  readonly defaultToGlobal?: boolean | undefined;
}

/** A list that is shorter than this is taken to be complete. Registries cut their lists at 1,000 items or more. */
const SHORTEST_PAGE = 100;
const PAGE_LIMIT = 100_000;
/** Apicurio cuts its list of subjects at this length, and its older releases give no further page. */
const APICURIO_SUBJECT_LIMIT = 1000;
const OPTIONS = "url username password token timeoutMillis retries retryDelayMillis cacheSize fetch".split(" ");

/** Whether a URL can name the subject. A URL parser resolves a segment of dots, even if they are escaped. */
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

/** Picks the members that a request takes. A protocol also has a `version`, which is not the registry's. */
function bodyOf(input: SchemaInput | string): SchemaInput {
  refuseStaleCode(input);
  const { schema, references, metadata }: SchemaInput = typeof input === "string" ? { schema: input } : input;
  if (typeof schema === "string") return { schema, references: references?.length ? references : undefined, metadata };
  throw new TypeError(`A schema is its text, a protocol, or { schema: text, references }, not ${describe(input)}.`);
}

/**
 * A client for Confluent's REST API. Its methods take a schema as text, as a generated protocol, or as `{ schema,
 * references, metadata }`.
 */
export class RegistryClient {
  /** The registry's URL without credentials, so it is safe to print. */
  readonly url: string;
  /** The context of ids and unqualified subjects. It is the one that the URL names, or else ".". */
  readonly context: string;
  /** @internal Whether the URL names a context, even the default one. */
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

  /** @internal Calls one of avrolve's own routes. `onceWithinMillis` allows one attempt, of at most that long. */
  send<T>(call: Call<T>, onceWithinMillis?: number): Promise<T> {
    if (onceWithinMillis === undefined) return send(this.#transport, call);
    const timeoutMillis = Math.min(onceWithinMillis, this.#transport.timeoutMillis);
    return send({ ...this.#transport, retries: 0, timeoutMillis }, call);
  }

  /** Fetches a whole list. It stops at a page that brings nothing new, since some registries ignore the offset. */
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
      if (path === "/subjects" && page.length === APICURIO_SUBJECT_LIMIT && items.size === before) {
        throw new RegistryError(
          `${this.url} lists ${APICURIO_SUBJECT_LIMIT} subjects and gives no further page, so it may have more. ` +
            "Raise its limit (in Apicurio, ccompat.max-subjects, if your release has that), or name the subjects.",
        );
      }
      offset += page.length;
      if (items.size === before || offset < SHORTEST_PAGE) return [...items.values()];
    }
  }

  /** @internal Gives the context in which this client's requests look for a subject. */
  contextOf(subject = ""): string {
    return namesContext(subject) ? contextOf(subject) : this.context;
  }

  /** @internal Turns a subject's name as the registry reports it into the name that this client must send. */
  nameOf(subject: string): string {
    return namesContext(subject) || this.context === DEFAULT_CONTEXT ? subject : `:.:${subject}`;
  }

  /** @internal Gives the context that holds a subject's versions after any alias, or undefined if it has none. */
  async contextHolding(subject: string): Promise<string | undefined> {
    const last = (await this.versions(subject, { deleted: true })).at(-1);
    if (last === undefined) return undefined;
    return contextOf((await this.#call("GET", `${versionPath(subject, last)}?deleted=true`, isVersion)).subject);
  }

  /** If the default context lacks a version, Confluent answers from a subject of the same name in another context. */
  async #isFromOtherContext(subject: string, { context }: SubjectVersion): Promise<boolean> {
    return context !== this.contextOf(subject) && context !== (await this.contextHolding(subject));
  }

  /** Lists the contexts, such as "." and ".staging". A registry without contexts has only ".". */
  async contexts(): Promise<string[]> {
    const names = await unless([NO_ROUTE], this.#list("/contexts", {}, isString));
    return [...new Set([DEFAULT_CONTEXT, ...(names ?? []).map((name) => contextNamed(name) ?? name)])];
  }

  /**
   * Lists the subjects of every context, unless the URL or `prefix` names one. An unqualified prefix means the client's
   * context.
   */
  async subjects(options: DeletedOption & { readonly prefix?: string | undefined } = {}): Promise<string[]> {
    const { deleted, prefix } = checkOptions(options, "deleted", "prefix");
    return this.#list("/subjects", { deleted, subjectPrefix: prefix }, isString);
  }

  /** Lists a subject's version numbers in ascending order. The list is empty for an unknown subject. */
  async versions(subject: string, options: DeletedOption = {}): Promise<number[]> {
    const answer = this.#list(versionPath(subject), checkOptions(options, "deleted"), isNumber);
    return (await unless([NO_SUBJECT], answer))?.toSorted((a, b) => a - b) ?? [];
  }

  /**
   * Fetches a version of a subject. It is never cached, because a permanent delete frees its number for another schema.
   */
  async version(
    subject: string,
    version: number | "latest" = "latest",
    options: DeletedOption = {},
  ): Promise<SubjectVersion> {
    const path = versionPath(subject, version) + query(checkOptions(options, "deleted"));
    const found = versionFrom(await this.#call("GET", path, isVersion));
    if (!(await this.#isFromOtherContext(subject, found))) return found;
    const message = `The subject ${describe(subject)} of ${this.url} has no version ${version}. ${describe(found.subject)} has.`;
    throw new RegistryError(message, { status: 404, code: NO_VERSION });
  }

  /** @internal Lists a subject's own versions, soft-deleted ones too, even if an alias hides the subject. */
  async ownVersions(subject: string): Promise<SubjectVersion[]> {
    const spelled = joinSubject(this.contextOf(subject), splitSubject(subject).name);
    const parameters = { subjectPrefix: subject, deleted: true };
    const all = await this.#list("/schemas", parameters, isVersion, (one) => `${one.version} ${one.subject}`);
    return all.filter((one) => one.subject === spelled).map(versionFrom);
  }

  /** Finds the subject's newest version whose metadata has all these properties, if there is one. */
  async versionWith(
    subject: string,
    properties: Readonly<Record<string, string>>,
    options: DeletedOption = {},
  ): Promise<SubjectVersion | undefined> {
    const pairs = Object.entries(properties).map(
      ([key, value]) => `key=${encodeURIComponent(key)}&value=${encodeURIComponent(value)}`,
    );
    if (checkOptions(options, "deleted").deleted) pairs.push("deleted=true");
    const path = `/subjects/${segment(subject)}/metadata?${pairs.join("&")}`;
    const found = await unless([NO_SUBJECT, NO_SCHEMA], this.#call("GET", path, isVersion));
    return found && versionFrom(found);
  }

  /**
   * Fetches a schema by its id, and caches it. Each context has its own ids. The id is looked up in the client's
   * context, or in that of `subject`, which may be just a context, as in ":.staging:".
   */
  schema(id: number, options?: { readonly subject?: string | undefined }): Promise<RegisteredSchema>;
  /** Fetches a schema by its guid, and caches it. A guid names the same text in every context. */
  schema(guid: string): Promise<SchemaContent>;
  async schema(id: number | string, options: { readonly subject?: string | undefined } = {}): Promise<SchemaContent> {
    if (typeof id === "string") {
      const path = guidPath(id);
      return this.#contents.get(path, async () => contentFrom(await this.#call("GET", path, isSchema)));
    }
    const { subject } = checkOptions(options, "subject");
    const path = `/schemas/ids/${wholeNumber("A schema id", id, 0)}${query({ subject })}`;
    return this.#schemas.get(path, async () => {
      const answer = await this.#call("GET", path, isSchema);
      const content = contentFrom(answer);
      let holder = answer.subject;
      // Before version 8, Confluent does not say in which context it found the id.
      if (!holder && subject && content.references.length > 0) {
        holder = (await unless([NO_ROUTE], this.holders(id, { subject, deleted: true })))?.[0]?.subject;
      }
      return { id, context: holder ? contextOf(holder) : this.contextOf(subject), ...content };
    });
  }

  /** Lists the versions that have an id, or none if it is unknown. `subject` selects the context, as for `schema`. */
  async holders(
    id: number,
    options: DeletedOption & { readonly subject?: string | undefined } = {},
  ): Promise<{ subject: string; version: number }[]> {
    const path = `/schemas/ids/${wholeNumber("A schema id", id, 0)}/versions`;
    const versions = this.#list(
      path,
      checkOptions(options, "deleted", "subject"),
      isVersionKey,
      (one) => `${one.version} ${one.subject}`,
    );
    return (await unless([NO_SCHEMA], versions)) ?? [];
  }

  /** Lists the id that a guid has in each context that holds it. */
  async ids(guid: string): Promise<{ context: string; id: number }[]> {
    return (await unless([NO_SCHEMA], this.#call("GET", `${guidPath(guid)}/ids`, listOf(isContextId)))) ?? [];
  }

  /** @internal Gives the highest id ever issued in the context of `id`, if the registry reports it. */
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

  /** Finds the subject's version that has this schema, if there is one. */
  async lookUp(
    subject: string,
    schema: SchemaInput | string,
    options: DeletedOption & NormalizeOption = {},
  ): Promise<SubjectVersion | undefined> {
    const path = `/subjects/${segment(subject)}${query(checkSchemaOptions("lookUp", options, "deleted", "normalize"))}`;
    const found = await unless([NO_SUBJECT, NO_SCHEMA], this.#call("POST", path, isVersion, bodyOf(schema)));
    const version = found && versionFrom(found);
    return version && !(await this.#isFromOtherContext(subject, version)) ? version : undefined;
  }

  /** Registers a schema under a subject, unless it is there already, and returns its id. */
  async register(subject: string, schema: SchemaInput | string, options: NormalizeOption = {}): Promise<number> {
    return (await this.registration(subject, schema, options)).id;
  }

  /** @internal Registers a schema, and also gives its guid and rules, which Confluent before 8 may leave out. */
  async registration(subject: string, schema: SchemaInput | string, options: NormalizeOption = {}): Promise<Identity> {
    const path = versionPath(subject) + query(checkSchemaOptions("register", options, "normalize"));
    const answer = await this.#call("POST", path, isId, bodyOf(schema));
    return { id: answer.id, ...(isSchema(answer) && contentFrom(answer)) };
  }

  /** @internal Imports a version into a subject in IMPORT mode, and gives the id that the registry answers with. */
  async import(
    subject: string,
    entry: SchemaInput & { readonly id: number; readonly version?: number; readonly guid?: string | undefined },
  ): Promise<number> {
    const { id, version, guid } = entry;
    return (await this.#call("POST", versionPath(subject), isId, { ...bodyOf(entry), id, version, guid })).id;
  }

  /** Tests whether `register` would accept the schema. With `version`, it is checked against that version alone. */
  async compatibility(
    subject: string,
    schema: SchemaInput | string,
    options: NormalizeOption & { readonly version?: number | "latest" | undefined } = {},
  ): Promise<{ compatible: boolean; messages: string[] }> {
    const { version, normalize } = checkSchemaOptions("compatibility", options, "version", "normalize");
    const path = `/compatibility${versionPath(subject, version)}${query({ verbose: true, normalize })}`;
    const verdict = await unless([NO_SUBJECT], this.#call("POST", path, isVerdict, bodyOf(schema)));
    // The route checks even a schema that the subject already has, whereas a registration does not.
    const isKnown =
      verdict?.is_compatible === false &&
      version === undefined &&
      (await unless([BAD_SCHEMA], this.lookUp(subject, schema, { normalize })));
    if (!verdict || isKnown) return { compatible: true, messages: [] };
    return { compatible: verdict.is_compatible, messages: verdict.messages ?? [] };
  }

  /**
   * Fetches the config of a subject, of a context such as ":.staging:", or by default of the client's context. It is
   * empty if none is set there.
   */
  async config(subject?: string, options: InheritedOption = {}): Promise<RegistryConfig> {
    const path = scoped("/config", subject) + query(checkOptions(options, "defaultToGlobal"));
    const answer = await unless([NO_SUBJECT, NO_CONFIG], this.#call("GET", path, isConfig));
    return answer ? configFrom(answer) : {};
  }

  /** Changes the given settings of a subject, of a context such as ":.staging:", or else of the client's context. */
  async setConfig(config: ConfigChange, subject?: string): Promise<void> {
    await this.#call("PUT", scoped("/config", subject), isObject, checkOptions(config, ...CONFIG_KEYS));
  }

  /** Deletes the config of a subject or a context, if it has one, so that it inherits again. */
  async deleteConfig(subject: string): Promise<void> {
    await this.dropConfig(subject);
  }

  /** @internal Deletes a subject's config, and says whether it had one. */
  async dropConfig(subject: string): Promise<boolean> {
    const path = `/config/${segment(subject)}`;
    return (await unless([NO_SUBJECT, NO_CONFIG], this.#call("DELETE", path, isObject))) !== undefined;
  }

  /** @internal Lists the aliases of all contexts. Only an alias whose target has a version is found. */
  async aliases(): Promise<string[]> {
    const parameters = { subjectPrefix: ":*:", aliases: true, latestOnly: true, deleted: true };
    const latest = await this.#list("/schemas", parameters, isAliased, ({ subject }) => subject);
    return latest.flatMap(({ aliases }) => aliases ?? []);
  }

  /** @internal Lists the subjects and contexts that have a config or a mode. Only avrolve's server has this route. */
  async scopesWithSettings(): Promise<string[]> {
    return (await this.#call("GET", "/avrolve/settings", listOf(isScope))).map(({ subject }) => subject);
  }

  /** @internal Gives the mode of the registry or of a subject. It is undefined if the subject has none of its own. */
  async mode(subject?: string, options: InheritedOption = {}): Promise<RegistryMode | undefined> {
    const path = scoped("/mode", subject) + query(checkOptions(options, "defaultToGlobal"));
    const answer = await unless([NO_SUBJECT, NO_MODE], this.#call("GET", path, isMode));
    return answer?.mode as RegistryMode | undefined;
  }

  /** @internal Sets a mode. With `force`, IMPORT mode is entered even if there are live versions. */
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

  /** Deletes a subject, and returns its version numbers. A permanent delete must follow a soft one. */
  async deleteSubject(subject: string, options: PermanentOption = {}): Promise<number[]> {
    return this.#call(
      "DELETE",
      `/subjects/${segment(subject)}${query(checkOptions(options, "permanent"))}`,
      listOf(isNumber),
    );
  }

  /** Deletes one version of a subject. A permanent delete must follow a soft one. */
  async deleteVersion(subject: string, version: number, options: PermanentOption = {}): Promise<void> {
    const path = versionPath(subject, wholeNumber("A version", version, 1)) + query(checkOptions(options, "permanent"));
    await this.#call("DELETE", path, isNumber);
  }
}
