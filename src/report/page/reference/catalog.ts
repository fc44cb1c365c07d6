// Describes schemas as plain data for the field reference, and packs many versions of them into little room.
// All text in this data has been through `visible`.
import { Pool } from "../shared-lists.js";

/** A field's type in words, such as `null | array<Money>`. A named type is given by its full name, for a link. */
export type TypeText = readonly (string | { readonly named: string })[];

/** A labelled value from a schema, such as a default. The value is JSON text. */
export type Attribute = readonly [label: string, value: string];

/** What a named type and a member have in common. */
export interface Described {
  readonly name: string;
  readonly aliases?: readonly string[] | undefined;
  readonly doc?: string | undefined;
  /** The reason why it is deprecated. It is empty if the schema gives none. */
  readonly deprecation?: string | undefined;
  readonly attributes?: readonly Attribute[] | undefined;
}

/** A record's field or an enum's symbol. A symbol has only a name. */
export interface Member extends Described {
  readonly type?: TypeText;
}

export interface NamedType<Item = Member> extends Described {
  readonly kind: "record" | "enum" | "fixed";
  readonly fullName: string;
  readonly members: readonly Item[];
}

export interface VersionTypes {
  readonly version: number;
  /** The schema's own type, which need not be a named one. */
  readonly root: Member;
  /** The named types, in the order of their definitions. */
  readonly types: readonly NamedType[];
}

interface PackedVersion {
  readonly version: number;
  readonly root: Member;
  /** The indexes of the types that differ from the last type of the same full name, in any earlier protocol too. */
  readonly changed: readonly number[];
}

/** Holds each distinct member and type once, however many versions and protocols have it. */
export interface Catalog {
  readonly members: readonly Member[];
  readonly types: readonly NamedType<number>[];
  readonly protocols: readonly (readonly PackedVersion[])[];
}

/** Gives the full names of the named types that a field's type mentions. */
export function namesIn({ type = [] }: Member): string[] {
  return type.flatMap((part) => (typeof part === "string" ? [] : part.named));
}

export function pack(protocols: readonly (readonly VersionTypes[])[]): Catalog {
  const [members, types] = [new Pool<Member>(), new Pool<NamedType<number>>()];
  const latest = new Map<string, number>();
  const packVersion = ({ version, root, types: own }: VersionTypes): PackedVersion => {
    const changed: number[] = [];
    for (const type of own) {
      const index = types.indexOf({ ...type, members: type.members.map((member) => members.indexOf(member)) });
      if (latest.get(type.fullName) !== index) changed.push(index);
      latest.set(type.fullName, index);
    }
    return { version, root, changed };
  };
  const packed = protocols.map((versions) => versions.map(packVersion));
  return { members: members.items, types: types.items, protocols: packed };
}

function typesWithin(root: Member, byName: ReadonlyMap<string, NamedType>): NamedType[] {
  const found = new Set<NamedType>();
  const pending = namesIn(root).reverse();
  while (pending.length > 0) {
    const type = byName.get(pending.pop()!)!;
    if (found.has(type)) continue;
    found.add(type);
    for (const name of type.members.flatMap(namesIn).reverse()) pending.push(name);
  }
  return [...found];
}

/** Gives back the versions of each protocol, as `pack` took them. */
export function unpack({ members, types, protocols }: Catalog): VersionTypes[][] {
  const whole = types.map((type) => ({ ...type, members: type.members.map((index) => members[index]!) }));
  const latest = new Map<string, NamedType>();
  const unpackVersion = ({ version, root, changed }: PackedVersion): VersionTypes => {
    for (const index of changed) latest.set(whole[index]!.fullName, whole[index]!);
    return { version, root, types: typesWithin(root, latest) };
  };
  return protocols.map((versions) => versions.map(unpackVersion));
}
