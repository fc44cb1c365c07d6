import { resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Finding } from "../compat/finding.js";
import { formatFindings } from "../report/format.js";
import { wantsColour } from "../report/terminal.js";
import { RULES } from "../tree/check/rules.js";
import { readText } from "../tree/files/text.js";
import type { Tree } from "../tree/model.js";

type Checked = Pick<Tree, "source"> & {
  readonly protocols: readonly {
    readonly name: string;
    readonly inPlace?: boolean;
    readonly versions: { readonly length: number };
  }[];
};

/** Protocols that are edited in place have no versions to count. */
export function checkedIn(protocols: Checked["protocols"]): { protocols: string[]; versions: number | undefined } {
  const isCounted = !protocols.some(({ inPlace }) => inPlace);
  const versions = isCounted ? protocols.reduce((sum, one) => sum + one.versions.length, 0) : undefined;
  return { protocols: protocols.map(({ name }) => name), versions };
}

export function tellFindings(tree: Checked, findings: readonly Finding[]): void {
  const text = formatFindings("text", findings, {
    readFile: (file) => readText(tree.source, resolve(file)),
    colour: wantsColour(process.stderr),
    witnesses: false,
    inherited: false,
    rules: RULES,
    toolVersion: manifest.version,
    checked: checkedIn(tree.protocols),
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
