// Measures how far a mirror is behind. The meter asks the source itself, since a stuck copy sees no new end offsets.
import { LogError } from "../errors.js";
import type { Extent, Log } from "../log/log.js";
import { Condition } from "../waiting.js";
import type { Checkpoints } from "./checkpoints.js";
import type { MirrorOptions } from "./copy.js";

const REPORT_MILLIS = 5000;
/** Beyond this many samples, every second one is dropped. */
const MAX_SAMPLES = 64;

interface Lag {
  readonly reachedSourceAt: Date;
  readonly lagMessages: number;
  readonly completeAsOf: Date;
}

interface Watched {
  readonly checkpoints: Checkpoints;
  readonly topics: readonly string[];
  /** The time at which `topics` was known to be the whole list. */
  readonly asOf: Date | undefined;
}

/** The source's offsets at one time. A copy that has reached them is complete as of that time. */
interface Sample {
  readonly at: Date;
  readonly extents: ReadonlyMap<string, readonly Extent[]>;
}

function lagOf({ extents }: Sample, { checkpoints, topics }: Watched): number {
  let lag = 0;
  for (const topic of topics) {
    const positions = checkpoints.topics.get(topic);
    for (const [partition, { start, end }] of (extents.get(topic) ?? []).entries())
      lag += Math.max(0, end - Number(positions?.[partition]?.next ?? start));
  }
  return lag;
}

export class LagMeter {
  private readonly from: Log;
  private readonly name: string;
  private readonly options: MirrorOptions;
  private readonly condition = new Condition();
  private watched: Watched | undefined;
  private publish: ((lag: Lag) => Promise<void>) | undefined;
  /** The samples that the copy has yet to reach, oldest first. */
  private samples: Sample[] = [];
  private measured: Omit<Lag, "completeAsOf"> | undefined;
  private completeAsOf: Date | null = null;
  private measuring: Promise<void> | undefined;
  private publishing: Promise<void> | undefined;
  private failure: { readonly error: unknown } | undefined;

  constructor(from: Log, name: string, options: MirrorOptions) {
    this.from = from;
    this.name = name;
    this.options = options;
  }

  /** Sets the topics to measure. A topic that is left out counts as wholly copied. */
  watch(checkpoints: Checkpoints, topics: readonly string[], asOf?: Date): void {
    if (this.failure) throw this.failure.error;
    if (!this.watched) this.condition.notifyAll();
    this.watched = { checkpoints, topics, asOf };
  }

  reportTo(completeAsOf: Date, publish: (lag: Lag) => Promise<void>): void {
    this.noteComplete(completeAsOf);
    this.publish = publish;
  }

  /** Measures and reports until `stop`. It keeps reporting even while one of the logs does not answer. */
  async run(stop: AbortSignal): Promise<void> {
    for (;;) {
      await this.condition.wait(stop, REPORT_MILLIS);
      if (stop.aborted) break;
      if (this.measuring) this.report();
      this.measuring ??= this.measure().then(() => {
        this.measuring = undefined;
        if (!stop.aborted) this.report();
      });
    }
    await this.publishing;
  }

  /** Sends the last report of a mirror that has copied everything that the source had at `beganAt`. */
  async finish(beganAt: Date): Promise<void> {
    this.noteComplete(beganAt);
    await this.measuring;
    await this.measure();
    this.report();
    await this.publishing;
    if (this.failure) throw this.failure.error;
  }

  private noteComplete(time: Date): void {
    if (!this.completeAsOf || time > this.completeAsOf) this.completeAsOf = time;
  }

  private async measure(): Promise<void> {
    if (!this.watched) return;
    const { topics, asOf: at = new Date() } = this.watched;
    const extents = new Map<string, readonly Extent[]>();
    try {
      for (const topic of topics) extents.set(topic, (await this.from.extents(topic)) ?? []);
    } catch (error) {
      // A log's error is left to the copying, which meets it too and reports it.
      if (!(error instanceof LogError)) this.failure ??= { error };
      return;
    }
    const sample = { at, extents };
    const samples = [...this.samples, sample];
    const reached = samples.findLastIndex((each) => lagOf(each, this.watched!) === 0);
    if (reached >= 0) this.noteComplete(samples[reached]!.at);
    const ahead = samples.slice(reached + 1);
    this.samples = ahead.length > MAX_SAMPLES ? ahead.filter((_, index) => index % 2 === 0) : ahead;
    // With no topics the source was not asked, so it was last reached when they were listed.
    this.measured = { reachedSourceAt: topics.length > 0 ? new Date() : at, lagMessages: lagOf(sample, this.watched) };
  }

  private report(): void {
    const { name, measured, completeAsOf, options } = this;
    if (!measured) return;
    try {
      options.onEvent?.({ type: "mirrorLag", name, ...measured, completeAsOf });
    } catch (error) {
      this.failure ??= { error };
    }
    if (!this.publish || !completeAsOf) return;
    this.publishing ??= this.publish({ ...measured, completeAsOf })
      .catch((error: unknown) => {
        if (!(error instanceof LogError)) throw error;
        if (error.code !== "LOG_UNAVAILABLE") options.onEvent?.({ type: "retry", store: name, error });
      })
      .catch((error: unknown) => void (this.failure ??= { error }))
      .finally(() => (this.publishing = undefined));
  }
}

const RETRY_MILLIS = 1000;

/** Runs `work`. With `follow`, it runs it again whenever it fails because a log is out of reach. */
async function retryDuringOutages(
  name: string,
  { follow, signal, onEvent }: MirrorOptions,
  work: () => Promise<void>,
): Promise<void> {
  while (!signal?.aborted) {
    try {
      await work();
      return;
    } catch (error) {
      if (!follow || !(error instanceof LogError) || error.code !== "LOG_UNAVAILABLE") throw error;
      onEvent?.({ type: "retry", store: name, error });
      await new Condition().wait(signal, RETRY_MILLIS);
    }
  }
}

/** Runs a mirror with a lag meter. With `follow`, both keep going through outages. */
export async function runWithLagMeter(
  from: Log,
  name: string,
  options: MirrorOptions,
  work: (meter: LagMeter) => Promise<void>,
): Promise<void> {
  const meter = new LagMeter(from, name, options);
  const ended = new AbortController();
  const beganAt = new Date();
  const metering = meter.run(ended.signal);
  try {
    await retryDuringOutages(name, options, () => work(meter));
  } finally {
    ended.abort();
    await metering;
  }
  if (!options.signal?.aborted) await meter.finish(beganAt);
}
