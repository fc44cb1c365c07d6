import { expect, test } from "@jest/globals";
import { registry } from "../registry/sync/support.js";
import { project, runInBackground } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";

const RULE = "default-without-value";
const never = withDefault({ type: "long", logicalType: "timestamp-millis" }, 2 ** 60);
const FILES = {
  "protocols/Job/v1/Job.avsc": record("Job", { id: "int" }),
  "protocols/Job/v2/Job.avsc": record("Job", { id: "int", expires: never }),
};
const staged = { versionOverrides: { Job: 1 } };

test("no command calls a version safe whose default makes no value", () => {
  const { run, write } = project({ ...FILES, "avrolve.json": staged });
  const says = (status, text) => ({ status, stdout: expect.stringContaining(text) });
  const check = run("check");
  expect(check).toMatchObject(says(1, `error[${RULE}]`));
  expect(check.stdout).toContain("v2 cannot read data from v1");
  expect(run("diff", "Job", "1", "2").stdout).toContain("v2 cannot read all of v1's data; v1 reads v2's data.");
  expect(run("verify")).toMatchObject(says(1, "DecodeError"));
  expect(run("promote", "Job").status).toBe(1);

  const waiver = { protocol: "Job", version: 2, rule: RULE, path: "expires", reason: "v1 has drained" };
  write({ "avrolve.json": { ...staged, waivers: [waiver] } });
  expect(run("verify")).toMatchObject(says(0, `waived: v2, expires [${RULE}]`));
  expect(run("promote", "Job")).toMatchObject(says(0, "writers first"));
});

test("init adopts it as history", () => {
  const { run } = project(FILES);
  expect(run("init").status).toBe(0);
  const { status, stdout } = run("check", "--format", "json", "--inherited");
  expect(status).toBe(0);
  expect(JSON.parse(stdout).findings).toContainEqual(expect.objectContaining({ rule: RULE, severity: "note" }));
});

test.each([
  [{}, { longs: "number" }, withDefault("long", 2 ** 60)],
  [{ logicalTypes: "raw" }, {}, never],
])("a plain check fails a switch from %j to %j that leaves released data unreadable", (before, after, expires) => {
  const v2 = { "protocols/Job/v2/Job.avsc": record("Job", { id: "int", expires }) };
  const { run, write } = project({ ...FILES, ...v2, "avrolve.json": before });
  run("init");
  expect(run("check").status).toBe(0);
  write({ "avrolve.json": after });
  expect(run("check")).toMatchObject({ status: 1, stdout: expect.stringContaining(`error[${RULE}]`) });
});

test("pull brings it as history too", async () => {
  const { url, register } = await registry();
  for (const schema of Object.values(FILES)) await register("Job", schema);
  const app = project();
  expect(await runInBackground(app, ["pull", "--registry", url])).toMatchObject({ status: 0 });
  expect(app.run("check")).toMatchObject({ status: 0, stdout: expect.stringContaining("Pulled as it is from Job.") });
});
