import { type Field, isNamed, type NamedSchema, type Schema } from "../../schema/model.js";
import { shortNameOf } from "../../schema/names.js";
import type { Finding } from "../finding.js";
import { findingAt } from "../pair/wording.js";
import { type Part, partsOf } from "./parts.js";
import { RULE_TABLE } from "./table.js";

export interface Lint {
  /** Identifies the lint, and is equal for the same mistake in another version. */
  readonly key: string;
  /** The lint's keys under the former names that the aliases of its type or field give. */
  readonly formerKeys: readonly string[];
  readonly finding: Finding;
}

const LINTS = Object.entries(RULE_TABLE).flatMap(([rule, { lint }]) => (lint ? [{ rule, lint }] : []));

const caches = { converted: new WeakMap<Schema, readonly Lint[]>(), raw: new WeakMap<Schema, readonly Lint[]>() };

const namesOf = ({ name, aliases }: NamedSchema): string[] => [name, ...aliases.map(shortNameOf)];

/** Returns a part's labels under its present name, and then under each alias. */
function labelsOf(part: Part, owners: ReadonlyMap<Field, NamedSchema>): string[] {
  if (part.kind === "type") return isNamed(part.type) ? namesOf(part.type) : [part.label];
  const { field } = part;
  return namesOf(owners.get(field)!).flatMap((owner) =>
    [field.name, ...field.aliases].map((name) => `${owner}.${name}`),
  );
}

/** Finds the likely mistakes in one schema. The findings are cached, so copy them before handing them out. */
export function lintsOf(schema: Schema, isRaw = false): readonly Lint[] {
  const known = isRaw ? caches.raw : caches.converted;
  const cached = known.get(schema);
  if (cached) return cached;
  const lints: Lint[] = [];
  const shared = new Set<string>();
  const owners = new Map<Field, NamedSchema>();
  for (const part of partsOf(schema)) {
    if (part.kind === "type" && part.type.type === "record")
      for (const field of part.type.fields) owners.set(field, part.type);
    for (const { rule, lint } of LINTS) {
      const report: Parameters<typeof lint>[1] = (subject, location, wording, isShared) => {
        const keys = isShared
          ? [`${rule}: ${subject}`]
          : labelsOf(part, owners).map((label) => `${rule} ${label} ${subject}`);
        const [key, ...formerKeys] = keys as [string, ...string[]];
        if (shared.has(key)) return;
        if (isShared) shared.add(key);
        lints.push({ key, formerKeys, finding: findingAt(rule, wording, part.path, location) });
      };
      lint(part, report, isRaw);
    }
  }
  known.set(schema, lints);
  return lints;
}

/** Returns copies of a schema's lints. Those that `previous` had too, under any name, are marked as inherited. */
export function lintsSince(schema: Schema, previous: Schema | undefined, isRaw: boolean): Finding[] {
  const lints = lintsOf(schema, isRaw);
  const known = new Set(previous && lints.length > 0 ? lintsOf(previous, isRaw).map(({ key }) => key) : []);
  return lints.map(({ key, formerKeys, finding }) =>
    [key, ...formerKeys].some((one) => known.has(one)) ? { ...finding, inherited: true } : { ...finding },
  );
}
