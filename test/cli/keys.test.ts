import { expect, test } from "@jest/globals";
import { writeContainer } from "../../src/data/index.js";
import { project } from "../support/project.js";

const item = (...fields) => ({ type: "record", name: "Item", fields });
const id = { name: "id", type: "string", default: "" };
const tags = { name: "tags", type: { type: "map", values: "int" }, default: {} };

const place = project({ "Item.avsc": item(id, tags), "keyless.jsonl": "{}\n", "help.jsonl": '{"id":"help"}\n' });
place.run("store", "create", "items", "--schema", "Item.avsc", "--partitions", "1");
const push = (file, key) => place.run("push", "items", file, "--key", key);

test("a key never comes from its field's default", async () => {
  await writeContainer(place.path("other.avro"), JSON.stringify(item({ name: "ID", type: "string" })), [{ ID: "a" }]);
  for (const file of ["keyless.jsonl", "other.avro"]) {
    expect(push(file, "id")).toMatchObject({ status: 1, stderr: expect.stringMatching(/BAD_RECORD.*\bid\b/) });
  }
});

test("a map is no key", () => {
  expect(push("help.jsonl", "tags").stderr).toContain("BAD_KEY_FIELD: tags holds a map");
});

test("help is a key like any other", () => {
  push("help.jsonl", "id");
  place.run("ingest", "items");
  expect(place.run("get", "items", "help").stdout).toBe('{"id":"help","tags":{}}\n');
});

test("a container's fields that the store lacks are named", async () => {
  const schema = JSON.stringify(item(id, { name: "email", type: "string" }));
  await writeContainer(place.path("wider.avro"), schema, [{ id: "a", email: "a@example.com" }]);
  expect(push("wider.avro", "id")).toMatchObject({ status: 0, stderr: expect.stringContaining("out: Item.email.") });
});
