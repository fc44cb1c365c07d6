// What the specification forbids and real schemas have all the same. The parser notes each such flaw and carries on;
// the checker reports it as a lint, and only a new schema is refused for one.
import { excerpt, type Json, member, stringMember } from "../json.js";
import { type EnumSchema, type Flaw, isPrimitiveType, type NamedSchema, symbolIndexesOf } from "../model.js";
import { asAvroName, isAvroName } from "../names.js";
import { didYouMean } from "../suggest.js";

export const NO_FLAWS: readonly Flaw[] = Object.freeze([]);

const quoted = (text: string): string => JSON.stringify(text);

/** Java takes the letters and digits of any script, and looks at one UTF-16 unit at a time. */
function isJavaName(text: string): boolean {
  return /^[\p{L}_][\p{L}\p{Nd}_]*$/u.test(text) && !/[\u{10000}-\u{10ffff}]/u.test(text);
}

function invalidName({ location }: Json, name: string, what: string, fix: string): Flaw {
  const message = `${quoted(name)} cannot be ${what}: only A-Z, a-z, 0-9 and _ are allowed, and no digit first.`;
  return { rule: "invalid-name", subject: name, isRefused: !isJavaName(name), message, fix, location };
}

/** Advice that names the nearest valid name, unless nothing of the name is left in that or it is taken. */
function useInstead(name: string, isTaken: (name: string) => boolean): string {
  const nearest = asAvroName(name);
  return /^_+$/.test(nearest) || isTaken(nearest) ? "Choose another name" : `Use "${nearest}"`;
}

function withAlias(use: string, alias: string): string {
  return `${use}, and add ${quoted(alias)} to its "aliases" so that data written with that name is still read.`;
}

export function fieldNameFlaw(nameJson: Json, name: string, isTaken: (name: string) => boolean): Flaw | undefined {
  if (isAvroName(name)) return undefined;
  return invalidName(nameJson, name, "a field's name", withAlias(useInstead(name, isTaken), name));
}

type Declaration = Pick<NamedSchema, "name" | "namespace" | "fullName" | "json">;

function namespaceFlaw({ name, namespace, fullName, json }: Declaration): Flaw | undefined {
  const parts = namespace.split(".");
  if (fullName === name || parts.every(isAvroName)) return undefined;
  const { location } = (stringMember(json, "name") === name && member(json, "namespace")) || member(json, "name")!;
  const reason = parts.includes("")
    ? "it has a stray dot"
    : "only A-Z, a-z, 0-9 and _ are allowed between its dots, and no digit first";
  const nearest = parts.filter((part) => part !== "").map(asAvroName);
  const use = nearest.some((part) => /^_+$/.test(part)) ? "Choose another" : `Use "${nearest.join(".")}"`;
  return {
    rule: "invalid-name",
    subject: namespace,
    ofNamespace: true,
    isRefused: !parts.every(isJavaName),
    message: `${quoted(namespace)} cannot be a namespace: ${reason}.`,
    fix: `${use}. Old data is still read, since types match by their names without the namespace.`,
    location,
  };
}

export function typeNameFlaws(type: Declaration, isTaken: (name: string) => boolean): Flaw[] {
  const { name, fullName, json } = type;
  const nameJson = member(json, "name")!;
  const flaws: Flaw[] = [];
  const nonstandard = ({ location }: Json, subject: string, message: string, fix: string): void => {
    flaws.push({ rule: "nonstandard-name", subject, isRefused: false, message, fix, location });
  };
  if (!isAvroName(name)) {
    const caveat = isJavaName(name) ? "" : " Avro Java takes that alias only with its check of names turned off.";
    flaws.push(invalidName(nameJson, name, "a type's name", withAlias(useInstead(name, isTaken), fullName) + caveat));
  } else if (isPrimitiveType(name)) {
    const message = `${fullName} has the name of a primitive type, which other libraries refuse.`;
    nonstandard(nameJson, name, message, withAlias("Choose another name", fullName));
  }
  const namespaceJson = member(json, "namespace");
  if (namespaceJson && namespaceJson.kind !== "string" && namespaceJson.kind !== "null") {
    const message = `The namespace ${excerpt(namespaceJson)} of ${name} is ignored, as it is not a string.`;
    nonstandard(namespaceJson, "namespace", message, "Remove it, or write a string.");
  }
  const ofNamespace = namespaceFlaw(type);
  return ofNamespace ? [...flaws, ofNamespace] : flaws;
}

export function symbolFlaws(schema: EnumSchema, items: readonly Json[]): Flaw[] {
  return schema.symbols.flatMap((symbol, index) => {
    if (isAvroName(symbol)) return [];
    const use = useInstead(symbol, (name) => symbolIndexesOf(schema).has(name));
    const fix = `${use}, but only if no data has this symbol yet: symbols have no aliases, so a renamed one is lost.`;
    return [invalidName(items[index]!, symbol, "a symbol", fix)];
  });
}

/** Java refuses a string that is no symbol, and ignores any other value. */
export function enumDefaultFlaws(schema: EnumSchema): Flaw[] {
  const json = member(schema.json, "default");
  if (!json || json.kind === "null" || schema.default !== undefined) return [];
  const isRefused = json.kind === "string";
  return [
    {
      rule: isRefused ? "invalid-default" : "nonstandard-default",
      subject: excerpt(json),
      isRefused,
      message: `The default ${excerpt(json)} is not a symbol of ${schema.name}.${COUNTS_AS_NONE}`,
      fix: didYouMean(isRefused ? json.text : "", schema.symbols) ?? "Write one of its symbols.",
      location: json.location,
    },
  ];
}

export const COUNTS_AS_NONE = " It counts as no default.";

export function definedTwice({ fullName, location: first }: NamedSchema, again: Json): Flaw {
  return {
    rule: "defined-twice",
    subject: "",
    isRefused: false,
    message: `${fullName} is already defined, on line ${first.line}. That definition counts, and other libraries refuse a second.`,
    fix: `Refer to it here as ${quoted(fullName)}.`,
    location: member(again, "name")!.location,
  };
}

export function usedBeforeDefinition({ fullName, location }: NamedSchema, use: Json): Flaw {
  return {
    rule: "used-before-definition",
    subject: "",
    isRefused: false,
    message: `${fullName} is used before its definition, on line ${location.line}, which other libraries refuse.`,
    fix: "Move the definition here, and use the name there.",
    location: use.location,
  };
}
