// Simulates a service that puts and deletes records, a few at a time.
import type { Log } from "../../../src/stream/log/log.js";
import type { Writer } from "../../../src/stream/write/writer.js";
import type { Fleet } from "../fleet.js";
import type { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";
import type { Model } from "../model.js";
import { describe, type Item, keys, newItem, type Write } from "../records.js";

interface Service {
  readonly name: string;
  readonly skew: number;
  readonly open: (connect: (cluster: Cluster) => Log) => Promise<Writer<Item>>;
  /** The key of each write, in order. */
  readonly script: readonly string[];
}

/** Tells the model which message completes which write. The writes of one key are sent in order. */
function observe(log: Log, model: Model, unsent: Write[]) {
  const append = log.append.bind(log);
  log.append = (topic, partition, messages) => {
    for (const { key, value } of messages.filter(({ key }) => key[0] === 0)) {
      const id = keys.decode(key.subarray(1));
      const [write] = unsent.splice(
        unsent.findIndex((each) => each.key === id),
        1,
      );
      model.writes.set(value, write);
    }
    return append(topic, partition, messages);
  };
  return log;
}

/**
 * Runs a service. After a crash it continues as a new producer, and its unflushed writes may or may not have arrived.
 */
export function runWriter(fleet: Fleet, model: Model, { name, skew, open, script }: Service) {
  const { random } = world;
  // Many short-lived producers make large snapshots, and expire.
  const reopenChance = random.pick([0, 0, 0, 0, 0.1, 0.9]);
  const remaining = [...script];
  return fleet.supervise(
    name,
    async ({ connect, signal }) => {
      const unsent: Write[] = [];
      const writes: Write[] = [];
      const reopen = () => open((cluster) => observe(connect(cluster), model, unsent));
      let writer = await reopen();
      while (remaining.length > 0 && !signal.aborted) {
        const key = remaining.shift();
        const write = { key, value: random.chance(0.1) ? null : newItem(key, `${name}.${remaining.length}`) };
        world.note(describe(write));
        unsent.push(write);
        writes.push(write);
        await (write.value ? writer.put(key, write.value) : writer.delete(key));
        if (random.chance(0.5)) await world.sleep(random.below(200));
        if (random.chance(reopenChance)) writer = await writer.close().then(reopen);
      }
      await writer.close();
      const arrived = new Set(fleet.arrivals.map(({ message }) => model.writes.get(message.value)));
      const missing = writes.find((write) => !arrived.has(write));
      if (missing) throw new Error(`The writer has closed, but no cluster was given ${describe(missing)}.`);
    },
    skew,
  );
}
