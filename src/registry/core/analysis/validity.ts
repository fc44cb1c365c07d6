// Decides which flaws a schema may have when it is registered.
import { flawsOf, type Part, partsOf } from "../../../compat/rules/parts.js";
import { TOLERATED_RULES } from "../../../compat/rules/table.js";
import { SchemaError } from "../../../schema/error.js";
import { MAX_PROBLEMS } from "../../../schema/limits.js";
import type { Flaw, Schema } from "../../../schema/model.js";
import { parseSchema, parseStoredSchema } from "../../../schema/parse/parse.js";
import type { Source } from "./stored-form.js";

/**
 * The value of the config's `validateNewSchemas`. With true, no name or default may be invalid. With false, only what
 * Avro Java can never parse is refused. If it is not set, a flaw that an import let in is not held against the next
 * version, or against a schema that refers to it, because such a subject could otherwise never change again.
 */
export type Strictness = boolean | undefined;

type PlacedFlaw = Flaw & Pick<Part, "path" | "kind">;

/** Gives the flaws that a registry refuses, keyed by their messages so that each appears once. */
export function refusedFlaws(schema: Schema): Map<string, PlacedFlaw> {
  const flaws = partsOf(schema).flatMap((part) => {
    const own = flawsOf(part);
    return own
      .filter(({ rule }) => TOLERATED_RULES.includes(rule))
      .map((flaw) => ({ ...flaw, path: part.path, kind: part.kind }));
  });
  const byMessage = new Map<string, PlacedFlaw>();
  for (const flaw of flaws) if (!byMessage.has(flaw.message)) byMessage.set(flaw.message, flaw);
  return byMessage;
}

/** Whether Java refuses the flaw even without validation, when it accepts any namespace, letter and field default. */
function isAlwaysRefusedByJava({ rule, isRefused, ofNamespace, kind }: PlacedFlaw): boolean {
  return rule === "invalid-name" ? isRefused && !ofNamespace : kind === "type";
}

export function requireValid({ text, references }: Source, strictness: Strictness, latest: Source | undefined): void {
  const schema = strictness === false ? parseStoredSchema(text, references) : parseSchema(text, { references });
  const counts = (flaw: PlacedFlaw): boolean =>
    strictness === true ||
    (flaw.location.file === undefined && (strictness === undefined || isAlwaysRefusedByJava(flaw)));
  const flaws = [...refusedFlaws(schema).values()].filter(counts);
  if (flaws.length === 0) return;
  const inherited = latest && strictness !== true && refusedFlaws(parseStoredSchema(latest.text, latest.references));
  const [first, ...others] = flaws
    .filter(({ message }) => !(inherited && inherited.has(message)))
    .slice(0, MAX_PROBLEMS);
  if (first) throw new SchemaError(first, others);
}
