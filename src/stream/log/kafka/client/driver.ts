// The driver for avrolve's own Kafka client. docs/architecture.md explains why no library is used.
import type { Driver } from "../driver.js";
import { ClusterAdmin } from "./admin.js";
import type { Dial } from "./cluster.js";
import { ClusterFetcher } from "./fetcher.js";
import { ClusterMember } from "./member.js";
import { ClusterProducer, IdempotenceState } from "./producer.js";

export function clusterDriver(dial: Dial): Driver {
  const sequences = new IdempotenceState();
  return {
    admin: () => new ClusterAdmin(dial),
    producer: () => new ClusterProducer(dial, sequences),
    fetcher: (source) => new ClusterFetcher(dial, source),
    member: (membership) => new ClusterMember(dial, membership),
  };
}
