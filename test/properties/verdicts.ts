// The checker's verdicts, held to the oracle and to the decoder.
import fc from "fast-check";
import { compileCodec } from "../../src/codec/compile.js";
import { diffSchemas } from "../../src/compat/diff.js";
import { checkHistory, checkLatest } from "../../src/compat/history/check.js";
import { checkCompatibility } from "../../src/compat/pair/checker.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { namedTypesOf } from "../../src/schema/model.js";
import { resolve } from "../../src/schema/plan.js";
import { resolveDatum } from "../../src/testing/oracle.js";
import { bytesOf, datumOf } from "./binary.js";
import { hasValues, histories, pairsOf } from "./histories.js";
import { attempt, hexOf, holds, REFUSED, same, valueOf } from "./outcome.js";

const verdictOf = (reader, writer) => checkCompatibility({ reader: reader.schema, writer: writer.schema });
const reading = (reader, writer) => `${reader.label} reading ${writer.label}`;
const errorsIn = (findings) => findings.filter(({ severity }) => severity === "error");

export const compatible = fc.property(histories(2), ({ versions, data }) => {
  for (const [reader, writer] of pairsOf(versions())) {
    if (!verdictOf(reader, writer).compatible) continue;
    for (const datum of data(writer.schema, 12)) {
      const { isBreak, reason } = resolveDatum(reader.schema, writer.schema, datum);
      holds(!isBreak, () => `${reading(reader, writer)} is compatible, but in ${hexOf(bytesOf(datum))} ${reason}`);
    }
  }
});

/** A break may lie where no value can reach, and then has no witness. */
const hasEmptyType = ({ text, schema }) =>
  /(?<!"default": |"fields": )\[\]/.test(text) || !namedTypesOf(schema).every(hasValues);

export const incompatible = fc.property(histories(2), ({ versions }) => {
  for (const [reader, writer] of pairsOf(versions())) {
    const { compatible, findings } = verdictOf(reader, writer);
    same(compatible, errorsIn(findings).length === 0, () => `The verdict on ${reading(reader, writer)}`);
    const { decode } = compileCodec(reader.schema, { writer: writer.schema, logicalTypes: "raw" });
    for (const { witness, rule, path } of errorsIn(findings)) {
      const subject = () => `The witness ${witness?.hex} of ${rule} at "${path}", for ${reading(reader, writer)},`;
      holds(witness || hasEmptyType(writer), () => `${subject()} is missing`);
      if (!witness) continue;
      const bytes = Uint8Array.from(Buffer.from(witness.hex, "hex"));
      const datum = datumOf(writer.schema, bytes);
      holds(datum, () => `${subject()} is no datum of the writer`);
      same(witness.value, valueOf(datum, {}), subject);
      holds(resolveDatum(reader.schema, writer.schema, datum).isBreak, () => `${subject()} passes the oracle`);
      same(
        attempt("DecodeError", () => decode(bytes)),
        REFUSED,
        subject,
      );
    }
  }
});

function canFail(plan, seen = new Set()) {
  if (seen.has(plan)) return false;
  seen.add(plan);
  if (plan.kind === "enum") return plan.symbols.includes(undefined);
  if (plan.kind !== "record") {
    const inner = plan.branches ?? [plan.items ?? plan.plan].filter(Boolean);
    return plan.kind === "fail" || inner.some((one) => canFail(one, seen));
  }
  const { steps, absent } = plan.body();
  return (
    absent.some((field) => !field.default) || steps.some((step) => step.kind === "read" && canFail(step.plan, seen))
  );
}

const fails = (reader, writer) => canFail(resolve(reader.schema, writer.schema));

/** The checker passes over what two schemas share, and over pairs that it has seen. The plan does not. */
export const shortcuts = fc.property(histories(3), ({ versions }) => {
  for (const [reader, writer] of pairsOf(versions())) {
    same(
      verdictOf(reader, writer).compatible,
      !fails(reader, writer),
      () => `The verdict on ${reading(reader, writer)}`,
    );
    const isSame = meaningDigest(reader.schema) === meaningDigest(writer.schema);
    same(
      diffSchemas(writer.schema, reader.schema).length === 0,
      isSame,
      () => `Whether the diff for ${reading(reader, writer)} is empty`,
    );
  }
});

const levels = fc
  .constantFrom("FULL", "BACKWARD", "FORWARD")
  .chain((level) => fc.constantFrom(level, `${level}_TRANSITIVE`));

/** A version has an error if it breaks with one that its predecessor did not, and none if it breaks with none. */
export const blame = fc.property(histories(4), levels, (history, level) => {
  const versions = history.versions();
  const breaks = (older, newer) =>
    (!level.startsWith("FORWARD") && fails(newer, older)) || (!level.startsWith("BACKWARD") && fails(older, newer));
  const errors = errorsIn(checkHistory("Crate", versions, level));
  versions.forEach((newer, index) => {
    const earlier = versions.slice(level.endsWith("TRANSITIVE") ? 0 : Math.max(index - 1, 0), index);
    const broken = earlier.filter((older) => breaks(older, newer));
    const own = errors.filter(({ version }) => version === newer.version);
    const isNew = broken.some((older) => !breaks(older, versions[index - 1]));
    holds(own.length > 0 || !isNew, () => `v${newer.version} brings a break, and has no error`);
    holds(
      own.length === 0 || broken.length > 0,
      () => `v${newer.version} breaks nothing, and has the error: ${own[0].message}`,
    );
    for (const { file } of own) same(file, `v${newer.version}.avsc`, () => "An error's file");
    // So a schema that is edited in place gets the verdict that its version would get in a tree.
    const alone = errorsIn(checkLatest("Crate", versions.slice(0, index + 1), level)).filter((one) => !one.inherited);
    const brief = (findings) => findings.map(({ rule, path }) => `${rule} ${path}`).join();
    same(brief(alone), brief(own), () => `The errors of v${newer.version}, checked by itself`);
  });
});
