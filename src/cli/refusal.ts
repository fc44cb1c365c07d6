import { resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Finding } from "../compat/finding.js";
import { formatFindings } from "../report/format.js";
import { wantsColour } from "../report/terminal.js";
import type { Tree } from "../tree/model.js";
import { RULES } from "../tree/rules.js";
import { readText } from "../tree/text.js";

type Checked = Pick<Tree, "source"> & {
  readonly protocols: readonly { readonly name: string; readonly versions: { readonly length: number } }[];
};

export function tellFindings(tree: Checked, findings: readonly Finding[]): void {
  const protocols = tree.protocols.map(({ name }) => name);
  const text = formatFindings("text", findings, {
    readFile: (file) => readText(tree.source, resolve(file)),
    colour: wantsColour(process.stderr),
    witnesses: false,
    inherited: false,
    rules: RULES,
    toolVersion: manifest.version,
    checked: { protocols, versions: tree.protocols.reduce((sum, { versions }) => sum + versions.length, 0) },
    advice: [],
  });
  process.stderr.write(text);
}

/** The answer is no, because of these errors. Thrown, so that a transaction under way is dropped. */
export class Refusal extends Error {
  readonly tree: Checked;
  readonly findings: readonly Finding[];

  constructor(tree: Checked, findings: readonly Finding[], outcome: string) {
    super(outcome);
    this.tree = tree;
    this.findings = findings;
  }
}

export function refuseOn(tree: Checked, errors: readonly Finding[], outcome = "Nothing was changed."): void {
  if (errors.length > 0) throw new Refusal(tree, errors, outcome);
}
