import manifest from "../../../../package.json" with { type: "json" };
import { ANSWER_TYPES, BODY_TYPES } from "../http/media.js";
import { PARAMETERS } from "./query.js";
import type { Route } from "./route.js";
import { INTEGER, listOf, named, type Shape, SHAPES, TEXT } from "./shapes.js";

const IN_PATH: Readonly<Record<string, Shape>> = {
  id: INTEGER,
  version: { ...TEXT, description: "A number, or latest or -1 for the highest live version" },
};

const IN_CONTEXT = "Any path may follow /contexts/{context}, and then means the subjects and ids of that context.";

function contentOf(types: readonly string[], schema: Shape): object {
  return Object.fromEntries(types.map((type) => [type, { schema }]));
}

function parametersOf({ path, query = [] }: Route): object[] {
  const inPath = (path.match(/(?<=\{)\w+/g) ?? []).map((name) => {
    return { name, in: "path", required: true, schema: IN_PATH[name] ?? TEXT };
  });
  const inQuery = query.map((name) => {
    const [type, description] = PARAMETERS[name];
    return { name, in: "query", description, schema: type === "list" ? listOf(TEXT) : { type } };
  });
  return [...inPath, ...inQuery];
}

function operationOf(route: Route): object {
  const { method, path, summary, access, body, answer, type } = route;
  const words = path.replaceAll("{", "by/").match(/\w+/g) ?? ["root"];
  return {
    operationId: method.toLowerCase() + words.map((word) => word[0]!.toUpperCase() + word.slice(1)).join(""),
    summary,
    ...(access === "open" ? { security: [] } : { description: `With credentials, it needs the ${access} role.` }),
    parameters: parametersOf(route),
    ...(body && { requestBody: { required: true, content: contentOf(BODY_TYPES, body) } }),
    responses: {
      [answer ? 200 : 204]: {
        description: "Success",
        ...(answer && { content: contentOf(type === undefined ? ANSWER_TYPES : [type], answer) }),
      },
      default: { $ref: "#/components/responses/Refusal" },
    },
  };
}

export function openApiOf(routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method.toLowerCase()] = operationOf(route);
  const description = "The status is the first three digits of error_code";
  return {
    openapi: "3.0.3",
    info: { title: "avrolve schema registry", version: manifest.version, description: IN_CONTEXT },
    paths,
    security: [{ basic: [] }, { bearer: [] }, {}],
    components: {
      schemas: SHAPES,
      responses: { Refusal: { description, content: contentOf(ANSWER_TYPES, named("Error")) } },
      securitySchemes: { basic: { type: "http", scheme: "basic" }, bearer: { type: "http", scheme: "bearer" } },
    },
  };
}
