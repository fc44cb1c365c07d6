import type { Address } from "./address.js";
import { RegistryError } from "./error.js";

export interface Transport extends Address {
  readonly fetch: (url: string, init: RequestInit) => Promise<Response>;
  readonly timeoutMillis: number;
  readonly retries: number;
  readonly retryDelayMillis: number;
}

export interface Call<T> {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  /** The path includes the query. */
  readonly path: string;
  readonly body?: object | undefined;
  /** Checks that a response has this route's shape, since a wrong URL may answer anything with 200. */
  readonly fits: (answer: unknown) => answer is T;
}

interface Failed {
  readonly error: RegistryError;
  readonly waitMillis?: number;
}

const MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
const MAX_DELAY_MILLIS = 10_000;
/** With these statuses, the server has not acted on the request. */
const NOT_EXECUTED = [408, 429, 503];
/** With these statuses, or with no response, the server may have acted on the request. */
const MAYBE_EXECUTED = [undefined, 500, 502, 504];

function parseJsonOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Masks the credentials in a message, since a gateway may quote the header that it refused. */
function withoutSecret(text: string, authorization: string | undefined): string {
  const secret = authorization?.split(" ")[1] ?? "";
  return secret.length < 8 ? text : text.replaceAll(secret, "***");
}

function adviceOn({ status, type, headers }: Response, authorization: string | undefined): string {
  if (status === 401) {
    if (authorization !== undefined) return " Check the credentials.";
    return " No credentials were sent: set AVROLVE_REGISTRY_TOKEN, or AVROLVE_REGISTRY_USERNAME and AVROLVE_REGISTRY_PASSWORD.";
  }
  if (type !== "opaqueredirect" && (status < 300 || status >= 400)) return "";
  const location = headers.get("location") ?? "";
  const target = URL.canParse(location) ? ` to ${new URL(location).origin}` : "";
  return ` It redirects${target}, which is not followed. Give the registry's own URL.`;
}

function refusal(what: string, response: Response, answer: unknown, authorization: string | undefined): RegistryError {
  const { status } = response;
  const { error_code: given, message } = (answer ?? {}) as Record<string, unknown>;
  // Apicurio sends 0 when it has no error code.
  const code = typeof given === "number" && given !== 0 ? given : undefined;
  const reason = typeof message === "string" ? withoutSecret(message, authorization) : undefined;
  const isNotRegistry =
    (typeof given !== "number" || code === 404) && status < 500 && ![401, 403, 408, 413, 429].includes(status);
  const advice = adviceOn(response, authorization) || (isNotRegistry ? " Is this a schema registry's URL?" : "");
  const detail = response.ok ? ", but not as a registry does" : reason === undefined ? "" : `: ${reason}`;
  const retryable = [...NOT_EXECUTED, ...MAYBE_EXECUTED].includes(status);
  const sentence = `${what} answered ${code ?? status}${detail}`;
  return new RegistryError(advice ? `${sentence.replace(/\.$/, "")}.${advice}` : sentence, { status, code, retryable });
}

/** Finds the real reason for a failure. fetch says only "fetch failed", and keeps the reason as its cause. */
function rootCause(error: unknown): string {
  const { message, code, cause } = (error ?? {}) as { message?: string; code?: string; cause?: unknown };
  if (code === "ERR_SSL_WRONG_VERSION_NUMBER") return "the server does not speak TLS. Is its URL http://?";
  if (code === "ECONNREFUSED" && !cause) return `${[message, code].find(Boolean)!}. Is the registry running there?`;
  return cause ? rootCause(cause) : ([message, code].find(Boolean) ?? String(error));
}

function retryAfterMillis({ headers }: Response): number {
  const text = headers.get("retry-after") ?? "";
  return (/^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now()) || 0;
}

async function attempt<T>(
  transport: Transport,
  { method, path, body, fits }: Call<T>,
): Promise<{ answer: T } | Failed> {
  const { url, fetch, timeoutMillis } = transport;
  const authorization = await transport.authorization();
  const headers = {
    accept: `${MEDIA_TYPE}, application/json`,
    ...(body && { "content-type": MEDIA_TYPE }),
    ...(authorization !== undefined && { authorization }),
  };
  const what = `${method} ${url}${path}`;
  const signal = AbortSignal.timeout(timeoutMillis);
  let response: Response, answer: unknown;
  try {
    // Following a redirect could take the credentials elsewhere, or turn a POST into a GET.
    const init = { method, headers, signal, redirect: "manual", body: body ? JSON.stringify(body) : null } as const;
    response = await fetch(url + path, init);
    answer = parseJsonOrUndefined(await response.text());
  } catch (cause) {
    const problem = signal.aborted ? ` within ${timeoutMillis} ms` : `: ${rootCause(cause)}`;
    return { error: new RegistryError(`${what} got no answer${problem}`, { retryable: true, cause }) };
  }
  if (response.ok && fits(answer)) return { answer };
  return { error: refusal(what, response, answer, authorization), waitMillis: retryAfterMillis(response) };
}

/** Every call but a delete has the same effect and answer when it is repeated. */
function isRepeatable({ method }: Call<unknown>, { status, retryable }: RegistryError): boolean {
  return retryable && (method !== "DELETE" || NOT_EXECUTED.includes(status ?? 0));
}

export async function send<T>(transport: Transport, call: Call<T>): Promise<T> {
  for (let retry = 0; ; retry++) {
    const outcome = await attempt(transport, call);
    if ("answer" in outcome) return outcome.answer;
    const { error, waitMillis = 0 } = outcome;
    if (retry === transport.retries || !isRepeatable(call, error)) throw error;
    // The random part keeps a fleet that failed together from coming back together.
    const backOff = transport.retryDelayMillis * 2 ** retry * (1 + Math.random() / 2);
    await new Promise((resolve) => setTimeout(resolve, Math.min(Math.max(backOff, waitMillis), MAX_DELAY_MILLIS)));
  }
}
