import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { project, ROOT } from "../support/project.js";
import { FIRST, history, tree } from "../tree/trees.js";

const page = (name) => readFileSync(join(ROOT, "docs", name), "utf8");

/** One side of a diff block. */
const sideOf = (diff, otherSign) => diff.replace(new RegExp(`^\\${otherSign}.*\\n`, "gm"), "").replace(/^./gm, "");

const patternOf = (shown) => new RegExp(`^${shown.replace(/[^\w\s…]/g, "\\$&").replaceAll("…", "[^]*?")}$`);

test("docs/workflow.md happens as it is written", () => {
  const app = project();
  const commands = [];
  for (const [, prose, language, block] of page("workflow.md").matchAll(/([^]*?)```(\w+)\n([^]*?)```/g)) {
    if (language === "diff") {
      const file = /`(\S+\.avsc)`/.exec(prose)[1];
      expect(app.read(file)).toContain(sideOf(block, "+"));
      app.write({ [file]: app.read(file).replace(sideOf(block, "+"), sideOf(block, "-")) });
      continue;
    }
    for (const [, command, stdout] of block.matchAll(/^\$ avrolve (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
      const status = stdout.includes("Failed") ? 1 : 0;
      const expected = { command, status, stdout: expect.stringMatching(patternOf(stdout)), stderr: "" };
      expect({ command, ...app.run(...command.split(" ")) }).toEqual(expected);
      commands.push(command.split(" ")[0]);
    }
  }
  expect(commands).toEqual(expect.arrayContaining(["init", "bump", "check", "freeze", "promote"]));
});

test("the config in docs/config.md is valid, and its waiver matches", () => {
  const [, config] = /```json\n([^]*?)```/.exec(page("config.md"));
  const app = tree({ ...history("Order", FIRST, { ...FIRST, note: "string" }), "avrolve.json": config });
  expect(app.check()).toMatchObject([{ waived: "v1 never ran." }]);
});
