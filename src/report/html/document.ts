import { createHash } from "node:crypto";
import type { PageData } from "../page/data.js";

/** The page's bundled script and style sheet. */
export interface Assets {
  readonly script: string;
  readonly style: string;
}

const GENERATOR = '<meta name="generator" content="avrolve report">';

export function isReport(bytes: Uint8Array): boolean {
  return new TextDecoder().decode(bytes.subarray(0, 200)).includes(GENERATOR);
}

function hashOf(source: string): string {
  return `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
}

/** Users' text is only in the data, where no `<` is left that could end its element. */
export function reportDocument(data: PageData, { script, style }: Assets): string {
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${GENERATOR}
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Schema evolution · avrolve</title>
<style>${style}</style>
</head>
<body><p>This report needs its script, which is blocked here. Save the file, and open it in a browser.</p>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
}
