// `npm run test:quick` runs the test files that this rule finds. They need no build.
import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import all from "./jest.config.js";

/** The helpers of the tests directly in these folders are cheap. Those of the others start servers and open logs. */
const LIGHT_FOLDER = /^(codec|codegen|compat|data|report|schema|tree|values|wire)\/[^/]+$/;
const IMPORTS_HELPER = /from "\.(?!.*\/src\/)/;
/** A test is slow if it reads the corpus, runs a compiler or another process, or reaches for the built package. */
const SLOW = /support\/(corpus|generated)|"typescript"|child_process|\brun(With)?\(/;

function isQuick(file) {
  const text = readFileSync(join("test", file), "utf8");
  return !SLOW.test(text) && (LIGHT_FOLDER.test(file) || !IMPORTS_HELPER.test(text));
}

const testMatch = readdirSync("test", { recursive: true })
  .map((file) => file.replaceAll(sep, "/"))
  .filter((file) => file.endsWith(".test.ts") && isQuick(file))
  .map((file) => `<rootDir>/test/${file}`);

export default { ...all, projects: [{ ...all.projects[0], testRegex: [], testMatch }] };
