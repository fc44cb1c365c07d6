import { type Json, printJson } from "./json.js";

const WIDTH = 100;
/** Further in, lines are no longer indented, so that the text stays in proportion to the schema. */
const MAX_INDENT = 80;

/** As a person would lay it out, and with numbers as they were written. */
export function layOut(json: Json, indent = ""): string {
  if (json.kind !== "object" && json.kind !== "array") return printJson(json);
  const inner = indent.length < MAX_INDENT ? `${indent}  ` : indent;
  const parts =
    json.kind === "array"
      ? json.items.map((item) => layOut(item, inner))
      : Array.from(json.members.values(), ({ key, value }) => `${JSON.stringify(key)}: ${layOut(value, inner)}`);
  const [open, close] = json.kind === "array" ? ["[", "]"] : ["{", "}"];
  if (parts.length === 0) return open + close;
  const length = parts.reduce((sum, part) => sum + part.length + 2, indent.length);
  // A record's fields get a line each, however short they are, so that a diff shows which one changed.
  const isSpread =
    json.kind === "array" ? json.items.every(({ kind }) => kind === "object") : json.members.has("fields");
  if (isSpread || length > WIDTH || parts.some((part) => part.includes("\n"))) {
    return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
  }
  return json.kind === "array" ? `[${parts.join(", ")}]` : `{ ${parts.join(", ")} }`;
}
