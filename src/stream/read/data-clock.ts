import type { PartitionState } from "../../generated/PartitionState.js";

type ClockState = NonNullable<PartitionState["clock"]>;

/** A reading is dropped once it is this many steps behind the data time. */
export const MAX_STEPS_BEHIND = 8;
const MAX_READINGS = 16;

/** The latest timestamp from a set of writers whose clocks agree, and the data time that it corresponds to. */
interface Reading {
  sentAt: number;
  elapsed: number;
}

/**
 * Measures "data time": how much time has passed in a partition, judging only by its messages' timestamps. Writers'
 * clocks may be set to anything, so it follows each clock separately, and the one that has advanced furthest counts. A
 * jump in the timestamps may be a pause in the traffic or a wrong clock, so it counts as only one step.
 */
export class DataClock {
  /** The data time, in milliseconds. */
  elapsed: number;
  private readonly step: number;
  private readonly margin: number;
  /** The most recent reading comes first. */
  private readings: Reading[];

  constructor(state: ClockState | null, stepMillis: number) {
    this.step = Math.ceil(stepMillis);
    this.margin = (MAX_STEPS_BEHIND * this.step) / 2;
    this.elapsed = Number(state?.elapsedMillis ?? 0);
    this.readings = (state?.readings ?? []).map(({ sentAt, elapsedMillis }) => ({
      sentAt: sentAt.getTime(),
      elapsed: Number(elapsedMillis),
    }));
  }

  /**
   * Takes in a message's timestamp. `pause` is the time since the same producer's last message. A short pause counts in
   * full, even if it is longer than a step.
   */
  tick(sentAt: number, pause = 0): void {
    const { step, readings } = this;
    let preceding: Reading | undefined;
    for (const reading of readings) {
      if (reading.sentAt < sentAt) preceding = preceding && preceding.sentAt > reading.sentAt ? preceding : reading;
      else if (reading.sentAt - sentAt <= step) return;
    }
    const gap = preceding ? sentAt - preceding.sentAt : Infinity;
    const trustedGap = pause > step && pause <= this.margin ? pause : step;
    // Any more of the gap counts only as far as other writers' clocks have confirmed it.
    const elapsed = preceding
      ? Math.max(preceding.elapsed + Math.min(gap, trustedGap), Math.min(preceding.elapsed + gap, this.elapsed))
      : this.elapsed;
    this.elapsed = Math.max(this.elapsed, elapsed);
    const oldest = this.elapsed - MAX_STEPS_BEHIND * step;
    const others = readings.filter((reading) => reading.elapsed >= oldest && (reading !== preceding || gap > step));
    if (others.unshift({ sentAt, elapsed }) > MAX_READINGS) others.pop();
    this.readings = others;
  }

  /** Tells whether any writer's clock that was seen recently would now show about this time. */
  isCurrent(sentAt: number): boolean {
    return this.readings.some((each) => Math.abs(each.sentAt + this.elapsed - each.elapsed - sentAt) <= this.margin);
  }

  snapshot(): ClockState {
    return {
      elapsedMillis: BigInt(this.elapsed),
      readings: this.readings.map(({ sentAt, elapsed }) => ({
        sentAt: new Date(sentAt),
        elapsedMillis: BigInt(elapsed),
      })),
    };
  }
}
