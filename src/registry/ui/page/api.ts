import { addressOf } from "../../client/address.js";
import {
  type Check,
  contentFrom,
  isObject,
  isSchema,
  isString,
  listOf,
  type SchemaContent,
  type SchemaInput,
} from "../../client/answers.js";
import { contextOf, splitSubject } from "../../client/context.js";
import { RegistryError } from "../../client/error.js";
import { type Call, send, type Transport } from "../../client/http.js";
import {
  forgetReader,
  type ForgetRequest,
  type ForgetResult,
  listReaders,
  type ReaderList,
} from "../../client/readers.js";
import type { Overview } from "../../core/queries/overview.js";
import type { Matches, SearchQuery } from "../../core/queries/search.js";
import type { DryRun } from "../../core/types.js";

function withQuery(path: string, parameters: object): string {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/**
 * Writes a subject with its context, even the default one. A name such as `..` is then safe as a path segment, and a
 * `/contexts/` prefix in the page's URL cannot move the subject into another context.
 */
function qualified(subject: string): string {
  const { context, name } = splitSubject(subject);
  return `:${context}:${name}`;
}

const segment = (subject: string): string => encodeURIComponent(qualified(subject));

/** The requests of the page. The browser adds the credentials. */
export class Api {
  private readonly transport: Transport;

  constructor(url: string) {
    const limits = { timeoutMillis: 60_000, retries: 0, retryDelayMillis: 0 };
    this.transport = { ...addressOf(url, {}), ...limits, fetch: (target, init) => fetch(target, init) };
  }

  contexts(): Promise<string[]> {
    return this.call("/contexts", listOf(isString));
  }

  search(query: SearchQuery): Promise<Matches> {
    return this.call(withQuery("/avrolve/search", query), isObject as Check<Matches>);
  }

  overview(subject: string): Promise<Overview> {
    return this.call(`/avrolve/subjects/${segment(subject)}`, isObject as Check<Overview>);
  }

  /** Fetches a schema by its id, since a request for a subject's version may be answered from an alias's target or another context. */
  async schema(subject: string, id: number, format?: "resolved"): Promise<SchemaContent> {
    const path = withQuery(`/schemas/ids/${id}`, { subject: `:${contextOf(subject)}:`, format });
    return contentFrom(await this.call(path, isSchema));
  }

  check(subject: string, body: SchemaInput, normalize: boolean): Promise<DryRun> {
    return this.call(withQuery(`/avrolve/check/${segment(subject)}`, { normalize }), isObject as Check<DryRun>, body);
  }

  readers(subject: string | undefined): Promise<ReaderList> {
    return listReaders(this, subject && qualified(subject));
  }

  forget({ subject, ...others }: ForgetRequest): Promise<ForgetResult> {
    return forgetReader(this, { ...others, subject: subject && qualified(subject) });
  }

  private call<T>(path: string, fits: Check<T>, body?: object): Promise<T> {
    return this.send({ method: body ? "POST" : "GET", path, fits, body });
  }

  async send<T>(call: Call<T>): Promise<T> {
    try {
      return await send(this.transport, call);
    } catch (cause) {
      // The client's advice is for a program, which takes its credentials from the environment.
      const isSignedOut = cause instanceof RegistryError && cause.status === 401;
      throw isSignedOut ? new Error("You are no longer signed in. Reload the page to sign in.", { cause }) : cause;
    }
  }
}
