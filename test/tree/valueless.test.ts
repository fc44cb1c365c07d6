import { expect, test } from "@jest/globals";
import { pageData } from "../../src/report/html/page-data.js";
import { HEAT } from "../../src/report/page/data.js";
import { rolloutAdvice } from "../../src/tree/gate/rollout.js";
import { withDefault } from "../support/schemas.js";
import { fileOf, repository, rulesOf, state } from "./gate/repository.js";
import { history, tree } from "./trees.js";

const huge = { expires: withDefault("long", 2 ** 60) };

test("the report's matrix and advice follow the value options", () => {
  const app = tree({ ...history("Job", {}, huge), "avrolve.json": { values: "avsc" } });
  const [{ matrix, versions }] = pageData(app.load(), app.check(), "1").protocols;
  expect(matrix.heat).toEqual([HEAT.same + HEAT.reads, HEAT.break + HEAT.same]);
  expect(versions[1].step.advice).toContain("v2 cannot read data from v1");
});

test("a break that a branch causes by changing the options is not history", () => {
  const errorsAfter = (before, after) => {
    const repo = repository({ [fileOf(1)]: state(), [fileOf(2)]: state(huge), "avrolve.json": before });
    repo.write({ "avrolve.json": after });
    return rulesOf(repo.gate()).filter((line) => line.startsWith("error"));
  };
  expect(errorsAfter({}, { longs: "number" })).toEqual([expect.stringContaining("default-without-value")]);
  expect(errorsAfter({ longs: "number" }, { values: "avsc" })).toEqual([]);
});

test("rollout advice names no hazard whose rule is off", () => {
  const files = history("Job", { n: withDefault("int", 0) }, { n: withDefault("int", 1) });
  const reasonWith = (rules) => {
    const app = tree({ ...files, "avrolve.json": { versionOverrides: { Job: 1 }, settings: { Job: { rules } } } });
    return rolloutAdvice(app.load())[0].rollout.reason;
  };
  expect(reasonWith({})).toContain("hazards: default-changed");
  expect(reasonWith({ "default-changed": "off" })).not.toContain("hazards");
});
