// Plans the steps that give each recorded subject the same effective config in the copy. A config counts as a whole, at
// the first scope that has one: the subject, its context, and then all contexts.
import { isDeepStrictEqual } from "node:util";
import type { ConfigChange } from "../../client/answers.js";
import { contextOf, DEFAULT_CONTEXT, GLOBAL_CONTEXT } from "../../client/context.js";
import type { RegistryClient, RegistryConfig } from "../../client/index.js";
import { configOf, contextConfig, describeScope, type Snapshot, without } from "../model.js";
import { addressOf } from "../snapshot.js";
import { hasRules } from "./contents.js";

export interface ConfigStep {
  readonly action: "configure";
  /** A context is given as `:.name:`. */
  readonly subject: string;
  /** If this is undefined, the step removes the config. */
  readonly config: RegistryConfig | undefined;
  readonly before: RegistryConfig | undefined;
}

/** A copy neither sets nor removes rules, or the alias for their encryption keys. */
const UNCOPIED = ["defaultRuleSet", "overrideRuleSet", "aliasForDeks"];

const copied = (config: RegistryConfig | undefined): RegistryConfig | undefined => without(config, UNCOPIED);
const isSame = (a?: RegistryConfig, b?: RegistryConfig): boolean => isDeepStrictEqual(copied(a), copied(b));

interface Scope {
  readonly own: RegistryConfig | undefined;
  /** The config that applies if the scope has none of its own. */
  readonly inherited: RegistryConfig;
}

function stepsAt(subject: string, recorded: Scope, target: Scope): ConfigStep[] {
  const inForce = recorded.own ?? recorded.inherited;
  if (isSame(inForce, recorded.own ? target.own : (target.own ?? target.inherited))) return [];
  const inherits = !recorded.own && isSame(inForce, target.inherited) && !hasRules(target.own);
  return [{ action: "configure", subject, config: inherits ? undefined : copied(inForce), before: target.own }];
}

interface ConfigLimits {
  /** Whether a context's config may change, which it may if no other subject inherits it. */
  readonly contexts: (context: string) => boolean;
  /** The subjects that get or lose versions. */
  readonly changed: ReadonlySet<string>;
  /** Whether the registry would normalize an import, and so change its guid. */
  readonly normalizesImports: boolean;
}

/**
 * Plans the config steps before and after the imports. An alias would redirect a subject's versions, so it is off while
 * they arrive and is set `last`. So is `normalize`, if it would change them.
 */
export function planConfigs(
  record: Snapshot,
  target: Snapshot,
  limits: ConfigLimits,
): Record<"first" | "last", ConfigStep[]> {
  const [first, last]: [ConfigStep[], ConfigStep[]] = [[], []];
  const contexts = new Map(target.contexts);
  const scopeIn = (snapshot: Pick<Snapshot, "contexts">, name: string): Scope => ({
    own: snapshot.contexts.get(name)?.config,
    inherited: contextConfig(snapshot, GLOBAL_CONTEXT),
  });
  const names = [...record.contexts.keys()].sort((a, b) => Number(b === GLOBAL_CONTEXT) - Number(a === GLOBAL_CONTEXT));
  for (const name of names.filter(limits.contexts)) {
    const [recorded, inTarget] = [scopeIn(record, name), scopeIn({ contexts }, name)];
    // The default context reports the registry's default as its own config, until the global config changes.
    const mayBeDefault = name === DEFAULT_CONTEXT && recorded.own && first[0]?.subject === `:${GLOBAL_CONTEXT}:`;
    const [step] = stepsAt(`:${name}:`, recorded, mayBeDefault ? { ...inTarget, own: undefined } : inTarget);
    if (!step) continue;
    first.push({ ...step, before: inTarget.own });
    contexts.set(name, { name, config: step.config });
  }
  for (const { name, config } of record.subjects.values()) {
    const recorded = { own: config, inherited: configOf(record, name) };
    let inTarget = { own: target.subjects.get(name)?.config, inherited: contextConfig({ contexts }, contextOf(name)) };
    const isChanged = limits.changed.has(name);
    const wouldNormalize = isChanged && limits.normalizesImports && recorded.inherited.normalize === true;
    if (wouldNormalize || (isChanged && inTarget.own?.alias)) {
      const own = copied(without(wouldNormalize ? recorded.inherited : inTarget.own, ["alias", "normalize"]));
      first.push({ action: "configure", subject: name, config: own, before: inTarget.own });
      inTarget = { ...inTarget, own };
    }
    (config?.alias || wouldNormalize ? last : first).push(...stepsAt(name, recorded, inTarget));
  }
  return { first, last };
}

/** Describes a step, as in `the level of "orders-value" to FULL`. */
export function describeConfigStep({ subject, config }: ConfigStep): string {
  const scope = describeScope(subject);
  if (!config) return `the config of ${scope} to none of its own`;
  const isLevel = Object.keys(config).join() === "compatibility";
  return isLevel
    ? `the level of ${scope} to ${config.compatibility!}`
    : `the config of ${scope} to ${JSON.stringify(config)}`;
}

export function configure(client: RegistryClient, { subject, config, before }: ConfigStep): Promise<void> {
  if (!config) return client.deleteConfig(client.nameOf(subject));
  // A registry merges what it is sent into what it has.
  const removals: ConfigChange = Object.fromEntries(Object.keys(copied(before) ?? {}).map((key) => [key, null]));
  return client.setConfig({ ...removals, ...config }, addressOf(client, subject));
}
