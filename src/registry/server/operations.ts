// The routes for those who run the server.
import { ApiError } from "../core/errors.js";
import { openApiOf } from "./openapi.js";
import { type Route, route } from "./route.js";
import { API_ROUTES } from "./routes.js";
import { objectOf, TEXT } from "./shapes.js";

export const ALL_ROUTES: readonly Route[] = [
  ...API_ROUTES,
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
