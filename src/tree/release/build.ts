// Works out what a protocol's generated code reads and writes, now or after a release.
import { PairChecker } from "../../compat/pair/checker.js";
import { adviseRollout, type Deployment, type Rollout } from "../../compat/rollout.js";
import { type Build, buildOf, unreadBy, whyUnread } from "../../compat/value-type.js";
import type { VersionedSchema } from "../../schema/versions.js";
import { pairCheckerFor } from "../check/avsc-unions.js";
import { own } from "../config/config.js";
import { validVersions } from "../lookup.js";
import type { Protocol } from "../model.js";

export interface GeneratedBuild extends Build {
  /** The released versions of which it cannot read all data. */
  readonly unread: readonly number[];
}

/** Works out the generated build, or gives undefined where the current version is invalid. */
export function generatedBuild({ versions, current, options }: Protocol): GeneratedBuild | undefined {
  const released = validVersions(versions.filter((one) => one.released));
  const written = released.find(({ version }) => version === current);
  if (!written) return undefined;
  const checker = new PairChecker(options);
  const build = buildOf(written, released, checker);
  return { ...build, unread: unreadBy(build, released, checker) };
}

/** The protocol once its versions up to `to` are released, and it writes `current`. */
export function withRelease(protocol: Protocol, to: number, current: number): Protocol {
  const versions = protocol.versions.map((one) => (one.version <= to ? { ...one, released: true } : one));
  return { ...protocol, versions, current };
}

/**
 * Gives the reasons why code could not read the versions up to `to` and still do all that it does now. Empty if it can.
 */
export function freezeObstacles(
  protocol: Protocol,
  to: number,
  frozen = withRelease(protocol, to, protocol.current),
): readonly string[] {
  const [before, after] = [generatedBuild(protocol), generatedBuild(frozen)];
  if (!before || !after) return [];
  if (after.obstacles.length > 0) return after.obstacles;
  const checker = new PairChecker(protocol.options);
  return validVersions(frozen.versions)
    .filter(({ version }) => after.unread.includes(version) && !before.unread.includes(version))
    .map((lost) => whyUnread(after.valueType, lost, checker)!);
}

/**
 * Advises on a rollout, under the protocol's own settings. `running` is the protocol as deployed code has it. It
 * defaults to the protocol itself, and counts only if it does not write `next` yet.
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
