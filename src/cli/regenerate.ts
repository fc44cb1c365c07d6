import { planGeneration } from "../../codegen/index.js";
import { count } from "../report/terminal.js";
import type { Transaction } from "../tree/files/transaction.js";
import type { Tree } from "../tree/model.js";
import { obstacles } from "../tree/release/workflow.js";
import { refuseOn } from "./refusal.js";

/** Adds the generated code to the transaction, and returns a line that says so. */
export function regenerate(transaction: Transaction, tree: Tree): string {
  refuseOn(tree, obstacles(tree, tree.findings));
  const { write, remove } = planGeneration(tree);
  for (const [file, text] of write) transaction.write(file, text);
  for (const file of remove) transaction.remove(file);
  const out = tree.display(tree.outFolder);
  if (write.size + remove.length === 0) return `${out} is up to date.`;
  const removed = remove.length > 0 ? `, and removed ${remove.length}` : "";
  return `Wrote ${count(write.size, "file")} in ${out}${removed}.`;
}
