// Simulates a hybrid store's real-time writers, and checks what their writes do to a version.
import { partitionOf } from "../../../src/stream/envelope/keys.js";
import { openStoreWriter } from "../../../src/stream/real-time/writer.js";
import { realTimeTopic } from "../../../src/stream/store/names.js";
import type { Fleet } from "../fleet.js";
import { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";
import { contentsAfter, firstDifference, type Model } from "../model.js";
import type { Pushed } from "../parties/pusher.js";
import { runWriter } from "../parties/writer.js";
import { Item, keys, STORE, type Write } from "../records.js";
import { anySkew, DAY, MINUTE, writerSkew } from "./settings.js";

const KEYS = Array.from({ length: 48 }, (_, number) => `k${number}`);
const TOPIC = realTimeTopic(STORE);

/** One partition of one source. Each key is written at one source, since writes at two have no order. */
interface Lane {
  readonly source: Cluster;
  readonly partition: number;
  readonly keys: readonly string[];
}

export class RealTime {
  readonly sources: readonly Cluster[];
  readonly settings;
  private readonly fleet: Fleet;
  private readonly model: Model;
  private readonly lanes: readonly Lane[];
  /** The writers' clocks are this far from the leaders'. */
  private readonly skew = anySkew();
  /** The number of writes before the push ended, by version and then by lane. */
  private readonly writesBeforePushEnd = new Map<number, number[]>();

  constructor(fleet: Fleet, model: Model, home: Cluster, partitions: number) {
    const { random } = world;
    this.fleet = fleet;
    this.model = model;
    this.sources = random.chance(0.3) ? [home, new Cluster("edge")] : [home];
    this.lanes = this.sources.flatMap((source, index) =>
      Array.from({ length: partitions }, (_, partition) => {
        const own = KEYS.filter((_, number) => number % this.sources.length === index);
        return {
          source,
          partition,
          keys: own.filter((key) => partitionOf(keys.encode(key), partitions) === partition),
        };
      }),
    );
    this.settings = {
      rewindMillis: this.skew < 0 ? 1000 * DAY : random.pick([MINUTE, 5 * MINUTE, DAY]),
      sourceLogIds: this.sources.map(({ id }) => id),
      snapshotsEnabled: random.chance(0.8),
      snapshotIntervalBytes: random.pick([100, 700, 700, 3000]),
    };
  }

  async write() {
    const { random } = world;
    const services = Array.from({ length: random.between(1, 3) }, (_, index) => {
      const source = this.sources[index % this.sources.length];
      const own = this.lanes.filter((lane) => lane.source === source).flatMap((lane) => lane.keys);
      // A few keys reveal a write that is out of order, and many keys reveal one that is missing.
      const used = own.slice(0, random.pick([3, own.length]));
      const script = Array.from({ length: random.between(5, 25) }, () => random.pick(used));
      return this.service(`writer${index}`, source, script);
    });
    await Promise.all([...services, ...this.sources.map((source) => this.fleet.damageTopic(source, TOPIC))]);
  }

  /** Writes once more in each lane after the storm, which must reveal any loss of a leader's last messages. */
  async writeLast() {
    for (const { source, keys } of this.lanes) await this.service("writerZ", source, keys.slice(-1));
  }

  notePushEnding(storeVersion: number) {
    const counts = this.lanes.map((lane) => this.writesOf(lane).filter(({ isMissed }) => !isMissed).length);
    if (!this.writesBeforePushEnd.has(storeVersion)) this.writesBeforePushEnd.set(storeVersion, counts);
  }

  /**
   * Checks that each lane shows the push and then an unbroken run of its writes. The run must start no later than the
   * first write within the rewind time. It must hold every write from before the push ended, and with `isFinal` every
   * write.
   */
  difference(pushed: Pushed, contents: readonly Write[], isFinal: boolean, isExcused: (partition: number) => boolean) {
    const since = pushed.startedAt - Number(this.settings.rewindMillis);
    for (const [index, lane] of this.lanes.entries()) {
      if (isExcused(lane.partition)) continue;
      const [found, base] = [contents, pushed.writes].map((all) => all.filter(({ key }) => lane.keys.includes(key)));
      const writes = this.writesOf(lane).filter(({ isMissed, sentAt }) => !isMissed || sentAt >= since);
      const firstRecent = writes.findIndex(({ sentAt }) => sentAt >= since);
      const latestStart = firstRecent < 0 ? writes.length : firstRecent;
      const earliestEnd = isFinal ? writes.length : this.writesBeforePushEnd.get(pushed.storeVersion)[index];
      const after = (start: number, end: number) =>
        firstDifference(found, contentsAfter([...base, ...writes.slice(start, end)]));
      let fits = false;
      for (let start = latestStart; start >= 0 && !fits; start--)
        for (let end = writes.length; end >= earliestEnd && !fits; end--) fits = !after(start, end);
      if (!fits) return `in partition ${lane.partition} ${after(latestStart, writes.length)}`;
    }
    return undefined;
  }

  private writesOf({ source, partition }: Lane) {
    return source.everMade.flatMap((topic) => (topic.name === TOPIC ? this.model.writesOf(topic, partition) : []));
  }

  private service(name: string, cluster: Cluster, script: readonly string[]) {
    const open = async (connect) => {
      const writer = await openStoreWriter(connect(this.sources[0]), STORE, Item, { source: connect(cluster) });
      return { ...writer, put: (_: string, value: Item) => writer.put(value) };
    };
    return runWriter(this.fleet, this.model, { name, skew: this.skew + writerSkew(), open, script });
  }
}
