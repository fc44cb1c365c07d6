import { mirrorStore } from "../../../src/stream/mirror/store.js";
import { mirrorTopic } from "../../../src/stream/mirror/topic.js";
import type { Fleet } from "../fleet.js";
import type { Cluster } from "../log/cluster.js";
import { world } from "../machine/world.js";

const MIRRORS = { store: mirrorStore, topic: mirrorTopic };

/** Starts a mirror that follows for the rest of the run. It checkpoints often, and is often paused. */
export function runMirror(fleet: Fleet, kind: keyof typeof MIRRORS, from: Cluster, to: Cluster, subject: string) {
  const checkpointMillis = world.random.pick([20, 100, 500]);
  const maxInFlightBytes = world.random.pick([1000, 20_000, 2 ** 20]);
  void fleet.supervise("mirror", async ({ connect, signal, number }) => {
    if (number > 0) world.count("mirror resumed");
    const options = { follow: true, signal, checkpointMillis, maxInFlightBytes };
    await MIRRORS[kind](connect(from), connect(to), subject, options);
  });
}
