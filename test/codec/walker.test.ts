// The codec's own tests once more, as they run where code cannot be made from strings.
import { expect, jest, test } from "@jest/globals";

jest.doMock("../../src/codec/can-generate.js", () => ({ canGenerateCode: () => false }));
for (const suite of ["converters", "errors", "limits", "values"]) jest.requireActual(`./${suite}.test.js`);

test("these tests ran on the walker", () => {
  const { availableEngine, WALKING_ENGINE } = jest.requireActual("../../src/codec/engine.js");
  expect(availableEngine()).toBe(WALKING_ENGINE);
});
