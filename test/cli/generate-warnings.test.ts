import { expect, test } from "@jest/globals";
import { project } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";

test("a default that the chosen options cannot hold, and no required read needs, is a located warning of check and of generate", () => {
  const { run, write } = project({
    "avrolve.json": { longs: "number", compatibility: "FORWARD" },
    "protocols/Job/v1/Job.avsc": record("Job", {}),
    "protocols/Job/v2/Job.avsc": record("Job", { expires: withDefault("long", 2 ** 60) }),
  });
  const findings = () => JSON.parse(run("check", "--format", "json").stdout).findings;
  expect(findings()).toMatchObject([{ rule: "default-too-large", severity: "warning", path: "expires", line: 8 }]);
  expect(run("generate")).toMatchObject({ status: 0, stderr: expect.stringMatching(/Job.avsc:8: .*too large/) });
  write({ "avrolve.json": {} });
  expect(findings()).toEqual([]);
});

test("generate says that a record at the tree's root makes no code, unless a version uses it", () => {
  const { run, write } = project({
    "protocols/Job/v1/Job.avsc": record("Job", { at: "Address" }),
    "protocols/Address.avsc": record("Address", {}),
    "protocols/Line.avsc": record("Line", {}),
    "protocols/Invoice.avsc": record("Invoice", { line: "Line" }),
    "protocols/Colour.avsc": { type: "enum", name: "Colour", symbols: ["RED"] },
  });
  // Locking gives v1 a copy of Address, which it then uses in place of the root's.
  run("init");
  expect(run("generate").stderr).toMatch(
    /^note: No protocol uses protocols\/Invoice.avsc, so .*protocols\/Invoice\/v1\/Invoice.avsc\.\n$/,
  );
  write({ "avrolve.json": { rules: { "stray-schema": "off" } } });
  expect(run("generate").stderr).toBe("");
});

test("another tree's code does not displace the project's own, and a file is no tree", () => {
  const { run } = project({
    "protocols/A/v1/A.avsc": record("A", {}),
    "other/B/v1/B.avsc": record("B", {}),
    "fork/A/v1/A.avsc": record("A", { id: "int" }),
  });
  run("generate");
  expect(run("generate", "--protocols", "fork")).toMatchObject({ status: 2, stderr: expect.stringContaining("--out") });
  expect(run("generate", "--protocols", "other")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--out"),
  });
  expect(run("generate", "--protocols", "other", "--out", "elsewhere").status).toBe(0);
  expect(run("generate", "--check").status).toBe(0);
  expect(run("check", "--protocols", "other/B/v1/B.avsc")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is a file"),
  });
});
