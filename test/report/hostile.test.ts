import { expect, test } from "@jest/globals";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { FORMATS } from "../../src/report/format.js";
import { finding, inherited, print, xmlElements } from "./support.js";

const PIECES = [
  ...["\x1b[2J", "\x9b", "\0", "\x7f", "\u202e", "\u2028", "\ud800", "\uffff", "\n", "\r", "\t", " ", "\u00a0"],
  ...["::error::x", "##[error]", "##vso[task.complete]", "%0A", "]]>", "</script>", "<img src=x>", "&lt;", '"'],
  ...["`", "``", "```", "\\", "*", "_", "~~", "[a](b)", "![a](b)", "# ", "1. ", "- ", "|", "$x$", ":smile:", ": "],
  ...["@team", "#12", "GH-12", "https://example.com", "www.example.com", "a@example.com", "word", "."],
];
const hostileText = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 8 }).map((parts) => parts.join(""));

function printEverywhere(format, text) {
  const everywhere = { message: text, path: text, fix: text, file: text, protocol: text, line: 1, column: 1 };
  const witness = { value: text, hex: "00" };
  const findings = [
    finding({ ...everywhere, witness }),
    finding({ ...everywhere, severity: "note", waived: text }),
    inherited(everywhere),
    inherited({ ...everywhere, version: undefined }),
    ...Array(30).fill(finding({ ...everywhere, severity: "warning" })),
  ];
  return print(format, findings, {
    source: text,
    witnesses: true,
    checked: { protocols: [text], versions: 1, base: text },
    advice: [{ protocol: text, version: 1, text }],
    changes: ["changed", "added", "removed"].map((status) => {
      const changes = [{ kind: "type", path: text, description: text }];
      return { protocol: text, status, from: text, to: text, reaches: [text], changes };
    }),
  });
}

function always(format, check) {
  const property = fc.property(hostileText, (text) => void check(printEverywhere(format, text), text));
  fc.assert(property, { seed: 1, numRuns: 300, examples: PIECES.map((piece) => [piece]) });
}

test.each(FORMATS)("%s sends no control character to a terminal, and no command to a CI runner", (format) => {
  always(format, (output) => {
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\u202e\u2028]|##(vso)?\[/u);
    expect(output.match(/^\s*::\w*/gm)).toEqual(
      format === "github" ? ["::notice", "::error", "::warning", "::notice"] : null,
    );
  });
});

test("json gives the text back as it was", () => {
  always("json", (output, text) => expect(JSON.parse(output).findings[0]).toMatchObject({ message: text, file: text }));
});

test.each(["gitlab", "sarif"])("%s stays JSON", (format) => {
  always(format, (output) => expect(() => JSON.parse(output)).not.toThrow());
});

test("junit stays XML, with the same elements", () => {
  const shape = (xml) => xmlElements(xml).map(({ name, attributes }) => [name, Object.keys(attributes)]);
  const expected = shape(printEverywhere("junit", "word"));
  always("junit", (output) => expect(shape(output)).toEqual(expected));
});

test("markdown gains no markup, link or mention", () => {
  const parser = new MarkdownIt({ html: true, linkify: true });
  const tokensOf = (output) => parser.parse(output, {}).flatMap((token) => token.children ?? token);
  const markup = (tokens) => tokens.map(({ type }) => type).filter((type) => type !== "text" && type !== "code_inline");
  const expected = markup(tokensOf(printEverywhere("markdown", "word")));
  always("markdown", (output) => {
    const tokens = tokensOf(output);
    expect(markup(tokens)).toEqual(expected);
    const prose = tokens.flatMap(({ type, content }) => (type === "text" ? content : [])).join("\n");
    expect(prose).not.toMatch(/[@#$<`]|GH-\d|www\.|:\w+:/);
  });
});
