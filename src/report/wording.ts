import type { Finding } from "../compat/finding.js";
import type { Advice, FormatContext } from "./context.js";
import { visible } from "./terminal.js";
import { witnessOf } from "./witness.js";

/** `file:line:column`, as far as it is known. */
export function placeOf({ file, line, column }: Finding): string {
  return file === undefined ? "" : [file, line, column].filter((part) => part !== undefined).join(":");
}

/** `Order v2`, or `Order` where it has no version. */
function ownerOf({ protocol, version }: Pick<Finding, "protocol" | "version">): string {
  return [protocol, version === undefined ? "" : `v${version}`].filter(Boolean).join(" ");
}

/** `Order v2, items[].id`, as far as it is known. */
export function subjectOf(finding: Finding): string {
  return [ownerOf(finding), finding.path].filter(Boolean).join(", ");
}

/** `file:line:column (Order v2, items[].id)`, as far as it is known. */
export function whereOf(finding: Finding): string {
  const [place, subject] = [placeOf(finding), subjectOf(finding)];
  return place && subject ? `${place} (${subject})` : place || subject;
}

/** Removes from a message the versions and commits that it names, which differ among findings of one cause. */
export function withoutHistory(text: string): string {
  return text.replace(/ This (?:breaks|affects) .*/s, "").replace(/(?<![\w."])(?:v-?\d+|[\da-f]{7,40})\b/g, "*");
}

/** Says why an inherited finding blocks nothing. */
function whyInherited({ version }: Finding, { checked: { base } }: FormatContext): string {
  if (version !== undefined) return "The version is locked, so this is history.";
  return `It was already so ${base === undefined ? "before this change" : `at ${base}`}, so this is history.`;
}

/** Gives the labelled lines that follow a finding's message, such as its fix and its witness. */
export function detailsOf(finding: Finding, context: FormatContext): [label: string, text: string][] {
  const details: [string, string][] = [];
  if (finding.waived !== undefined) details.push(["waived", finding.waived]);
  else if (finding.inherited) details.push(["inherited", whyInherited(finding, context)]);
  else if (finding.fix !== undefined) details.push(["fix", finding.fix]);
  const witness = witnessOf(finding, context);
  if (witness) details.push(["witness", JSON.stringify(witness.value)], ["bytes", witness.hex || "none"]);
  return details;
}

/** Prints a finding as lines of `visible` text, for the formats that give it one string. */
export function linesOf(finding: Finding, context: FormatContext): string[] {
  const subject = subjectOf(finding);
  const details = detailsOf(finding, context).map(([label, text]) => `${label}: ${text}`);
  return [subject ? `${subject}: ${finding.message}` : finding.message, ...details].map(visible);
}

/** Names the config too where a run has several, since their protocols may have the same name. */
export function withConfig(name: string, config: string | undefined): string {
  return config === undefined ? name : `${name} (${config})`;
}

export function adviceOwner(advice: Advice): string {
  return withConfig(ownerOf(advice), advice.config);
}
