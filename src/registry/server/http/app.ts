import { Readable } from "node:stream";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { loadOptional } from "../../../optional.js";
import { ApiError, CODES } from "../../core/errors.js";
import type { Registry } from "../../core/registry.js";
import { uiRoutes } from "../../ui/routes.js";
import { queryOf } from "../api/query.js";
import { contextSegment, inContext, METHODS, type Route, withoutContext } from "../api/route.js";
import { ALL_ROUTES } from "../api/routes.js";
import { type AccessOptions, guardAccess } from "../auth/access.js";
import { redirectToPage, wantsPage } from "../auth/browsers.js";
import type { Log, LogLevel } from "../log.js";
import type { Metrics } from "../metrics.js";
import type { TlsPair } from "../tls.js";
import { errorResponseOf, refuseConnection } from "./errors.js";
import { isBatched, joinBatches } from "./json-stream.js";
import type { Limits } from "./limits.js";
import { ANSWER_TYPES, checkBodyType, DEFAULT_TYPE, negotiate, parseBody } from "./media.js";

declare module "fastify" {
  interface FastifyRequest {
    errorCode: number | undefined;
    /** Why the server failed, with any secrets masked. */
    failure: string | undefined;
  }
}

interface AppOptions extends AccessOptions {
  readonly registry: Registry;
  readonly metrics: Metrics;
  readonly log: Log;
  readonly limits: Limits;
  readonly tls: TlsPair | undefined;
  /** Takes secrets out of a failure's text. */
  readonly redact: (text: string) => string;
}

/** This is longer than the idle time of the usual load balancers, so that they close a connection first. */
const KEEP_ALIVE_MILLIS = 72_000;
/** This is Node's limit on the path and headers together, so the registry and not the router refuses a long subject. */
const MAX_PARAMETER_LENGTH = 16 * 1024;
const CHALLENGES = ['Basic realm="avrolve", charset="UTF-8"', 'Bearer realm="avrolve"'];
const SIGN_IN = "The sign-in failed. Reload this page, and give your name with its secret as the password.\n";

function failureText(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return (error.stack ?? error.message) + (error.cause === undefined ? "" : `\nCaused by ${failureText(error.cause)}`);
}

function sendError(error: unknown, request: FastifyRequest, reply: FastifyReply, options: AppOptions): void {
  const { code, status, message } = errorResponseOf(error, options.limits);
  request.errorCode = code;
  if (status >= 500) request.failure = options.redact(failureText(error));
  if (status === 401) reply.header("www-authenticate", CHALLENGES);
  if (status === 429) reply.header("retry-after", "1");
  if (status === 401 && wantsPage(request.headers)) {
    reply.code(status).type("text/plain; charset=utf-8").send(SIGN_IN);
    return;
  }
  reply.code(status).type(negotiate(request.headers.accept) ?? DEFAULT_TYPE);
  reply.send(JSON.stringify({ error_code: code, message }));
}

function levelOf(status: number, isChange: boolean): LogLevel {
  if (status >= 500) return "error";
  if (status === 401 || status === 403 || status === 429) return "warn";
  // A 404 is routine, since clients often ask whether something exists.
  return isChange || (status >= 400 && status !== 404) ? "info" : "debug";
}

/** Counts and logs an answer. No header, query or body reaches the log, nor a path or name that is not known. */
function observe(request: FastifyRequest, reply: FastifyReply, log: Log, metrics: Metrics): void {
  const { method, user, errorCode, failure } = request;
  const { statusCode: status, elapsedTime } = reply;
  const { url: route, config } = request.routeOptions;
  metrics.observe(route === undefined ? "other" : method, route ?? "other", status, elapsedTime / 1000);
  const isChange = config.access === "write";
  const level = levelOf(status, isChange);
  if (!log.shows(level)) return;
  const parameters = route === undefined ? undefined : { context: contextSegment(request), ...request.params! };
  const millis = Math.round(elapsedTime * 10) / 10;
  const address = request.socket.remoteAddress;
  log.write(level, "request", { method, route, parameters, status, errorCode, millis, user, address, failure });
}

function withTimeout(answer: Promise<unknown>, millis: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(
        new ApiError(
          CODES.timeout,
          `The database gave no answer in ${millis / 1000} s. A change may still take effect.`,
        ),
      );
    }, millis);
    void answer.then(resolve, reject).then(() => {
      clearTimeout(timer);
    });
  });
}

function addRoute(app: FastifyInstance, route: Route, { registry, metrics, limits, log, redact }: AppOptions): void {
  const cutShort = (error: unknown): void => {
    log.write("error", "an answer was cut short", { route: route.path, failure: redact(failureText(error)) });
  };
  app.route({
    method: route.method,
    url: route.path.replace(/\{(\w+)\}/g, ":$1"),
    config: { access: route.access },
    ...(route.method === "GET" && route.path === "/" && { preHandler: redirectToPage }),
    handler: async (request, reply) => {
      const type = route.type ?? negotiate(request.headers.accept);
      if (type === undefined) throw new ApiError(406, `Accept must allow one of ${ANSWER_TYPES.join(", ")}.`);
      const [params, query] = inContext(request, route, queryOf(request.query, route.query));
      const handled = route.handle({ registry, metrics, params, query, body: request.body, user: request.user });
      const pending = isBatched(handled) ? joinBatches(handled, cutShort) : handled;
      const answer = pending instanceof Promise ? await withTimeout(pending, limits.answerMillis) : pending;
      if (!route.answer) return reply.code(204).send();
      reply.type(type);
      return typeof answer === "string" || answer instanceof Readable ? answer : JSON.stringify(answer);
    },
  });
}

function readBodies(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (request, bytes: Buffer, done) => {
    try {
      const isWanted = bytes.length > 0 && !request.is404 && request.method !== "DELETE";
      if (isWanted) checkBodyType(request.headers);
      done(null, isWanted ? parseBody(bytes) : undefined);
    } catch (error) {
      done(error as Error);
    }
  });
  app.addHook("onRequest", ({ method, headers }, _reply, done) => {
    // fastify would refuse an empty Content-Type.
    if (method !== "GET" && headers["content-type"] === "") delete headers["content-type"];
    done();
  });
}

export async function createApp(options: AppOptions): Promise<FastifyInstance> {
  const { fastify } = await loadOptional("fastify", "The registry server", () => import("fastify"));
  const { metrics, log, limits, tls } = options;
  const timeouts = {
    headersTimeout: limits.headersMillis,
    requestTimeout: limits.requestMillis,
    connectionsCheckingInterval: Math.ceil(limits.headersMillis / 10),
  };
  const app: FastifyInstance = fastify({
    ...(tls ? { https: { ...tls, ...timeouts, handshakeTimeout: limits.headersMillis } } : { http: timeouts }),
    bodyLimit: limits.bodyBytes,
    requestTimeout: limits.requestMillis,
    keepAliveTimeout: KEEP_ALIVE_MILLIS,
    connectionTimeout: KEEP_ALIVE_MILLIS,
    // A request that has reached us is answered, and its connection then closed.
    return503OnClosing: false,
    rewriteUrl: ({ url }) => withoutContext(url!),
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: MAX_PARAMETER_LENGTH },
    frameworkErrors: (error, request, reply) => {
      sendError(error, request, reply, options);
      metrics.observe("other", "other", reply.statusCode, 0);
    },
    clientErrorHandler: ({ code }, socket) => {
      const status = refuseConnection(code, socket, limits);
      if (status !== undefined) log.write("debug", "connection refused", { status, code });
    },
  });
  app.decorateRequest("errorCode", undefined).decorateRequest("failure", undefined);
  app.setErrorHandler((error, request, reply) => {
    sendError(error, request, reply, options);
  });
  app.setNotFoundHandler(({ method, url }, reply) => {
    const allowed = METHODS.filter((other) => (app.findRoute({ method: other, url }) as unknown) !== null).join(", ");
    if (allowed !== "") {
      reply.header("allow", allowed);
      throw new ApiError(405, `This path does not take ${method}, but only ${allowed}.`);
    }
    throw new ApiError(CODES.notFound, `There is no such route for ${method}. The routes are listed at /openapi.json.`);
  });
  app.addHook("onResponse", (request, reply, done) => {
    observe(request, reply, log, metrics);
    done();
  });
  guardAccess(app, options);
  readBodies(app);
  for (const route of ALL_ROUTES) addRoute(app, route, options);
  await app.register(uiRoutes);
  return app;
}
