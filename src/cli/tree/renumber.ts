// The `renumber` command.
import { dirname, join } from "node:path";
import { errorsIn } from "../../tree/check/check.js";
import { Transaction } from "../../tree/files/transaction.js";
import { shellWord } from "../../tree/gate/findings.js";
import { loadTree, type Project } from "../../tree/load/load.js";
import { findProtocol, findVersion } from "../../tree/lookup.js";
import { type Branches, branchesOf } from "../../tree/merge/branches.js";
import type { Move } from "../../tree/merge/config-and-lock.js";
import { MergeConflict } from "../../tree/merge/files.js";
import { renumber } from "../../tree/merge/renumber.js";
import type { Tree } from "../../tree/model.js";
import { refuseOn } from "../failure.js";
import { print, tell } from "../print.js";
import { projectFrom, refuseForeign } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { renumberCommand } from "./commands.js";
import { regenerate } from "./generate.js";

type RenumberArguments = ArgumentsOf<typeof renumberCommand>;

function describeMove({ ref, own, other, isMerging }: Branches, { protocol, from, to }: Move, tree: Tree): string[] {
  const target = findVersion(other, protocol, to) ? `into v${to} of ${ref}` : `to v${to}`;
  const wasReleased = findVersion(own, protocol, from)!.released;
  const moved = `Moved this branch's change in ${protocol} v${from} ${target}`;
  // A staged version is whatever its source says, and git has not merged that yet.
  const source = isMerging ? undefined : findProtocol(tree, protocol)?.source;
  return [
    source
      ? `${moved}, which is staged. It follows ${tree.display(source.type.path)}, and gets the changes of ${ref} only in the merge: keep both sides there.`
      : `${moved}, which holds both branches' changes and is staged.`,
    ...(wasReleased ? [`It was released here: after the merge, freeze or promote ${protocol} again.`] : []),
  ];
}

function nextSteps({ ref, isMerging }: Branches): string[] {
  if (isMerging) return ["Next: run `avrolve check`, `git add` the files, and finish the merge."];
  return [
    `The rest of the tree now has the changes of ${ref} too.`,
    `Next: commit, and run \`git merge ${shellWord(ref)}\`. If git stops at a schema or at avrolve's files, run this command again.`,
  ];
}

function plan(transaction: Transaction, project: Project, argv: RenumberArguments): string[] {
  const branches = branchesOf(project, argv.base);
  refuseForeign(branches.own);
  refuseOn(branches.own, errorsIn(branches.own.findings));
  const moves = renumber(transaction, branches, argv.intoStaged);
  if (moves.length === 0 && !branches.isMerging) return [`No version number collides with ${argv.base}.`];

  const tree = loadTree({ ...project, source: transaction });
  refuseOn(tree, errorsIn(tree.findings), "The merged schemas would be invalid, so nothing was changed.");
  const isGenerated = transaction.read(join(tree.outFolder, "index.ts")) !== undefined;
  return [
    ...moves.flatMap((move) => describeMove(branches, move, tree)),
    ...(moves.length === 0 ? ["No version number collides. The schemas, the config and the lock are merged."] : []),
    ...(isGenerated ? [regenerate(transaction, tree)] : []),
    ...nextSteps(branches),
  ];
}

export function runRenumber(argv: RenumberArguments): void {
  const project = projectFrom(argv);
  try {
    print(...Transaction.run(dirname(project.configFile), (transaction) => plan(transaction, project, argv)));
  } catch (error) {
    if (!(error instanceof MergeConflict)) throw error;
    const remedy = "Nothing was changed. Make this branch agree there, or use another name, and run this again.";
    tell(error.message, ...error.conflicts.map((conflict) => `  - ${conflict}`), remedy);
    process.exitCode = 1;
  }
}
