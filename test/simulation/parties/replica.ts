// Simulates a replica's folder and the ingests that fill it. In a hybrid store they are its followers and leaders.
import type { StreamEvent } from "../../../src/stream/events.js";
import type { Log } from "../../../src/stream/log/log.js";
import { ingest } from "../../../src/stream/replica/ingest.js";
import { ReplicaReader } from "../../../src/stream/replica/raw-replica.js";
import { realTimeTopic } from "../../../src/stream/store/names.js";
import { metaOf } from "../../stream/meta.js";
import type { Fleet, Incarnation } from "../fleet.js";
import type { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";
import { contentsAfter } from "../model.js";
import { Item, keys, STORE } from "../records.js";

/**
 * Counts a leader's first read as a restored snapshot if it starts above offset 0. Without a snapshot, a leader reads a
 * topic this short from its start, and it rereads no chunk before that.
 */
function countRestores(log: Log, newTerms: Set<string>) {
  const read = log.read.bind(log);
  log.read = (topic, from, signal) => {
    const [[partition, offset]] = from;
    const isFirst = topic === realTimeTopic(STORE) && newTerms.delete(`${log.name}/${partition}`);
    if (isFirst && offset > 0) world.count("snapshot restored");
    return read(topic, from, signal);
  };
  return log;
}

export class Replica {
  readonly name: string;
  readonly cluster: Cluster;
  /** The versions that the replica has reported as failed. */
  readonly rejected = new Set<number>();
  readonly everServed = new Set<number>();
  /** The partitions, written as "v1/0", in which the replica has reported lost real-time writes. */
  readonly faulted = new Set<string>();
  private readonly fleet: Fleet;
  private readonly sources: readonly Cluster[];
  private readonly folder: string;
  private hasStore = false;

  constructor(fleet: Fleet, name: string, cluster: Cluster, sources: readonly Cluster[]) {
    this.fleet = fleet;
    this.name = name;
    this.cluster = cluster;
    this.sources = sources;
    this.folder = `/replicas/${name}`;
  }

  /** Starts an ingest that follows for the rest of the run. Several may share the folder. */
  start(skew: number) {
    void this.fleet.supervise(this.name, (incarnation) => this.follow(incarnation), skew);
    return this;
  }

  /** Reads what the replica serves, or returns undefined if it serves nothing yet. */
  async served() {
    let served: ReplicaReader | undefined;
    try {
      served = await ReplicaReader.open(this.folder, STORE);
      return await served.read((snapshot) => {
        const records = [...snapshot.records(false)];
        const writes = records.map(({ key, value }) => ({ key: keys.decode(key), value: Item.decode(value) }));
        const states = snapshot["data"].states();
        return { storeVersion: snapshot.version.storeVersion, contents: contentsAfter(writes), states };
      });
    } catch (error) {
      if (["LOG_UNAVAILABLE", "NO_SUCH_STORE", "NOTHING_SERVED"].includes(error.code)) return undefined;
      throw error;
    } finally {
      await served?.close();
    }
  }

  private async follow({ connect, signal }: Incarnation) {
    const newTerms = new Set<string>();
    const others = this.sources.filter((source) => source !== this.cluster);
    const [log, ...sources] = [this.cluster, ...others].map((cluster) => countRestores(connect(cluster), newTerms));
    const onEvent = (event: StreamEvent) => {
      if (event.type === "leading") for (const { name } of this.sources) newTerms.add(`${name}/${event.partition}`);
      if (!world.current.isDead) this.recordEvent(event);
    };
    // A mirror may have yet to bring the store.
    while (!this.hasStore) {
      this.hasStore = await metaOf(log, STORE).then(
        () => true,
        () => world.sleep(200).then(() => false),
      );
    }
    await ingest(log, STORE, this.folder, { follow: true, sources, signal, onEvent });
  }

  private recordEvent(event: StreamEvent) {
    if (event.type === "read" && event.duplicates > 0) world.count("duplicate dropped");
    if (event.type === "serving" || event.type === "dropped") world.count(`version ${event.type}`);
    if (event.type === "leading") {
      const detail = `v${event.storeVersion}/${event.partition}, term ${event.term}`;
      world.count(event.term > 1 ? "change of leader" : "first leader", detail);
    }
    if (event.type === "partition" && event.phase === "READY" && event.records !== event.expectedRecords) {
      world.fail(new Error(`${this.name} counts ${event.records} records, where ${event.expectedRecords} were sent.`));
    }
    if (event.type === "serving") this.everServed.add(event.storeVersion);
    // A rejected version can be served after a mirror has copied it again.
    if (event.type === "serving") this.rejected.delete(event.storeVersion);
    if (event.type === "failed") this.rejected.add(event.storeVersion);
    if (event.type === "fault") this.faulted.add(`v${event.storeVersion}/${event.partition}`);
    if (event.type === "failed" || event.type === "fault") this.fleet.report(this.name, event);
  }
}
