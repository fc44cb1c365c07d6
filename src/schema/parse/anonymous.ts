// avsc lets a record, an enum or a fixed go without a name, and writes it so into a container's header. The names that
// such types get here end up in trees and files, so a type's name follows from its own path alone, and must not change.
import { sha256Hex } from "../fingerprint.js";
import { itemsOf, type Json, member, stringMember } from "../json.js";
import { MAX_NAME_LENGTH, MAX_TYPE_DEPTH } from "../limits.js";
import { asAvroName, declaredName, namespaceOf, qualify, shortNameOf } from "../names.js";
import { DEFINING_TYPES } from "./library.js";

const ROOT = "Anonymous";
/** A name repeats its parent's, so without a bound the names of a deep schema would take quadratic room. */
const MAX_LENGTH = 100;
const HASH_LENGTH = 12;
/** Room for the dot after the namespace, and for a number at the end. */
const SPARE_LENGTH = 12;

/** In a name, a capital starts a step of the path, and `_` before it says that it does not: `BillAddr`, `Bill_Addr`. */
const PLAIN_FIELD = /^(?!(?:element|entry|enum|fixed)$|.*_(?![a-z\d]))[a-z]\w*$/;
const PLAIN_TYPE = /^(?!.*_(?![a-z\d]))[A-Z]\w*$/;

/** Gives the name for a path. It is computed only for a type that needs it, and only once. */
type Path = () => string;

function spelled(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1).replace(/[A-Z]/g, "_$&");
}

/**
 * Extends a path by one step. A step that is ambiguous or too long adds a hash, so that two paths never give one name.
 */
function extended(parent: Path, step: string, namespace: string, plain?: RegExp): Path {
  const extend = (stem: string): string => {
    const room = Math.min(MAX_LENGTH, MAX_NAME_LENGTH - SPARE_LENGTH - namespace.length);
    const name = stem + spelled(step.slice(0, MAX_LENGTH));
    if (name.length <= room && (plain?.test(step) ?? true)) return name;
    const hash = sha256Hex(`${stem}${plain ? "." : "/"}${step}`).slice(0, HASH_LENGTH);
    return `${asAvroName(name).slice(0, Math.max(room - HASH_LENGTH - 2, 1))}__${hash}`;
  };
  let name: string | undefined;
  return () => (name ??= extend(parent()));
}

interface Nameless {
  readonly type: Json & { kind: "object" };
  readonly path: Path;
  readonly namespace: string;
}

function survey(root: Json): { nameless: Nameless[]; given: Set<string> } {
  const nameless: Nameless[] = [];
  const given = new Set<string>();
  const walk = (json: Json | undefined, path: Path, outer: string, depth: number): void => {
    // The parser refuses both.
    if (json === undefined || depth > MAX_TYPE_DEPTH || outer.length > MAX_NAME_LENGTH) return;
    for (const branch of itemsOf(json)) walk(branch, path, outer, depth + 1);
    const type = json.kind === "string" ? json.text : stringMember(json, "type");
    if (type === undefined) return;
    if (type === "array") walk(member(json, "items"), extended(path, "element", outer), outer, depth + 1);
    else if (type === "map") walk(member(json, "values"), extended(path, "entry", outer), outer, depth + 1);
    else if (json.kind !== "object" || !DEFINING_TYPES.includes(type)) given.add(shortNameOf(type));
    else {
      const fullName = declaredName(json, outer);
      const namespace = fullName === undefined ? (stringMember(json, "namespace") ?? outer) : namespaceOf(fullName);
      const name = shortNameOf(fullName ?? "");
      let own = path;
      if (json.members.has("name")) {
        given.add(name);
        // A named type is defined where it is first used, which depends on the order of fields.
        if (json !== root) own = extended(() => `${ROOT}_`, name, namespace, PLAIN_TYPE);
      } else {
        // A union may hold one of each kind.
        if (type === "enum" || type === "fixed") own = extended(path, type, namespace);
        nameless.push({ type: json, path: own, namespace });
      }
      for (const field of itemsOf(member(json, "fields"))) {
        const inner = extended(own, stringMember(field, "name") ?? "", namespace, PLAIN_FIELD);
        walk(member(field, "type"), inner, namespace, depth + 1);
      }
    }
  };
  walk(root, () => ROOT, "", 1);
  return { nameless, given };
}

/**
 * Gives each such type, in place, a name after its path that the schema does not otherwise use. Names are not in the
 * binary encoding and nothing can refer to these types, so the data mean what they did.
 */
export function nameAnonymousTypes(root: Json): void {
  const { nameless, given } = survey(root);
  const counts = new Map<string, number>();
  for (const { type, path, namespace } of nameless) {
    // A number is needed only where the schema uses the name itself, or a union has two nameless types of one kind.
    const key = qualify(path(), namespace);
    let count = counts.get(key) ?? 0;
    let name: string;
    do name = ++count === 1 ? path() : `${path()}__${count}`;
    while (given.has(name));
    counts.set(key, count);
    const { location, members } = type;
    const value = { kind: "string", text: name, location } as const;
    const others = [...members];
    members.clear();
    members.set("name", { key: "name", value, location, overrides: undefined });
    for (const [key, other] of others) members.set(key, other);
    type.isAnonymous = true;
  }
}
