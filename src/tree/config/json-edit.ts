// Edits JSON text in place. jsonc-parser's own `modify` reformats the lines that it touches, and drops comments.
import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

type Path = readonly [...parents: string[], key: string];
type Member = readonly [key: string, value: string];

export const endOf = ({ offset, length }: Node): number => offset + length;
const splice = (text: string, start: number, end: number, put = ""): string =>
  text.slice(0, start) + put + text.slice(end);

export function nodeAt(text: string, path: readonly string[]): Node | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, [...path]);
}

export function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function lineStart(text: string, offset: number): number {
  return Math.max(text.lastIndexOf("\n", offset), text.lastIndexOf("\r", offset)) + 1;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset)))![0];
}

function append(text: string, object: Node, properties: readonly string[]): string {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const close = endOf(object) - 1;
  const end = text.slice(0, close).trimEnd().length;
  const closesOnOwnLine = /[\r\n]/.test(text.slice(end, close));
  const last = object.children!.at(-1);
  if (last) {
    const gap = closesOnOwnLine ? lineEnd + indentAt(text, last.offset) : " ";
    const added = properties.map((property) => gap + property).join(",");
    if (commaAfter(text, last) !== undefined) return splice(text, end, end, `${added},`);
    return splice(splice(text, end, end, added), endOf(last), endOf(last), ",");
  }
  const isOneLiner = object.parent !== undefined && !/[\r\n]/.test(text.trim());
  if (isOneLiner) return splice(text, end, close, ` ${properties.join(", ")} `);
  const outer = lineEnd + indentAt(text, object.offset);
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  return splice(text, end, close, properties.map((property) => outer + step + property).join(",") + outer);
}

/** Sets a member to `value`, which is JSON text, and adds any missing parents. */
export function setMember(text: string, path: Path, value: string): string {
  const existing = nodeAt(text, path);
  if (existing) return splice(text, existing.offset, endOf(existing), value);
  return addMembers(text, path.slice(0, -1), [[path.at(-1)!, value]]);
}

/** Adds one or more keys that the object lacks, in one pass. */
export function addMembers(text: string, parents: readonly string[], members: readonly Member[]): string {
  const parent = nodeAt(text, parents);
  if (!parent) return addMembers(setMember(text, [...parents.slice(0, -1), parents.at(-1)!], "{}"), parents, members);
  const properties = members.map(([key, value]) => `${JSON.stringify(key)}: ${value}`);
  return append(text, parent, properties);
}

/** Removes a range of the text, and its line too if nothing else is on it. */
function cut(text: string, start: number, end: number): string {
  const before = text.slice(lineStart(text, start - 1), start);
  const [after, lineEnd] = /^[ \t]*(\r\n?|\n)?/.exec(text.slice(end))!;
  const space = before.length - before.trimEnd().length;
  if (before.trim() !== "") return splice(text, start - space, end);
  return splice(text, lineEnd ? start - space : start, end + after.length);
}

/** Removes a member. Comments stay, even those beside the member. */
export function removeMember(text: string, path: Path): string {
  const property = nodeAt(text, path)?.parent;
  if (!property) return text;
  const object = property.parent!;
  const previous = object.children![object.children!.indexOf(property) - 1];
  const ownComma = commaAfter(text, property);
  const comma = ownComma ?? (previous && commaAfter(text, previous));
  // From the back to the front, so that no offset moves before it is used.
  let edited = ownComma === undefined ? text : splice(text, ownComma, ownComma + 1);
  edited = cut(edited, property.offset, endOf(property));
  if (ownComma === undefined && comma !== undefined) edited = splice(edited, comma, comma + 1);
  const end = endOf(object) - (text.length - edited.length);
  return /^\{\s*\}$/.test(edited.slice(object.offset, end)) ? splice(edited, object.offset, end, "{}") : edited;
}
