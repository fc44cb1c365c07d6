import { resolve } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { checkHistory } from "../../src/compat/history/check.js";
import { encodeDatum } from "../../src/schema/datum.js";
import { fieldNamed } from "../../src/schema/match.js";
import { namedTypesOf } from "../../src/schema/model.js";
import { schemaText } from "../../src/schema/print.js";
import { checkTree } from "../../src/tree/check/check.js";
import { loadTree } from "../../src/tree/load/load.js";
import { parse, record, toHex } from "../support/schemas.js";

const tree = loadTree({ cwd: resolve(__dirname, "../..") });
const { protocols } = tree;
const versionsOf = (name) => protocols.find((protocol) => protocol.name === name).versions;

test("the tree passes FULL_TRANSITIVE with no warnings", () => {
  expect(new Set(protocols.map((protocol) => protocol.level))).toEqual(new Set(["FULL_TRANSITIVE"]));
  expect(checkTree(tree).filter((finding) => finding.severity !== "note")).toEqual([]);
});

describe.each(["KafkaMessageEnvelope", "PartitionState", "StoreMetaValue", "AdminOperation"])("%s", (name) => {
  const types = versionsOf(name).flatMap(({ schema }) => namedTypesOf(schema));

  test("documents every type and field", () => {
    const parts = types.flatMap((type) => [type, ...(type.fields ?? [])]);
    expect(parts.filter((part) => !part.doc).map((part) => part.name)).toEqual([]);
  });

  test("gives every enum the default UNKNOWN", () => {
    expect(types.filter((type) => type.type === "enum" && type.default !== "UNKNOWN").map((type) => type.name)).toEqual(
      [],
    );
  });
});

test.each([
  ["PartitionState", "PartitionState", "batchPushRecordCount", "long"],
  ["StoreMetaValue", "StoreMetaValue", "batchPushRecordCountVerificationEnabled", "boolean"],
  ["AdminOperation", "StoreSettings", "batchPushRecordCountVerificationEnabled", "boolean"],
])("version 3 of %s adds %s.%s, which is 0 or false in older data", (name, owner, fieldName, type) => {
  const [, before, after] = versionsOf(name).map(({ schema }) =>
    fieldNamed(
      namedTypesOf(schema).find((named) => named.name === owner),
      fieldName,
    ),
  );
  expect([before, after.type.type, toHex(encodeDatum(after.default))]).toEqual([undefined, type, "00"]);
});

test.each([
  ["KafkaMessageEnvelope", "payload"],
  ["AdminOperation", "change"],
])("%s takes a new kind in Extension, and not as a branch of %s", (name, union) => {
  const versions = versionsOf(name);
  const findingsAfter = (edit) => {
    const json = JSON.parse(schemaText(versions.at(-1).schema));
    edit(json.fields.find((field) => field.name === union).type);
    const next = { version: versions.at(-1).version + 1, schema: parse(json) };
    return checkHistory(name, [...versions, next], "FULL_TRANSITIVE").filter(({ version }) => version === next.version);
  };
  const kind = record("Pause", { seconds: "int" });
  const asField = (branches) => branches.at(-1).fields.push({ name: "pause", type: ["null", kind], default: null });
  expect(findingsAfter(asField)).toEqual([]);
  expect(findingsAfter((branches) => branches.push(kind)).map(({ rule }) => rule)).toEqual(["missing-union-branch"]);
});
