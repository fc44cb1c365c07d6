import { symlinkSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "@jest/globals";
import { CommitSource } from "../../../src/tree/git/commit-source.js";
import { Git } from "../../../src/tree/git/git.js";
import { fileOf, OPTIONAL, repository, rulesOf, state, workingTree } from "./repository.js";

const ONE = { [fileOf(1)]: state() };
const EDIT = { [fileOf(1)]: state({ late: OPTIONAL }) };
const CHANGED = ["error released-version-changed"];

function cloneOf(origin, ...options) {
  const clone = workingTree();
  clone.git("clone", ...options, pathToFileURL(origin.folder).href, ".");
  return clone;
}

/** Main and the branch have each moved on, and main has a version that the branch lacks. */
function diverged() {
  const repo = repository(ONE);
  repo.commit({ "notes.txt": "feature" });
  repo.onMain(() => repo.write({ [fileOf(2)]: state({ count: OPTIONAL }) }));
  return repo;
}

describe("a commit as a source", () => {
  test("holds odd names and any bytes", () => {
    const names = ["-x", "a b", "é☃", 'q"\\', "tab\t", "line\nbreak", ":(glob)*", "__proto__"];
    const repo = repository(Object.fromEntries(names.map((name) => [`${name}/${name}.avsc`, `\0${name}\n`])));
    const source = new CommitSource(new Git(repo.folder), "main");
    for (const name of names) {
      expect(source.list(repo.path(name))).toEqual([{ name: `${name}.avsc`, kind: "file" }]);
      expect(String(source.read(repo.path(`${name}/${name}.avsc`)))).toBe(`\0${name}\n`);
    }
    expect([source.read(repo.path("-x")), source.list(repo.path("none"))]).toEqual([undefined, undefined]);
  });

  test("follows links within the commit, and no others", () => {
    const links = { folder: "real", file: "folder/a.avsc", loop: "loop", outside: __filename };
    const repo = repository({ "real/a.avsc": "A" }, ({ path }) => {
      for (const [name, target] of Object.entries(links)) symlinkSync(target, path(name));
    });
    const source = new CommitSource(new Git(repo.folder), "main");
    const read = (file) => source.read(repo.path(file))?.toString();
    expect(["folder/a.avsc", "file", "loop", "outside"].map(read)).toEqual(["A", "A", undefined, undefined]);
  });
});

describe("the gate works", () => {
  test("on a detached HEAD, a tag and a commit", () => {
    const repo = repository(ONE);
    repo.git("tag", "--annotate", "--message", "One", "release");
    repo.commit(EDIT);
    repo.git("switch", "--detach");
    for (const ref of ["release", "HEAD~1"]) expect(rulesOf(repo.gate(ref))).toEqual(CHANGED);
  });

  test("in a linked worktree, and in a subfolder under a hook's variables", () => {
    const repo = repository({ [`a b/${fileOf(1)}`]: state() });
    const linked = workingTree();
    repo.git("worktree", "add", "--detach", linked.folder);
    linked.write({ [`a b/${fileOf(1)}`]: EDIT[fileOf(1)] });
    const env = { GIT_DIR: linked.git("rev-parse", "--absolute-git-dir") };
    const { stdout } = linked.runWith({ cwd: "a b", env }, "check", "--base", "main", "--format", "json");
    expect(rulesOf(JSON.parse(stdout).findings)).toEqual(CHANGED);
  });

  test("where git converts line ends", () => {
    const clone = cloneOf(repository(ONE), "--config", "core.autocrlf=true");
    expect(clone.read(fileOf(1))).toContain("\r\n");
    const { tree, base } = clone.compare("origin/main");
    expect(base.protocols[0].versions[0].schema).toBe(tree.protocols[0].versions[0].schema);
  });

  test("on a tree that is a submodule", () => {
    const schemas = repository({ "State/v1/State.avsc": state() });
    const repo = repository({ "avrolve.json": {} }, ({ git }) =>
      git("-c", "protocol.file.allow=always", "submodule", "add", schemas.folder, "protocols"),
    );
    expect(repo.gate()).toEqual([]);
    repo.write(EDIT);
    expect(rulesOf(repo.gate())).toEqual(CHANGED);
  });

  test("before a branch's first commit", () => {
    const repo = repository(ONE);
    repo.git("checkout", "--orphan", "fresh");
    repo.write(EDIT);
    expect(rulesOf(repo.gate())).toEqual(CHANGED);
  });

  test("during a merge, when what it brings in is already released", () => {
    const repo = diverged();
    repo.git("merge", "--no-commit", "main");
    expect(repo.gate()).toEqual([]);
    repo.write({ [fileOf(2)]: state() });
    expect(rulesOf(repo.gate())).toEqual(CHANGED);
  });

  test("on a pull request's merge commit, even at depth 1", () => {
    const repo = diverged();
    repo.commit(EDIT);
    repo.git("switch", "--create", "pull", "main");
    repo.git("merge", "--no-edit", "feature");
    const clone = cloneOf(repo, "--depth=1", "--no-single-branch");
    expect(clone.gate("origin/main")).toContainEqual(expect.objectContaining({ rule: "released-version-changed" }));
  });

  test("in a shallow clone that reaches the merge base", () => {
    const repo = repository(ONE, ({ commit }) => [commit(), commit(), commit()]);
    repo.onMain(() => repo.write({ [fileOf(2)]: state() }));
    const clone = cloneOf(repo, "--depth=2", "--no-single-branch");
    expect(clone.git("rev-parse", "--is-shallow-repository")).toBe("true");
    expect(clone.gate("origin/main")).toEqual([]);
  });
});

describe("the gate says what to run", () => {
  test("in a clone that is too shallow, or lacks the branch, and that then works", () => {
    const clone = cloneOf(diverged(), "--depth=1");
    expect(() => clone.gate("origin/main")).toThrow("`git fetch --unshallow origin main:refs/remotes/origin/main`");
    clone.git("fetch", "--depth=1", "origin", "main:refs/remotes/origin/main");
    expect(() => clone.gate("origin/main")).toThrow("Run `git fetch --unshallow`");
    expect(() => clone.gate("main")).toThrow("Did you mean origin/main?");
    clone.git("fetch", "--unshallow");
    expect(clone.gate("origin/main")).toEqual([]);
  });

  test.each(["nope", "--output=written", "^main", "main..feature", "main:protocols", "0".repeat(40)])(
    "on the ref %s",
    (ref) => {
      const repo = repository(ONE);
      expect(() => repo.gate(ref)).toThrow("names no commit");
      expect(repo.git("status", "--porcelain")).toBe("");
    },
  );

  test("on an empty ref, unrelated histories, no commit, no repository and no git", () => {
    const repo = repository(ONE);
    expect(() => repo.gate("")).toThrow("--base is empty");
    expect(repo.runWith({ env: { PATH: "" } }, "check", "--base", "main")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Install git"),
    });
    repo.git("checkout", "--orphan", "fresh");
    repo.commit({ "notes.txt": "" });
    expect(() => repo.gate()).toThrow("no commit in common");

    const plain = workingTree(ONE);
    expect(() => plain.gate()).toThrow("not in a git repository");
    plain.git("init");
    expect(() => plain.gate()).toThrow("Nothing is committed yet");
  });

  test("on a tree that is a link out of the repository", () => {
    const outside = workingTree(ONE);
    const repo = repository({}, ({ path }) => symlinkSync(outside.path("protocols"), path("protocols")));
    expect(() => repo.gate()).toThrow("is a link out of the repository");
  });
});
