// A doc comment's text, with its margin removed exactly as Avro Java's IDL reader removes it.

/** Spaces and tabs, of any script. */
const INDENT = /^[\t\u180e\p{Zs}]*/u;
const ONE_SPACE = /^[\t\u180e\p{Zs}]/u;

const indentOf = (line: string): string => INDENT.exec(line)![0];

/** Java trims control characters too, and no space beyond ASCII. */
function trimmed(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && text[start]! <= " ") start++;
  while (end > start && text[end - 1]! <= " ") end--;
  return text.slice(start, end);
}

function commonPrefix(one: string, other: string): string {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return one.slice(0, length);
}

/**
 * The margin is the one or two stars that start every line. Failing that, it is the indentation that all lines after
 * the first share, empty ones included.
 */
export function docText(comment: string): string {
  const [first = "", ...rest] = trimmed(comment.slice(3, -2)).split("\n");
  const flush = [first, ...rest.map((line) => line.replace(INDENT, ""))];
  const stars = ["**", "*"].find((margin) => flush.every((line) => line.startsWith(margin)));
  if (stars) return flush.map((line) => line.slice(stars.length).replace(ONE_SPACE, "")).join("\n");
  const margin = rest.map(indentOf).reduce(commonPrefix, indentOf(rest[0] ?? ""));
  return [first, ...rest.map((line) => line.slice(margin.length))].join("\n");
}
