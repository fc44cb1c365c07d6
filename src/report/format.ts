import type { Finding } from "../compat/finding.js";
import type { FormatContext } from "./context.js";
import { formatGithub } from "./formats/github.js";
import { formatGitlab } from "./formats/gitlab.js";
import { formatJson } from "./formats/json.js";
import { formatJunit } from "./formats/junit.js";
import { formatMarkdown } from "./formats/markdown.js";
import { formatSarif } from "./formats/sarif.js";
import { formatText } from "./formats/text.js";

export type { Advice, FormatContext } from "./context.js";

const PRINTERS = {
  text: formatText,
  json: formatJson,
  github: formatGithub,
  gitlab: formatGitlab,
  sarif: formatSarif,
  junit: formatJunit,
  markdown: formatMarkdown,
};

export type Format = keyof typeof PRINTERS;

export const FORMATS = Object.keys(PRINTERS) as readonly Format[];

/** Gives the whole output, with its final line break. */
export function formatFindings(format: Format, findings: readonly Finding[], context: FormatContext): string {
  return `${PRINTERS[format](findings, context)}\n`;
}
