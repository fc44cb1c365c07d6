// The rules that need a type's whole history, and not just one pair of versions.
import type { Location } from "../../schema/error.js";
import { member } from "../../schema/json.js";
import { matchFields } from "../../schema/match.js";
import type { EnumSchema, RecordSchema } from "../../schema/model.js";
import type { Wording } from "../pair/issue.js";
import { symbolNode } from "../pair/place.js";

/** One version's change to a record or an enum. */
export interface TypeChange {
  readonly before: RecordSchema | EnumSchema;
  readonly after: RecordSchema | EnumSchema;
  /** The version's name in messages. */
  readonly version: string;
  /** Maps each field or symbol that the type ever had to the last earlier version that had it. */
  readonly lastSeen: ReadonlyMap<string, string>;
  /** Whether the level requires this version to read every earlier one. */
  readonly readsAll: boolean;
}

export type TypeChangeCheck = (
  change: TypeChange,
  report: (field: string | undefined, location: Location, wording: Wording) => void,
) => void;

export const nameReused: TypeChangeCheck = ({ before, after, version, lastSeen }, report) => {
  const wording = (name: string, what: string): Wording => ({
    message: `${after.name}.${name} in ${version} reuses the name of a ${what} that was last in ${lastSeen.get(name)!}, so values of the one are read as the other.`,
    fix: `Choose a name that was never used, unless it is the same ${what} with the same meaning.`,
  });
  if (before.type === "record" && after.type === "record") {
    const continued = new Set(matchFields(after, before));
    for (const field of after.fields) {
      if (!continued.has(field) && lastSeen.has(field.name))
        report(field.name, field.location, wording(field.name, "field"));
    }
  } else if (before.type === "enum" && after.type === "enum") {
    const continued = new Set(before.symbols);
    after.symbols.forEach((symbol, index) => {
      if (continued.has(symbol) || !lastSeen.has(symbol)) return;
      report(undefined, symbolNode(after, index).location, wording(symbol, "symbol"));
    });
  }
};

export const aliasDropped: TypeChangeCheck = ({ before, after, version, lastSeen, readsAll }, report) => {
  if (!readsAll || before.type !== "record" || after.type !== "record") return;
  matchFields(after, before).forEach((field, index) => {
    // Without a default the read fails, which is a break.
    if (!field?.default) return;
    const names = new Set([field.name, ...field.aliases]);
    for (const alias of before.fields[index]!.aliases) {
      if (names.has(alias) || !lastSeen.has(alias)) continue;
      report(field.name, (member(field.json, "aliases") ?? field).location, {
        message: `${after.name}.${field.name} loses the alias "${alias}" in ${version}, so what ${lastSeen.get(alias)!} wrote under that name is dropped and the default is read in its place.`,
        fix: `Keep "${alias}" among its aliases.`,
      });
    }
  });
};
