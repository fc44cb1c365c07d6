import { printParseErrorCode, visit } from "jsonc-parser";
import { binaryFormatOf } from "./binary-formats.js";
import { badSyntax, type Location, notText, pastLimit, type SchemaError } from "./error.js";
import { MAX_JSON_DEPTH, MAX_SCHEMA_LENGTH } from "./limits.js";

export const LONE_SURROGATE = /\p{Surrogate}/u;

export const RETYPE = "Retype it: word processors and web pages put in curly quotes and no-break spaces.";

/** Names the first character of a text, as in "U+00A0". */
export function codePointName(text: string): string {
  return `U+${text.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
}

interface Located {
  readonly location: Location;
}
export interface JsonMember extends Located {
  readonly key: string;
  readonly value: Json;
  /** The member of the same key that this one overrides. */
  readonly overrides: JsonMember | undefined;
}
export interface JsonObject extends Located {
  readonly kind: "object";
  readonly members: Map<string, JsonMember>;
  /** Set on a type whose name was made up, since the text gave it none. */
  isAnonymous?: true;
}
export interface JsonArray extends Located {
  readonly kind: "array";
  readonly items: Json[];
}
export interface JsonScalar extends Located {
  readonly kind: "string" | "number" | "boolean" | "null";
  /** A string's content; otherwise the literal as written, so that no digit is lost. */
  readonly text: string;
}
export type Json = JsonObject | JsonArray | JsonScalar;

const SYNTAX_ERRORS: Readonly<Record<string, string>> = {
  CommaExpected: "A comma is missing before this.",
  ColonExpected: "A colon is missing before this.",
  CloseBraceExpected: "A closing } is missing.",
  CloseBracketExpected: "A closing ] is missing.",
  PropertyNameExpected: "A key in double quotes is expected here.",
  ValueExpected: "A value is expected here.",
  EndOfFileExpected: "There is more text after the end of the JSON value.",
  UnexpectedEndOfString: "This string has no closing quote on its line. Write a line break as \\n.",
  UnexpectedEndOfComment: "This comment is never closed.",
  InvalidCharacter: "This string holds a raw tab or control character. Write it as \\t or \\u0000.",
  InvalidEscapeCharacter: "This string holds a backslash that starts no escape. Write it as \\\\.",
  InvalidUnicode: "This string holds a \\u that four hex digits do not follow.",
};

const IDL_START = /^(@namespace|(protocol|namespace|schema)$)/;

function syntaxError(code: string, found: string, location: Location, isFirstToken: boolean): SchemaError {
  if (/^(<{7}|={7}|>{7})/.test(found)) {
    return badSyntax({ location }, "The file holds a merge conflict marker.", "Resolve the conflict.");
  }
  if (found.startsWith("```")) return badSyntax({ location }, "The file holds a Markdown code fence.", "Remove it.");
  if (code !== "InvalidSymbol") return badSyntax({ location }, `Not JSON. ${SYNTAX_ERRORS[code] ?? "Bad number."}`);
  if (isFirstToken && IDL_START.test(found)) {
    return badSyntax(
      { location },
      "This is Avro IDL, not JSON.",
      "Bring it in with `avrolve import`. If it is among the config's sources, name its protocol instead.",
    );
  }
  const odd = /[^ -~]/u.exec(found)?.[0];
  if (odd !== undefined && /[\0-\b\ufffd]/.test(odd)) {
    return notText({ location }, "Not JSON. The text is binary, or UTF-16 read as UTF-8.", "Save it as UTF-8.");
  }
  if (odd !== undefined) {
    return badSyntax(
      { location },
      `Not JSON. The character ${codePointName(odd)} cannot stand outside a string.`,
      RETYPE,
    );
  }
  const fix = "Keys and strings take double quotes; true, false and null are in lower case.";
  return badSyntax({ location }, `Not JSON. Unexpected ${found.slice(0, 30)}.`, fix);
}

/** Reads JSON with positions. A byte order mark, comments and trailing commas are accepted. */
export function parseJson(source: string, file: string | undefined): Json {
  const text = source.replace(/^\ufeff+/, "");
  const start = { location: { file, line: 1, column: 1 } };
  if (text.length > MAX_SCHEMA_LENGTH) {
    throw pastLimit(start, `The text is ${text.length} characters long; the limit is ${MAX_SCHEMA_LENGTH}.`);
  }
  if (text.trim() === "") throw badSyntax(start, "The file is empty.");
  const format = binaryFormatOf(text);
  if (format) throw notText(start, `The file is ${format.name}, not text.`, format.advice);

  const top: JsonArray = { kind: "array", items: [], ...start };
  const enclosing: (JsonObject | JsonArray)[] = [];
  let parent: JsonObject | JsonArray = top;
  let key = "";
  let keyLocation: Location = start.location;

  const locate = (line: number, character: number): Location => ({ file, line: line + 1, column: character + 1 });
  const add = (value: Json): void => {
    if (parent.kind === "array") parent.items.push(value);
    else parent.members.set(key, { key, value, location: keyLocation, overrides: parent.members.get(key) });
  };
  const open = (container: JsonObject | JsonArray): void => {
    add(container);
    if (enclosing.push(parent) > MAX_JSON_DEPTH) {
      throw pastLimit(container, `The JSON is nested too deeply; the limit is ${MAX_JSON_DEPTH} levels.`);
    }
    parent = container;
  };
  const close = (): void => {
    parent = enclosing.pop() ?? top;
  };

  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, character) => {
        open({ kind: "object", members: new Map(), location: locate(line, character) });
      },
      onArrayBegin: (_offset, _length, line, character) => {
        open({ kind: "array", items: [], location: locate(line, character) });
      },
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty: (name, _offset, _length, line, character) => {
        key = name;
        keyLocation = locate(line, character);
      },
      onLiteralValue: (value: unknown, offset, length, line, character) => {
        const kind = value === null ? "null" : (typeof value as JsonScalar["kind"]);
        const literal = typeof value === "string" ? value : text.slice(offset, offset + length);
        add({ kind, text: literal, location: locate(line, character) });
      },
      onError: (code, offset, length, line, character) => {
        const found = text.slice(offset, offset + length);
        if (text[offset - 1] === "0" && /^\d/.test(found)) {
          throw badSyntax(
            { location: locate(line, character - 1) },
            "Not JSON. A number has a leading zero.",
            "Remove it.",
          );
        }
        throw syntaxError(printParseErrorCode(code), found, locate(line, character), top.items.length === 0);
      },
    },
    { allowTrailingComma: true },
  );
  return top.items[0]!;
}

export function member(json: Json, key: string): Json | undefined {
  return json.kind === "object" ? json.members.get(key)?.value : undefined;
}

export function stringMember(json: Json, key: string): string | undefined {
  const value = member(json, key);
  return value?.kind === "string" ? value.text : undefined;
}

export function isInteger(json: Json | undefined): json is JsonScalar {
  return json?.kind === "number" && /^-?\d+$/.test(json.text);
}

/** Strict JSON on one line, with numbers as they were written. */
export function printJson(json: Json): string {
  switch (json.kind) {
    case "object":
      return printObject(Array.from(json.members.values(), ({ key, value }) => [key, printJson(value)]));
    case "array":
      return `[${json.items.map(printJson).join(",")}]`;
    case "string":
      return JSON.stringify(json.text);
    default:
      return json.text;
  }
}

export function printObject(entries: readonly (readonly [key: string, printed: string])[]): string {
  return `{${entries.map(([key, printed]) => `${JSON.stringify(key)}:${printed}`).join(",")}}`;
}

/** Prints the start of a value, for a message. */
export function excerpt(json: Json): string {
  const text = printJson(json);
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}

/** Gives the value as JSON.parse would, except that a whole number beyond 2^53 is a bigint. */
export function plainValue(json: Json): unknown {
  switch (json.kind) {
    case "object":
      return Object.fromEntries(Array.from(json.members.values(), ({ key, value }) => [key, plainValue(value)]));
    case "array":
      return json.items.map(plainValue);
    case "string":
      return json.text;
    default:
      return isInteger(json) && !Number.isSafeInteger(Number(json.text)) ? BigInt(json.text) : JSON.parse(json.text);
  }
}

export function membersOf(json: Json | undefined): JsonMember[] {
  return json?.kind === "object" ? [...json.members.values()] : [];
}

export function itemsOf(json: Json | undefined): readonly Json[] {
  return json?.kind === "array" ? json.items : [];
}

export type Entry = readonly [key: string, value: Json | undefined];

export function stringNode(text: string, location: Location): JsonScalar {
  return { kind: "string", text, location };
}

/** Entries without a value are left out. */
export function objectNode(entries: readonly Entry[], location: Location): JsonObject {
  const members = entries.flatMap(([key, value]) =>
    value ? [[key, { key, value, location: value.location, overrides: undefined }] as const] : [],
  );
  return { kind: "object", members: new Map(members), location };
}

export function entriesOf({ members }: JsonObject): Entry[] {
  return Array.from(members.values(), ({ key, value }) => [key, value]);
}
