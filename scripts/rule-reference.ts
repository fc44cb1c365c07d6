// Prints the rule reference: npm run rule-reference writes it to docs/rules.md.
import { format } from "prettier";
import type { Rule } from "../src/compat/finding.js";
import { RULES } from "../src/tree/check/rules.js";

const KINDS: Readonly<Record<Rule["kind"], { title: string; about: string }>> = {
  break: { title: "Breaks", about: "One version cannot read some value that another writes." },
  hazard: { title: "Hazards", about: "The read succeeds, yet data is altered or lost in silence." },
  lint: { title: "Lints", about: "The schema is valid, but probably not what was meant." },
  tree: { title: "The tree", about: "Folders, files, the config and the lock." },
  gate: { title: "The gate", about: "The tree, compared with its lock or with a git ref." },
  registry: {
    title: "The registry",
    about: "The tree, compared with what is live by `check --registry` and `publish`.",
  },
};

const INTRODUCTION = `Every finding names one of these rules. Set a rule to \`error\`, \`warning\`, \`note\` or \`off\` under \`rules\` in
[avrolve.json](config.md), or accept one finding with a waiver. No setting, waiver or lock lowers a rule marked _always_.

Severities and waivers belong to a tree. A registry server has neither: it refuses every break of Avro's own that the subject's
compatibility level covers, and no hazard or lint.`;

/** Outside code spans, what Markdown would read as markup is escaped. */
function prose(text: string): string {
  return text.replace(/(`[^`]*`)|[<*_[\]\\]/g, (found, code?: string) => code ?? `\\${found}`);
}

const severityOf = (rule: Rule): string => (rule.fixed ? `always ${rule.severity}` : rule.severity);

function table(header: readonly string[], body: readonly (readonly string[])[]): string {
  const rows = [header, header.map(() => "---"), ...body];
  return rows.map((row) => `| ${row.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`).join("\n");
}

const sections = Object.entries(KINDS).flatMap(([kind, { title, about }]) => {
  const rules = Object.entries(RULES).filter(([, rule]) => rule.kind === kind);
  const rows = rules.map(([id, rule]) => [`[${id}](#${id})`, severityOf(rule), prose(rule.purpose)]);
  const entries = rules.flatMap(([id, rule]) => [
    `### ${id}`,
    `${prose(rule.purpose)} Severity: **${severityOf(rule)}**.`,
    prose(rule.explanation),
  ]);
  return rules.length > 0 ? [`## ${title}`, about, table(["Rule", "Severity", "Purpose"], rows), ...entries] : [];
});

const notice = "<!-- Printed from the rule table by `npm run rule-reference`. Edit the table, not this file. -->";
const markdown = ["# Rules", notice, INTRODUCTION, ...sections].join("\n\n");
process.stdout.write(await format(markdown, { parser: "markdown" }));
