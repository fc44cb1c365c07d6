// Decides which types of a version `publish` registers as references, and to which versions of which subjects. The
// config names protocols, and the subject's latest version names subjects. Their versions are found by meaning, so it
// does not matter how the files are laid out.
import { groupBy, groupByEach } from "../../../schema/groups.js";
import { checkedDigest } from "../../../schema/meaning.js";
import { isNamed, namedTypesOf, type Schema } from "../../../schema/model.js";
import type { VersionedSchema } from "../../../schema/versions.js";
import { ownSettings } from "../../../tree/config/settings.js";
import { referencedBy } from "../../../tree/load/references.js";
import { validVersions } from "../../../tree/lookup.js";
import type { Tree } from "../../../tree/model.js";
import { contextOf, DEFAULT_CONTEXT } from "../../client/context.js";
import { versionsOf } from "../live-schemas.js";
import { homeOf, type Snapshot, targetOf } from "../model.js";
import { type Link, type Links, type Plan, type ReferableVersion, storedText } from "./plan.js";

/** A version that is to be registered. */
export interface Registration {
  readonly plan: Plan;
  readonly pending: VersionedSchema;
}

const digests = new WeakMap<Schema, string>();

function digestOf(type: Schema): string {
  if (!digests.has(type)) digests.set(type, checkedDigest(type));
  return digests.get(type)!;
}

function isUnreleased({ protocol }: Plan, { version }: VersionedSchema): boolean {
  return !protocol.inPlace && version > protocol.current;
}

function referableVersionsOf(snapshot: Snapshot, subject: string, plan: Plan | undefined): ReferableVersion[] {
  const candidate = (schema: Schema): ReferableVersion => ({
    subject,
    home: homeOf(snapshot, subject),
    plan,
    schema,
    types: new Map(namedTypesOf(schema).map((type) => [type.fullName, type])),
  });
  if (!plan) {
    return versionsOf(snapshot, subject).flatMap(({ schema, version, deleted }) =>
      schema && !deleted ? { ...candidate(schema), live: version } : [],
    );
  }
  const { protocol, pairings, pending } = plan;
  return [
    ...validVersions(protocol.versions)
      .filter((one) => isUnreleased(plan, one))
      .map(({ schema, version }) => ({ ...candidate(schema), unreleased: version })),
    ...pending.filter((one) => !isUnreleased(plan, one)).map((one) => ({ ...candidate(one.schema), pending: one })),
    ...pairings.map(({ schema, version }) => ({ ...candidate(schema), live: version })),
  ];
}

/** Chooses a schema's references from `candidates`, keyed by type name. Of equally good ones, the last is taken. */
function linksOf(
  { references }: Plan,
  root: Schema,
  candidates: ReadonlyMap<string, readonly ReferableVersion[]>,
): Links {
  const own = new Map(namedTypesOf(root).map((type) => [type.fullName, type]));
  const agrees = ({ types }: ReferableVersion): boolean =>
    [...types].every(([name, type]) => !own.has(name) || digestOf(own.get(name)!) === digestOf(type));
  const links: Link[] = [];
  const inlined: Links["inlined"][number][] = [];
  // An outer type comes before those within it, which its reference then brings along.
  for (const [name, type] of own) {
    if (links.some(({ types }) => types.has(name))) continue;
    const isWhole = ({ schema }: ReferableVersion): boolean => isNamed(schema) && schema.fullName === name;
    const all = (candidates.get(name) ?? []).filter((candidate) => type !== root || isWhole(candidate));
    const text = all.length > 1 ? storedText(type) : undefined;
    const preferences = [
      ({ unreleased }: ReferableVersion) => unreleased === undefined,
      isWhole,
      ({ types }: ReferableVersion) => storedText(types.get(name)!) === text,
    ];
    const best = preferences
      .reduce((rest, has) => (rest.length > 1 && rest.some(has) ? rest.filter(has) : rest), all.filter(agrees))
      .at(-1);
    const missed = all.findLast(isWhole) ?? all.findLast((one) => !inlined.some(({ home }) => home === one.home));
    const keepsName = references.some((one) => one.name === name);
    if (best) links.push({ ...best, name: isNamed(best.schema) && !keepsName ? best.schema.fullName : name });
    else if (missed) inlined.push({ ...missed, type: name });
  }
  return { links, inlined };
}

/** Gives each plan the links of its pending versions. */
export function link(tree: Tree, plans: readonly Plan[], snapshot: Snapshot): void {
  const whole = plans.filter(({ only }) => only === undefined);
  const byProtocol = groupBy(whole, ({ protocol }) => protocol);
  const byHome = groupBy(whole, ({ home }) => home);
  /** An empty list in the config asks for the types to be inlined. */
  const inheritedBy = ({ protocol, home, references }: Plan): string[] =>
    ownSettings(tree.config, protocol).references?.length === 0 ? [] : references.map((one) => targetOf(home, one));
  const listedBy = (plan: Plan): Plan[] => {
    const [context, inherited] = [contextOf(plan.home), inheritedBy(plan)];
    return referencedBy(tree, plan.protocol).flatMap((other) => {
      // A named context cannot refer to the default one.
      const places = (byProtocol.get(other) ?? []).filter(
        (one) => context === DEFAULT_CONTEXT || contextOf(one.home) !== DEFAULT_CONTEXT,
      );
      return (
        places.find((one) => inherited.includes(one.home)) ??
        places.find((one) => contextOf(one.home) === context) ??
        places.slice(0, 1)
      );
    });
  };
  const reaches = (start: Plan, goal: Plan): boolean => {
    const all = new Set([start]);
    // The set grows as it is walked.
    for (const one of all)
      for (const next of [...listedBy(one), ...inheritedBy(one).flatMap((home) => byHome.get(home) ?? [])])
        all.add(next);
    return all.has(goal);
  };
  const known = new Map<Plan | string, ReferableVersion[]>();
  for (const plan of plans.filter(({ pending }) => pending.length > 0)) {
    const candidatesIn = (subject: string, place = byHome.get(subject)?.[0]): ReferableVersion[] => {
      const key = place ?? subject;
      if (!known.has(key)) known.set(key, referableVersionsOf(snapshot, subject, place));
      // If the subjects refer to each other, each could wait for the other's pending version.
      const isCycle = place !== undefined && reaches(place, plan);
      return known.get(key)!.filter(({ pending }) => !isCycle || !pending);
    };
    const listed = listedBy(plan)
      .toReversed()
      .flatMap((place) => candidatesIn(place.home, place));
    const inherited = inheritedBy(plan).flatMap((subject) => candidatesIn(subject));
    for (const pending of plan.pending) {
      // Only the config can make a released version wait for another's promotion.
      const usable = inherited.filter(({ unreleased }) => unreleased === undefined || isUnreleased(plan, pending));
      const byType = groupByEach([...usable, ...listed], ({ types }) => [...types.keys()]);
      plan.links.set(pending, linksOf(plan, pending.schema, byType));
    }
  }
}

/** Lists the pending versions of these plans and those that they need, each after the ones that it refers to. */
export function registrationsOf(plans: readonly Plan[]): Registration[] {
  const registrations: Registration[] = [];
  const progress = new Map<Plan, number>();
  const visit = (plan: Plan, version: number): void => {
    for (;;) {
      const index = progress.get(plan) ?? 0;
      const pending = plan.pending[index];
      if (!pending || pending.version > version) return;
      progress.set(plan, index + 1);
      for (const target of plan.links.get(pending)?.links ?? [])
        if (target.pending) visit(target.plan!, target.pending.version);
      registrations.push({ plan, pending });
    }
  };
  for (const plan of plans) visit(plan, Infinity);
  return registrations;
}
