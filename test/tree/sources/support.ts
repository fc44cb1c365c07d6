import { checkAgainstBase } from "../../../src/tree/gate/check.js";
import { compareWith } from "../../../src/tree/gate/comparison.js";
import { loadTree } from "../../../src/tree/load/load.js";
import { oncePerCause } from "../../../src/tree/sources/attribution.js";
import { record, withDefault } from "../../support/schemas.js";
import { workingTree } from "../gate/repository.js";

export const NOTE = withDefault("string", "");
export const order = (fields = {}, attributes = {}) =>
  record("Order", { id: "string", ...fields }, { namespace: "shop", ...attributes });
export const address = (fields = {}) => record("shop.Address", { street: "string", ...fields });

export const brief = (findings) =>
  findings.map(({ severity, inherited, rule, protocol, path }) =>
    [inherited ? "inherited" : severity, rule, protocol, path].filter(Boolean).join(" "),
  );

/** `main` gets a commit for each state, in which null deletes a file. The branch `feature` is checked out. */
export function history(...states) {
  const repo = workingTree();
  const edit = (files) => {
    for (const [file, content] of Object.entries(files)) {
      if (content === null) repo.remove(file);
      else repo.write({ [file]: content });
    }
  };
  repo.git("init", "--initial-branch", "main");
  for (const state of states) {
    edit(state);
    repo.commit();
  }
  repo.git("switch", "--create", "feature");
  /** What `check PATH... --base main` finds, in this process. */
  const findings = ({ paths = ["schemas"], level = undefined } = {}) => {
    const overrides = { paths: paths ?? undefined, level };
    const comparison = compareWith("main", loadTree({ cwd: repo.folder, overrides }), overrides);
    return oncePerCause(comparison.tree, checkAgainstBase(comparison));
  };
  const after = (files, options?) => {
    edit(files);
    return brief(findings(options));
  };
  const report = (...args) => {
    const { status, stdout, stderr } = repo.run("check", ...args, "--format", "json");
    if (status === 2) throw new Error(stderr);
    return { status, ...JSON.parse(stdout) };
  };
  return { ...repo, edit, findings, after, report };
}
