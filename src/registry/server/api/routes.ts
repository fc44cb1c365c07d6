// The routes of Confluent's REST API, avrolve's own under /avrolve, and those for operating the server.
import manifest from "../../../../package.json" with { type: "json" };
import { ApiError } from "../../core/errors.js";
import { openApiOf } from "./openapi.js";
import { type Route, route } from "./route.js";
import { INTEGER, listOf, named, objectOf, TEXT } from "./shapes.js";

const PAGE = ["offset", "limit"] as const;
const FORMATS = ["format", "referenceFormat", "findTags"] as const;

const SUBJECTS = [
  route("GET /subjects", "read", {
    summary: "List the subjects",
    query: ["subjectPrefix", "deleted", "deletedOnly", ...PAGE],
    answer: listOf(TEXT),
    handle: ({ registry, query }) => registry.subjects(query),
  }),
  route("POST /subjects/{subject}", "read", {
    summary: "Look a schema up among a subject's versions",
    query: ["normalize", "deleted", "format"],
    body: named("SchemaRequest"),
    answer: named("Version"),
    handle: ({ registry, params, body, query }) => registry.lookUp(params.subject, body, query),
  }),
  route("GET /subjects/{subject}/metadata", "read", {
    summary: "Get the highest version that has these properties",
    query: ["key", "value", "deleted", "format"],
    answer: named("Version"),
    handle: ({ registry, params, query }) => registry.withMetadata(params.subject, query),
  }),
  route("DELETE /subjects/{subject}", "write", {
    summary: "Delete a subject, and list its versions",
    query: ["permanent"],
    answer: listOf(INTEGER),
    handle: ({ registry, params, query }) => registry.deleteSubject(params.subject, query),
  }),
  route("GET /subjects/{subject}/versions", "read", {
    summary: "List a subject's versions",
    query: ["deleted", "deletedOnly", "deletedAsNegative", ...PAGE],
    answer: listOf(INTEGER),
    handle: ({ registry, params, query }) => registry.versions(params.subject, query),
  }),
  route("POST /subjects/{subject}/versions", "write", {
    summary: "Register a schema",
    query: ["normalize", "format"],
    body: named("SchemaRequest"),
    answer: named("Registered"),
    handle: ({ registry, params, body, query }) => registry.register(params.subject, body, query),
  }),
  route("GET /subjects/{subject}/versions/{version}", "read", {
    summary: "Get a version",
    query: ["deleted", ...FORMATS],
    answer: named("Version"),
    handle: ({ registry, params, query }) => registry.version(params.subject, params.version, query),
  }),
  route("DELETE /subjects/{subject}/versions/{version}", "write", {
    summary: "Delete a version, and give its number",
    query: ["permanent"],
    answer: INTEGER,
    handle: ({ registry, params, query }) => registry.deleteVersion(params.subject, params.version, query),
  }),
  route("GET /subjects/{subject}/versions/{version}/schema", "read", {
    summary: "Get a version's bare schema",
    query: ["deleted", "format"],
    answer: named("AvroSchema"),
    handle: async ({ registry, params, query }) =>
      (await registry.version(params.subject, params.version, query)).schema,
  }),
  route("POST /subjects/{subject}/versions/{version}/tags", "write", {
    summary: "Register a version again with other tags",
    body: named("TagRequest"),
    answer: named("Registered"),
    handle: ({ registry, params, body }) => registry.retag(params.subject, params.version, body),
  }),
  route("GET /subjects/{subject}/versions/{version}/referencedby", "read", {
    summary: "List the ids of the schemas that refer to a version",
    query: ["deleted", ...PAGE],
    answer: listOf(INTEGER),
    handle: ({ registry, params, query }) => registry.referencedBy(params.subject, params.version, query),
  }),
];

const SCHEMAS = [
  route("GET /schemas", "read", {
    summary: "List the versions of a context's subjects",
    query: [
      "subjectPrefix",
      "deleted",
      "latestOnly",
      "aliases",
      "ruleType",
      "resourceType",
      "associationType",
      "lifecycle",
      ...PAGE,
    ],
    answer: listOf(named("Version")),
    handle: ({ registry, query }) => registry.schemas(query),
  }),
  route("GET /schemas/ids/{id}", "read", {
    summary: "Get a schema by its id",
    query: ["subject", "fetchMaxId", ...FORMATS],
    answer: named("Schema"),
    handle: ({ registry, params, query }) =>
      query.format || query.referenceFormat || query.findTags || query.fetchMaxId
        ? registry.schemaById(params.id, query)
        : registry.schemaBodyById(params.id, query.subject),
  }),
  route("GET /schemas/ids/{id}/schema", "read", {
    summary: "Get an id's bare schema",
    query: ["subject", "format"],
    answer: named("AvroSchema"),
    handle: async ({ registry, params, query }) => (await registry.schemaById(params.id, query)).schema,
  }),
  route("GET /schemas/ids/{id}/subjects", "read", {
    summary: "List the subjects that hold an id",
    query: ["subject", "deleted", ...PAGE],
    answer: listOf(TEXT),
    handle: ({ registry, params, query }) => registry.subjectsOfId(params.id, query),
  }),
  route("GET /schemas/ids/{id}/versions", "read", {
    summary: "List the versions that hold an id",
    query: ["subject", "deleted", ...PAGE],
    answer: listOf(objectOf({ subject: TEXT, version: INTEGER })),
    handle: ({ registry, params, query }) => registry.versionsOfId(params.id, query),
  }),
  route("GET /schemas/guids/{guid}", "read", {
    summary: "Get a schema by its guid",
    query: ["format"],
    answer: named("Schema"),
    handle: ({ registry, params, query }) => registry.schemaByGuid(params.guid, query),
  }),
  route("GET /schemas/guids/{guid}/ids", "read", {
    summary: "List a guid's id in each context",
    answer: listOf(objectOf({ context: TEXT, id: INTEGER })),
    handle: ({ registry, params }) => registry.idsOfGuid(params.guid),
  }),
];

const CONTEXTS = [
  route("GET /contexts", "read", {
    summary: "List the contexts",
    query: ["contextPrefix", ...PAGE],
    answer: listOf(TEXT),
    handle: ({ registry, query }) => registry.contexts(query),
  }),
  route("DELETE /contexts/{context}", "write", {
    summary: "Delete an empty context",
    handle: ({ registry, params }) => registry.deleteContext(params.context),
  }),
];

const OWN = [
  route("POST /avrolve/check/{subject}", "read", {
    summary: "Say what registering a schema would do, and store nothing",
    query: ["normalize"],
    body: named("SchemaRequest"),
    answer: named("Rehearsal"),
    handle: ({ registry, params, body, query }) => registry.dryRun(params.subject, body, query),
  }),
  route("GET /avrolve/settings", "read", {
    summary: "List every config and mode that is set",
    answer: listOf(named("Settings")),
    handle: ({ registry }) => registry.settings(),
  }),
  route("GET /avrolve/highest-ids", "read", {
    summary: "List the highest id that each context has issued, even if its schemas are all purged",
    answer: listOf(objectOf({ context: TEXT, id: INTEGER })),
    handle: ({ registry }) => registry.highestIds(),
  }),
  route("GET /avrolve/search", "read", {
    summary: "Find subjects, types and fields by name, and the versions that hold an id or a guid",
    query: ["text", "context", "only", ...PAGE],
    answer: named("Matches"),
    handle: ({ registry, query }) => registry.search(query),
  }),
  route("GET /avrolve/subjects/{subject}", "read", {
    summary: "Get a subject's own versions and the settings in force, without following an alias",
    answer: named("Overview"),
    handle: ({ registry, params }) => registry.overview(params.subject),
  }),
];

const READERS = [
  route("GET /avrolve/readers", "read", {
    summary: "List the known readers, with the versions that each can read and the fields that it uses",
    query: ["subject", "after"],
    answer: named("Readers"),
    handle: ({ registry, query }) => registry.readers(query),
  }),
  route("DELETE /avrolve/readers", "write", {
    summary: "Forget a service",
    query: ["service", "subject", "user"],
    answer: objectOf({ subjects: listOf(TEXT), instances: INTEGER }),
    handle: ({ registry, query }) => registry.forget(query),
  }),
  route("GET /avrolve/readers/{subject}", "read", {
    summary: "Get the schemas that a subject is read with",
    query: ["type"],
    answer: named("Readership"),
    handle: ({ registry, params, query }) => registry.readership(params.subject, query),
  }),
  route("PUT /avrolve/readers/{subject}/{announcement}", "read", {
    summary: "Announce a reader, under an id of its own choosing",
    body: named("Announcement"),
    answer: named("Lease"),
    handle: ({ registry, params, user, body }) => registry.announce({ ...params, user }, body),
  }),
  route("POST /avrolve/readers/{subject}/{announcement}", "read", {
    summary: "Say that a reader still runs",
    answer: named("Lease"),
    handle: ({ registry, params, user }) => registry.renew({ ...params, user }),
  }),
  route("DELETE /avrolve/readers/{subject}/{announcement}", "read", {
    summary: "Say that a reader has stopped",
    answer: objectOf({}),
    handle: ({ registry, params, user }) => registry.withdraw({ ...params, user }),
  }),
];

/** Without a version in the path, `params.version` is undefined. */
function compatibilityTest(suffix: string, against: string): Route {
  return route(`POST /compatibility/subjects/{subject}/versions${suffix}`, "read", {
    summary: `Test a schema against ${against}`,
    query: ["verbose", "normalize"],
    body: named("SchemaRequest"),
    answer: named("Verdict"),
    handle: ({ registry, params, body, query }) =>
      registry.testCompatibility(params.subject, params.version, body, query),
  });
}

/** Without a subject in the path, `params.subject` is undefined, which means the default context. */
function settings(suffix: string, whose: string): Route[] {
  return [
    route(`GET /config${suffix}`, "read", {
      summary: `Get ${whose} config`,
      query: ["defaultToGlobal"],
      answer: named("Config"),
      handle: ({ registry, params, query }) => registry.config(params.subject, query),
    }),
    route(`PUT /config${suffix}`, "write", {
      summary: `Change ${whose} config`,
      body: named("ConfigChange"),
      answer: named("ConfigChange"),
      handle: ({ registry, params, body }) => registry.setConfig(params.subject, body),
    }),
    route(`DELETE /config${suffix}`, "write", {
      summary: `Delete ${whose} config, and give what it was`,
      answer: named("Config"),
      handle: ({ registry, params }) => registry.deleteConfig(params.subject),
    }),
    route(`GET /mode${suffix}`, "read", {
      summary: `Get ${whose} mode`,
      query: ["defaultToGlobal"],
      answer: named("Mode"),
      handle: ({ registry, params, query }) => registry.mode(params.subject, query),
    }),
    route(`PUT /mode${suffix}`, "write", {
      summary: `Set ${whose} mode`,
      query: ["force"],
      body: named("Mode"),
      answer: named("Mode"),
      handle: ({ registry, params, body, query }) => registry.setMode(params.subject, body, query),
    }),
    route(`DELETE /mode${suffix}`, "write", {
      summary: `Delete ${whose} mode, and give what it was`,
      query: ["recursive"],
      answer: named("Mode"),
      handle: ({ registry, params, query }) => registry.deleteMode(params.subject, query),
    }),
  ];
}

const CONSTANTS = [
  route("GET /", "read", { summary: "An empty object", answer: objectOf({}), handle: () => ({}) }),
  route("POST /", "read", { summary: "An empty object", answer: objectOf({}), handle: () => ({}) }),
  route("GET /schemas/types", "read", { summary: "Avro alone", answer: listOf(TEXT), handle: () => ["AVRO"] }),
  ...["resources/{namespace}/{resource}", "resources/{resource}", "subjects/{subject}"].map((path) =>
    route(`GET /associations/${path}`, "read", {
      summary: "None, so that a client names the subject after the topic",
      answer: listOf(objectOf({})),
      handle: () => [],
    }),
  ),
  route("GET /v1/metadata/id", "read", {
    summary: "Names that tools ask for; this registry is kept in no Kafka cluster",
    answer: objectOf({ scope: objectOf({ path: listOf(TEXT), clusters: { type: "object" } }) }),
    handle: () => ({
      scope: { path: [], clusters: { "kafka-cluster": "none", "schema-registry-cluster": "avrolve" } },
    }),
  }),
  route("GET /v1/metadata/deployment", "read", {
    summary: "No attributes",
    answer: objectOf({ attributes: listOf(TEXT) }),
    handle: () => ({ attributes: [] }),
  }),
  route("GET /v1/metadata/version", "read", {
    summary: "The version of avrolve",
    answer: objectOf({ version: TEXT, commitId: TEXT }),
    handle: () => ({ version: manifest.version, commitId: "unknown" }),
  }),
];

const OPERATIONS: readonly Route[] = [
  route("GET /health", "open", {
    summary: "Whether the process answers",
    type: "application/json",
    answer: objectOf({ status: TEXT }),
    handle: () => ({ status: "alive" }),
  }),
  route("GET /ready", "open", {
    summary: "Whether the database answers too; 503 if not",
    type: "application/json",
    answer: objectOf({ status: TEXT }),
    handle: async ({ registry }) => {
      await registry.ping().catch((cause: unknown) => {
        throw new ApiError(503, "The database does not answer.", { cause });
      });
      return { status: "ready" };
    },
  }),
  route("GET /metrics", "read", {
    summary: "Prometheus metrics",
    type: "text/plain; version=0.0.4; charset=utf-8",
    answer: TEXT,
    handle: ({ metrics }) => metrics.text(),
  }),
  route("GET /openapi.json", "read", {
    summary: "This document",
    type: "application/json",
    answer: objectOf({}),
    handle: () => openApiOf(ALL_ROUTES),
  }),
];

export const ALL_ROUTES: readonly Route[] = [
  ...SUBJECTS,
  ...SCHEMAS,
  ...CONTEXTS,
  compatibilityTest("", "what the subject's level covers"),
  compatibilityTest("/{version}", "one version"),
  ...settings("", "the default context's"),
  ...settings("/{subject}", "a subject's or a context's"),
  ...CONSTANTS,
  ...OWN,
  ...READERS,
  ...OPERATIONS,
];
