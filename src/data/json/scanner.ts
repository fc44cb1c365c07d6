import { codePointName, LONE_SURROGATE } from "../../schema/json.js";
import { describe, Fault, kindAndSize } from "../../wire/fault.js";

export const QUOTE = 0x22;
export const COMMA = 0x2c;
export const OPEN_ARRAY = 0x5b;
export const CLOSE_ARRAY = 0x5d;
export const OPEN_OBJECT = 0x7b;
export const CLOSE_OBJECT = 0x7d;
export const END = -1;
const COLON = 0x3a;
const BACKSLASH = 0x5c;

/** What needs no care in a string: all below the surrogates but controls, the quote and the backslash. */
const PLAIN_RUN = /[ !#-[\]-\ud7ff]*/y;
/** NaN and the infinities are not JSON, but Python writes them. */
const NUMBER = /-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|Infinity)(?![\w.])|NaN\b/y;
const WORD = /[\w.+-]{1,30}|[^]/uy;
const TABLE_HEADER = /^[A-Za-z_][\w ]{0,99}[,;\t]/;
const LONG_VALUE = 256;
/** Far more than the call stack lets a reader follow. */
const MAX_SKIP_DEPTH = 100_000;

function isDigit(code: number): boolean {
  return code >= 0x30 && code <= 0x39;
}

/** Reads JSON's tokens. What they mean is the schema's business, so no tree is built and no digit is lost. */
export class Scanner {
  readonly text: string;
  /** After a failure, how far the text was looked at. */
  pos = 0;
  /** The estimated memory of the defaults in the value being read, which the length of the text does not bound. */
  weight = 0;
  /** Where the long values end that were skipped. Without it, nested unions would skip one again at every level. */
  private ends: Map<number, number> | undefined;

  constructor(text: string) {
    this.text = text;
  }

  private codeAt(p: number): number {
    return p < this.text.length ? this.text.charCodeAt(p) : END;
  }

  /** Moves to the next token and gives its first character. */
  peek(): number {
    let code = this.codeAt(this.pos);
    while (code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09) code = this.codeAt(++this.pos);
    return code;
  }

  /** Moves past `word` if it is next. */
  take(word: string): boolean {
    const { text, pos } = this;
    if (pos + word.length > text.length) return false;
    for (let i = 0; i < word.length; i++) if (text.charCodeAt(pos + i) !== word.charCodeAt(i)) return false;
    this.pos += word.length;
    return true;
  }

  /** Moves past an opening bracket, and says whether an item follows. */
  open(close: number): boolean {
    this.pos++;
    return this.continues(close);
  }

  /** Moves past what follows an item, and says whether there is another. A trailing comma is let pass. */
  next(close: number): boolean {
    const code = this.peek();
    if (code === COMMA) this.pos++;
    else if (code !== close) throw this.unexpected(`a comma or ${String.fromCharCode(close)}`);
    return this.continues(close);
  }

  private continues(close: number): boolean {
    if (this.peek() !== close) return true;
    this.pos++;
    return false;
  }

  /** Reads a key and its colon. */
  key(): string {
    if (this.peek() !== QUOTE) throw this.unexpected("a key in double quotes");
    const key = this.string();
    if (this.peek() !== COLON) throw this.unexpected("a colon");
    this.pos++;
    return key;
  }

  string(): string {
    const { text, pos: start } = this;
    let isSimple = true;
    PLAIN_RUN.lastIndex = start + 1;
    PLAIN_RUN.test(text);
    for (let p = PLAIN_RUN.lastIndex; p < text.length; p++) {
      const code = text.charCodeAt(p);
      if (code === QUOTE) {
        this.pos = p + 1;
        return isSimple ? text.slice(start + 1, p) : this.unescaped(start);
      }
      if (code < 0x20) {
        this.pos = p;
        if (code === 0x0a || code === 0x0d) throw notJson("the string has no closing quote on its line", start);
        throw notJson(`the string holds a raw control character; write it as ${describe(text[p])}`, p);
      }
      if (code === BACKSLASH) p++;
      if (code === BACKSLASH || code >= 0xd800) isSimple = false;
    }
    this.pos = text.length;
    throw notJson("the input ends within a string", start);
  }

  private unescaped(start: number): string {
    let value: string;
    try {
      value = JSON.parse(this.text.slice(start, this.pos)) as string;
    } catch {
      throw notJson("the string holds a backslash that starts no escape; write it as \\\\", start);
    }
    if (LONE_SURROGATE.test(value)) throw new Fault("the string holds half of a surrogate pair", start);
    return value;
  }

  /** Reads a number as it is written, or gives undefined if no number is next. */
  number(): string | undefined {
    const { text, pos: start } = this;
    let end = start;
    while (isDigit(this.codeAt(end))) end++;
    const after = this.codeAt(end);
    if (end === start || (after !== COMMA && after !== CLOSE_OBJECT) || text.charCodeAt(start) === 0x30) {
      NUMBER.lastIndex = start;
      if (!NUMBER.test(text)) return undefined;
      end = NUMBER.lastIndex;
    }
    this.pos = end;
    return text.slice(start, end);
  }

  private skipScalar(): void {
    if (this.peek() === QUOTE) this.string();
    else if (!this.take("null") && !this.take("true") && !this.take("false") && this.number() === undefined) {
      throw this.unexpected("a value");
    }
  }

  /** Finds the end of a value that will be read later, and so checks little. */
  skip(): void {
    const starts: number[] = [];
    do {
      const code = this.peek();
      const isWithin = starts.length > 0;
      if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
        const end = this.ends?.get(this.pos);
        if (end === undefined && starts.push(this.pos) > MAX_SKIP_DEPTH)
          throw new Fault("nested too deeply", this.pos, "LIMIT_EXCEEDED", "maxDepth");
        this.pos = end ?? this.pos + 1;
      } else if (isWithin && (code === CLOSE_ARRAY || code === CLOSE_OBJECT)) {
        const start = starts.pop()!;
        if (++this.pos - start > LONG_VALUE) (this.ends ??= new Map()).set(start, this.pos);
      } else if (isWithin && (code === COMMA || code === COLON)) this.pos++;
      else this.skipScalar();
    } while (starts.length > 0);
  }

  /** Makes the fault for the value at `start`, which has the wrong type. */
  mismatch(expected: string, start = this.pos): Fault {
    this.pos = start;
    const code = this.peek();
    if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      return new Fault(`expected ${expected}, got an ${code === OPEN_ARRAY ? "array" : "object"}`, start);
    }
    this.skipScalar();
    const found = this.text.slice(start, this.pos);
    return Object.assign(new Fault(`expected ${expected}, got ${describeToken(found)}`, start), { value: found });
  }

  unexpected(expected: string): Fault {
    const { text, pos } = this;
    if (pos >= text.length) return notJson(`the input ends where ${expected} should be`, pos);
    WORD.lastIndex = pos;
    const found = WORD.exec(text)![0];
    const advice =
      pos === 0 && TABLE_HEADER.test(text) ? "; it looks like CSV: convert it to JSON lines" : adviceOn(found);
    return Object.assign(notJson(`expected ${expected}, found ${describeStray(found)}${advice}`, pos), {
      value: found,
    });
  }
}

/** Gives the kind and size of a scalar's text, and not the text, since messages reach logs. */
function describeToken(json: string): string {
  if (!/^-?\d/.test(json)) return /^[-IN]/.test(json) ? json : kindAndSize(JSON.parse(json));
  return `a number of ${json.length} character${json.length === 1 ? "" : "s"}`;
}

/** Names a sign that is out of place. Letters and digits may be part of a value, so they are not shown. */
function describeStray(found: string): string {
  if (/[\p{L}\p{N}]/u.test(found)) return "text without quotes";
  return /[!-~]/.test(found) ? found : codePointName(found);
}

function adviceOn(found: string): string {
  if (/^['\u2018-\u201f]/.test(found)) return "; JSON takes straight double quotes";
  if (/^(true|false|null|none)$/i.test(found)) return "; JSON has true, false and null, in lower case";
  if (found === "`") return "; remove the Markdown code fence";
  return /^[/#]/.test(found) ? "; JSON has no comments" : "";
}

function notJson(problem: string, at: number): Fault {
  return new Fault(`not JSON: ${problem}`, at, "NOT_JSON");
}
