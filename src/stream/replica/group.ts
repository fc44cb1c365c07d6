// Processes that divide a store's partitions. The log deals out the shares, and a topic of the group's own tells each
// member how far the others have come, since they may write to other folders.
import { PartitionState } from "../../generated/PartitionState.js";
import type { Log } from "../log/log.js";
import { type Consumer, openConsumer } from "../read/consumer.js";
import { openWriter, type Writer } from "../write/writer.js";
import { isFinal, isLoaded, stageOf } from "./stage.js";

export class Group {
  readonly name: string;
  private readonly log: Log;
  private readonly topic: string;
  /** By push, then partition. */
  private readonly published = new Map<string, (PartitionState | undefined)[]>();
  private writer: Writer<PartitionState> | undefined;
  private consumer: Consumer<PartitionState> | undefined;

  constructor(log: Log, storeName: string, name: string) {
    this.name = name;
    this.log = log;
    this.topic = `avrolve.${storeName}.group.${name}`;
  }

  /** The furthest state of each partition that any member has told. */
  async progress(copyId: string): Promise<readonly (PartitionState | undefined)[]> {
    await this.read();
    return this.published.get(copyId) ?? [];
  }

  /** Tells the others what is news to them, and says whether there was any. */
  async publish(copyId: string, own: readonly PartitionState[]): Promise<boolean> {
    const news = own.filter((state) => isFurther(state, this.published.get(copyId)?.[state.partition]));
    if (news.length === 0) return false;
    const writer = this.writer ?? (await openWriter(this.log, this.topic, PartitionState, { partitions: 1 }));
    // One that has failed is not used again.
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
