import type { FastifyInstance, FastifyRequest } from "fastify";
import { ApiError } from "../../core/errors.js";
import type { Authenticator } from "./authenticator.js";
import { hostCheck, refuseOtherOrigins } from "./browsers.js";
import type { Credential, Role } from "./credentials.js";

export type Access = Role | "open";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A route that does not set this needs the read role. */
    access?: Access;
  }
  interface FastifyRequest {
    user: string | undefined;
  }
}

export interface AccessOptions {
  /** Without an authenticator, anyone may read and write. */
  readonly authenticator: Authenticator | undefined;
  /** The host names that the server answers to. If this is undefined, it answers to any. */
  readonly hosts: readonly string[] | undefined;
}

function refusalOf(request: FastifyRequest, credential: Credential | undefined): ApiError | undefined {
  if (!credential) {
    const problem = request.headers.authorization ? "The credentials are wrong." : "This registry needs credentials.";
    return new ApiError(401, `${problem} Send a name and its secret (Basic), or a token (Bearer).`);
  }
  request.user = credential.name;
  if (credential.role === "write" || request.routeOptions.config.access !== "write") return undefined;
  return new ApiError(40301, `${credential.name} has the read role, and this request needs the write role.`);
}

/** Guards every route, and unknown ones too, before any body is read. */
export function guardAccess(app: FastifyInstance, { authenticator, hosts }: AccessOptions): void {
  const checkHost = hosts && hostCheck(hosts);
  app.decorateRequest("user", undefined);
  app.addHook("onRequest", (request, _reply, done) => {
    const { headers, method } = request;
    checkHost?.(headers.host);
    if (method !== "GET" && method !== "HEAD") refuseOtherOrigins(headers);
    if (!authenticator || request.routeOptions.config.access === "open") {
      done();
      return;
    }
    const decide = (credential: Credential | undefined): void => {
      done(refusalOf(request, credential));
    };
    const identity = authenticator.identify(headers.authorization ?? "", request.socket.remoteAddress ?? "");
    if (identity instanceof Promise) identity.then(decide, done);
    else decide(identity);
  });
}
