// Tells a reader that has caught up about other processes' appends, at almost no cost while there are none.
import { type FSWatcher, watch } from "node:fs";
import { resolve } from "node:path";
import { Condition } from "../../waiting.js";

const POLL_MILLIS = 15;
/** A watched folder is polled too, since some file systems accept a watch and then report late or never. */
const WATCHED_POLL_MILLIS = 250;

export class FolderWatcher {
  readonly changed = new Condition();
  private readonly folder: string;
  private watcher: FSWatcher | undefined;
  private hasTriedWatch = false;

  constructor(folder: string) {
    this.folder = resolve(folder);
  }

  /** Resolves once the folder may have changed. */
  async next(stop: AbortSignal): Promise<void> {
    // The first call only starts the watch. The caller then reads again, and finds any change that came before it.
    if (this.hasTriedWatch) await this.changed.wait(stop, this.watcher ? WATCHED_POLL_MILLIS : POLL_MILLIS);
    else this.watch();
  }

  close(): void {
    this.hasTriedWatch = true;
    this.watcher?.close();
    this.watcher = undefined;
  }

  private watch(): void {
    this.hasTriedWatch = true;
    try {
      this.watcher = watch(this.folder, { persistent: false }, () => {
        this.changed.notifyAll();
      }).on("error", () => {
        this.close();
      });
    } catch {
      // The system has run out of watches, so readers fall back to polling.
    }
  }
}
