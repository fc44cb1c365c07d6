import { invalid, pastLimit } from "./error.js";
import { excerpt, type Json, stringMember } from "./json.js";
import { MAX_NAME_LENGTH } from "./limits.js";
import { isPrimitiveType } from "./model.js";

const NAME = /^[A-Za-z_][A-Za-z0-9_]*$/;

export function isAvroName(text: string): boolean {
  return NAME.test(text);
}

/** The nearest valid name, for a suggestion. */
export function asAvroName(text: string): string {
  return text
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .replace(/\W+/g, "_")
    .replace(/^(?=\d|$)/, "_");
}

/** Takes any text as a name, up to a length. A name that Avro does not allow is reported as a flaw elsewhere. */
export function requireName(at: Json, what: string, name = at.kind === "string" ? at.text : undefined): string {
  if (name === undefined) throw invalid(at, `${what} is a string, not ${excerpt(at)}.`);
  if (name.length <= MAX_NAME_LENGTH) return name;
  throw pastLimit(at, `The name is ${name.length} characters long; the limit is ${MAX_NAME_LENGTH}.`);
}

/** A dotted name is already full; a leading dot means the null namespace. */
export function qualify(name: string, namespace: string): string {
  if (name.includes(".")) return name.startsWith(".") ? name.slice(1) : name;
  return namespace === "" ? name : `${namespace}.${name}`;
}

export function namespaceOf(fullName: string): string {
  return fullName.slice(0, Math.max(fullName.lastIndexOf("."), 0));
}

export function shortNameOf(fullName: string): string {
  return fullName.slice(fullName.lastIndexOf(".") + 1);
}

/** The full name that a definition gives itself, unchecked. */
export function declaredName(definition: Json, enclosingNamespace: string): string | undefined {
  const name = stringMember(definition, "name");
  return name === undefined ? undefined : qualify(name, stringMember(definition, "namespace") ?? enclosingNamespace);
}

export function requireFullName(definition: Json, nameJson: Json, enclosingNamespace: string): string {
  const fullName = requireName(nameJson, "A name", declaredName(definition, enclosingNamespace));
  if (isPrimitiveType(fullName)) throw invalid(nameJson, `"${fullName}" is a primitive type.`, "Choose another name.");
  return fullName;
}
