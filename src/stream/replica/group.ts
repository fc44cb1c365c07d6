// Coordinates the processes that divide a store's partitions. The log assigns their shares. Members may write to
// different folders, so they publish their progress in a topic of the group's own.
import { PartitionState } from "../../generated/PartitionState.js";
import type { Log } from "../log/log.js";
import { type Consumer, openConsumer } from "../read/consumer.js";
import { openWriter, type Writer } from "../write/writer.js";
import { isFinal, isLoaded, stageOf } from "./stage.js";

export class Group {
  readonly name: string;
  private readonly log: Log;
  private readonly topic: string;
  /** The furthest published state, by copy id and then by partition. */
  private readonly published = new Map<string, (PartitionState | undefined)[]>();
  private writer: Writer<PartitionState> | undefined;
  private consumer: Consumer<PartitionState> | undefined;

  constructor(log: Log, storeName: string, name: string) {
    this.name = name;
    this.log = log;
    this.topic = `avrolve.${storeName}.group.${name}`;
  }

  /** Returns the furthest state of each partition that any member has published. */
  async progress(copyId: string): Promise<readonly (PartitionState | undefined)[]> {
    await this.read();
    return this.published.get(copyId) ?? [];
  }

  /** Publishes the states that are further than the known ones, and returns whether there were any. */
  async publish(copyId: string, own: readonly PartitionState[]): Promise<boolean> {
    const news = own.filter((state) => isFurther(state, this.published.get(copyId)?.[state.partition]));
    if (news.length === 0) return false;
    const writer = this.writer ?? (await openWriter(this.log, this.topic, PartitionState, { partitions: 1 }));
    // The writer is put back only after success, since a failed one cannot be used again.
    this.writer = undefined;
    for (const { storeName, storeVersion, partition, position, phase, failure, replaying } of news) {
      await writer.put(
        copyId,
        PartitionState.create({ storeName, storeVersion, partition, position, phase, failure, replaying }),
      );
    }
    await writer.flush();
    this.writer = writer;
    return true;
  }

  async close(): Promise<void> {
    await this.writer?.close().catch(() => undefined);
  }

  private async read(): Promise<void> {
    if (!this.consumer && !(await this.log.extents(this.topic))) return;
    this.consumer ??= await openConsumer(this.log, this.topic, PartitionState, { follow: false });
    for await (const { key: copyId, value: state } of this.consumer) {
      const states = this.published.get(copyId) ?? [];
      if (state && isFurther(state, states[state.partition])) states[state.partition] = state;
      this.published.set(copyId, states);
    }
  }
}

function isFurther(state: PartitionState, known: PartitionState | undefined): boolean {
  if (!known) return true;
  const [stage, before] = [stageOf(state), stageOf(known)];
  if (before === "loading") return isLoaded(stage) || isFinal(stage) || state.position > known.position;
  return !isFinal(before) && isFinal(stage);
}
