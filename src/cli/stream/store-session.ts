// What the store and push commands share, once they run.
import { AdminOperation } from "../../generated/AdminOperation.js";
import type { Log } from "../../stream/log/log.js";
import { type Admin, type AdminOptions, withAdmin } from "../../stream/store/admin.js";
import { UsageError } from "../../tree/usage-error.js";
import { wholeNumberFrom } from "../numbers.js";
import { withStreamFailures } from "./failure.js";
import { openLogAt } from "./log-options.js";

const MILLIS_IN = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

interface SessionArguments {
  readonly log: string;
  readonly adminVersion?: string | undefined;
}

/** The library knows each setting's range. */
export function numberFrom(flag: string, text: string | undefined, least = 1): number | undefined {
  return text === undefined ? undefined : wholeNumberFrom(flag, text, least, 2 ** 31 - 1);
}

export function millisFrom(flag: string, text: string): number {
  const [, amount, unit = "s"] = /^(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d)?$/.exec(text) ?? [];
  if (amount !== undefined) return Math.round(Number(amount) * MILLIS_IN[unit as keyof typeof MILLIS_IN]);
  throw new UsageError(
    `--${flag} is in seconds, or has a unit as in 500ms, 10m, 2h or 7d, not ${JSON.stringify(text)}.`,
  );
}

/** As `millisFrom` takes it, in the largest unit that is exact. */
export function durationOf(millis: bigint): string {
  const [unit, size] = Object.entries(MILLIS_IN).findLast((each) => Number(millis) % each[1] === 0)!;
  return `${Number(millis) / size}${unit}`;
}

export function adminOptionsFrom({ adminVersion }: Pick<SessionArguments, "adminVersion">): AdminOptions {
  const text = adminVersion ?? process.env["AVROLVE_ADMIN_VERSION"];
  const flag = adminVersion === undefined ? "admin-version, which AVROLVE_ADMIN_VERSION sets," : "admin-version";
  return { adminVersion: text ? wholeNumberFrom(flag, text, 1, AdminOperation.version) : undefined };
}

/** Opens further logs for the length of some work. */
export async function withLogsAt<T>(
  locations: readonly string[],
  options: { readonly create?: boolean },
  work: (logs: Log[]) => Promise<T>,
): Promise<T> {
  const logs: Log[] = [];
  try {
    for (const location of locations) logs.push(await openLogAt(location, options));
    return await work(logs);
  } finally {
    await Promise.all(logs.map((log) => log.close()));
  }
}

export function withStores(
  argv: SessionArguments,
  work: (admin: Admin) => Promise<void> | void,
  { create = false } = {},
): Promise<void> {
  return withStreamFailures(async () => {
    const options = adminOptionsFrom(argv);
    const log = await openLogAt(argv.log, { create });
    try {
      await withAdmin(log, options, async (admin) => work(admin));
    } finally {
      await log.close();
    }
  });
}
