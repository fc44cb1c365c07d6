// What a file declares, whether it is a schema (.avsc), an RPC protocol (.avpr) or IDL (.avdl).
import { type IdlFile, isIdl, parseIdl } from "../idl/parse.js";
import { itemsOf, type Json, member, membersOf, objectNode, parseJson, stringMember, stringNode } from "../json.js";
import { namespaceOf } from "../names.js";
import { requireArray } from "./attributes.js";
import { DEFINING_TYPES } from "./library.js";

/** A message may define types in place: in its parameters, its response and its errors. */
function typesInMessages(protocol: Json): Json[] {
  const uses = membersOf(member(protocol, "messages")).flatMap(({ value: message }) => [
    ...itemsOf(member(message, "request")).map((parameter) => member(parameter, "type")),
    member(message, "response"),
    member(message, "errors"),
  ]);
  return uses.flatMap(outermostDefinitions);
}

function outermostDefinitions(json: Json | undefined): Json[] {
  if (json?.kind === "array") return json.items.flatMap(outermostDefinitions);
  if (json?.kind !== "object") return [];
  if (DEFINING_TYPES.includes(stringMember(json, "type") ?? "")) return [json];
  return outermostDefinitions(member(json, "items") ?? member(json, "values"));
}

function protocolTypes(protocol: Json): Json[] {
  const name = stringMember(protocol, "protocol") ?? "";
  const namespace = name.includes(".") ? namespaceOf(name) : stringMember(protocol, "namespace");
  const types = member(protocol, "types");
  return [...(types ? requireArray(types, "types").items : []), ...typesInMessages(protocol)].map((type) => {
    if (type.kind !== "object" || !namespace || stringMember(type, "namespace") !== undefined) return type;
    const { members } = objectNode([["namespace", stringNode(namespace, type.location)]], type.location);
    return { ...type, members: new Map([...type.members, ...members]) };
  });
}

/** Throws a SchemaError for bad syntax. Whether the types are valid is for the schema parser to say. */
export function parseSchemaFile(text: string, file: string): IdlFile {
  if (isIdl(text, file)) return parseIdl(text, file);
  const json = parseJson(text, file);
  const isProtocol = member(json, "protocol") && !member(json, "type");
  return isProtocol ? { types: protocolTypes(json), imports: [] } : { types: [json], main: json, imports: [] };
}
