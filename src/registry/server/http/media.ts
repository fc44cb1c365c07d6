import type { IncomingHttpHeaders } from "node:http";
import { SchemaError } from "../../../schema/error.js";
import { decodeText } from "../../../tree/files/text.js";
import { ApiError } from "../../core/errors.js";
import { MAX_BODY_VALUES } from "./limits.js";

export const DEFAULT_TYPE = "application/vnd.schemaregistry.v1+json";
/** The types of a response, in order of preference. */
export const ANSWER_TYPES = [DEFAULT_TYPE, "application/vnd.schemaregistry+json", "application/json"];
/** A form or a page cannot send any of these types to another origin without a preflight request. */
export const BODY_TYPES = [...ANSWER_TYPES, "application/octet-stream"];

function partsOf(mediaType: string): string[] {
  return mediaType.split(";").map((part) => part.trim().toLowerCase());
}

/** Chooses an acceptable type for the response, if any. The most specific range that covers a type gives its weight. */
export function negotiate(accept: string | undefined): string | undefined {
  if (!accept || accept === "*/*") return DEFAULT_TYPE;
  if (ANSWER_TYPES.includes(accept)) return accept;
  const weights = new Map<string, number>();
  for (const [range, ...parameters] of accept.split(",").map(partsOf)) {
    weights.set(range!, Number(parameters.find((parameter) => parameter.startsWith("q="))?.slice(2) ?? 1));
  }
  // Java's default header has a bare star.
  const wildcard = weights.get("application/*") ?? weights.get("*/*") ?? weights.get("*") ?? 0;
  const weightOf = (type: string): number => weights.get(type) ?? wildcard;
  return ANSWER_TYPES.filter((type) => weightOf(type) > 0).sort((a, b) => weightOf(b) - weightOf(a))[0];
}

/** A body of no stated type counts as JSON. */
export function checkBodyType(headers: IncomingHttpHeaders): void {
  const type = partsOf(headers["content-type"] ?? "")[0]!;
  if (type !== "" && !BODY_TYPES.includes(type)) {
    throw new ApiError(415, `The body is sent as ${JSON.stringify(type)}. Send it with Content-Type: ${DEFAULT_TYPE}`);
  }
  const encoding = headers["content-encoding"]?.toLowerCase();
  if (encoding && encoding !== "identity") {
    throw new ApiError(415, `The body has the Content-Encoding ${JSON.stringify(encoding)}. Send it uncompressed.`);
  }
}

/** JSON.parse is quick on a long string, but would hold up every other request for a million brackets. */
function checkValueCount(text: string): void {
  let [values, inString] = [0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && (char === "," || char === "[" || char === "{") && ++values > MAX_BODY_VALUES) {
      throw new ApiError(413, `The body holds more than ${MAX_BODY_VALUES} JSON values. A schema goes in a string.`);
    }
  }
}

/** Parses a JSON body. It gives undefined for an empty one. */
export function parseBody(bytes: Buffer): unknown {
  try {
    const text = decodeText(bytes, "body");
    checkValueCount(text);
    return text.trim() === "" ? undefined : JSON.parse(text);
  } catch (error) {
    if (error instanceof ApiError) throw error;
    const reason = (error as Error).message;
    throw new ApiError(400, error instanceof SchemaError ? reason : `The body is not JSON. ${reason}`);
  }
}
