import { expect, test } from "@jest/globals";
import { adviseRollout } from "../../src/compat/rollout.js";
import { withDefault } from "../support/schemas.js";
import { crate, versionsOf } from "./support.js";

function advise(schemas, deployment = {}) {
  const versions = versionsOf(schemas);
  return adviseRollout(versions.at(-1), versions.slice(0, -1), deployment);
}

const base = crate({ x: "int" });
const optional = crate({ x: "int", y: withDefault("int", 0) });
const widened = crate({ x: "long" });
const required = crate({ x: "int", y: "int" });

test.each([
  [optional, {}, "any order", true, "read each other's data"],
  [widened, {}, "readers first", false, "v1 cannot read data from v2"],
  [required, {}, "writers first", true, "v2 cannot read data from v1"],
  [crate({ x: "string" }), {}, "no safe order", false, "v2 cannot read data from v1, and v1 cannot"],
  [optional, { framed: true }, "readers first", false, "Freeze v2"],
  [optional, { framed: true, frozen: true }, "any order", true, "once every reader runs a build that has v2"],
  [widened, { framed: true, frozen: true }, "readers first", false, "upgrade every reader"],
  [required, { framed: true }, "no safe order", false, "then writers can go first"],
  [required, { framed: true, frozen: true }, "writers first", true, "upgrade every writer"],
])("case %#: %j with %j is %s", (next, deployment, order, rollbackSafe, reason) => {
  expect(advise([base, next], deployment)).toEqual({
    order,
    rollbackSafe,
    needsFreeze: reason === "Freeze v2" || reason === "then writers can go first",
    reason: expect.stringContaining(reason),
  });
});

test("the first version needs no order", () => {
  expect(advise([base], { framed: true })).toMatchObject({ order: "any order", needsFreeze: false });
});

test("a version two steps back counts", () => {
  expect(advise([base, optional, required])).toMatchObject({
    order: "writers first",
    reason: expect.stringContaining("from v1,"),
  });
});

test("a version that the running one already fails with does not count", () => {
  expect(advise([crate({ x: "string" }), base, optional]).order).toBe("any order");
});

test("a safe order names the hazards that it does not prevent", () => {
  const at = (logicalType) => crate({ at: { type: "long", logicalType } });
  expect(advise([at("timestamp-millis"), at("timestamp-micros")])).toMatchObject({
    order: "any order",
    reason: expect.stringContaining("hazards: logical-type-changed."),
  });
  expect(advise([base, optional]).reason).not.toContain("hazards");
});

test.each([
  [optional, {}, "The new version and the versions in use read"],
  [widened, {}, "main cannot read data from the new version, so"],
  [widened, { canFreeze: true }, "readers cannot go back."],
  [required, {}, "The new version cannot read data from main, so"],
  [optional, { framed: true }, "Upgrade every reader before any writer."],
  [required, { framed: true }, "Mend the breaks"],
])("versions without numbers go by their labels, and cannot be frozen: case %#", (next, deployment, reason) => {
  const [before, after] = versionsOf([base, next]);
  const advice = adviseRollout({ ...after, label: "the new version" }, [{ ...before, label: "main" }], deployment);
  expect(advice).toMatchObject({ needsFreeze: false, reason: expect.stringContaining(reason) });
  expect(advice.reason).not.toMatch(/freeze|v\d/i);
});
