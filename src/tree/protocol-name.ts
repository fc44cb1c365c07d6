import { asAvroName, isAvroName } from "../schema/names.js";

/** Why a name cannot be a protocol's, if it cannot. */
export function nameFault(name: string): string | undefined {
  if (!isAvroName(name)) return "is not an identifier: only A-Z, a-z, 0-9 and _ are allowed, and no digit first";
  if (name.toLowerCase() === "index") return "would overwrite the generated index.ts";
  return name === "__proto__" ? "has a special meaning in JavaScript" : undefined;
}

export function usableName(name: string): string {
  const joined = name.replace(/(?:^|[-. ]+)(\p{L})/gu, (_match, letter: string) => letter.toUpperCase());
  const identifier = asAvroName(joined);
  return nameFault(identifier) ? `${identifier.replaceAll("_", "")}Protocol` : identifier;
}
