import type { Finding } from "../../compat/finding.js";

/** Confluent's error codes. Those that end in 80 or 81 are avrolve's own. */
export const CODES = {
  malformed: 400,
  notFound: 404,
  noSubject: 40401,
  noVersion: 40402,
  noSchema: 40403,
  subjectDeleted: 40404,
  subjectNotDeleted: 40405,
  versionDeleted: 40406,
  versionNotDeleted: 40407,
  noConfig: 40408,
  noMode: 40409,
  noInstance: 40480,
  noReader: 40481,
  incompatible: 40901,
  badBody: 422,
  badSchema: 42201,
  badVersion: 42202,
  badLevel: 42203,
  badMode: 42204,
  forbidden: 42205,
  referenced: 42206,
  badSubject: 42208,
  tooLarge: 42209,
  rules: 42210,
  contextNotEmpty: 42211,
  readerRefused: 42280,
  readersTooFast: 42980,
  storage: 50001,
  timeout: 50002,
} as const;

/** An error response of the API, for a refused request or a failure of the database. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  /** The `error_code` of the response. */
  readonly code: number;
  /** The HTTP status, which is the first three digits of the code. */
  readonly status: number;

  constructor(code: number, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.status = Number(String(code).slice(0, 3));
  }
}

/** The submitted text is not a schema, or not one that may be registered. */
export class InvalidSchema extends ApiError {
  readonly problems: readonly Finding[];

  constructor(message: string, problems: readonly Finding[]) {
    super(CODES.badSchema, `Invalid schema: ${message}`);
    this.problems = problems;
  }
}

export function noSubject(subject: string): ApiError {
  return new ApiError(CODES.noSubject, `Subject '${subject}' not found.`);
}

export function noVersion(subject: string, version: number | "latest"): ApiError {
  return new ApiError(CODES.noVersion, `Version ${version} not found in subject '${subject}'.`);
}
