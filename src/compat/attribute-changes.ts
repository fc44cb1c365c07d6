// Compares the attributes that Avro does not define, such as Kafka Connect's. Avro ignores them, but other tools do not.
import { type Json, member, membersOf, printJson, stringMember } from "../schema/json.js";
import { type Field, logicalTypeOf, type Schema } from "../schema/model.js";

export interface AttributeChange {
  readonly change: "added" | "removed" | "changed";
  /** The attribute's name in quotes. A nested key follows its parent's: `"connect.parameters"."scale"`. */
  readonly name: string;
  /** The value in the newer schema, or the object that held it if it was removed. */
  readonly at: Json;
  /** The older and the newer value, as a message shows them. */
  readonly values: readonly [string, string];
}

const SHOWN = 60;
const SHOWN_BEFORE_DIFFERENCE = 20;

/** Shows two values for a message. Long ones are cut around their first difference, so they never look the same. */
export function showDifference(before: Json | undefined, after: Json | undefined): [string, string] {
  const [from, to] = [before ? printJson(before) : "none", after ? printJson(after) : "none"];
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  const start = same < SHOWN ? 0 : same - SHOWN_BEFORE_DIFFERENCE;
  const cut = (text: string): string =>
    (start > 0 ? "…" : "") +
    text.slice(start, start + SHOWN).replace(/^\p{Cs}|\p{Cs}$/gu, "") +
    (text.length > start + SHOWN ? "…" : "");
  return [cut(from), cut(to)];
}

const keysOf = (json: Json): string[] => membersOf(json).map(({ key }) => key);

/** Compares JSON, ignoring the order of keys and how a number is written. */
function sameValue(a: Json | undefined, b: Json | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.kind === "object") {
    return (
      b.kind === "object" &&
      a.members.size === b.members.size &&
      keysOf(a).every((key) => sameValue(member(a, key), member(b, key)))
    );
  }
  if (a.kind === "array") {
    return (
      b.kind === "array" &&
      a.items.length === b.items.length &&
      a.items.every((item, at) => sameValue(item, b.items[at]))
    );
  }
  if (a.kind !== b.kind) return false;
  // Beyond 2^53, two different numbers may round to one.
  return (
    a.text === b.text ||
    (a.kind === "number" && Number(a.text) === Number(b.text) && Math.abs(Number(a.text)) < 2 ** 53)
  );
}

function changesIn(before: Json, after: Json, keys: readonly string[], prefix: string): AttributeChange[] {
  return [...new Set(keys)].flatMap((key): AttributeChange[] => {
    const [from, to] = [member(before, key), member(after, key)];
    const name = prefix + JSON.stringify(key);
    if (from?.kind === "object" && to?.kind === "object") {
      return changesIn(from, to, [...keysOf(from), ...keysOf(to)], `${name}.`);
    }
    if (sameValue(from, to)) return [];
    return [
      {
        change: from && to ? "changed" : to ? "added" : "removed",
        name,
        at: to ?? after,
        values: showDifference(from, to),
      },
    ];
  });
}

/** Whether a change of this key is reported as a change of the logical type instead. */
function isLogical(key: string, owner: Schema | Field): boolean {
  if ("order" in owner) return false;
  if (key === "logicalType") return stringMember(owner.json, key) !== undefined;
  return (key === "precision" || key === "scale") && logicalTypeOf(owner)?.name === "decimal";
}

export function attributeChanges<T extends Schema | Field>(before: T, after: T): AttributeChange[] {
  if (before.attributes === after.attributes) return [];
  const keys = [...Object.keys(before.attributes), ...Object.keys(after.attributes)];
  return changesIn(
    before.json,
    after.json,
    keys.filter((key) => !isLogical(key, before) && !isLogical(key, after)),
    "",
  );
}
