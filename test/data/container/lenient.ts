export const recordOf = (name, types, more = {}) => ({
  type: "record",
  name,
  fields: Object.entries(types).map(([field, type]) => ({ name: field, type, ...more })),
});

const point = recordOf("Point", { x: "int" });

/** Schemas that the specification forbids and Avro Java reads from a header, each with a record's bytes and value. */
export const LENIENT_FILES = [
  [
    "odd field names",
    recordOf("R", { "a-b": "int", "1st": "int", größe: "int" }),
    [2, 4, 6],
    { "a-b": 1, "1st": 2, größe: 3 },
  ],
  ["odd type names", recordOf("my-app.2024.row$1", { a: "int" }), [2], { a: 1 }],
  ["a type with a primitive's short name", recordOf("app.string", { a: "int" }), [2], { a: 1 }],
  ["a namespace that is no text", { ...point, namespace: 5 }, [2], { x: 1 }],
  ["odd symbols", { type: "enum", name: "E", symbols: ["en-GB", "n/a"] }, [2], "n/a"],
  ["an enum's default that is no text", { type: "enum", name: "E", symbols: ["A"], default: 0 }, [0], "A"],
  ["a null default for a string", recordOf("R", { a: "string" }, { default: null }), [0], { a: "" }],
  ["a default in quotes", recordOf("R", { a: ["null", "int"] }, { default: "null" }), [2, 2], { a: 1 }],
  ["a type used before its definition", recordOf("R", { a: "Point", b: point }), [2, 4], { a: { x: 1 }, b: { x: 2 } }],
  ["a type defined twice alike", recordOf("R", { a: point, b: point }), [2, 4], { a: { x: 1 }, b: { x: 2 } }],
].map(([title, schema, data, value]) => ({ title, schema: JSON.stringify(schema), data, value }));
