import { type Log, LogError, type WaitForPushOptions } from "../../stream/index.js";
import { print, tell } from "../print.js";
import { openLogAt } from "../stream/logs.js";

/** The logs that `--destination` names. Each is opened from its own location alone. */
export class Destinations {
  private readonly locations: readonly string[];
  private readonly logs = new Map<string, Log>();

  constructor(locations: readonly string[]) {
    this.locations = [...new Set(locations)];
  }

  /** Refuses a bad location before anything is pushed. A folder that is missing may yet be made by its mirror. */
  async check(): Promise<void> {
    for (const location of this.locations) {
      await this.open(location).catch((error: unknown) => {
        if (!(error instanceof LogError) || error.code !== "LOG_UNAVAILABLE") throw error;
        tell(`warning: ${error.message}`);
      });
    }
  }

  /** Returns the options for a wait that prints whether each destination has verified the push. */
  waitOptions(push: string): WaitForPushOptions {
    const destinations = this.locations.map((location) => ({
      name: this.logs.get(location)?.name ?? location,
      open: () => this.open(location),
    }));
    let unsettled = destinations.length;
    const onSettled: WaitForPushOptions["onSettled"] = (name, failure) => {
      unsettled--;
      if (!failure) print(`${name} has verified ${push}.`);
      // The rest may take until the timeout.
      else if (unsettled > 0 && !/^(PUSH_TIMED_OUT|LOG_UNAVAILABLE)$/.test(failure.code)) {
        tell(`${name} has failed with ${failure.code}. Waiting for the other destinations.`);
      }
    };
    return { destinations, onSettled };
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.logs.values(), (log) => log.close()));
  }

  private async open(location: string): Promise<Log> {
    const log = this.logs.get(location) ?? (await openLogAt(location));
    this.logs.set(location, log);
    return log;
  }
}
