// The `verify` command.
import type { Finding } from "../../compat/finding.js";
import { count, safeJson } from "../../report/terminal.js";
import { plain } from "../../report/witness.js";
import { fastCheck } from "../../testing/fast-check.js";
import { describeFailure, type Proof } from "../../testing/proof.js";
import { prove } from "../../testing/prove.js";
import { subjectOf } from "../../testing/subject.js";
import { errorsIn } from "../../tree/check/check.js";
import { describeVersions } from "../../tree/load/layout.js";
import { protocolsNamed } from "../../tree/lookup.js";
import { withGitHistory } from "../../tree/sources/committed.js";
import { refuseOn } from "../failure.js";
import { print, tell } from "../print.js";
import { treeFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import { seedFrom, wholeNumberFrom } from "../values.js";
import type { verifyCommand } from "./commands.js";

const MAX_RUNS = 1_000_000;
/** The pause between lines of progress when stderr is not a terminal. A terminal's line is redrawn at every step. */
const LOG_PAUSE_MILLIS = 5000;

/** Shows how far one protocol has come. Reaching 1 clears the line. */
function progressOf(name: string): (share: number) => void {
  let due = performance.now() + LOG_PAUSE_MILLIS;
  return (share) => {
    const line = share < 1 ? `Verifying ${name}: ${Math.floor(share * 100)}%` : "";
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line}`);
    else if (line && performance.now() >= due) {
      tell(line);
      due = performance.now() + LOG_PAUSE_MILLIS;
    }
  };
}

function knownBreakLine({ version, path, rule, inherited, waived, severity }: Finding): string {
  const standing = waived !== undefined ? "waived" : inherited ? "inherited" : `set to ${severity}`;
  return `  ${standing}: v${version!}${path && `, ${path}`} [${rule}]${waived === undefined ? "" : `: ${waived}`}`;
}

function unprovedLines({ unproved }: Proof): string[] {
  const readers = [...new Set(unproved.map(({ reader }) => reader))];
  return readers.map((reader) => {
    const writers = unproved.filter((pair) => pair.reader === reader).map(({ writer }) => writer);
    return `  not proved: v${reader} could read no value of ${describeVersions(writers)}`;
  });
}

function printProof(proof: Proof): void {
  const { protocol, level, versions, runs, pairs, read, refused, knownBreaks, failures } = proof;
  const scope = `${count(versions.length, "version")}, ${count(pairs, "pair")} at ${level}, ${count(runs, "run")}`;
  const values = `${count(read, "value")} read${refused > 0 ? `, ${refused} refused as expected` : ""}`;
  print(
    `${failures.length > 0 ? "FAIL" : "ok  "} ${protocol}: ${scope}${pairs > 0 ? `; ${values}` : ""}`,
    ...knownBreaks.map(knownBreakLine),
    ...unprovedLines(proof),
  );
  if (failures.length > 0) print(...failures.map((failure) => `\n${describeFailure(protocol, failure)}`), "");
}

function jsonOf(proof: Proof): object {
  return { ...proof, failures: proof.failures.map((failure) => ({ ...failure, value: plain(failure.value) })) };
}

export function runVerify(argv: ArgumentsOf<typeof verifyCommand>): void {
  const runs = argv.runs === undefined ? undefined : wholeNumberFrom("runs", argv.runs, 1, MAX_RUNS);
  const seed = seedFrom(argv.seed);
  const tree = withGitHistory(treeFrom(argv), argv.base);
  const protocols = argv.protocol.length > 0 ? protocolsNamed(tree, argv.protocol) : tree.protocols;
  const others = new Set<string | undefined>(
    tree.protocols.filter((one) => !protocols.includes(one)).map(({ name }) => name),
  );
  refuseOn(
    tree,
    errorsIn(tree.findings).filter(({ protocol }) => !others.has(protocol)),
    "Only valid schemas can be verified.",
  );
  fastCheck();

  const proofs = protocols.map((protocol) => {
    const onProgress = progressOf(protocol.name);
    const proof = prove(subjectOf(tree, protocol), { runs, seed, onProgress });
    onProgress(1);
    if (argv.format === "text") printProof(proof);
    return proof;
  });
  const failed = proofs.filter(({ failures }) => failures.length > 0).length;
  if (failed > 0) process.exitCode = 1;
  if (argv.format === "json") {
    print(safeJson({ verifyVersion: 1, ok: failed === 0, seed, protocols: proofs.map(jsonOf) }));
    return;
  }
  const outcome =
    failed > 0
      ? `${failed} of ${count(proofs.length, "protocol")} failed`
      : `${count(proofs.length, "protocol")} verified`;
  print(`${outcome}. To repeat this run, add --seed ${seed}`);
}
