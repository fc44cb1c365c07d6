import { expect, test } from "@jest/globals";
import { project } from "../support/project.js";
import { fileOf, repository, state } from "../tree/gate/repository.js";

const offered = (app, ...words) => app.run("__complete", "zsh", ...words).stdout;

test("--base completes branches and tags that need no quoting", () => {
  const repo = repository({ [fileOf(1)]: state({}) });
  repo.git("branch", "release/1.x");
  repo.git("branch", "rel$(x)");
  repo.git("tag", "rel-2");
  expect(offered(repo, "check", "--base", "rel")).toBe("words\nrelease/1.x\nrel-2\n");
  expect(offered(repo, "check", "--base=ma")).toBe("words\n--base=main\n");
});

test("outside a repository, --base has nothing to offer", () => {
  expect(offered(project(), "check", "--base", "")).toBe("words\n");
});
