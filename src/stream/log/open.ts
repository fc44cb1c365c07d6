import { LogError } from "../errors.js";
import { embeddedLog } from "./embedded/log.js";
import { clusterDriver } from "./kafka/client/driver.js";
import { socketDial } from "./kafka/client/socket.js";
import { CLUSTER_DEFAULT } from "./kafka/creation.js";
import { drivenLog, type KafkaLogOptions } from "./kafka/log.js";
import { securityOf } from "./kafka/security.js";
import { Settings } from "./kafka/settings.js";
import type { Log } from "./log.js";

export interface OpenLogOptions extends Omit<KafkaLogOptions, "name"> {
  /** Whether to create the log if the folder holds none. The default is true. */
  readonly create?: boolean | undefined;
  /** How long a dead member of a group keeps its partitions. The default is 5,000 in a folder, and 10,000 on Kafka. */
  readonly leaseMillis?: number | undefined;
}

/**
 * Opens the log in a folder, or the Kafka cluster at `kafka://host:port[,host:port][?config=FILE]`. Settings in the
 * location or its file override `options`.
 */
export async function openLog(location: string, options: OpenLogOptions = {}): Promise<Log> {
  if (/^kafka:\/\//i.test(location)) return openKafka(new Settings(location), options);
  // A mistyped address must not become a folder, which would accept a push and report success.
  if (/^\s*$|^\s*[\w+.-]{2,}:\/|^\s*kafka(:|\/\/)|^[\w.,:-]+:\d+(\?|$)/i.test(location)) {
    const message = "A log is a folder, or kafka://host:port. If this one is a folder, start its path with ./";
    throw new LogError("LOG_REFUSED", message);
  }
  return embeddedLog(location, options);
}

function openKafka(settings: Settings, options: OpenLogOptions): Log {
  const seeds = settings.brokers.map((broker) => {
    const [host, port] = broker.split(":");
    return { host: host!, port: Number(port) };
  });
  const dial = socketDial(seeds, settings.text("client.id") ?? "avrolve", securityOf(settings));
  const isLeftToCluster = settings.text("replication.factor") === `${CLUSTER_DEFAULT}`;
  const inSync = settings.count("min.insync.replicas");
  return drivenLog(clusterDriver(dial), {
    name: `kafka://${settings.brokers.join()}`,
    timeoutMillis: settings.count("retry.timeout.ms") ?? options.timeoutMillis,
    leaseMillis: settings.count("session.timeout.ms") ?? options.leaseMillis,
    maxPollIntervalMillis: settings.count("max.poll.interval.ms") ?? options.maxPollIntervalMillis,
    onRetry: options.onRetry,
    onWarning: options.onWarning,
    replicationFactor: isLeftToCluster
      ? CLUSTER_DEFAULT
      : (settings.count("replication.factor") ?? options.replicationFactor),
    topicConfig: {
      ...options.topicConfig,
      ...(inSync && { "min.insync.replicas": inSync }),
      ...settings.topicConfig(),
    },
    minInSyncReplicas: options.minInSyncReplicas,
  });
}
