// Catalogues the named types of a whole tree: which are the same type, which module declares each, and what index.ts
// exports it as.
import { countsOf, groupBy } from "../src/schema/groups.js";
import { definitionText } from "../src/schema/meaning.js";
import { childrenOf, isNamed, type NamedSchema, type Schema } from "../src/schema/model.js";
import type { ValueOptions } from "../src/wire/codec.js";
import { bareDeclaration } from "./declarations.js";
import { identifierFor, type Names, nameTypes, uniqueNames, validFirst } from "./type-names.js";

/** No protocol's name can hold a hyphen, so this cannot clash with a protocol's module. */
export const SHARED_MODULE = "avrolve-types";

/** The parts of a protocol that decide its types. */
export interface ProtocolRoot {
  readonly name: string;
  /** The schema of the protocol's values. */
  readonly root: Schema;
  readonly options: ValueOptions;
}

/** A named type as it occurs in one protocol. */
export interface TypeCopy {
  readonly protocol: ProtocolRoot;
  readonly schema: NamedSchema;
  /** The names that the protocol's module exports it under. */
  readonly names: Names;
}

/** The copies that are one TypeScript type. The first is the one that is declared. */
export type Copies = readonly [TypeCopy, ...TypeCopy[]];

function namedChildren(schema: Schema): NamedSchema[] {
  return childrenOf(schema).flatMap((child) => (isNamed(child) ? [child] : namedChildren(child)));
}

/** Whether the type is its protocol's root, and has the protocol's name in its schema. */
function hasProtocolName({ protocol, schema }: TypeCopy): boolean {
  return schema === protocol.root && identifierFor(schema.name) === protocol.name;
}

/** Whether the type is exported under its protocol's name. A root of that name is, unless it is an enum. */
export function isProtocolType({ protocol, names }: TypeCopy): boolean {
  return names.value === protocol.name;
}

export class Catalog {
  private readonly byProtocol = new Map<string, ReadonlyMap<NamedSchema, TypeCopy>>();
  private readonly byCopy: ReadonlyMap<TypeCopy, Copies>;
  private readonly byModule: ReadonlyMap<string, readonly Copies[]>;
  private readonly inIndex = new Map<TypeCopy, Names>();

  constructor(protocols: readonly ProtocolRoot[]) {
    for (const protocol of protocols) {
      const named = Array.from(nameTypes(protocol.name, protocol.root), ([schema, names]) => ({
        protocol,
        schema,
        names,
      }));
      this.byProtocol.set(protocol.name, new Map(named.map((copy) => [copy.schema, copy])));
    }
    const types = this.distinctTypes();
    this.byCopy = new Map(types.flatMap((copies) => copies.map((copy) => [copy, copies])));
    this.nameInIndex(types.map(([first]) => first));
    types.sort(([a], [b]) => (this.indexNames(a).value < this.indexNames(b).value ? -1 : 1));
    this.byModule = groupBy(types, ([first]) => this.declarationOf(first).module);
  }

  /** Returns a protocol's named types, in the order of their definitions. */
  typesOf(protocol: string): ReadonlyMap<NamedSchema, TypeCopy> {
    return this.byProtocol.get(protocol)!;
  }

  /** Returns the types that a module declares, in the order of their names in the index. */
  declaredIn(module: string): readonly Copies[] {
    return this.byModule.get(module) ?? [];
  }

  copiesOf(copy: TypeCopy): Copies {
    return this.byCopy.get(copy)!;
  }

  /**
   * Returns the module that declares a type, and the names that it exports the copy under. Other protocols may import a
   * record from its own protocol's module, since a type-only import loads nothing. An enum's object would load it.
   */
  declarationOf(copy: TypeCopy): { readonly module: string; readonly names: Names } {
    const copies = this.copiesOf(copy);
    const [first] = copies;
    const isOwn = copies.length === 1 || isProtocolType(first);
    return isOwn
      ? { module: first.protocol.name, names: first.names }
      : { module: SHARED_MODULE, names: this.indexNames(copy) };
  }

  /** Returns the names that index.ts exports a type under, which are unique in the tree. */
  indexNames(copy: TypeCopy): Names {
    return this.inIndex.get(copy)!;
  }

  /**
   * Groups the copies that are one type. They are if their Avro definitions and TypeScript declarations are equal, and
   * the types that they use are one type too. Types may be recursive, so this groups by the first two conditions, and
   * then splits the groups until the third holds.
   */
  private distinctTypes(): Copies[] {
    const split = (copies: readonly TypeCopy[], keyOf: (copy: TypeCopy) => string): TypeCopy[][] => [
      ...groupBy(copies, keyOf).values(),
    ];
    const all = [...this.byProtocol.values()].flatMap((types) => [...types.values()]);
    const uses = new Map(
      all.map((copy) => [copy, namedChildren(copy.schema).map((used) => this.typesOf(copy.protocol.name).get(used)!)]),
    );
    let groups = split(
      all,
      ({ schema, protocol }) => definitionText(schema) + bareDeclaration(schema, protocol.options),
    );
    for (let count = 0; count < groups.length;) {
      count = groups.length;
      const numbers = new Map(groups.flatMap((group, number) => group.map((copy) => [copy, number])));
      const usesOf = (copy: TypeCopy): string => String(uses.get(copy)!.map((used) => numbers.get(used)));
      groups = groups.flatMap((group) => split(group, usesOf));
    }
    return groups.map(
      (group) => group.sort((a, b) => Number(hasProtocolName(b)) - Number(hasProtocolName(a))) as [TypeCopy],
    );
  }

  /**
   * Names each type by its short name if that is unique, or else by its full name. Otherwise each protocol's copy is
   * prefixed with the protocol's name. So a name never passes to another type when protocols are added or reordered.
   */
  private nameInIndex(declared: readonly TypeCopy[]): void {
    const reserve = uniqueNames(this.byProtocol.keys());
    const shortNames = countsOf(declared.map(({ schema }) => schema.name));
    const fullNames = countsOf(declared.map(({ schema }) => schema.fullName));
    const values = new Map<TypeCopy, string>();
    const name = (first: TypeCopy, value: string): void => {
      for (const copy of this.copiesOf(first)) values.set(copy, value);
    };

    // Names that a schema gives are taken before those that are made up.
    for (const first of validFirst(declared, ({ schema }) => schema.name)) {
      const short = identifierFor(first.schema.name);
      if (isProtocolType(first)) name(first, short);
      else if (shortNames.get(first.schema.name) === 1 && !this.byProtocol.has(short)) name(first, reserve(short));
    }
    for (const first of declared.filter((copy) => !values.has(copy))) {
      const { namespace, fullName } = first.schema;
      if (hasProtocolName(first)) name(first, reserve(first.names.value));
      else if (namespace !== "" && fullNames.get(fullName) === 1) name(first, reserve(identifierFor(fullName)));
      else
        for (const copy of this.copiesOf(first)) values.set(copy, reserve(`${copy.protocol.name}_${copy.names.value}`));
    }
    for (const [value, copies] of groupBy(values.keys(), (copy) => values.get(copy)!)) {
      const init = copies[0]!.names.init && reserve(`${value}Init`);
      for (const copy of copies) this.inIndex.set(copy, { value, init });
    }
  }
}
