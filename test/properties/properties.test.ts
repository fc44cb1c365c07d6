import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { checkCompatibility } from "../../src/compat/pair/checker.js";
import { RULE_TABLE } from "../../src/compat/rules/table.js";
import { LOGICAL_TYPE_NAMES } from "../../src/schema/logical-type.js";
import { meaningDigest } from "../../src/schema/meaning.js";
import { childrenOf, namedTypesOf, PRIMITIVE_TYPES } from "../../src/schema/model.js";
import { PROPERTIES, SEED } from "./all.js";
import { histories } from "./histories.js";
import { compared } from "./peer.js";
import { reached } from "./rollout.js";

test.each(PROPERTIES)("$name: $claim", ({ name, runs, property }) => {
  fc.assert(property, { seed: SEED, numRuns: runs });
  if (name === "avsc") expect(Math.min(compared.written, compared.resolved)).toBeGreaterThan(runs / 2);
  if (name === "rollout") for (const count of Object.values(reached)) expect(count).toBeGreaterThan(runs / 60);
});

test("the random histories reach every type and every break, and both verdicts often", () => {
  const pairs = fc.sample(histories(1), { seed: SEED, numRuns: 400 }).map(({ versions }) => versions());
  const schemas = pairs.flat().map(({ schema }) => schema);
  const types = schemas.flatMap(namedTypesOf).flatMap((type) => [type, ...childrenOf(type)]);
  const kinds = new Set(
    types.flatMap(({ type, logicalType, recursive }) => [type, logicalType?.name, recursive && "recursive"]),
  );
  const wanted = [
    ...PRIMITIVE_TYPES,
    ...LOGICAL_TYPE_NAMES,
    "record",
    "enum",
    "fixed",
    "array",
    "map",
    "union",
    "recursive",
  ];
  expect(wanted.filter((kind) => !kinds.has(kind))).toEqual([]);

  const verdicts = pairs
    .filter(([a, b]) => meaningDigest(a.schema) !== meaningDigest(b.schema))
    .flatMap(([a, b]) =>
      [
        { reader: a.schema, writer: b.schema },
        { reader: b.schema, writer: a.schema },
      ].map(checkCompatibility),
    );
  for (const verdict of [true, false])
    expect(verdicts.filter(({ compatible }) => compatible === verdict).length).toBeGreaterThan(200);
  const seen = new Set(verdicts.flatMap(({ findings }) => findings.map(({ rule }) => rule)));
  // These verdicts are Avro's, so they have no value options. test/compat/default-without-value.test.ts covers the rule that needs them.
  const breaks = Object.keys(RULE_TABLE).filter(
    (rule) => RULE_TABLE[rule].kind === "break" && !RULE_TABLE[rule].values,
  );
  expect(breaks.length).toBeGreaterThan(5);
  expect(breaks.filter((rule) => !seen.has(rule))).toEqual([]);
});
