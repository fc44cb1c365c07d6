import type { Schema } from "../schema/model.js";
import type { Finding } from "./finding.js";
import { partsOf } from "./parts.js";
import { RULE_TABLE } from "./rules.js";
import { findingAt } from "./wording.js";

export interface Lint {
  /** The same for the same slip in another version. */
  readonly key: string;
  readonly finding: Finding;
}

const LINTS = Object.entries(RULE_TABLE).flatMap(([rule, { lint }]) => (lint ? [{ rule, lint }] : []));

const caches = { converted: new WeakMap<Schema, readonly Lint[]>(), raw: new WeakMap<Schema, readonly Lint[]>() };

/** The likely slips in one schema. The findings are shared between calls, so copy them to hand them out. */
export function lintsOf(schema: Schema, isRaw = false): readonly Lint[] {
  const known = isRaw ? caches.raw : caches.converted;
  const cached = known.get(schema);
  if (cached) return cached;
  const lints: Lint[] = [];
  const shared = new Set<string>();
  for (const part of partsOf(schema)) {
    for (const { rule, lint } of LINTS) {
      const report: Parameters<typeof lint>[1] = (subject, location, wording, isShared) => {
        const key = isShared ? `${rule}: ${subject}` : `${rule} ${part.label} ${subject}`;
        if (shared.has(key)) return;
        if (isShared) shared.add(key);
        lints.push({ key, finding: findingAt(rule, wording, part.path, location) });
      };
      lint(part, report, isRaw);
    }
  }
  known.set(schema, lints);
  return lints;
}
