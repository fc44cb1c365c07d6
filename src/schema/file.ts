// What a file declares, whether it is a schema (.avsc), an RPC protocol (.avpr) or IDL (.avdl).
import { requireArray } from "./attributes.js";
import { type IdlFile, isIdl, parseIdl } from "./idl/parse.js";
import { entriesOf, objectNode, stringNode } from "./json-nodes.js";
import { type Json, member, parseJson, stringMember } from "./json.js";
import { namespaceOf } from "./names.js";

function protocolTypes(protocol: Json): Json[] {
  const name = stringMember(protocol, "protocol") ?? "";
  const namespace = name.includes(".") ? namespaceOf(name) : stringMember(protocol, "namespace");
  const types = member(protocol, "types");
  return (types ? requireArray(types, "types").items : []).map((type) =>
    type.kind === "object" && namespace && stringMember(type, "namespace") === undefined
      ? objectNode([...entriesOf(type), ["namespace", stringNode(namespace, type.location)]], type.location)
      : type,
  );
}

/** Throws a SchemaError for bad syntax. Whether the types are valid is for the schema parser to say. */
export function parseSchemaFile(text: string, file: string): IdlFile {
  if (isIdl(text, file)) return parseIdl(text, file);
  const json = parseJson(text, file);
  const isProtocol = member(json, "protocol") && !member(json, "type");
  return isProtocol ? { types: protocolTypes(json), imports: [] } : { types: [json], main: json, imports: [] };
}
