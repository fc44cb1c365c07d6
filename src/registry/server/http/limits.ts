export interface Limits {
  readonly bodyBytes: number;
  /** The time allowed for a request's headers to arrive, and for the whole request. */
  readonly headersMillis: number;
  readonly requestMillis: number;
  /** The time allowed from the end of a request until its response. */
  readonly answerMillis: number;
  /** How long requests under way may still take once the server is told to stop. */
  readonly shutdownMillis: number;
}

export const LIMITS: Limits = {
  bodyBytes: 4 * 1024 * 1024,
  headersMillis: 10_000,
  requestMillis: 30_000,
  answerMillis: 30_000,
  shutdownMillis: 10_000,
};

/** The most JSON values in a body, outside the schema's text. It is several times what the most references need. */
export const MAX_BODY_VALUES = 20_000;
