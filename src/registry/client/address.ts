// Works out a registry's URL and credentials. No error here quotes its input, which may hold a secret.
import { contextNamed } from "./context.js";

export interface Credentials {
  /** The user name or API key for basic authentication. Give `password` with it. */
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  /** The token for bearer authentication. A function is called before each request, so that it can renew the token. */
  readonly token?: string | (() => string | Promise<string>) | undefined;
}

export interface Address {
  /** The URL has no credentials and no trailing slash. */
  readonly url: string;
  /** The context that the URL ends with, as in `/contexts/.staging`. */
  readonly context: string | undefined;
  readonly authorization: () => Promise<string | undefined>;
}

function environmentVariable(name: string): string | undefined {
  const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
  const value = process?.env?.[`AVROLVE_REGISTRY_${name}`]?.trim();
  return value === "" ? undefined : value;
}

function parseUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped / ? or # in a password would leave part of it in the host and the path.
  const isPlain = url && /^https?:$/.test(url.protocol) && url.search + url.hash === "" && !url.pathname.includes("@");
  return isPlain ? url : undefined;
}

function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function credentialsIn({ username, password }: URL): Credentials {
  return username + password === "" ? {} : { username: unescaped(username), password: unescaped(password) };
}

/** Reads credentials from the environment. If it also names a registry, they are only sent to that origin. */
function fromEnvironment({ origin }: URL): Credentials[] {
  const own = {
    username: environmentVariable("USERNAME"),
    password: environmentVariable("PASSWORD"),
    token: environmentVariable("TOKEN"),
  };
  const named = environmentVariable("URL");
  if (named === undefined) return [own];
  const url = parseUrl(named);
  return url?.origin === origin ? [credentialsIn(url), own] : [];
}

function bearer(token: unknown): string {
  if (typeof token === "string" && /^[!-~]+$/.test(token.trim())) return `Bearer ${token.trim()}`;
  throw new TypeError("The registry's token is empty, or holds a space or a character that is not ASCII.");
}

function authorizationOf({ username, password, token }: Credentials = {}): Address["authorization"] {
  if (token !== undefined && (username ?? password) !== undefined) {
    throw new TypeError("Give the registry either a token, or a username and a password, not both.");
  }
  if (typeof token === "function") return async () => bearer(await token());
  if (username === undefined && password !== undefined)
    throw new TypeError("The registry's password needs a username.");
  let header = token === undefined ? undefined : bearer(token);
  if (username !== undefined) {
    const bytes = new TextEncoder().encode(`${username}:${password ?? ""}`);
    header = `Basic ${btoa(String.fromCharCode(...bytes))}`;
  }
  return () => Promise.resolve(header);
}

function contextIn(path: string): string | undefined {
  // The URL parser has dropped the last segment of `/contexts/.`, and no registry would understand the rest.
  if (path.endsWith("/contexts"))
    throw new TypeError("For the default context, leave /contexts out of the registry's URL.");
  const segment = /\/contexts\/([^/]+)$/.exec(path)?.[1];
  if (segment === undefined) return undefined;
  const context = contextNamed(unescaped(segment));
  if (context === undefined) throw new TypeError("The context in the registry's URL has a colon in its name.");
  return context;
}

/** All credentials come from the first source that has any: the options, the URL, or the environment. */
export function addressOf(given: string | URL | undefined, credentials: Credentials): Address {
  const text = given ?? environmentVariable("URL");
  if (text === undefined) throw new TypeError("Give the registry's URL, or set AVROLVE_REGISTRY_URL.");
  const url = parseUrl(String(text));
  if (!url) {
    throw new TypeError(
      "A registry's URL is like http://localhost:8081 or https://user:password@host/path, with no query. " +
        "Percent-encode any / ? or # in a password.",
    );
  }
  const chosen = [credentials, credentialsIn(url), ...fromEnvironment(url)].find(
    ({ username, password, token }) => (username ?? password ?? token) !== undefined,
  );
  const path = url.pathname.replace(/\/+$/, "");
  return { url: url.origin + path, context: contextIn(path), authorization: authorizationOf(chosen) };
}
