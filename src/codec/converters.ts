// Finds the types of a schema that have converters under the value options, and the routes that lead to them.
import { membersOf, printJson } from "../schema/json.js";
import { branchSegment, childrenOf, holdersOf, type Schema, type UnionSchema } from "../schema/model.js";
import type { ValueOptions } from "../wire/codec.js";
import { type Converter, type Mapping, mappingOf, type Route } from "../wire/converters.js";
import { converterNameOf, isConverted, isVariableDecimal } from "./options.js";
import { shapeOf } from "./unions.js";

/** A converter that changes nothing, for use where only the shapes of values matter. */
export const UNCHANGED: Converter = { fromAvro: (value) => value, toAvro: (value) => value };

const OMITTED_ATTRIBUTES = ["doc", "fields", "items", "values"];

function attributesText({ json }: Schema): string {
  const members = membersOf(json).filter(({ key }) => !OMITTED_ATTRIBUTES.includes(key));
  return `{${members.map(({ key, value }) => `${JSON.stringify(key)}:${printJson(value)}`).join()}}`;
}

/** Returns the routes to all converted types, starting with that of `root`. The list is empty if there are none. */
export function routesOf(root: Schema, options: ValueOptions): Route[] {
  if (!options.converters && !options.connectTypes) return [];
  return routesThrough(
    holdersOf(root, (schema) => isConverted(schema, options)),
    root,
    options,
  );
}

/** Builds the routes that pass only through the types in `needed`. */
function routesThrough(needed: ReadonlySet<Schema>, root: Schema, options: ValueOptions): Route[] {
  const routes: Route[] = [];
  /** The index of each type's route. The map grows as it is walked. */
  const indexes = new Map<Schema, number>();
  let count = 0;
  const indexOf = (schema: Schema): number => {
    if (!indexes.has(schema)) indexes.set(schema, count++);
    return indexes.get(schema)!;
  };

  const unionRoute = (union: UnionSchema): Route => {
    const { style, labels } = shapeOf(union, options);
    const branches = [...union.branches.entries()].filter(([, branch]) => needed.has(branch));
    if (labels.every((label) => label === undefined)) return { kind: "optional", item: indexOf(branches[0]![1]) };
    return {
      kind: style.name,
      branches: branches.map(([at, branch]) => [labels[at]!, branchSegment(union, at), indexOf(branch)]),
    };
  };

  /** Returns the route for a value, leaving out the type's own converter. */
  const innerRoute = (schema: Schema): Route | undefined => {
    if (isVariableDecimal(schema, options)) return { kind: "decimal" };
    if (!childrenOf(schema).some((child) => needed.has(child))) return undefined;
    if (schema.type === "union") return unionRoute(schema);
    if (schema.type !== "record") {
      const kind = schema.type === "array" ? "array" : options.maps === "object" ? "object" : "map";
      return { kind, item: indexOf(childrenOf(schema)[0]!) };
    }
    const parts = schema.fields
      .filter(({ type }) => needed.has(type))
      .map(({ name, type }) => [name, indexOf(type)] as const);
    const fields = schema.fields.map(({ name }) => name);
    return { kind: "record", ...(schema.recursive && { recursive: true }), fields, parts };
  };

  if (needed.has(root)) indexOf(root);
  for (const [schema, index] of indexes) {
    const [name, inner] = [converterNameOf(schema, options), innerRoute(schema)];
    if (name === undefined) {
      routes[index] = inner!;
      continue;
    }
    routes[index] = { kind: "converter", name, type: attributesText(schema), ...(inner && { inner: count }) };
    if (inner) routes[count++] = inner;
  }
  return routes;
}

/** Returns the conversions for a schema's values, or undefined if nothing is converted. */
export function mappingFor(schema: Schema, options: ValueOptions): Mapping | undefined {
  const routes = routesOf(schema, options);
  return routes.length === 0 ? undefined : mappingOf(routes, options);
}

/** Returns the conversion of the type itself, for a value whose parts are converted already. */
export function ownMappingFor(schema: Schema, options: ValueOptions): Mapping | undefined {
  if (!isConverted(schema, options)) return undefined;
  return mappingOf(routesThrough(new Set([schema]), schema, options), options);
}
