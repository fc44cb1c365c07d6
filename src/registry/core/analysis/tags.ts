// Confluent's inline tags: the attribute "confluent:tags" of a record or a field.
import { invalid } from "../../../schema/error.js";
import { itemsOf, type Json, type JsonObject, member, printJson } from "../../../schema/json.js";
import type { Schema } from "../../../schema/model.js";

const ATTRIBUTE = "confluent:tags";
export const ENTITY_TYPES = ["SR_RECORD", "SR_FIELD"] as const;

export interface SchemaTags {
  /** The path is a record's name, optionally followed by a field's. The namespace may be left out. */
  readonly schemaEntity: { readonly entityPath: string; readonly entityType: string };
  readonly tags: readonly string[];
}

export interface TagChange {
  readonly add: readonly SchemaTags[];
  readonly remove: readonly SchemaTags[];
}

type Entity = SchemaTags["schemaEntity"] & { readonly shortPath: string; readonly json: Json };

/** Lists the records and fields that can have tags, in the order of the text. */
function entitiesOf(schema: Schema, seen = new Set<Schema>()): Entity[] {
  if (schema.type === "union") return schema.branches.flatMap((branch) => entitiesOf(branch, seen));
  if (schema.type === "array") return entitiesOf(schema.items, seen);
  if (schema.type === "map") return entitiesOf(schema.values, seen);
  if (schema.type !== "record" || seen.has(schema)) return [];
  seen.add(schema);
  const entity = (entityType: string, suffix: string, json: Json): Entity => {
    return { entityType, entityPath: schema.fullName + suffix, shortPath: schema.name + suffix, json };
  };
  return [
    entity("sr_record", "", schema.json),
    ...schema.fields.flatMap(({ name, json, type }) => [
      entity("sr_field", `.${name}`, json),
      ...entitiesOf(type, seen),
    ]),
  ];
}

function tagsOn(json: Json): string[] {
  return itemsOf(member(json, ATTRIBUTE)).map((tag) => (tag.kind === "string" ? tag.text : printJson(tag)));
}

export function tagsOf(schema: Schema): SchemaTags[] {
  return entitiesOf(schema)
    .map(({ entityPath, entityType, json }) => ({ schemaEntity: { entityPath, entityType }, tags: tagsOn(json) }))
    .filter(({ tags }) => tags.length > 0);
}

/** Edits the schema's JSON, from which it is reprinted. A type that comes from a reference cannot be changed. */
export function changeTags(schema: Schema, { add, remove }: TagChange): void {
  const own = entitiesOf(schema).filter(({ json }) => json.location.file === undefined);
  const byPath = new Map<string, Json>();
  for (const key of ["shortPath", "entityPath"] as const) {
    for (const entity of own.toReversed()) byPath.set(`${entity.entityType} ${entity[key]}`, entity.json);
  }
  const edit = ({ entityPath, entityType }: SchemaTags["schemaEntity"], change: (tags: string[]) => string[]): void => {
    const json = byPath.get(`${entityType.toLowerCase()} ${entityPath.replace(/^\./, "")}`) as JsonObject | undefined;
    if (!json) throw invalid(schema.json, `There is no ${JSON.stringify(entityPath)} to tag.`, "Check its path.");
    const { location, members } = json;
    const items = [...new Set(change(tagsOn(json)))].map((text) => ({ kind: "string", text, location }) as const);
    const value: Json = { kind: "array", items, location };
    if (items.length === 0) members.delete(ATTRIBUTE);
    else members.set(ATTRIBUTE, { key: ATTRIBUTE, value, location, overrides: undefined });
  };
  for (const { schemaEntity, tags } of add) edit(schemaEntity, (had) => [...had, ...tags]);
  for (const { schemaEntity, tags } of remove) edit(schemaEntity, (had) => had.filter((tag) => !tags.includes(tag)));
}
