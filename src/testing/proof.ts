// The results of a proof, and their wording.
import type { Finding } from "../compat/finding.js";
import type { Level } from "../compat/level.js";
import { formatLocation } from "../schema/error.js";
import { show } from "./difference.js";

export interface Counterexample {
  /** "write" is about a history's writer. `reader` is then the current version, and `writer` the version asked for. */
  readonly claim: "round-trip" | "read" | "write";
  readonly reader: number;
  readonly writer: number;
  readonly problem: string;
  /** The shrunk value. It is absent only for a break that no value shows. */
  readonly value?: unknown;
  /** The value's Avro binary. */
  readonly hex?: string;
  /** This is set if the cause is a break that is neither waived nor inherited. */
  readonly finding?: Finding;
}

export interface Proof {
  readonly protocol: string;
  readonly level: Level;
  readonly versions: readonly number[];
  /** The number of random values for each version. */
  readonly runs: number;
  /** The number of ordered pairs of different versions. */
  readonly pairs: number;
  /** The number of values that a pair's reader read as expected. */
  readonly read: number;
  /** The number of values that a pair's reader refused, as expected. */
  readonly refused: number;
  /** The pairs in which no value could be read. */
  readonly unproved: readonly { readonly reader: number; readonly writer: number }[];
  readonly knownBreaks: readonly Finding[];
  readonly failures: readonly Counterexample[];
}

function headline({ claim, reader, writer }: Counterexample): string {
  switch (claim) {
    case "round-trip":
      return `a value of v${reader} does not survive a round trip`;
    case "read":
      return `v${reader} does not read what v${writer} writes`;
    case "write":
      return `the history's writer for v${writer} alters a value`;
  }
}

export function describeFailure(protocol: string, failure: Counterexample): string {
  const { problem, value, hex, finding } = failure;
  const details = [["problem", problem]];
  if (hex !== undefined) details.push(["value", show(value)], ["bytes", hex || "none"]);
  if (finding) {
    const { rule, message, fix, file, line = 1, column = 1 } = finding;
    details.push(["break", `${message} [${rule}]`]);
    if (file !== undefined) details.push(["at", formatLocation({ file, line, column })]);
    if (fix !== undefined) details.push(["fix", fix]);
  }
  const lines = details.map(
    ([label, text]) => `  ${`${label!}:`.padEnd(9)}${text!.replaceAll("\n", `\n${" ".repeat(11)}`)}`,
  );
  return [`${protocol}: ${headline(failure)}.`, ...lines].join("\n");
}
