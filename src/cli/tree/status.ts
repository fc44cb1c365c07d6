// The `status` command.
import { count, safeJson } from "../../report/terminal.js";
import { errorsIn } from "../../tree/check/check.js";
import { describeVersions } from "../../tree/load/layout.js";
import { lockFindings } from "../../tree/lock/findings.js";
import { type ProtocolStatus, statusOf } from "../../tree/release/status.js";
import { print, table, tell } from "../print.js";
import { treeFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { statusCommand } from "./commands.js";

function rowOf(status: ProtocolStatus): string[] {
  const { name, current, pinned, released, unread = [], staged, locked, level, source } = status;
  if (source !== undefined && locked.length + staged.length === 0) return [name, source, "the same", "-", "-", level];
  const read = released.filter((version) => !unread.includes(version));
  const versions = [read, staged, locked].map((list) => describeVersions(list) || "-");
  return [name, `v${current}${pinned ? " (pinned)" : ""}`, ...versions, level];
}

function notesOn({ name, valueType, unread, behind }: ProtocolStatus): string[] {
  const notes = [];
  if (valueType !== undefined) notes.push(`${name}'s values have the type of v${valueType}.`);
  if (unread) notes.push(`${name} cannot read all data written with ${describeVersions(unread)}.`);
  if (behind.length > 0) {
    notes.push(`${name} is behind the shared ${behind.join(", ")}. To catch up: avrolve bump ${name}`);
  }
  return notes;
}

export function runStatus(argv: ArgumentsOf<typeof statusCommand>): void {
  const tree = treeFrom(argv);
  const protocols = statusOf(tree);
  if (argv.format === "json") print(safeJson({ statusVersion: 1, protocols }));
  else {
    print(...table([["Protocol", "Writes", "Reads", "Staged", "Locked", "Level"], ...protocols.map(rowOf)]));
    for (const line of protocols.flatMap(notesOn)) print(line);
  }
  const errors = errorsIn([...tree.findings, ...lockFindings(tree, tree.lock)]);
  if (errors.length > 0) tell(`warning: The tree has ${count(errors.length, "error")}; see \`avrolve check\`.`);
}
