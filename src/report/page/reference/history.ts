// Follows each type, field and symbol through the versions of a protocol, across renames and absences.
import { versionRanges } from "../../../schema/versions.js";
import { type Member, type NamedType, namesIn, type VersionTypes } from "./catalog.js";

/** A type, or one of its members, as one version has it. */
export interface Appearance {
  readonly version: number;
  readonly type: NamedType;
  readonly member?: Member;
  /** For a type, the fields in which it is the only named type. */
  readonly slots?: readonly string[] | undefined;
}

/** Every appearance of one type or member, oldest first. */
export type Trail = Appearance[];

export interface History {
  /** The valid versions, oldest first. */
  readonly versions: readonly number[];
  readonly trails: readonly Trail[];
  /** Whether there were versions before the first of these. */
  readonly isPartial: boolean;
}

type Keys = (appearance: Appearance) => readonly string[];

/** An appearance continues a trail if one of its keys is also a key of the trail's last appearance. */
type Clue = readonly [ofNew: Keys, ofLast: Keys];

/** Adds each appearance to the trail that it continues, or else to a new one. An earlier clue wins over a later one. */
function extend(trails: Trail[], appearances: readonly Appearance[], clues: readonly Clue[]): Map<Appearance, Trail> {
  const found = new Map<Appearance, Trail>();
  // Of two trails with one key, the index keeps the one that was seen last.
  const open = new Set(trails.toSorted((a, b) => a.at(-1)!.version - b.at(-1)!.version));
  for (const [ofNew, ofLast] of clues) {
    const wanted = appearances.filter((one) => !found.has(one) && ofNew(one).length > 0);
    if (wanted.length === 0) continue;
    const index = new Map([...open].flatMap((trail) => ofLast(trail.at(-1)!).map((key) => [key, trail] as const)));
    for (const one of wanted) {
      const trail = ofNew(one)
        .flatMap((key) => (index.has(key) ? [index.get(key)!] : []))
        .find((candidate) => open.has(candidate));
      if (!trail) continue;
      found.set(one, trail);
      open.delete(trail);
    }
  }
  for (const one of appearances) {
    if (!found.has(one)) {
      const trail: Trail = [];
      trails.push(trail);
      found.set(one, trail);
    }
    found.get(one)!.push(one);
  }
  return found;
}

/** Types match as in Avro: by full name, alias or short name. Failing that, a type continues the one whose place it took. */
function typeClues(previousVersion: number | undefined): Clue[] {
  const ofKind =
    (keys: Keys): Keys =>
    (one) =>
      keys(one).map((key) => `${one.type.kind} ${key}`);
  const fullName = ofKind(({ type }) => [type.fullName]);
  const aliases = ofKind(({ type }) => type.aliases ?? []);
  const shortName = ofKind(({ type }) => [type.name]);
  const slots = ofKind(({ slots = [] }) => slots);
  return [
    [fullName, fullName],
    [aliases, fullName],
    [fullName, aliases],
    [shortName, shortName],
    [slots, (last) => (last.version === previousVersion ? slots(last) : [])],
  ];
}

/** As in Avro, a new field's alias takes the old field, even if another field has taken over the old name. */
function memberClues(before: NamedType | undefined): Clue[] {
  const known = new Set(before?.members.map(({ name }) => name));
  const name: Keys = ({ member }) => [member!.name];
  const aliases: Keys = ({ member }) => member!.aliases ?? [];
  return [
    [(one) => (known.has(one.member!.name) ? [] : aliases(one)), name],
    [name, name],
    [name, aliases],
  ];
}

function slotsOf({ root, types }: VersionTypes): Map<string, string[]> {
  const slots = new Map<string, string[]>();
  const add = (slot: string, member: Member): void => {
    const [name, ...others] = namesIn(member);
    if (name === undefined || others.length > 0) return;
    if (!slots.has(name)) slots.set(name, []);
    slots.get(name)!.push(slot);
  };
  add("", root);
  for (const type of types) for (const member of type.members) add(`${type.fullName} ${member.name}`, member);
  return slots;
}

/** Takes the valid versions, oldest first. */
export function historyOf(versions: readonly VersionTypes[], isPartial = false): History {
  const typeTrails: Trail[] = [];
  const memberTrails = new Map<Trail, Trail[]>();
  versions.forEach((one, index) => {
    const { version } = one;
    const slots = slotsOf(one);
    const types = one.types.map((type) => ({ version, type, slots: slots.get(type.fullName) }));
    for (const [{ type }, trail] of extend(typeTrails, types, typeClues(versions[index - 1]?.version))) {
      if (!memberTrails.has(trail)) memberTrails.set(trail, []);
      const members = type.members.map((member) => ({ version, type, member }));
      extend(memberTrails.get(trail)!, members, memberClues(trail.at(-2)?.type));
    }
  });
  return {
    versions: versions.map(({ version }) => version),
    trails: typeTrails.flatMap((trail) => [trail, ...memberTrails.get(trail)!]),
    isPartial,
  };
}

/** Names the versions of these appearances, such as "v1 to v3 and v7". */
export function versionsIn(history: History, appearances: readonly Appearance[]): string {
  return versionRanges(new Set(appearances.map(({ version }) => version)), history.versions);
}

export interface Arrival {
  /** Such as "since v2", "new in v5" or "back in v5". */
  readonly label: string;
  readonly isNew: boolean;
  /** Sentences on its former names, its earlier stays and its removal. */
  readonly notes: readonly string[];
}

/** Tells when a type or member arrived, as seen from one of the versions that have it. */
export function arrivalOf(history: History, trail: Trail, version: number): Arrival {
  const { versions, isPartial } = history;
  const [at, position] = [trail.findIndex((one) => one.version === version), versions.indexOf(version)];
  // The stay is the unbroken run of versions around this one. A new stay begins after each absence.
  const isInStay = (index: number): boolean =>
    trail[index] !== undefined && trail[index].version === versions[position + index - at];
  let [first, last] = [at, at];
  while (isInStay(first - 1)) first--;
  while (isInStay(last + 1)) last++;

  const nameAt = (index: number): string => trail[index]!.member?.name ?? trail[index]!.type.fullName;
  const notes: string[] = [];
  for (let index = at; index > 0; index--) {
    if (nameAt(index - 1) !== nameAt(index)) notes.push(`Named ${nameAt(index - 1)} before v${trail[index]!.version}.`);
  }
  if (first > 0) notes.push(`Also in ${versionsIn(history, trail.slice(0, first))}.`);
  const removal = versions[position + last - at + 1];
  const comeback = trail[last + 1] ? `, and back in v${trail[last + 1]!.version}` : "";
  if (removal !== undefined) notes.push(`Removed in v${removal}${comeback}.`);

  const since = trail[first]!.version;
  const isOriginal = since === versions[0];
  const isNew = since === version && !isOriginal;
  if (isNew) return { label: `${first > 0 ? "back" : "new"} in v${since}`, isNew, notes };
  return { label: `since v${since}${isOriginal && isPartial ? " or earlier" : ""}`, isNew, notes };
}
