import { unescape } from "node:querystring";
import type { FastifyRequest } from "fastify";
import { joinSubject, namesContext } from "../../client/context.js";
import type { Registry } from "../../core/registry.js";
import { contextIn } from "../../core/requests/parameters.js";
import type { Access } from "../auth/access.js";
import type { Metrics } from "../metrics.js";
import type { ParameterName, Query } from "./query.js";
import type { Shape } from "./shapes.js";

export const METHODS = ["GET", "POST", "PUT", "DELETE"] as const;

export interface Call {
  readonly registry: Registry;
  readonly metrics: Metrics;
  /** The decoded parameters of the route's path. */
  readonly params: Readonly<Record<"subject" | "version" | "id" | "guid" | "context" | "announcement", string>>;
  readonly query: Query;
  readonly body: unknown;
  /** This is undefined if the server has no credentials. */
  readonly user: string | undefined;
}

/** All that the router, the guard and the OpenAPI document know of a route. */
export interface Route {
  readonly method: (typeof METHODS)[number];
  readonly path: string;
  readonly access: Access;
  readonly summary: string;
  readonly query?: readonly ParameterName[];
  readonly body?: Shape;
  /** The shape of the response. A route without one answers 204. */
  readonly answer?: Shape;
  /** The media type of the response, if it is not negotiated. */
  readonly type?: string;
  /** A string result is sent as it is, an async iterable as one list of all its batches, and anything else as JSON. */
  readonly handle: (call: Call) => unknown;
}

export function route(
  line: `${Route["method"]} /${string}`,
  access: Access,
  rest: Omit<Route, "method" | "path" | "access">,
): Route {
  const [method, path] = line.split(" ") as [Route["method"], string];
  return { method, path, access, ...rest };
}

/** `/contexts/{context}` may precede any path, so that a client which knows nothing of contexts can use one. */
const CONTEXT_PREFIX = /^\/contexts\/([^/?]+)(?=\/[^?])/;

export function withoutContext(url: string): string {
  return url.replace(CONTEXT_PREFIX, "");
}

export function contextSegment({ originalUrl }: FastifyRequest): string | undefined {
  const segment = CONTEXT_PREFIX.exec(originalUrl)?.[1];
  return segment && unescape(segment);
}

/** Qualifies the subject, prefix or hint that the route takes. One that names a context itself stays as it is. */
export function inContext(request: FastifyRequest, route: Route, query: Query): [Call["params"], Query] {
  const [params, segment] = [request.params as Call["params"], contextSegment(request)];
  if (segment === undefined) return [params, query];
  const context = contextIn(segment);
  const qualified = (subject = ""): string => (namesContext(subject) ? subject : joinSubject(context, subject));
  const names = (["subject", "subjectPrefix"] as const).filter((name) => route.query?.includes(name));
  return [
    { ...params, subject: qualified(params.subject) },
    { context, ...query, ...Object.fromEntries(names.map((name) => [name, qualified(query[name])])) },
  ];
}
