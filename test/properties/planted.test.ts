import { expect, test } from "@jest/globals";
import { PLANTED_BUGS } from "../../scripts/planted-bugs.js";
import { planting } from "../../scripts/planting.js";
import { PLANTED_BUGS as SIMULATED } from "../../scripts/simulation/planted-bugs.js";

test("every planted bug still has its place in the source", () => {
  const lost = Object.entries({ ...PLANTED_BUGS, ...SIMULATED }).flatMap(([name, bug]) => {
    try {
      planting(bug);
      return [];
    } catch (error) {
      return `${name}: ${error.message}`;
    }
  });
  expect(lost).toEqual([]);
});
