// avsc lets a record, an enum or a fixed go without a name, and writes it so into a container's header.
import { itemsOf, type Json, member, stringMember } from "./json.js";
import { DEFINING_TYPES } from "./library.js";
import { MAX_TYPE_DEPTH } from "./limits.js";
import { asAvroName, shortNameOf } from "./names.js";

const MAX_FIELD_PART = 40;

/**
 * Gives each such type, in place, a name after its field that the schema does not otherwise use. Names are not in the
 * binary encoding and nothing can refer to these types, so the data mean what they did.
 */
export function nameAnonymousTypes(root: Json): void {
  const taken = new Set<string>();
  const nameless: [type: Json & { kind: "object" }, field: string][] = [];
  const walk = (json: Json | undefined, field: string, depth: number): void => {
    if (json === undefined || depth > MAX_TYPE_DEPTH) return;
    for (const branch of itemsOf(json)) walk(branch, field, depth + 1);
    const type = json.kind === "string" ? json.text : stringMember(json, "type");
    if (type === undefined) return;
    if (type === "array" || type === "map") walk(member(json, type === "array" ? "items" : "values"), field, depth + 1);
    else if (json.kind !== "object" || !DEFINING_TYPES.includes(type)) taken.add(shortNameOf(type));
    else {
      if (json.members.has("name")) taken.add(shortNameOf(stringMember(json, "name") ?? ""));
      else nameless.push([json, field]);
      for (const one of itemsOf(member(json, "fields"))) {
        walk(member(one, "type"), stringMember(one, "name") ?? "", depth + 1);
      }
    }
  };
  walk(root, "", 1);

  const counts = new Map<string, number>();
  for (const [type, field] of nameless) {
    const stem = asAvroName(`Anonymous${field.charAt(0).toUpperCase()}${field.slice(1, MAX_FIELD_PART)}`);
    let [name, count] = [stem, counts.get(stem) ?? 1];
    while (taken.has(name)) name = `${stem}${++count}`;
    counts.set(stem, count);
    taken.add(name);
    const { location, members } = type;
    const value = { kind: "string", text: name, location } as const;
    const others = [...members];
    members.clear();
    members.set("name", { key: "name", value, location, overrides: undefined });
    for (const [key, other] of others) members.set(key, other);
    type.isAnonymous = true;
  }
}
