import { expect, test } from "@jest/globals";
import { keysFor } from "../../src/cli/store/keys.js";
import { toHex } from "../support/schemas.js";

test.each([
  ['"long"', "5", ["0a"]],
  ['"long"', "9007199254740993", ["8280808080808020"]],
  ['["int", "long"]', "5", ["000a"]],
  ['["int", "long"]', "4294967296", ["028080808020"]],
  ['["long", "string"]', "5", ["020235", "000a"]],
  ['{"type": "long", "logicalType": "timestamp-micros"}', "1970-01-01T00:00:00.000001Z", ["02"]],
])("with keys of %s, a typed %s stands for %j", (schema, text, expected) => {
  expect(keysFor(text, schema, ["convert"]).map(toHex)).toEqual(expected);
});
