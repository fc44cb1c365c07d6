/** A registry refused a request, could not be reached, or lacks what is needed. It never holds credentials. */
export class RegistryError extends Error {
  override readonly name = "RegistryError";
  /** The HTTP status, or undefined if there was no response. */
  readonly status: number | undefined;
  /** The registry's `error_code`, such as 40401 for an unknown subject. */
  readonly code: number | undefined;
  /** Whether the same call may succeed later, with no change to the program, its credentials or the registry's schemas. */
  readonly retryable: boolean;

  constructor(message: string, { status, code, retryable = false, cause }: Details = {}) {
    super(message, cause === undefined ? {} : { cause });
    this.status = status;
    this.code = code;
    this.retryable = retryable;
  }
}

/** A registered schema is Protobuf or JSON Schema. */
export class NotAvroError extends RegistryError {}

interface Details {
  readonly status?: number | undefined;
  readonly code?: number | undefined;
  readonly retryable?: boolean | undefined;
  readonly cause?: unknown;
}

/** This stands for a 404 without a registry's error code, as for a route that the registry lacks. */
export const NO_ROUTE = 404;
export const NO_METHOD = 405;
export const NO_SUBJECT = 40401;
export const NO_VERSION = 40402;
export const NO_SCHEMA = 40403;
export const NO_CONFIG = 40408;
export const NO_MODE = 40409;
export const BAD_SCHEMA = 42201;
/** These two codes are avrolve's own, and concern announcements. */
export const NO_INSTANCE = 40480;
export const READER_REFUSED = 42280;

export function hasCode(error: unknown, codes: readonly number[]): error is RegistryError {
  return error instanceof RegistryError && codes.includes(error.code ?? error.status ?? 0);
}

/** Turns an error with one of these codes into undefined. A bare 404, as from a wrong URL, matches only NO_ROUTE. */
export async function unless<T>(codes: readonly number[], answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (hasCode(error, codes)) return undefined;
    throw error;
  }
}

/** Gives undefined instead of an error if the registry lacks the route, or the credentials may not use it. */
export async function ifOffered<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    const status = error instanceof RegistryError ? error.status : undefined;
    if ([200, 401, 403, 404, 405, 501].includes(status ?? 0)) return undefined;
    throw error;
  }
}
