// Copies one topic through a flushless producer. Its only I/O is the two logs.
import { requireWholeNumber } from "../../data/container/limits.js";
import type { MirrorPosition } from "../../generated/MirrorCheckpoint.js";
import { LogError } from "../errors.js";
import type { EventListener } from "../events.js";
import { messageBytes } from "../log/checks.js";
import type { Batch, LogReader, Message } from "../log/log.js";
import { type FoundTopic, requireSameTopic } from "../topics.js";
import type { AlreadyCopied } from "./already-copied.js";
import { FlushlessProducer } from "./flushless-producer.js";
import { checksumOf, type CopySettings, resume, type Route, type Start } from "./resume.js";

/** This is added to each message's size, so that the number of empty messages in flight is bounded too. */
const MESSAGE_OVERHEAD = 128;

export interface MirrorOptions {
  /**
   * Default false: the mirror resolves once it has caught up. With true it copies until `signal` aborts, and waits for
   * a broker that is out of reach.
   */
  readonly follow?: boolean | undefined;
  /** Default 1,000. The interval at which checkpoints are saved and progress events are sent. */
  readonly checkpointMillis?: number | undefined;
  /** Default 32 MiB for each topic, divided among its partitions. A partition pauses once its share is in flight. */
  readonly maxInFlightBytes?: number | undefined;
  /** Stops the mirror, which waits for the messages in flight, saves a checkpoint and resolves. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: EventListener | undefined;
}

/** Identifies a batch to the producer, by the position after it and by its first offset. */
interface Token {
  readonly position: MirrorPosition;
  readonly offset: number;
}

interface Progress {
  readonly partition: number;
  sent: MirrorPosition;
  /** The checkpoint that the last progress event reported. */
  reported: MirrorPosition;
  /** The partition's end offset at the source, as last seen. */
  end: number;
  /** The offset at which reading stops. */
  readonly stopAt: number;
}

function positionAfter({ messages, next }: Batch, before: MirrorPosition): MirrorPosition {
  const last = messages.at(-1);
  if (!last) return { ...before, next: BigInt(next) };
  const copied = before.copied + BigInt(messages.length);
  return { next: BigInt(next), copied, lastOffset: BigInt(last.offset), lastChecksum: checksumOf(last) };
}

class TopicCopy {
  private readonly route: Route;
  private readonly topic: string;
  private readonly sourceId: string;
  private readonly copyId: string;
  private readonly onEvent: EventListener | undefined;
  private readonly checkpointMillis: number;
  private readonly partitions: readonly Progress[];
  private readonly alreadyCopied: AlreadyCopied;
  private readonly reader: LogReader;
  private readonly producer: FlushlessProducer<readonly Message[], Token>;
  private readonly failing = new AbortController();
  private failure: { readonly error: unknown } | undefined;
  private readonly signal: AbortSignal;
  private behind: number;
  private isSaving = false;

  constructor(
    route: Route,
    topic: string,
    { id, extents }: FoundTopic,
    { positions, alreadyCopied, copyId }: Start,
    options: MirrorOptions & CopySettings,
  ) {
    const { follow, signal, rewrite, maxInFlightBytes = 32 * 2 ** 20, checkpointMillis = 1000 } = options;
    this.route = route;
    this.topic = topic;
    this.sourceId = id;
    this.copyId = copyId;
    this.alreadyCopied = alreadyCopied;
    this.onEvent = options.onEvent;
    this.checkpointMillis = requireWholeNumber("checkpointMillis", checkpointMillis, 1);
    this.signal = signal ? AbortSignal.any([signal, this.failing.signal]) : this.failing.signal;
    this.partitions = positions.map((sent, partition) => {
      const { end } = extents[partition]!;
      return { partition, sent, reported: sent, end, stopAt: follow ? Infinity : end };
    });
    const behind = this.partitions.filter(({ sent, stopAt }) => sent.next < stopAt);
    this.behind = behind.length;
    const offsets = new Map(behind.map(({ partition, sent }) => [partition, Number(sent.next)]));
    this.reader = route.from.read(topic, offsets, this.signal, id);
    this.producer = new FlushlessProducer({
      send: (messages, partition) =>
        messages.length > 0
          ? route.to.append(topic, partition, rewrite ? messages.map(rewrite) : messages)
          : Promise.resolve(),
      order: (a, b) => Number(a.position.next - b.position.next),
      sizeOf: (messages) => messages.reduce((sum, message) => sum + messageBytes(message) + MESSAGE_OVERHEAD, 1),
      pauseAt: Math.ceil(requireWholeNumber("maxInFlightBytes", maxInFlightBytes, 1) / positions.length),
      onPause: (partition) => {
        this.reader.pause(partition);
      },
      onResume: (partition) => {
        const { sent, stopAt } = this.partitions[partition]!;
        if (sent.next < stopAt) this.reader.resume(partition);
      },
      onFailure: (_, error) => {
        this.fail(error);
      },
    });
  }

  async run(): Promise<boolean> {
    const fail = this.fail.bind(this);
    const timer = setInterval(() => void this.checkpoint().catch(fail), this.checkpointMillis);
    if (this.behind > 0) await this.read().catch(fail);
    await this.producer.drain().catch(fail);
    clearInterval(timer);
    await this.checkpoint().catch(fail);
    await this.route.checkpoints.save().catch(fail);
    if (this.failure) throw this.failure.error;
    if (this.behind > 0) return false;
    await requireSameTopic(this.route.from, this.topic, this.sourceId);
    await requireSameTopic(this.route.to, this.topic, this.copyId);
    return true;
  }

  private fail(error: unknown): void {
    this.failure ??= { error };
    this.failing.abort();
  }

  private async read(): Promise<void> {
    const { signal } = this;
    for await (const batch of this.reader) {
      // Nothing more is sent after a failed append, since it would leave a gap at the destination.
      if (signal.aborted) return;
      const { partition, messages } = batch;
      const progress = this.partitions[partition]!;
      const before = progress.sent;
      progress.sent = positionAfter(batch, before);
      progress.end = batch.end;
      const offset = messages[0]?.offset ?? Number(before.next);
      this.producer.send(
        partition,
        { position: progress.sent, offset },
        this.alreadyCopied.missing(partition, messages),
      );
      if (batch.next < progress.stopAt || before.next >= progress.stopAt) continue;
      this.reader.pause(partition);
      if (--this.behind === 0) return;
    }
    if (!signal.aborted) throw new LogError("LOG_CLOSED", `${this.route.from.name} was closed during the mirror.`);
  }

  /** Reports progress and saves the checkpoint. It reports even while an earlier save hangs, when that matters most. */
  private async checkpoint(): Promise<void> {
    const moved = this.partitions.filter((progress) => this.advance(progress));
    const positions = this.partitions.map(({ reported }) => reported);
    if (moved.length > 0) this.route.checkpoints.set(this.topic, positions);
    if (this.isSaving) return;
    this.isSaving = true;
    await this.route.checkpoints.save();
    // Appends go by the topic's name, so they would continue into a recreated topic unnoticed.
    await requireSameTopic(this.route.to, this.topic, this.copyId);
    this.isSaving = false;
  }

  /** Moves the partition to its safe checkpoint, emits the progress event, and returns whether it has moved. */
  private advance(progress: Progress): boolean {
    const { partition, reported, sent, end } = progress;
    const { checkpoint, oldest } = this.producer.status(partition);
    const safe = (progress.reported = checkpoint?.position ?? reported);
    if (safe === reported && !oldest) return false;
    this.onEvent?.({
      type: "mirrored",
      topic: this.topic,
      partition,
      messages: Number(safe.copied - reported.copied),
      inFlight: Number(sent.copied - safe.copied),
      checkpoint: Number(safe.next),
      oldest: oldest && { offset: oldest.token.offset, ageMillis: oldest.ageMillis },
      lag: Math.max(0, end - Number(safe.next)),
    });
    return safe !== reported;
  }
}

/**
 * Copies a topic from its checkpoint up to the source's given end offsets, or without end if `follow` is set. It
 * settles only once nothing is in flight. The result is true if the destination has acknowledged everything up to those
 * offsets, and false if `signal` aborted first.
 */
export async function copyTopic(
  route: Route,
  topic: string,
  source: FoundTopic,
  options: MirrorOptions & CopySettings,
): Promise<boolean> {
  return new TopicCopy(route, topic, source, await resume(route, topic, source, options), options).run();
}
