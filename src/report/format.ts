import type { Finding } from "../compat/finding.js";
import type { FormatContext } from "./context.js";
import { formatGithub } from "./github.js";
import { formatGitlab } from "./gitlab.js";
import { formatJson } from "./json.js";
import { formatJunit } from "./junit.js";
import { formatMarkdown } from "./markdown.js";
import { formatSarif } from "./sarif.js";
import { formatText } from "./text.js";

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

/** The whole output, with its final line break. */
export function formatFindings(format: Format, findings: readonly Finding[], context: FormatContext): string {
  return `${PRINTERS[format](findings, context)}\n`;
}
