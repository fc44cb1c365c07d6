// Runs writers, a mirror and a consumer on a plain topic. The consumer must get each record once, in order.
import { openConsumer } from "../../../src/stream/read/consumer.js";
import { openWriter } from "../../../src/stream/write/writer.js";
import { requireCause } from "../causes.js";
import { eventually, Fleet } from "../fleet.js";
import { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";
import { firstDifference, Model } from "../model.js";
import { runMirror } from "../parties/mirror.js";
import { runWriter } from "../parties/writer.js";
import { Item, MAX_MESSAGE_BYTES, type Write } from "../records.js";
import { anySkew, someMaxAge, writerSkew } from "./settings.js";

const TOPIC = "items.plain";

/** Starts a consumer that now and then stores what it has read, in one transaction with its checkpoint. */
function runConsumer(fleet: Fleet, cluster: Cluster, producerMaxAgeMillis: number | undefined) {
  const maxChunkBytes = world.random.pick([0, 2 ** 20]);
  const state = { checkpoint: undefined, committed: 0, changes: [] as (Write & { partition: number })[] };
  void fleet.supervise(
    "consumer",
    async ({ connect, signal }) => {
      state.changes.length = state.committed;
      while (!cluster.topics.has(TOPIC)) await world.sleep(50);
      const options = { checkpoint: state.checkpoint, producerMaxAgeMillis, maxChunkBytes, signal };
      const consumer = await openConsumer(connect(cluster), TOPIC, Item, options);
      for await (const change of consumer) {
        state.changes.push(change);
        if (world.random.chance(0.3))
          [state.checkpoint, state.committed] = [consumer.checkpoint(), state.changes.length];
      }
    },
    anySkew(),
  );
  return state.changes;
}

export async function topicScenario() {
  const { random } = world;
  const [fleet, maxAge, partitions] = [new Fleet(), someMaxAge(), random.between(1, 3)];
  const model = new Model(fleet, maxAge);
  const [home, remote] = [new Cluster("home"), new Cluster("remote")];
  const create = () => home.create(TOPIC, { partitions, maxMessageBytes: 100_000 });
  create();

  const writers = Array.from({ length: random.between(1, 3) }, (_, index) =>
    runWriter(fleet, model, {
      name: `writer${index}`,
      skew: writerSkew(),
      open: (connect) => openWriter(connect(home), TOPIC, Item, { maxMessageBytes: MAX_MESSAGE_BYTES }),
      script: Array.from({ length: random.below(30) }, () => `k${random.below(20)}`),
    }),
  );
  runMirror(fleet, "topic", home, remote, TOPIC);
  const changes = runConsumer(fleet, remote, maxAge);
  // Damage waits for the mirror to begin, since it cannot be blamed for what was gone before that.
  const damageTopic = async () => {
    while (!remote.topics.has(TOPIC) && !fleet.faults.isDisabled) await world.sleep(50);
    await fleet.damageTopic(home, TOPIC, create);
  };
  await Promise.all([fleet.storm(1000), damageTopic(), ...writers]);

  await eventually(() => {
    if (fleet.reports.length > 0) return undefined;
    if (!remote.topics.has(TOPIC)) return "The mirror never made the topic.";
    for (let partition = 0; partition < partitions; partition++) {
      const read = changes.filter((change) => change.partition === partition);
      const expected = model.writesOf(remote.topic(TOPIC), partition, () => true);
      const difference = firstDifference(read, expected);
      if (difference) return `The consumer reports nothing, but in partition ${partition} ${difference}.`;
    }
    return undefined;
  });
  for (const report of fleet.reports) requireCause(fleet, model, report);
  world.count(fleet.reports.length > 0 ? "topic ends in a report" : "topic ends equal to the model");
}
