import { count } from "../../report/count.js";
import type { EventListener, MirroredEvent } from "../../stream/events.js";
import { print } from "../print.js";
import { Throttle } from "./throttle.js";

const STALL_MILLIS = 5000;

function stallOf({ topic, partition, inFlight, checkpoint, oldest }: MirroredEvent): string | undefined {
  if (!oldest || oldest.ageMillis < STALL_MILLIS) return undefined;
  const wait = `Offset ${oldest.offset} has not been acknowledged for ${Math.round(oldest.ageMillis / 1000)} s`;
  const state = `${count(inFlight, "message")} in flight, and the safe checkpoint at offset ${checkpoint}`;
  return `Partition ${partition} of ${topic} has stalled, with ${state}. ${wait}.`;
}

/** Tells what a mirror does. */
export class MirrorNarrator {
  copied = 0;
  readonly throttle = new Throttle();
  private readonly destination: string;

  constructor(destination: string) {
    this.destination = destination;
  }

  readonly onEvent: EventListener = (event) => {
    if (event.type === "mirrored") {
      this.copied += event.messages;
      const stall = stallOf(event);
      if (stall !== undefined) this.warn("stall", stall);
    } else if (event.type === "pushMirrored") {
      const { store, storeVersion, failure } = event;
      const name = `${store} v${storeVersion}`;
      if (!failure) print(`Mirrored ${name} to ${this.destination}.`);
      else this.warn(`${store} ${failure.code}`, `${name} is not mirrored. ${failure.code}: ${failure.message}`);
    } else if (event.type === "retry") {
      this.warn("retry", `${event.error.message} It will be tried again.`);
    }
  };

  private warn(kind: string, text: string): void {
    this.throttle.tell(kind, `warning: ${text}`);
  }
}
