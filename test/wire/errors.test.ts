import { expect, jest, test } from "@jest/globals";
import * as wire from "../../src/wire/index.js";

const errorsOf = ({ EncodeError, DecodeError, UnknownVersionError }) => [
  new EncodeError("Job", "", "an int", "null"),
  new DecodeError("Job", "", 0, "the input ends"),
  new UnknownVersionError("Job", 2, [1]),
];
const CLASSES = [wire.EncodeError, wire.DecodeError, wire.UnknownVersionError];
const classesOf = (value) => CLASSES.filter((type) => value instanceof type);

test("an error of another copy of the runtime is an instance of its own class alone", async () => {
  let copy;
  await jest.isolateModulesAsync(async () => (copy = await import("../../src/wire/index.js")));
  expect(copy.DecodeError).not.toBe(wire.DecodeError);
  expect(errorsOf(copy).map(classesOf)).toEqual(CLASSES.map((type) => [type]));
});

test("another library's error of the same name is not one, nor is a parent an instance of a subclass", () => {
  const others = [Object.assign(new Error(), { name: "DecodeError" }), null, undefined, "DecodeError"];
  expect(others.flatMap(classesOf)).toEqual([]);
  class Mine extends wire.DecodeError {}
  expect(errorsOf(wire)[1] instanceof Mine).toBe(false);
  expect(new Mine("Job", "", 0, "") instanceof Mine).toBe(true);
});
