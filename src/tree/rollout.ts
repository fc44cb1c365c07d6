import { adviseRollout, type Deployment, type Rollout } from "../compat/rollout.js";
import type { VersionedSchema } from "../schema/versioned.js";
import { pairCheckerFor } from "./avsc-unions.js";
import { freezeObstacles, generatedBuild, withRelease } from "./build.js";
import { own } from "./config.js";
import type { Protocol } from "./model.js";

/**
 * The advice under a protocol's own settings. `running` is the protocol as deployed code has it: by default as it is
 * here, if it does not write `next` yet.
 */
export function rolloutOf(
  protocol: Protocol,
  next: VersionedSchema,
  earlier: readonly VersionedSchema[],
  frozen: boolean,
  running: Protocol = protocol,
): Rollout {
  const { magicByte, options, rules } = protocol;
  const builds = next.label === undefined && running.current < next.version && buildsAround(protocol, next, running);
  const deployment = { framed: magicByte !== undefined, frozen, ...builds };
  return adviseRollout(next, earlier, deployment, pairCheckerFor(options), (rule) => own(rules, rule) === "off");
}

function buildsAround(protocol: Protocol, { version }: VersionedSchema, running: Protocol): Deployment {
  const frozen = withRelease(protocol, version, running.current);
  return {
    running: generatedBuild(running),
    promoted: generatedBuild(withRelease(protocol, version, version))?.valueType,
    canFreeze: freezeObstacles(running, version, frozen).length === 0,
  };
}
