// The errors with which a command stops, and how each is printed and becomes an exit code.
import { resolve } from "node:path";
import { getSystemErrorMap } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import type { Finding } from "../compat/finding.js";
import { MissingDependencyError } from "../optional.js";
import { formatFindings } from "../report/format.js";
import { wantsColour } from "../report/terminal.js";
import { RULES } from "../tree/check/rules.js";
import { pathFrom } from "../tree/files/disk.js";
import { readText } from "../tree/files/text.js";
import type { Tree } from "../tree/model.js";
import { UsageError } from "../tree/usage-error.js";
import { tell } from "./print.js";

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

/** The command ran, and the answer is no. It is printed without a stack, and exits with 1. */
export class Failure extends Error {
  override readonly name = "Failure";
}

/** The command refuses because of findings, which are printed before the message. It exits with 1. */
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

const READ_SYSCALLS = ["scandir", "stat", "lstat", "read", "realpath"];

function explain(error: unknown): string {
  if (error instanceof UsageError || error instanceof MissingDependencyError) return error.message;
  const { errno, syscall, path, stack } = error as NodeJS.ErrnoException;
  if (errno === undefined || syscall === undefined) return `This is a bug in avrolve.\n${stack ?? String(error)}`;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? `error ${errno}`;
  if (path === undefined) return `Cannot ${syscall}: ${reason}.`;
  const isDraft = path.endsWith(".avrolve-draft");
  const verb = READ_SYSCALLS.includes(syscall) || (syscall === "open" && !isDraft) ? "open" : "write";
  const file = pathFrom(process.cwd(), path).replace(/\.([^/]+)\.avrolve-draft$/, "$1");
  return `Cannot ${verb} ${file}: ${reason}.`;
}

/** Says why a command stopped, and gives its exit code. */
export function reportFailure(error: unknown): number {
  if (error instanceof Refusal) {
    tellFindings(error.tree, error.findings);
    tell(error.message);
    return 1;
  }
  if (error instanceof Failure) {
    tell(error.message);
    return 1;
  }
  tell(explain(error));
  return 2;
}
