// How a reader that has caught up hears of other processes' appends, at almost no cost while there are none.
import { type FSWatcher, watch } from "node:fs";
import { resolve } from "node:path";
import { Bell } from "../../waiting.js";

const POLL_MS = 15;
/** Some file systems accept a watch, and then report late or never. */
const WATCHED_POLL_MS = 250;

export class Changes {
  readonly bell = new Bell();
  private readonly folder: string;
  private watcher: FSWatcher | undefined;
  private hasTried = false;

  constructor(folder: string) {
    this.folder = resolve(folder);
  }

  /** Resolves once the folder may have changed. */
  async next(stop: AbortSignal): Promise<void> {
    // What came before the watch began is found by the caller's next look.
    if (this.hasTried) await this.bell.wait(stop, this.watcher ? WATCHED_POLL_MS : POLL_MS);
    else this.watch();
  }

  close(): void {
    this.hasTried = true;
    this.watcher?.close();
    this.watcher = undefined;
  }

  private watch(): void {
    this.hasTried = true;
    try {
      this.watcher = watch(this.folder, { persistent: false }, () => {
        this.bell.ring();
      }).on("error", () => {
        this.close();
      });
    } catch {
      // The system has run out of watches, so readers poll.
    }
  }
}
