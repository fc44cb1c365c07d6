// Guards against hostile web pages. A browser inside the network lends its access, and its saved password, to any page
// that it opens.
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import type { FastifyReply, FastifyRequest } from "fastify";
import { ApiError } from "../../core/errors.js";

/** Browsers send one of the two headers with every POST, PUT and DELETE, and no page can change either. */
export function refuseOtherOrigins({ origin, host, "sec-fetch-site": site }: IncomingHttpHeaders): void {
  // Sec-Fetch-Site comes first, since it stays right behind a proxy that rewrites Host.
  const isOwn =
    site === undefined
      ? origin === undefined || origin.replace(/^https?:\/\//, "") === host?.toLowerCase()
      : site === "same-origin" || site === "none";
  if (!isOwn) throw new ApiError(403, "A web page from another origin cannot send this request.");
}

function hostnameOf(host: string): string {
  return host.toLowerCase().replace(/\.?(:\d*)?$/, "");
}

/**
 * Guards against DNS rebinding, in which a page points its own name at this server and so shares its origin. The Host
 * header gives that away. An address or localhost cannot be rebound, and a request without the header is not a
 * browser's.
 */
export function hostCheck(allowed: readonly string[]): (host: string | undefined) => void {
  const names = new Set(["localhost", ...allowed.map(hostnameOf)]);
  let lastAccepted: string | undefined;
  return (host) => {
    if (host === undefined || host === lastAccepted) return;
    const name = hostnameOf(host);
    if (!names.has(name) && !name.endsWith(".localhost") && !isIP(name.replace(/^\[(.*)\]$/, "$1"))) {
      throw new ApiError(
        403,
        `This server does not answer to the name ${JSON.stringify(name)}. Start it with --allow-host.`,
      );
    }
    lastAccepted = host;
  };
}

/** Whether a person has opened the address in a browser. Java's default header lists HTML too, with GIF after it. */
export function wantsPage({ accept = "" }: IncomingHttpHeaders): boolean {
  return /^text\/html\b/i.test(accept) && !/image\/gif|json/i.test(accept);
}

/** Redirects a browser to the registry's page, by a relative address that works under any prefix of a proxy. */
export function redirectToPage({ headers }: FastifyRequest, reply: FastifyReply, done: () => void): void {
  reply.header("vary", "accept");
  if (wantsPage(headers)) reply.redirect("ui");
  else done();
}
