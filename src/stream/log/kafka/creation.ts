// Creates a Kafka topic, with settings that combine avrolve's defaults, the operator's, and what the cluster allows.
import { LogError } from "../../errors.js";
import type { TopicSettings } from "../log.js";
import type { RetryingConnection } from "./connection.js";
import type { Admin, NewTopic, Preview } from "./driver.js";
import { errorKind, reasonOf } from "./errors.js";
import { formatSettings, retentionFixes, type TopicConfig } from "./retention.js";

/** The settings of the Kafka topics that avrolve creates. */
export interface NewTopicOptions {
  /** The default is 3, or the cluster's default if that is more. With -1, the cluster's default is used. */
  readonly replicationFactor?: number | undefined;
  /** The default is 2 with three replicas or more, or the cluster's default if that is more. */
  readonly minInSyncReplicas?: number | undefined;
  /** Kafka's settings for new topics, which override avrolve's own. Null leaves a setting to the cluster. */
  readonly topicConfig?: Readonly<Record<string, string | number | boolean | null>> | undefined;
}

/** Kafka's size limit is on a record batch, which adds up to this many bytes to its only message. */
export const BATCH_OVERHEAD = 256;
export const CLUSTER_DEFAULT = -1;
const USUAL_REPLICAS = 3;
const REPLICAS = "replication.factor";
const IN_SYNC = "min.insync.replicas";
const UNCLEAN = "unclean.leader.election.enable";
const MESSAGE_BYTES = "max.message.bytes";
const RETENTION = ["cleanup.policy", "retention.bytes", "retention.ms"];

/** The settings and replication factor to request for a topic, under Kafka's names. The cluster chooses any others. */
type Requested = Record<string, string>;

function without(requested: Requested, name: string): Requested {
  return Object.fromEntries(Object.entries(requested).filter(([other]) => other !== name));
}

/** Collects the settings that the operator gave. One that is left to the cluster is present but undefined. */
export function operatorSettings(options: NewTopicOptions): TopicConfig {
  const { replicationFactor, minInSyncReplicas, topicConfig } = options;
  const configured = {
    ...(replicationFactor && { [REPLICAS]: replicationFactor === CLUSTER_DEFAULT ? null : replicationFactor }),
    ...(minInSyncReplicas && { [IN_SYNC]: minInSyncReplicas }),
    ...topicConfig,
  };
  return Object.fromEntries(Object.entries(configured).map(([name, value]) => [name, value?.toString()]));
}

export interface CreationContext {
  readonly log: string;
  readonly admin: RetryingConnection<Admin>;
  /** The settings that the operator gave, which are never given up. */
  readonly configured: TopicConfig;
  readonly warn: (message: string) => void;
}

/** One attempt to create a topic. */
export class TopicCreation {
  private readonly context: CreationContext;
  private readonly topic: string;
  private readonly settings: TopicSettings;

  constructor(context: CreationContext, topic: string, settings: TopicSettings) {
    this.context = context;
    this.topic = topic;
    this.settings = settings;
  }

  /** Creates the topic, with fewer replicas if the cluster is small. It returns false if the topic already existed. */
  async run(): Promise<boolean> {
    const { log, configured, warn } = this.context;
    const defaults = await this.preview({});
    const isConfigured = REPLICAS in configured;
    const usual = Math.max(USUAL_REPLICAS, defaults?.replicas ?? 0, Number(configured[IN_SYNC] ?? 0));
    const first = isConfigured ? Number(configured[REPLICAS] ?? defaults?.replicas ?? 0) : usual;
    for (let replicas = first; ; replicas--) {
      const requested = this.settingsFor(replicas, defaults);
      try {
        const isNew = await this.create(requested);
        if (isNew && replicas < first) {
          const count = replicas === 1 ? "1 replica" : `${replicas} replicas`;
          const advice = `Set ${REPLICAS}=${replicas} if that is meant.`;
          warn(`New topics in ${log} get ${count}, not ${first}, since it has no more brokers. ${advice}`);
        }
        return isNew;
      } catch (error) {
        if (errorKind(error) !== "too-few-brokers" || isConfigured) throw error;
        if (replicas <= (await this.fewestReplicas(defaults))) {
          const advice = `Bring back the brokers that are down, or set ${REPLICAS} if fewer replicas are meant.`;
          throw this.refusal(`it needs ${replicas} replicas, and fewer brokers are up`, advice, error);
        }
      }
    }
  }

  /**
   * Returns the lowest acceptable replication factor. A cluster may get fewer replicas if it is small on purpose, but
   * not if its defaults or its other topics show that some brokers are only down.
   */
  private async fewestReplicas(defaults: Preview | undefined): Promise<number> {
    if (errorKind(defaults?.refusal) === "too-few-brokers") return Infinity;
    const brokers = await this.context.admin.use((admin) => admin.replicaHolders());
    const inSync = Number(this.context.configured[IN_SYNC] ?? defaults?.config?.[IN_SYNC] ?? 1);
    return Math.max(Math.min(brokers, USUAL_REPLICAS), defaults?.replicas ?? 1, inSync);
  }

  /** `replicas` is 0 if the factor is left to a cluster that does not report its default. */
  private settingsFor(replicas: number, defaults: Preview | undefined): Requested {
    const inSync = Math.max(replicas >= USUAL_REPLICAS ? 2 : 1, Number(defaults?.config?.[IN_SYNC] ?? 1));
    // If the cluster's policy objects, the settings are given up in this order.
    const all: TopicConfig = {
      "compression.type": "producer",
      [UNCLEAN]: "false",
      [MESSAGE_BYTES]: `${this.settings.maxMessageBytes + BATCH_OVERHEAD}`,
      ...(replicas > 0 && { [IN_SYNC]: `${Math.min(inSync, replicas)}`, [REPLICAS]: `${replicas}` }),
      "cleanup.policy": "delete",
      "retention.bytes": "-1",
      "retention.ms": "-1",
      ...this.context.configured,
    };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)) as Requested;
  }

  private async create(requested: Requested): Promise<boolean> {
    try {
      return await this.send(requested);
    } catch (error) {
      if (errorKind(error) !== "against-policy") throw error;
      const { allowed, outcome } = await this.negotiate(requested, error);
      const weakened = this.checkOutcome(requested, allowed, outcome);
      const isNew = await this.send(allowed);
      if (isNew && weakened) this.context.warn(weakened);
      return isNew;
    }
  }

  /** Finds, by dry runs, the fewest of avrolve's own settings to leave to the cluster so that its policy agrees. */
  private async negotiate(requested: Requested, cause: unknown): Promise<{ allowed: Requested; outcome: Preview }> {
    let allowed = requested;
    let outcome = await this.preview(requested);
    const reason = reasonOf(outcome?.refusal ?? cause);
    const ours = Object.keys(requested).filter((name) => !(name in this.context.configured));
    while (outcome?.refusal) {
      const complaint = outcome.refusal.message.toLowerCase().replaceAll(/[ _]/g, ".");
      const left = ours.filter((name) => name in allowed);
      const next = left.find((name) => complaint.includes(name)) ?? left[0];
      if (next === undefined) break;
      outcome = await this.preview((allowed = without(allowed, next)));
    }
    if (!outcome || outcome.refusal) {
      const advice = `Set topic.config.NAME=VALUE or ${REPLICAS} to what it allows, or make the topic by hand.`;
      const asked = formatSettings(requested, Object.keys(requested), ", ");
      throw this.refusal(`${reason}. It was asked for ${asked}`, advice, cause);
    }
    for (const name of ours.filter((each) => !(each in allowed))) {
      const fuller = { ...allowed, [name]: requested[name]! };
      const tried = await this.preview(fuller);
      if (tried && !tried.refusal) [allowed, outcome] = [fuller, tried];
    }
    // avrolve's min.insync.replicas was meant for more replicas than the policy allows.
    if (ours.includes(IN_SYNC) && Number(allowed[IN_SYNC]) > Number(outcome.replicas)) {
      const tried = await this.preview(without(allowed, IN_SYNC));
      if (tried && !tried.refusal) return { allowed: without(allowed, IN_SYNC), outcome: tried };
    }
    return { allowed, outcome };
  }

  /** Throws if the topic would lose messages or accept none, and returns a warning if it is only less safe. */
  private checkOutcome(requested: Requested, allowed: Requested, { replicas, config }: Preview): string | undefined {
    const dropped = Object.keys(requested).filter((name) => !(name in allowed));
    const actual: TopicConfig = { ...config, [REPLICAS]: replicas?.toString() };
    const fixes = config && retentionFixes(config, Infinity);
    const lossy = dropped.filter((name) => RETENTION.includes(name) && (!fixes || name in fixes));
    if (lossy.length > 0) {
      const own = config ? `its own ${formatSettings(config, lossy)} loses messages` : "does not tell its own";
      const advice = `Set ${lossy.map((name) => `topic.config.${name}`).join(" and ")} to the most that it allows.`;
      throw this.refusal(`the cluster refuses ${formatSettings(requested, lossy)}, and ${own}`, advice);
    }
    if (Number(actual[IN_SYNC]) > Number(replicas)) {
      const problem = `the cluster allows only ${formatSettings(actual, [REPLICAS, IN_SYNC])}, so no write could succeed`;
      throw this.refusal(problem, `Set ${REPLICAS} and ${IN_SYNC} to what it allows.`);
    }
    const isWeaker = (name: string): boolean =>
      name === UNCLEAN ? actual[name] !== "false" : !(Number(actual[name]) >= Number(requested[name]));
    const weaker = dropped.filter(
      (name) => [UNCLEAN, MESSAGE_BYTES, IN_SYNC, REPLICAS].includes(name) && isWeaker(name),
    );
    if (weaker.length === 0) return undefined;
    const got = config ? formatSettings(actual, weaker) : "its defaults";
    return `${this.context.log} refuses ${formatSettings(requested, weaker)}, so new topics get ${got}.`;
  }

  private send(requested: Requested): Promise<boolean> {
    return this.context.admin.use((admin) => admin.createTopic(this.request(requested)), {
      topic: this.topic,
      graceMs: Infinity,
    });
  }

  private preview(requested: Requested): Promise<Preview | undefined> {
    return this.context.admin.use((admin) => admin.preview(this.request(requested)), {
      topic: this.topic,
      graceMs: Infinity,
    });
  }

  private request(requested: Requested): NewTopic {
    return {
      topic: this.topic,
      numPartitions: this.settings.partitions,
      replicationFactor: Number(requested[REPLICAS] ?? CLUSTER_DEFAULT),
      configEntries: Object.entries(without(requested, REPLICAS)).map(([name, value]) => ({ name, value })),
    };
  }

  private refusal(problem: string, advice: string, cause?: unknown): LogError {
    const message = `Cannot create the topic ${this.topic} in ${this.context.log}: ${problem}. ${advice}`;
    return new LogError("LOG_REFUSED", message, { cause });
  }
}
