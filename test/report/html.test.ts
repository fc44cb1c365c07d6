import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { diffSchemas } from "../../src/compat/diff.js";
import { matrixOf } from "../../src/report/html/matrix.js";
import { pageData } from "../../src/report/html/page-data.js";
import { MAX_COMPARED } from "../../src/report/page/data.js";
import { listAt, ListSharer } from "../../src/report/page/shared-lists.js";
import { checkTree } from "../../src/tree/check/check.js";
import { loadTree } from "../../src/tree/load/load.js";
import { describeCorpus, rowsOf, veniceSchema, veniceVersions } from "../support/corpus.js";
import { project } from "../support/project.js";
import { enumOf, parse, withDefault } from "../support/schemas.js";
import { longHistory, order, ORDERS, versionFile } from "./orders.js";

function dataOf(files) {
  const tree = loadTree({ cwd: project(files).folder, overrides: {} });
  return pageData(tree, checkTree(tree), "1.2.3");
}

test("shared lists give back each set that went in", () => {
  const property = fc.property(fc.array(fc.uniqueArray(fc.string({ maxLength: 1 }))), (lists) => {
    const sharer = new ListSharer();
    lists.forEach((list) => sharer.add(list));
    const shared = JSON.parse(JSON.stringify(sharer.finish()));
    expect(lists.map((_, index) => listAt(shared, index).sort())).toEqual(lists.map((list) => list.toSorted()));
  });
  fc.assert(property, { seed: 1 });
});

test("the matrix has a row for each reader and a column for each writer", () => {
  expect(dataOf(ORDERS).protocols[0].matrix.heat).toEqual(["=.1?1", ".=1?1", ".!=?!", "?????", "111?="]);
});

test("the timeline steps over an invalid version", () => {
  const { versions } = dataOf(ORDERS).protocols[0];
  expect(versions.map(({ state, valid, step }) => [state, valid, step?.from])).toEqual([
    ["released", true, undefined],
    ["released", true, 1],
    ["current", true, 2],
    ["staged", false, undefined],
    ["staged", true, 3],
  ]);
  expect(versions.map(({ step }) => step?.advice.split(";")[0])).toEqual([
    undefined,
    "Any order",
    "Readers first",
    undefined,
    "Writers first",
  ]);
});

test("a staged version of a framed protocol is advised to freeze", () => {
  const config = { versionOverrides: { Order: 2 }, settings: { Order: { magicByte: 7 } } };
  const { versions } = dataOf({ ...longHistory(3), "avrolve.json": config }).protocols[0];
  expect(versions.map(({ step }) => step?.advice.includes("Freeze"))).toEqual([undefined, false, true]);
});

test("advice for a staged version passes over the staged ones below it", () => {
  const { versions } = dataOf({ ...longHistory(11), "avrolve.json": { versionOverrides: { Order: 9 } } }).protocols[0];
  expect(versions.at(-1).step).toMatchObject({ from: 10, advice: expect.stringMatching(/^Writers first/) });
});

test("the advice names the versions that it counts as in use, and those that it leaves out", () => {
  const symbols = (...all) => ({ state: enumOf("State", all) });
  const fields = [symbols("A"), symbols("A", "B"), { ...symbols("A", "B"), total: "int" }];
  const schemas = [...fields, { ...fields[2], note: withDefault("string", "") }].map(order);
  const { versions } = dataOf(Object.fromEntries(schemas.map((one, at) => [versionFile("Order", at + 1), one])))
    .protocols[0];
  expect(versions[1].step.inUse).toBe("This advice counts the code and data of v1.");
  expect(versions[3].step).toMatchObject({
    advice: expect.stringMatching(/^Any order/),
    inUse:
      "This advice counts code at v2 and v3, and data from v3. It leaves out code at v1, which already cannot read v3. " +
      "It leaves out data from v1 and v2, which v3 already cannot read.",
  });
});

test("the order of a rollout follows from the map's cells for the versions that are named as in use", () => {
  const shape = fc.record({ symbols: fc.subarray(["B", "C"]), fields: fc.subarray(["x", "y"]) });
  const schemaOf = ({ symbols, fields }) =>
    order({ state: enumOf("State", ["A", ...symbols]), ...Object.fromEntries(fields.map((name) => [name, "int"])) });
  const numbersIn = (text) =>
    [...text.matchAll(/v(\d)(?: to v(\d))?/g)].flatMap(([, from, to = from]) =>
      [1, 2, 3, 4].filter((version) => version >= from && version <= to),
    );
  const agrees = (shapes, pin) => {
    const files = Object.fromEntries(shapes.map((one, at) => [versionFile("Order", at + 1), schemaOf(one)]));
    const { versions, matrix } = dataOf({ ...files, "avrolve.json": { versionOverrides: { Order: pin } } })
      .protocols[0];
    const reads = (reader, writer) => ".!".includes(matrix.heat[reader - 1][writer - 1]);
    for (const { version, step } of versions.slice(1)) {
      const [code, data = code] = step.inUse.split(".")[0].split("data from");
      const oldReadsNew = numbersIn(code).every((old) => reads(old, version));
      const newReadsOld = numbersIn(data).every((old) => reads(version, old));
      const orders = newReadsOld ? ["Readers first", "Any order"] : ["No safe order", "Writers first"];
      expect(step.advice.split(";")[0]).toBe(orders[Number(oldReadsNew)]);
    }
  };
  const shapes = fc.array(shape, { minLength: 4, maxLength: 4 });
  fc.assert(fc.property(shapes, fc.integer({ min: 1, max: 4 }), agrees), { seed: 1, numRuns: 40 });
});

test("every finding of the check is shown somewhere", () => {
  const files = { ...ORDERS, "protocols/Broken.avsc": "{", [versionFile("Order", 9)]: order({}) };
  const { findings, protocols } = dataOf(files);
  const shown = [findings, ...protocols.flatMap((one) => [one.findings, ...one.versions.map((v) => v.findings)])];
  expect(shown.flat()).toHaveLength(checkTree(loadTree({ cwd: project(files).folder, overrides: {} })).length);
});

test("10,609 cells store each finding and change once", () => {
  const { matrix } = dataOf(longHistory(103)).protocols[0];
  expect(matrix.findings.items).toHaveLength(10);
  expect(matrix.changes.items).toHaveLength(102);
  expect(listAt(matrix.changes, 102 * 103)).toHaveLength(102);
  expect(JSON.stringify(matrix).length).toBeLessThan(150_000);
});

test("a very long history has its latest versions compared", () => {
  const schema = parse(order({}));
  const { versions } = matrixOf(Array.from({ length: 1000 }, (_, version) => ({ version, schema })));
  expect([versions.length, versions.at(-1)]).toEqual([MAX_COMPARED, 999]);
});

describeCorpus("the matrix of Venice's KafkaMessageEnvelope", () => {
  test("agrees with Avro Java, and keeps each pair's diff", () => {
    const name = "KafkaMessageEnvelope";
    const history = veniceVersions(name).map((version) => ({ version, schema: veniceSchema(name, version) }));
    const { versions, heat, changes } = matrixOf(history);
    const rows = rowsOf("venice-verdicts.jsonl").filter(({ protocol }) => protocol === name);
    expect(rows).toHaveLength(versions.length ** 2);
    for (const { reader, writer, compatible } of rows) {
      const [row, column] = [versions.indexOf(reader), versions.indexOf(writer)];
      expect("=.!".includes(heat[row][column])).toBe(compatible);
      const diff = row > column ? diffSchemas(history[column].schema, history[row].schema) : [];
      const kept = listAt(changes, row * versions.length + column);
      expect(kept.map(({ text }) => text).sort()).toEqual(diff.map(({ description }) => description).sort());
    }
  });
});
