import { badSyntax, type Location, pastLimit, type SchemaError } from "../error.js";
import { codePointName, RETYPE } from "../json.js";
import { MAX_SCHEMA_LENGTH, MAX_TYPE_DEPTH } from "../limits.js";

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
function docText(comment: string): string {
  const [first = "", ...rest] = trimmed(comment.slice(3, -2)).split("\n");
  const flush = [first, ...rest.map((line) => line.replace(INDENT, ""))];
  const stars = ["**", "*"].find((margin) => flush.every((line) => line.startsWith(margin)));
  if (stars) return flush.map((line) => line.slice(stars.length).replace(ONE_SPACE, "")).join("\n");
  const margin = rest.map(indentOf).reduce(commonPrefix, indentOf(rest[0] ?? ""));
  return [first, ...rest.map((line) => line.slice(margin.length))].join("\n");
}

export interface Token {
  readonly kind: "word" | "string" | "number" | "mark" | "end";
  /** The token as it is written. A word keeps its backticks, so that it is never taken for a keyword. */
  readonly text: string;
  readonly location: Location;
  /** The doc comment just before it. */
  readonly doc: string | undefined;
}

// Java passes over invisible characters, such as the no-break spaces of text that was copied from a web page.
const SPACE_OR_COMMENT = /[\s\u200b]+|\/\/[^\n]*|\/\*[^]*?\*\//y;
const PATTERNS = [
  ["string", /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"/y],
  ["number", /[+-]?\.?\d(?:[eEpP][+-]|[\w.])*|[+-](?:Infinity|NaN)/y],
  ["word", /[`_\p{XID_Start}][`.\-\p{XID_Continue}]*/uy],
  ["mark", /[^]/uy],
] as const;

function describe({ kind, text }: Token): string {
  if (kind === "end") return "the end of the file";
  if (kind !== "mark" || /[ -~]/.test(text)) return kind === "string" ? "a string" : `"${text.slice(0, 30)}"`;
  return `the character ${codePointName(text)}`;
}

/** A cursor over Avro IDL. It throws SchemaErrors. */
export class Tokens {
  next: Token;
  private readonly text: string;
  private readonly file: string;
  private offset = 0;
  private line = 1;
  private lineStart = 0;
  private depth = 0;

  constructor(source: string, file: string) {
    this.file = file;
    if (source.length > MAX_SCHEMA_LENGTH) {
      throw pastLimit(this, `The text is ${source.length} characters long; the limit is ${MAX_SCHEMA_LENGTH}.`);
    }
    this.text = source.replace(/^\ufeff+/, "").replace(/\r\n?/g, "\n");
    this.next = this.scan();
  }

  /** Where scanning stands, which is after `next`. */
  get location(): Location {
    return { file: this.file, line: this.line, column: this.offset - this.lineStart + 1 };
  }

  take(): Token {
    const taken = this.next;
    this.next = this.scan();
    return taken;
  }

  /** The token that stands `distance` places after `next`. */
  peek(distance: number): Token {
    const { offset, line, lineStart } = this;
    let token = this.next;
    for (let step = 0; step < distance; step++) token = this.scan();
    Object.assign(this, { offset, line, lineStart });
    return token;
  }

  takeIf(text: string): Token | undefined {
    return this.next.text === text ? this.take() : undefined;
  }

  expect(text: string): Token {
    if (this.next.text !== text) throw this.unexpected(`"${text}"`);
    return this.take();
  }

  expectKind(kind: Token["kind"], wanted: string): Token {
    if (this.next.kind !== kind) throw this.unexpected(wanted);
    return this.take();
  }

  /** Items with commas between them, up to and including `close`. */
  list<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.takeIf(close)) {
      items.push(this.nested(item));
      if (this.next.text !== close && !this.takeIf(",")) throw this.unexpected(`"," or "${close}"`);
    }
    return items;
  }

  /** All recursion passes through here. */
  nested<T>(read: () => T): T {
    if (++this.depth > MAX_TYPE_DEPTH) {
      throw pastLimit(this.next, `The IDL is nested too deeply; the limit is ${MAX_TYPE_DEPTH} levels.`);
    }
    const result = read();
    this.depth--;
    return result;
  }

  unexpected(wanted: string): SchemaError {
    if (/^(<{7}|={7}|>{7})/.test(this.text.slice(this.offset - 1, this.offset + 6))) {
      return badSyntax(this.next, "The file holds a merge conflict marker.", "Resolve the conflict.");
    }
    if (this.next.text.startsWith("```"))
      return badSyntax(this.next, "The file holds a Markdown code fence.", "Remove it.");
    const isOdd = this.next.kind === "mark" && /[^ -~]/.test(this.next.text);
    const fix = isOdd ? RETYPE : undefined;
    return badSyntax(this.next, `Not Avro IDL. Expected ${wanted}, but found ${describe(this.next)}.`, fix);
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    const text = pattern.exec(this.text)?.[0];
    if (text === undefined) return undefined;
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) {
      this.line++;
      this.lineStart = this.offset + at + 1;
    }
    this.offset += text.length;
    return text;
  }

  private scan(): Token {
    let doc: string | undefined;
    for (let skipped; (skipped = this.match(SPACE_OR_COMMENT));) {
      if (skipped.startsWith("/**") && skipped !== "/**/") doc = docText(skipped);
    }
    if (this.text.startsWith("/*", this.offset)) throw badSyntax(this, "This comment is never closed.");
    const { location } = this;
    // Ctrl-Z is the end-of-file mark of old editors.
    if (this.text[this.offset] === "\x1a") return { kind: "end", text: "", location, doc };
    for (const [kind, pattern] of PATTERNS) {
      const text = this.match(pattern);
      if (text === '"') throw badSyntax({ location }, "This string has no closing quote on its line.");
      if (text !== undefined) return { kind, text, location, doc };
    }
    return { kind: "end", text: "", location, doc };
  }
}
