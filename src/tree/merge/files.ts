import { SchemaError } from "../../schema/error.js";
import { parseJson } from "../../schema/json.js";
import { decodeText, encodeLike } from "../files/text.js";
import { comparableText } from "../gate/findings.js";
import { mapSides, mergeJson, type Sides, winner } from "./json.js";
import type { Role } from "./syntax.js";

export type Content = Uint8Array | undefined;

/** The branches changed one thing in two ways, and only a person can say which is right. */
export class MergeConflict extends Error {
  readonly conflicts: readonly string[];

  constructor(file: string, conflicts: readonly string[]) {
    super(`The two branches' changes to ${file} conflict.`);
    this.conflicts = conflicts;
  }
}

function plainText(bytes: Uint8Array, file: string): string {
  try {
    const text = decodeText(bytes, file);
    parseJson(text, file);
    return text.replace(/\r\n?/g, "\n");
  } catch (error) {
    throw error instanceof SchemaError ? new MergeConflict(file, [`One side cannot be read: ${error.message}`]) : error;
  }
}

/** A merged file has the encoding, byte order mark and line ends of this branch's. Throws a MergeConflict. */
export function mergeFile(sides: Sides<Content>, role: Role, file: string): Content {
  const side = winner(mapSides(sides, comparableText));
  if (side) return sides[side];
  const { base, own, other } = sides;
  if (!own || !other) throw new MergeConflict(file, ["One side changed it, and the other removed it."]);
  const texts = { base: base && plainText(base, file), own: plainText(own, file), other: plainText(other, file) };
  const { text, conflicts } = mergeJson(texts, role);
  if (conflicts.length > 0) throw new MergeConflict(file, conflicts);
  if (text === texts.other) return other;
  const original = decodeText(own, file);
  return encodeLike(own, text.replaceAll("\n", /\r\n?|\n/.exec(original)?.[0] ?? "\n"));
}
