import { adviseRollout, type Rollout } from "../compat/rollout.js";
import type { VersionedSchema } from "../schema/versioned.js";
import { pairCheckerFor } from "./avsc-unions.js";
import { own } from "./config.js";
import type { Protocol } from "./model.js";

/** The advice under a protocol's own settings. */
export function rolloutOf(
  { magicByte, options, rules }: Protocol,
  next: VersionedSchema,
  earlier: readonly VersionedSchema[],
  frozen: boolean,
): Rollout {
  const deployment = { framed: magicByte !== undefined, frozen };
  return adviseRollout(next, earlier, deployment, pairCheckerFor(options), (rule) => own(rules, rule) === "off");
}
