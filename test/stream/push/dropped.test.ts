import { expect, test } from "@jest/globals";
import { parseSchema } from "../../../src/index.js";
import { droppedFields } from "../../../src/compat/value-type.js";

function tree(name, ...more) {
  const leaf = { type: "record", name: "Leaf", fields: more };
  const fields = [name, { name: "kids", type: { type: "array", items: ["null", "Tree", leaf] } }];
  return parseSchema(JSON.stringify({ type: "record", name: "Tree", fields }));
}

test("fields are found at any depth, and one that an alias takes is kept", () => {
  const writer = tree({ name: "title", type: "string" }, { name: "colour", type: "int" });
  expect(droppedFields(writer, writer)).toEqual([]);
  expect(droppedFields(tree({ name: "label", type: "string", aliases: ["title"] }), writer)).toEqual(["Leaf.colour"]);
  expect(droppedFields(tree({ name: "label", type: "string" }), writer)).toEqual(["Tree.title", "Leaf.colour"]);
});
