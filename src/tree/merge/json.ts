import { shortNameOf } from "../../schema/names.js";
import {
  type Container,
  contentKeyOf,
  type Item,
  parseDocument,
  printDocument,
  type Role,
  type Syntax,
} from "./syntax.js";

/** One value as the common ancestor, this branch and the other branch each have it. */
export interface Sides<T> {
  readonly base: T;
  readonly own: T;
  readonly other: T;
}

export function mapSides<T, U>({ base, own, other }: Sides<T>, change: (side: T) => U): Sides<U> {
  return { base: change(base), own: change(own), other: change(other) };
}

/** Picks the side whose value the merge takes. Undefined where each made a different change. */
export function winner<T>({ base, own, other }: Sides<T>): "own" | "other" | undefined {
  if (own === base || own === other) return "other";
  return other === base ? "own" : undefined;
}

export interface Merged {
  readonly text: string;
  /** If there are any conflicts, the text must not be used. */
  readonly conflicts: readonly string[];
}

/**
 * A three-way merge of a schema ("type") or a config ("settings"), by named type, field, symbol, branch and key.
 * The other side's additions come first, since it was merged first.
 */
export function mergeJson(texts: { base: string | undefined; own: string; other: string }, role: Role): Merged {
  const base = texts.base === undefined ? undefined : parseDocument(texts.base, role);
  const [own, other] = [parseDocument(texts.own, role), parseDocument(texts.other, role)];
  const documents = { base, own, other };
  const merger = new Merger();
  // If a side no longer uses a type, it counts as having left that type unchanged.
  const definitionsOf = (name: string): Sides<Container | undefined> =>
    mapSides(documents, (document) => (document?.definitions.has(name) ? document : base)?.definitions.get(name));

  const definitions = new Map<string, Container>();
  for (const name of new Set([...other.definitions.keys(), ...own.definitions.keys()])) {
    const merged = merger.merge(definitionsOf(name), shortNameOf(name));
    if (merged) definitions.set(name, merged as Container);
  }
  const roots = mapSides(documents, (document) => document?.root);
  const { text, unused } = printDocument({
    before: layout(mapSides(documents, (document) => document?.before)),
    root: merger.merge(roots, "")!,
    after: layout(mapSides(documents, (document) => document?.after)),
    definitions,
  });
  const lost = unused.filter(
    (name) => contentKeyOf(definitions.get(name)) !== contentKeyOf(base?.definitions.get(name)),
  );
  const unexplained = lost.map((name) => `${shortNameOf(name)}: one side changed it, and the other no longer uses it.`);
  return { text, conflicts: merger.conflicts.length > 0 ? merger.conflicts : unexplained };
}

/** Layout and comments never conflict: where both sides changed them, the other side's stand. */
function layout(sides: Sides<string | undefined>): string {
  return sides[winner(sides) ?? "other"] ?? sides.own ?? sides.other ?? "";
}

function isContainer(syntax: Syntax | undefined): syntax is Container {
  return syntax?.kind === "object" || syntax?.kind === "array";
}

function brief(syntax: Syntax): string {
  const { text } = printDocument({ before: "", root: syntax, after: "", definitions: new Map() });
  const line = text.replace(/\s+/g, " ");
  return line.length > 60 ? `${line.slice(0, 60)}…` : line;
}

class Merger {
  readonly conflicts: string[] = [];

  merge(sides: Sides<Syntax | undefined>, path: string): Syntax | undefined {
    const { base, own, other } = sides;
    if (isContainer(own) && isContainer(other) && own.kind === other.kind) {
      // Two ordered lists with no common ancestor cannot be merged item by item.
      const isShared = base ? base.kind === own.kind : own.kind === "object" || own.role === "set";
      if (isShared) return this.container({ base: base as Container | undefined, own, other }, path);
    }
    const side = winner(mapSides(sides, contentKeyOf));
    if (side) return sides[side];
    const [here, there] = [own, other].map((syntax) => (syntax ? `has ${brief(syntax)}` : "removed it"));
    this.conflicts.push(`${path || "The whole"}: this branch ${here!}, and the other ${there!}.`);
    return other ?? own;
  }

  private container(sides: Sides<Container | undefined>, path: string): Container {
    const shape = sides.other!;
    const byId = mapSides(sides, (side) => new Map(side?.items.map((item) => [item.id, item])));
    const items = this.order(byId, shape, path).flatMap((id): Item[] => {
      const same = mapSides(byId, (side) => side.get(id));
      const values = mapSides(same, (item) => item?.value);
      const value = this.merge(values, id === "fields" ? path : [path, id].filter(Boolean).join("."));
      const before = layout(mapSides(same, (item) => item?.before));
      return value ? [{ id, before, value, after: layout(mapSides(same, (item) => item?.after)) }] : [];
    });
    return { ...shape, items, end: layout(mapSides(sides, (side) => side?.end)) };
  }

  /**
   * Orders the items of both branches. The common ones keep one side's order, and each of the others follows the item
   * that precedes it on its own side.
   */
  private order(byId: Sides<ReadonlyMap<string, Item>>, shape: Container, path: string): string[] {
    const isCommon = (id: string): boolean => byId.base.has(id) && byId.own.has(id) && byId.other.has(id);
    const side = winner(mapSides(byId, (items) => JSON.stringify([...items.keys()].filter(isCommon))));
    if (!side && shape.kind === "array" && shape.role !== "set") {
      this.conflicts.push(`${path}: the two branches changed the order in different ways.`);
    }
    const followers = new Map<string | undefined, string[]>();
    const placed = new Set<string>();
    for (const items of [byId.other, byId.own]) {
      let anchor: string | undefined;
      for (const id of items.keys()) {
        if (isCommon(id)) anchor = id;
        else if (!placed.has(id)) {
          if (!followers.has(anchor)) followers.set(anchor, []);
          followers.get(anchor)!.push(id);
        }
        placed.add(id);
      }
    }
    const anchors = [...byId[side ?? "other"].keys()].filter(isCommon);
    return [...(followers.get(undefined) ?? []), ...anchors.flatMap((id) => [id, ...(followers.get(id) ?? [])])];
  }
}
