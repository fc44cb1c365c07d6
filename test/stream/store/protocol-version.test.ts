import { expect, test } from "@jest/globals";
import { generated, source } from "../../support/generated.js";
import { record } from "../../support/schemas.js";

// AdminOperation has no such setting yet. This holds the writer that it goes through to the rule.
test("false is refused for a new setting whose default is true, where it would be read back as true", () => {
  const before = record("Settings", {});
  const after = { ...before, fields: [{ name: "enabled", type: "boolean", default: true }] };
  const { SettingsHistory } = generated(source("Settings", [before, after])).load("Settings.history.ts");
  expect(SettingsHistory.encode({ enabled: true }, 1)).toHaveLength(0);
  expect(() => SettingsHistory.encode({ enabled: false }, 1)).toThrow("at enabled: expected the default");
});
