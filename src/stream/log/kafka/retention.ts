// Checks whether a topic's settings keep the messages that its readers need, and says how to fix them.

export type TopicConfig = Readonly<Record<string, string | undefined>>;

/** Some operators write "for ever" as a huge number, such as Java's largest long. These limits count as unlimited. */
const CENTURY_MILLIS = 100 * 365 * 86_400_000;
const PETABYTE = 10 ** 15;

function limitOf(value: string | undefined, endless: number): number {
  const limit = Number(value ?? -1);
  return limit < 0 || limit >= endless ? Infinity : limit;
}

export function isCompacted(config: TopicConfig): boolean {
  return config["cleanup.policy"]?.includes("compact") ?? false;
}

/**
 * Returns the settings to change so that a topic keeps each message for `millis`. A limit on bytes matters only if all
 * messages must be kept. It asks for no more than `accepted`, the operator's own settings for new topics.
 */
export function retentionFixes(
  config: TopicConfig,
  millis: number,
  accepted: TopicConfig = {},
): Record<string, string> {
  // A topic with an empty policy is neither deleted from nor compacted.
  if (config["cleanup.policy"] === "") return {};
  const fixes: Record<string, string> = isCompacted(config) ? { "cleanup.policy": "delete" } : {};
  const raiseTo = (name: string, least: number, endless: number): void => {
    if (limitOf(config[name], endless) < least) fixes[name] = least === Infinity ? "-1" : `${least}`;
  };
  if (millis < CENTURY_MILLIS) raiseTo("retention.ms", Math.ceil(millis), CENTURY_MILLIS);
  else {
    raiseTo("retention.ms", limitOf(accepted["retention.ms"], CENTURY_MILLIS), CENTURY_MILLIS);
    raiseTo("retention.bytes", limitOf(accepted["retention.bytes"], PETABYTE), PETABYTE);
  }
  return fixes;
}

/** Formats each of the named settings as `name=value`. */
export function formatSettings(config: TopicConfig, names: readonly string[], separator = " and "): string {
  return names.map((name) => `${name}=${config[name] ?? ""}`).join(separator);
}

/** Describes what is wrong with a topic's retention and how to fix it, or returns undefined if nothing is wrong. */
export function retentionProblem(
  log: string,
  topic: string,
  config: TopicConfig,
  millis: number,
  accepted?: TopicConfig,
): string | undefined {
  const fixes = retentionFixes(config, millis, accepted);
  const names = Object.keys(fixes);
  if (names.length === 0) return undefined;
  const need =
    millis === Infinity ? "all its messages" : `each message${millis > 0 ? ` for ${millis} ms` : " until it expires"}`;
  const brokers = /^kafka:\/\/(.+)/.exec(log)?.[1] ?? "HOST:PORT";
  return (
    `The topic ${topic} in ${log} must keep ${need}, but it has ${formatSettings(config, names)}, so Kafka will remove some. ` +
    `Mend it with: kafka-configs --bootstrap-server ${brokers} --alter --entity-type topics --entity-name ${topic} ` +
    `--add-config ${formatSettings(fixes, names, ",")}`
  );
}
