import { checkTree } from "../../src/tree/check/check.js";
import { Transaction } from "../../src/tree/files/transaction.js";
import { loadTree } from "../../src/tree/load/load.js";
import { lock } from "../../src/tree/release/workflow.js";
import { project } from "../support/project.js";
import { record, thrownBy, withDefault } from "../support/schemas.js";

export const FIRST = { id: "string" };
export const SAFE = { id: "string", note: withDefault("string", "") };
export const BREAKING = { id: "string", total: "long" };

export const fileOf = (name, version) => `protocols/${name}/v${version}/${name}.avsc`;

/** The files of a protocol whose versions, from v1, have these fields. */
export const history = (name, ...versions) =>
  Object.fromEntries(versions.map((fields, index) => [fileOf(name, index + 1), record(name, fields)]));

/** A project, with ways to load, check and lock it in this process. */
export function tree(files) {
  const app = project(files);
  const load = (options = {}) => loadTree({ cwd: app.folder, ...options });
  const change = (step) => Transaction.run(app.folder, (transaction) => step(transaction, load()));
  const lockAll = () =>
    change((transaction, loaded) => {
      const releases = loaded.protocols.map((protocol) => ({ protocol, to: protocol.current }));
      return lock(transaction, loaded, releases);
    });
  const check = (options) => checkTree(load(options));
  const refusal = () => {
    const error = thrownBy(load);
    if (error.name !== "UsageError") throw error;
    return error.message;
  };
  return { ...app, load, change, lockAll, check, refusal };
}

export const brief = (findings) => findings.map((one) => `${one.severity} ${one.rule} ${one.file}`);
