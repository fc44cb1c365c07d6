import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { checkAgainstBase } from "../../../src/tree/gate/check.js";
import { compareWith } from "../../../src/tree/gate/comparison.js";
import { loadTree } from "../../../src/tree/load/load.js";
import { digestOf, lockOf, printLock } from "../../../src/tree/lock/lock.js";
import { project } from "../../support/project.js";
import { record, withDefault } from "../../support/schemas.js";

for (const name of Object.keys(process.env)) if (name.startsWith("GIT_")) delete process.env[name];
Object.assign(process.env, {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CEILING_DIRECTORIES: tmpdir(),
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
  GIT_EDITOR: "true",
});

export const OPTIONAL = withDefault("long", 0);

export const state = (fields = {}, attributes = {}) => record("State", { id: "int", ...fields }, attributes);
export const fileOf = (version, name = "State", tree = "protocols") => `${tree}/${name}/v${version}/${name}.avsc`;
export const rulesOf = (findings) => findings.map(({ severity, rule }) => `${severity} ${rule}`);

/** A project, with git and the gate at hand. */
export function workingTree(files = {}) {
  const base = project(files);
  const options = { cwd: base.folder, env: process.env, encoding: "utf8", stdio: "pipe" };
  const git = (...args) => execFileSync("git", args, options).trim();
  return {
    ...base,
    git,
    has: (file) => existsSync(base.path(file)),
    remove: (file) => rmSync(base.path(file), { recursive: true }),
    commit(more = {}) {
      base.write(more);
      git("add", "--all");
      git("commit", "--allow-empty", "--message", "Change");
    },
    /** Whether git finished without conflicts. */
    tries: (...args) => spawnSync("git", args, options).status === 0,
    /** Runs a command that must succeed. */
    avrolve(...args) {
      const { status, stdout, stderr } = base.run(...args);
      if (status !== 0) throw new Error(`avrolve ${args.join(" ")} exited with ${status}:\n${stdout}${stderr}`);
      return stdout;
    },
    compare: (ref = "main", cwd = ".") => compareWith(ref, loadTree({ cwd: base.path(cwd) })),
    gate(ref = "main", cwd = ".") {
      return checkAgainstBase(this.compare(ref, cwd));
    },
  };
}

/** `main` holds the files, after `prepare`; the branch `feature` is checked out. */
export function repository(files, prepare?) {
  const tree = workingTree(files);
  tree.git("init", "--initial-branch", "main");
  prepare?.(tree);
  tree.commit();
  tree.git("switch", "--create", "feature");
  return {
    ...tree,
    /** Commits here, then commits what `change` does on main, and comes back. */
    onMain(change) {
      tree.commit();
      tree.git("switch", "main");
      change();
      tree.commit();
      tree.git("switch", "feature");
    },
  };
}

/** A lock that matches every version as it is now. */
export function lockFor(repo, cwd = ".") {
  const lines = loadTree({ cwd: repo.path(cwd) }).protocols.flatMap(({ name, versions }) =>
    versions.map(({ version, schema }) => [name, version, digestOf(schema)]),
  );
  return printLock(lockOf(lines));
}
