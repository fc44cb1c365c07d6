import type { Finding } from "../compat/finding.js";
import { exhibitOf } from "../compat/witness.js";
import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import { toHex } from "../wire/hex.js";
import { sampleOf } from "./claims.js";
import type { Counterexample } from "./proof.js";
import { compiled, type Subject } from "./subject.js";
import { valueOfDatum } from "./value.js";

/** Makes a counterexample from a break's own witness, so that showing the break does not depend on random values. */
export function counterexampleOfBreak(subject: Subject, finding: Finding): Counterexample {
  const { datum, ...schemas } = exhibitOf(finding);
  const versionOf = (sought: Schema): VersionedSchema => subject.versions.find(({ schema }) => schema === sought)!;
  const [reader, writer] = [versionOf(schemas.reader), versionOf(schemas.writer)];
  const pair = { claim: "read", reader: reader.version, writer: writer.version, finding } as const;
  if (!datum) return { ...pair, problem: "the checker finds a break, and no value small enough to show it" };
  const { bytes } = sampleOf(datum);
  const shown = { ...pair, value: valueOfDatum(datum.schema, datum, subject.options), hex: toHex(bytes) };
  try {
    compiled(subject, reader.schema, [writer]).decode(bytes, writer.version);
    return { ...shown, problem: "the checker finds a break, yet the value that should show it is read" };
  } catch (error) {
    return { ...shown, problem: String(error) };
  }
}
