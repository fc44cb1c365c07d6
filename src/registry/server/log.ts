import { unescape } from "node:querystring";

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

export interface Log {
  readonly shows: (level: LogLevel) => boolean;
  readonly write: (level: LogLevel, message: string, fields?: Readonly<Record<string, unknown>>) => void;
}

/** JSON does not escape these characters, and terminals or log readers act on them. */
const UNSAFE_CHARACTERS = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g;

/** Creates a log that writes one JSON object a line. */
export function createLog(least: LogLevel, output: (line: string) => void): Log {
  const shows = (level: LogLevel): boolean => LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(least);
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return {
    shows,
    write(level, message, fields) {
      if (!shows(level)) return;
      output(`${JSON.stringify({ time: new Date(), level, message, ...fields }).replace(UNSAFE_CHARACTERS, escape)}\n`);
    },
  };
}

/** Masks the passwords of a database URL in a driver's message. The URL need not be well formed. */
export function withoutSecrets(text: string, database: string): string {
  const inQuery = Array.from(database.matchAll(/[?&]\w*password=([^&]+)/gi), (match) => match[1]!);
  // An unescaped @ may belong to the password, or to what follows the host.
  const inUser = [/\/\/[^:]*:(.+)@/s, /\/\/[^:]*:([^/?]+)@/].flatMap((form) => form.exec(database)?.[1] ?? []);
  return [...inUser, ...inQuery]
    .flatMap((secret) => [secret, unescape(secret)])
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text);
}
