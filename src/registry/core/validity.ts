// A new version may have no invalid name or default. But what an import let in is not held against the
// next version, or against a schema that refers to it: such a subject could never change again.
import { flawsOf, partsOf } from "../../compat/parts.js";
import { TOLERATED_RULES } from "../../compat/rules.js";
import { SchemaError } from "../../schema/error.js";
import type { Flaw } from "../../schema/flaws.js";
import { MAX_PROBLEMS } from "../../schema/limits.js";
import type { Schema } from "../../schema/model.js";
import { parseSchema, parseStoredSchema } from "../../schema/parse.js";
import type { Source } from "./analyse.js";

/** By message, so each once. */
export function refusedFlaws(schema: Schema): Map<string, Flaw & { readonly path: string }> {
  const flaws = partsOf(schema).flatMap((part) => {
    const own = flawsOf(part);
    return own.filter(({ rule }) => TOLERATED_RULES.includes(rule)).map((flaw) => ({ ...flaw, path: part.path }));
  });
  const byMessage = new Map<string, (typeof flaws)[number]>();
  for (const flaw of flaws) if (!byMessage.has(flaw.message)) byMessage.set(flaw.message, flaw);
  return byMessage;
}

export function requireValid({ text, references }: Source, latest: Source | undefined): void {
  const own = [...refusedFlaws(parseSchema(text, { references })).values()].filter(
    ({ location }) => location.file === undefined,
  );
  if (own.length === 0) return;
  const inherited = latest && refusedFlaws(parseStoredSchema(latest.text, latest.references));
  const [first, ...others] = own.filter(({ message }) => !inherited?.has(message)).slice(0, MAX_PROBLEMS);
  if (first) throw new SchemaError(first, others);
}
