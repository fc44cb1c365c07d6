// The manual's pages, as blocks, links and anchors. test/docs/README.md describes the markers.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { ROOT } from "../support/project.js";

const markdown = new MarkdownIt({ html: true });

function blockOf({ type, info, content, map }, page) {
  const place = `${page}:${map?.[0] + 1}`;
  if (type === "html_block") {
    const [, language, text] = /^<!-- (\w+):\s([^]*?)\s*-->/.exec(content) ?? [];
    return language ? [{ place, language, text: `${text}\n`, marks: { hidden: true } }] : [];
  }
  if (type !== "fence" && type !== "code_block") return [];
  const [language, ...words] = info.split(" ");
  const marks = Object.fromEntries(words.map((word) => word.split("=")).map(([key, value = true]) => [key, value]));
  return [{ place, language, text: content, marks }];
}

/** As GitHub makes them. */
function anchorsOf(tokens) {
  const slugs = tokens
    .filter((_, index) => tokens[index - 1]?.type === "heading_open")
    .map(({ content }) => content.toLowerCase().replace(/[^\w\- ]/g, ""))
    .map((title) => title.replaceAll(" ", "-"));
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

export function parsePage(name, text) {
  const tokens = markdown.parse(text, {});
  const inline = tokens.flatMap(({ children }) => children ?? []);
  return {
    name,
    blocks: tokens.flatMap((token) => blockOf(token, name)),
    links: inline.flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
    anchors: anchorsOf(tokens),
  };
}

const readPage = (name) => parsePage(name, readFileSync(join(ROOT, name), "utf8"));

export const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`)]
  .filter((name) => name.endsWith(".md"))
  .map(readPage);

/** The notes for contributors that lie beside the tests. */
export const NOTES = readdirSync(join(ROOT, "test"))
  .map((folder) => `test/${folder}/README.md`)
  .filter((name) => existsSync(join(ROOT, name)))
  .map(readPage);
