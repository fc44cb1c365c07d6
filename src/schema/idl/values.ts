// The values of defaults and annotations: JSON, but with Java's literals.
import { badSyntax } from "../error.js";
import { type Entry, type Json, type JsonScalar, objectNode, stringNode } from "../json.js";
import { javaDouble } from "../parse/java-defaults.js";
import type { Token, Tokens } from "./tokens.js";

const ESCAPE = /\\(u[\da-fA-F]{4}|[0-3][0-7]{2}|[0-7]{1,2}|[^])/g;
const ESCAPED: Readonly<Record<string, string>> = { n: "\n", r: "\r", b: "\b", f: "\f", t: "\t" };
const INTEGER = /^([+-]?)(0x[\da-f]+|0[0-7]*|[1-9]\d*)l?$/i;
const FRACTION = /^([+-]?)(?!\d+$)(\d*)(?:\.(\d*))?(e[+-]?\d+)?[fd]?$/i;

export function readString(tokens: Tokens): JsonScalar {
  const token = tokens.expectKind("string", "a string in double quotes");
  const text = token.text.slice(1, -1).replace(ESCAPE, (escape, code: string) => {
    if (code.length === 5) return String.fromCharCode(parseInt(code.slice(1), 16));
    if (/[0-7]/.test(code)) return String.fromCharCode(parseInt(code, 8));
    const character = `\\/'"`.includes(code) ? code : ESCAPED[code];
    if (character !== undefined) return character;
    throw badSyntax(token, `This string holds ${escape}, which is no escape.`, "Write a backslash as \\\\.");
  });
  return stringNode(text, token.location);
}

function hexFractionText(text: string): string | undefined {
  const value = /^[+-]?0x/i.test(text) ? javaDouble(text) : undefined;
  if (value === undefined) return undefined;
  const size = Math.abs(value);
  return (text.startsWith("-") ? "-" : "") + (size === Infinity ? "1.0e999" : String(size).replace(/^\d+$/, "$&.0"));
}

/** Rewrites a Java number as JSON, without losing a digit. */
function numberText(token: Token): string {
  const integer = INTEGER.exec(token.text);
  if (integer) return String(BigInt(integer[2]!.replace(/^0(?=\d)/, "0o")) * (integer[1] === "-" ? -1n : 1n));
  const hexFraction = hexFractionText(token.text);
  if (hexFraction !== undefined) return hexFraction;
  const fraction = FRACTION.exec(token.text);
  if (!fraction) throw badSyntax(token, `Cannot read the number ${token.text.slice(0, 30)}.`, "Write it in decimal.");
  const [, sign, whole = "", decimals = "", exponent = ""] = fraction;
  return `${sign === "-" ? "-" : ""}${whole.replace(/^0+/, "") || "0"}.${decimals || "0"}${exponent}`;
}

export function readNumber(tokens: Tokens): JsonScalar {
  const token = tokens.expectKind("number", "a number");
  return { kind: "number", text: numberText(token), location: token.location };
}

function readMember(tokens: Tokens): Entry {
  const key = readString(tokens).text;
  tokens.expect(":");
  return [key, readValue(tokens)];
}

export function readValue(tokens: Tokens): Json {
  const { kind, text, location } = tokens.next;
  if (kind === "string") return readString(tokens);
  if (/^[+-]?(NaN|Infinity)$/.test(text)) return stringNode(tokens.take().text.replace(/^\+|^-(?=N)/, ""), location);
  if (kind === "number") return readNumber(tokens);
  if (tokens.takeIf("null")) return { kind: "null", text, location };
  if (tokens.takeIf("true") ?? tokens.takeIf("false")) return { kind: "boolean", text, location };
  if (tokens.takeIf("[")) return { kind: "array", items: tokens.list("]", () => readValue(tokens)), location };
  if (!tokens.takeIf("{")) throw tokens.unexpected('a JSON value, such as "TEXT", 1 or null');
  const members = tokens.list("}", () => readMember(tokens));
  return objectNode(members, location);
}
