// Every error is answered as { error_code, message }, because clients fail on any other shape.
import { STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { ApiError } from "../../core/errors.js";
import type { Limits } from "./limits.js";
import { DEFAULT_TYPE } from "./media.js";

/** Turns any error into a response. A failure's own message may name tables, hosts or paths, so it is only logged. */
export function errorResponseOf(error: unknown, { bodyBytes }: Limits): ApiError {
  if (error instanceof ApiError) {
    if (error.status < 500 || error.cause === undefined) return error;
    return new ApiError(error.code, "The database failed, or did not answer in time. The server's log says why.");
  }
  const { code, statusCode = 500, message } = error as Error & { code?: string; statusCode?: number };
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    return new ApiError(413, `The body is longer than the limit of ${bodyBytes} bytes.`);
  }
  if (code === "FST_ERR_BAD_URL") {
    return new ApiError(400, "The path is not percent-encoded UTF-8. Write a % in a subject as %25.");
  }
  return new ApiError(statusCode, statusCode < 500 ? message : "The server failed. Its log says why.");
}

/** Answers a connection that sent no valid request. It gives the status, unless the client had already gone. */
export function refuseConnection(code: string, socket: Duplex, limits: Limits): number | undefined {
  const [headers, whole] = [limits.headersMillis / 1000, limits.requestMillis / 1000];
  const known: Readonly<Record<string, [number, string]>> = {
    ERR_HTTP_REQUEST_TIMEOUT: [
      408,
      `A request's headers must arrive within ${headers} s, and all of it in ${whole} s.`,
    ],
    HPE_HEADER_OVERFLOW: [431, "The path and headers are too long."],
  };
  const [status, message] = known[code] ?? [400, "This is not a well-formed HTTP request."];
  const canTell = socket.writable && code !== "ECONNRESET";
  if (canTell) {
    const body = JSON.stringify({ error_code: status, message });
    const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status]!}`, "Connection: close", `Content-Type: ${DEFAULT_TYPE}`];
    socket.write([...head, `Content-Length: ${body.length}`, "", body].join("\r\n"));
  }
  socket.destroy();
  return canTell ? status : undefined;
}
